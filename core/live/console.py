"""`sightwalk record`: a recorder in this process, and the window's keys at a terminal."""

import re
import time
from collections.abc import Callable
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
from sightwalk.core.live.annotations import Action, Annotations, Feedback
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.storage import check_writable
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import kept_awake
from sightwalk.core.system.signals import when_asked_to_end
from sightwalk.core.system.terminals import single_keys
from sightwalk.core.walks.journal.sealing import is_in_use, seal
from sightwalk.core.walks.paths import edits_path, journal_path

KEYS_HELP = "Space toggles; L or PageUp is LOS, N or PageDown NLOS, U Unlabelled; Backspace undoes."
POINTS_HELP = "Full stop or B takes the next point, first at {:g} m: then hold still for {:g} s."
STOPS_HELP = "Full stop or B takes the next of {} stops on {}: then hold still for {:g} s."
NOTES_HELP = "A adds a note at once; T types one, and Enter ends it."
BELL = "\a"

_KEY = re.compile(rb"\x1b[\[O][0-9;]*[@-~]|.", re.DOTALL)
_KEY_NAMES = {
    b" ": "Space",
    b"\x1b[5~": "PgUp",
    b"\x1b[6~": "PgDown",
    b"\x7f": "Backspace",
    b"\x08": "Backspace",
    b"\r": "Enter",
    b"\n": "Enter",
    b"\x1b": "Esc",
}
_ACTIONS = {key: action for action in Action for key in action.usual_keys}
_ACTIONS |= {"L": Action.LOS, "N": Action.NLOS}
_CLEAR_LINE = "\r\x1b[K"
_ECHOED = 70  # characters of a note, so that it stays on one line
_RINGING = {Feedback.SLEPT, Feedback.DWELL_DONE, Feedback.REFUSED}


class _Keyboard:
    """Takes each key as an action, or into the note that is being typed."""

    def __init__(self, annotations: Annotations, echo: Callable[[str], None]) -> None:
        self._annotations, self._echo = annotations, echo
        self._note: bytes | None = None
        self._note_at = 0.0

    def take(self, key: bytes, at: float) -> None:
        """A clicker's keys still label while a note is typed."""
        name = _KEY_NAMES.get(key, key.upper().decode("latin-1"))
        if self._note is not None and len(key) == 1:
            self._type(self._note, key, name)
        elif name == "T":
            self._note, self._note_at = b"", at
        elif action := _ACTIONS.get(name):
            self._annotations.act(action, at)
        self.prompt()

    def prompt(self) -> None:
        if self._note is not None:
            self._echo(f"{_CLEAR_LINE}Note: {self._note.decode(errors='ignore')[-_ECHOED:]}")

    def clear_prompt(self) -> None:
        if self._note is not None:
            self._echo(_CLEAR_LINE)

    def end_note(self, *, keep: bool = True) -> None:
        self.clear_prompt()
        text, self._note = (self._note or b"").decode(errors="replace"), None
        if keep and text.strip():
            self._annotations.note(text, self._note_at)

    def _type(self, note: bytes, key: bytes, name: str) -> None:
        if name in {"Enter", "Esc"}:
            self.end_note(keep=name == "Enter")
        elif name == "Backspace":
            self._note = note.decode(errors="ignore")[:-1].encode()
        elif key >= b" ":
            self._note = note + key


