from itertools import count
from types import SimpleNamespace

import psutil
import pytest

from sightwalk.core.system.clock import now
from sightwalk.gui.screens.live import screen


@pytest.mark.slow
def test_it_notices_the_battery_and_then_draws_every_other_frame(technician, monkeypatch):
    battery = SimpleNamespace(percent=80, secsleft=9000, power_plugged=False)
    monkeypatch.setattr(psutil, "sensors_battery", lambda: battery)
    technician.start_with_card()
    live = technician.live

    def frames_in_ten_ticks():
        frames, ticks_s = [], count(now() + 1, 0.03)
        with monkeypatch.context() as patch:
            patch.setattr(screen, "now", ticks_s.__next__)
            patch.setattr(live.timeline, "show_csi", lambda *_: None)
            patch.setattr(live.timeline, "scroll_to", frames.append)
            for _ in range(10):
                technician.capture.ticked.emit()
        return len(frames)

    technician.until(lambda: live.on_battery and live.csi_views.isVisible())
    assert frames_in_ten_ticks() == 5
    battery.power_plugged = True
    technician.until(lambda: not live.on_battery)
    assert frames_in_ten_ticks() == 10
