"""The real window, from pre-flight to a sealed walk, with real files played over sockets."""

from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.capture.setup import Setup
from sightwalk.core.simulate.standins.registry import STAND_INS
from sightwalk.core.walks.opening import open_walk


def at_100_a_second(path):
    walk = open_walk(path)
    packets = replace(walk.packets[:], time_s=np.arange(len(walk.packets)) / 100)
    packets.header["clock_us"] = packets.time_s * 1e6
    return replace(walk, duration_s=len(packets) / 100, packets=packets)


@pytest.mark.parametrize(
    ("radio", "file"), [("intel5300", "ht40.dat"), ("nexmon", "pi_rssi_80.pcap")]
)
def test_a_walk_is_recorded_and_a_sender_that_stops_is_named(technician, data, radio, file):
    sender = STAND_INS[radio]["tcp"](at_100_a_second(data / "radios" / radio / file), loop=True)
    with sender:
        technician.start_campaign(Setup(sender.source))
        technician.until(lambda: technician.live.verdict.face.word in {"LOS?", "NLOS?"})
        technician.click_button("Pre-flight…")
        dialog = technician.dialog()
        findings = {name.text(): finding.text() for name, finding in dialog.rows}
        assert findings["!  Model"].startswith("Unlike what the model was trained on")
        assert ". Recording is unaffected." in findings["!  Model"]
        technician.click(dialog.cancel_button)
        technician.record()
        technician.until(lambda: technician.capture.health.csi.received > 100)
    technician.until(lambda: technician.banner("Radio").startswith("Radio: device gone."))
    walk = technician.stop()
    assert walk.info.radio == radio
    assert [gap.cause for gap in walk.gaps] == ["device gone"]