class ConsoleRecording:
    """One walk, until its time is up, its replays have ended, or the process is asked to end."""

    def __init__(self, tell: Callable[[str], None], echo: Callable[[str], None]) -> None:
        """`tell` is given whole lines, and `echo` what shows a note as it is typed."""
        self.annotations = Annotations()
        self._keyboard = _Keyboard(self.annotations, echo)
        self.annotations.feedback.connect(lambda kind, text: self._say(text, ring=kind in _RINGING))
        self._tell = tell
        self._recorder = Recorder(self._take, seal)
        self._ending = Event()
        self.health = Health()
        self._told: dict[str, str] = {}
        self._origin = self.duration_s = 0.0
        self._outcome: events.WalkSealed | events.WalkFailed | None = None
        self._has_keyboard = False

    def run(
        self, setup: Setup, path: Path, info: WalkInfo, seconds: float = inf, *, force: bool = False
    ) -> Path:
        """Give the sealed walk's path, which differs from `path` if it had to be rescued."""
        check_writable(path, force=force)
        if is_in_use(path):
            raise StorageError(f"{path} is being recorded. Choose another name.")
        with when_asked_to_end(self._ending.set), prioritise_readers():
            try:
                self._begin(setup, path, info, force)
                with kept_awake(), single_keys() as keys:
                    self._has_keyboard = keys is not None
                    self._introduce(path)
                    self._record(seconds, keys)
                self._keyboard.end_note()
                self.annotations.end_walk(now())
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
        self.annotations.begin_walk(self._origin, self._recorder.apply)

    def _introduce(self, path: Path) -> None:
        recording = f"Recording {path}. Ctrl+C ends it."
        if not self._has_keyboard:
            self._tell(recording)
            return
        self._tell(f"{recording} {KEYS_HELP}")
        self._tell(NOTES_HELP)
        if floor := self.annotations.floor:
            self._tell(STOPS_HELP.format(len(floor.stops), floor.name, self.annotations.dwell_s))
        elif first_m := self.annotations.next_m:
            self._tell(POINTS_HELP.format(first_m, self.annotations.dwell_s))

    def _record(self, seconds: float, keys: Callable[[], bytes] | None) -> None:
        while not self._ending.is_set() and (left_s := self._origin + seconds - now()) > 0:
            with logged():
                self._recorder.tick()
            self.annotations.tick(now())
            for key in _KEY.findall(keys() if keys else b""):
                self._keyboard.take(key, now())
            if self._states() == {StreamState.ENDED} or self._all_failed():
                return
            time.sleep(min(TICK_S / 3 if keys else TICK_S, left_s))

    def _all_failed(self) -> bool:
        """Whether every source has failed without giving anything."""
        nothing_came = not (self.health.csi.received or self.health.spectrum.received)
        return nothing_came and self._states() == {StreamState.FAILED}

    def _states(self) -> set[StreamState]:
        return {self.health.csi.state, self.health.spectrum.state} - {StreamState.OFF}

    def _take(self, event: events.CaptureEvent) -> None:
        match event:
            case Health():
                self._follow_health(event)
            case events.WalkStarted():
                self._origin = event.origin
            case events.WalkStopped():
                self.duration_s = event.duration_s
            case events.LabelReset():
                self.annotations.slept(event.at)
            case events.WalkMoved():
                self._say(f"The walk is now at {event.path}.")
            case events.WalkSealed() | events.WalkFailed():
                self._outcome = event

    def _follow_health(self, health: Health) -> None:
        self.health = health
        low = "Less than ten minutes of disk are left." if health.storage.low else ""
        news = {"Disk": (health.storage.failure or low, True)}
        for name, stream in (("CSI", health.csi), ("Analyzer", health.spectrum)):
            pace = f", at {stream.pace}" if stream.pace else ""
            live = f"{stream.instrument} is live{pace}." if stream.state is StreamState.LIVE else ""
            news[name] = (live or stream.message, stream.state.alarming)
        for name, (text, alarming) in news.items():
            if text and text != self._told.get(name) and not self._all_failed():
                self._say(f"{name}: {text}", ring=alarming)
            self._told[name] = text

    def _say(self, text: str, *, ring: bool = False) -> None:
        self._keyboard.clear_prompt()
        bell = BELL if ring and self._has_keyboard else ""
        self._tell(f"{now() - self._origin:7.1f} s  {text}{bell}")
        self._keyboard.prompt()

    def _result(self, path: Path) -> Path:
        assert self._outcome
        if isinstance(self._outcome, events.WalkFailed):
            raise StorageError(self._outcome.message)
        if self._all_failed():
            path.unlink()
            raise InstrumentError(self.health.csi.message or self.health.spectrum.message)
        return self._outcome.path
