"""Says at once, by banner and by sound, when data stops or the walk is at risk."""

from collections.abc import Callable, Mapping

from sightwalk.core.capture.health import StreamState
from sightwalk.core.live.controller import CaptureController, WalkPhase
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import Battery
from sightwalk.core.wording import time_left
from sightwalk.gui.services.sounds import Sound, Sounds
from sightwalk.gui.widgets.banners import Banners, Message

_REPEAT_S = {Sound.ALARM: 2.5, Sound.NOT_HEARD: 10.0, Sound.WARNING: 60.0}


class Alarms:
    """Alarms last as long as their causes. They sound only during a walk.

    That of an instrument which no walk is getting data from can be dismissed. It is back when a
    walk starts, or when the instrument has worked and fails again.
    """

    def __init__(
        self,
        capture: CaptureController,
        banners: Banners,
        sounds: Sounds,
        other_folders: Mapping[str, Callable[[], object]],
    ) -> None:
        self._capture, self._banners, self._sounds = capture, banners, sounds
        self._other_folders = other_folders
        self._last: tuple[Sound | None, float] = (None, 0.0)
        self.battery: Battery | None = None
        self._dismissed: set[str] = set()
        banners.dismissed.connect(lambda topic: self._dismissed.add(topic))
        capture.walk_started.connect(self._dismissed.clear)
        capture.health_changed.connect(self._update)

    def _update(self) -> None:
        health, storage = self._capture.health, self._capture.health.storage
        alarms: dict[str, Message] = {}
        due = set()
        for topic, stream in {"Radio": health.csi, "Analyzer": health.spectrum}.items():
            # Until the walk has begun, `received` still counts what came before it.
            unused = not (self._capture.phase is WalkPhase.RECORDING and stream.received)
            if not (stream.state.alarming and unused):
                self._dismissed.discard(topic)
            if stream.state.alarming and topic not in self._dismissed:
                text = f"{topic}: {stream.state}. {stream.message}"
                alarms[topic] = Message(text, True, dismissible=unused)
                due.add(Sound.NOT_HEARD if stream.state is StreamState.NOT_HEARD else Sound.ALARM)
        if storage.failure or storage.low:
            text = storage.failure or f"The disk is full in {time_left(storage.seconds_left)}."
            alarms["Disk"] = Message(text, True, self._other_folders, dismissible=False)
            due.add(Sound.ALARM if storage.failure else Sound.WARNING)
        if self.battery and self.battery.low:
            text = f"The battery is at {self.battery.charge}. Plug in."
            alarms["Battery"] = Message(text, True, dismissible=False)
            due.add(Sound.WARNING)
        for topic in ("Radio", "Analyzer", "Disk", "Battery"):
            self._banners.post(topic, alarms.get(topic))
        self._sound(due if self._capture.walking else set())

    def _sound(self, due: set[Sound]) -> None:
        worst = next((sound for sound in _REPEAT_S if sound in due), None)
        last, at = self._last
        if worst is not last or (worst and now() - at > _REPEAT_S[worst]):
            self._last = worst, now()
            if worst:
                self._sounds.play(worst)
