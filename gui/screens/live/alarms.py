"""Says at once, by banner and by sound, when data stops or the walk is at risk."""

from collections.abc import Callable, Mapping

from sightwalk.core.capture.health import StreamState
from sightwalk.core.live.controller import CaptureController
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
        alarms: dict[str, tuple[str, Sound]] = {}
        unused = set()
        for topic, stream in {"Wi-Fi card": health.csi, "Analyzer": health.spectrum}.items():
            if not (self._capture.walking and stream.received):
                unused.add(topic)
            if not stream.state.alarming or topic not in unused:
                self._dismissed.discard(topic)
            if stream.state.alarming and topic not in self._dismissed:
                sound = Sound.NOT_HEARD if stream.state is StreamState.NOT_HEARD else Sound.ALARM
                alarms[topic] = f"{topic}: {stream.state}. {stream.message}", sound
        if storage.failure:
            alarms["Disk"] = storage.failure, Sound.ALARM
        elif storage.low:
            alarms["Disk"] = (
                f"The disk is full in {time_left(storage.seconds_left)}.",
                Sound.WARNING,
            )
        if self.battery and self.battery.low:
            alarms["Battery"] = f"The battery is at {self.battery.charge}. Plug in.", Sound.WARNING
        for topic in ("Wi-Fi card", "Analyzer", "Disk", "Battery"):
            offers = self._other_folders if topic == "Disk" else {}
            message = (
                Message(alarms[topic][0], True, offers, topic in unused)
                if topic in alarms
                else None
            )
            self._banners.post(topic, message)
        self._sound({sound for _, sound in alarms.values()} if self._capture.walking else set())

    def _sound(self, due: set[Sound]) -> None:
        worst = next((sound for sound in _REPEAT_S if sound in due), None)
        last, at = self._last
        if worst is not last or (worst and now() - at > _REPEAT_S[worst]):
            self._last = worst, now()
            if worst:
                self._sounds.play(worst)
