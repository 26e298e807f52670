"""Recording in this process, with no window."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from pathlib import Path
from threading import Event

from sightwalk.core.capture import events
from sightwalk.core.capture.health import Health, StreamState
from sightwalk.core.capture.recorder.journal_worker import logged
from sightwalk.core.capture.recorder.recorder import TICK_S, Recorder
from sightwalk.core.capture.setup import Setup
from sightwalk.core.capture.sources.source import prioritise_readers
from sightwalk.core.errors import InstrumentError, StorageError
from sightwalk.core.measurements import Label, WalkInfo
from sightwalk.core.storage import check_writable
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import kept_awake
from sightwalk.core.system.signals import when_asked_to_end
from sightwalk.core.system.terminals import single_keys
from sightwalk.core.walks.journal.sealing import is_in_use, seal
from sightwalk.core.walks.paths import edits_path, journal_path

KEYS_HELP = "Space toggles; L or PageUp is LOS, N or PageDown NLOS, U Unlabelled; Backspace undoes."
BELL = "\a"

_KEY = re.compile(rb"\x1b[\[O][0-9;]*[@-~]|.", re.DOTALL)
_LABELS = {
    b"l": Label.LOS,
    b"\x1b[5~": Label.LOS,
    b"n": Label.NLOS,
    b"\x1b[6~": Label.NLOS,
    b"u": Label.UNLABELLED,
}


@dataclass(frozen=True)
class RecordedWalk:
    path: Path
    duration_s: float
    health: Health


class ConsoleRecording:
    """One walk, until its time is up, its replays have ended, or the process is asked to end."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._recorder = Recorder(self._note, seal)
        self._ending = Event()
        self._health = Health()
        self._told: dict[str, str] = {}
        self._labels = [Label.UNLABELLED]
        self._origin = self._duration_s = 0.0
        self._outcome: events.WalkSealed | events.WalkFailed | None = None
        self._alarm = ""

    def run(
        self, setup: Setup, path: Path, info: WalkInfo, seconds: float = inf, *, force: bool = False
    ) -> RecordedWalk:
        check_writable(path, force=force)
        if is_in_use(path):
            raise StorageError(f"{path} is being recorded. Choose another name.")
        with when_asked_to_end(self._ending.set), prioritise_readers():
            try:
                self._begin(setup, path, info, force)
                with kept_awake(), single_keys() as keys:
                    self._tell(
                        f"Recording {path}. Ctrl+C ends it. {KEYS_HELP if keys else ''}".strip()
                    )
                    self._alarm = BELL if keys else ""
                    self._record(seconds, keys)
            finally:
                self._recorder.close()
        return self._result(path)

    def _begin(self, setup: Setup, path: Path, info: WalkInfo, force: bool) -> None:
        self._recorder.connect(setup)
        self._recorder.wait_until_open()
        if force:
            if any(Path(name).resolve() == path.resolve() for name in (setup.csi, setup.analyzer)):
                raise StorageError(f"{path} is being replayed. Choose another name.")
            for old in (edits_path(path), journal_path(path), path):
                old.unlink(missing_ok=True)
        self._recorder.start(path, info)
        if isinstance(self._outcome, events.WalkFailed):
            raise StorageError(self._outcome.message)

    def _record(self, seconds: float, keys: Callable[[], bytes] | None) -> None:
        while not self._ending.is_set() and (left_s := self._origin + seconds - now()) > 0:
            with logged():
                self._recorder.tick()
            for key in _KEY.findall(keys() if keys else b""):
                self._obey(key)
            states = {self._health.csi.state, self._health.spectrum.state} - {StreamState.OFF}
            if states == {StreamState.ENDED} or self._hopeless():
                return
            time.sleep(min(TICK_S / 3 if keys else TICK_S, left_s))

    def _hopeless(self) -> bool:
        """Whether every source has failed without giving anything."""
        streams = [
            s for s in (self._health.csi, self._health.spectrum) if s.state is not StreamState.OFF
        ]
        return bool(streams) and all(
            s.state is StreamState.FAILED and not s.received for s in streams
        )

    def _obey(self, key: bytes) -> None:
        label = self._labels[-1].toggled() if key == b" " else _LABELS.get(key.lower())
        if label is not None:
            self._recorder.press(label, now())
            self._labels.append(label)
        elif key in (b"\x7f", b"\x08") and len(self._labels) > 1:
            self._recorder.undo()
            self._labels.pop()
        else:
            return
        self._say(self._labels[-1].word)

    def _note(self, event: events.CaptureEvent) -> None:
        match event:
            case Health():
                self._follow(event)
            case events.WalkStarted():
                self._origin = event.origin
            case events.WalkStopped():
                self._duration_s = event.duration_s
            case events.LabelReset():
                self._labels.append(Label.UNLABELLED)
                self._say(f"The computer slept. The label is now Unlabelled.{self._alarm}")
            case events.WalkMoved():
                self._say(f"The walk is now at {event.path}.")
            case events.WalkSealed() | events.WalkFailed():
                self._outcome = event

    def _follow(self, health: Health) -> None:
        self._health = health
        low = "Less than ten minutes of disk are left." if health.storage.low else ""
        news = {"Disk": (health.storage.failure or low, True)}
        for name, stream in (("CSI", health.csi), ("Analyzer", health.spectrum)):
            pace = f", at {stream.pace}" if stream.pace else ""
            live = f"{stream.instrument} is live{pace}." if stream.state is StreamState.LIVE else ""
            news[name] = (live or stream.message, stream.state.alarming)
        for name, (text, alarming) in news.items():
            if text and text != self._told.get(name) and not self._hopeless():
                self._say(f"{name}: {text}{self._alarm if alarming else ''}")
            self._told[name] = text

    def _say(self, text: str) -> None:
        self._tell(f"{now() - self._origin:7.1f} s  {text}")

    def _result(self, path: Path) -> RecordedWalk:
        assert self._outcome
        if isinstance(self._outcome, events.WalkFailed):
            raise StorageError(self._outcome.message)
        if self._hopeless():
            path.unlink()
            raise InstrumentError(self._health.csi.message or self._health.spectrum.message)
        return RecordedWalk(self._outcome.path, self._duration_s, self._health)
