from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.capture.diagnostics.preflight import (
    check_connection,
    check_csi,
    check_radio,
    check_rate,
    run_checks,
)
from sightwalk.core.capture.health import Health, StorageHealth, StreamHealth, StreamState
from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.simulate.card import TRANSMITTER
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.summary import summarise
from tests.core.capture.helpers import played_walk
from tests.core.walks.helpers import disk_refusing_past

LIVE = StreamHealth(StreamState.LIVE, rate_hz=100, received=300, transmitter=TRANSMITTER)
PACKETS, SWEEPS = played_walk().packets[:300], played_walk().sweeps[:15]


def failures(
    csi=LIVE,
    spectrum=LIVE,
    packets=PACKETS,
    sweeps=SWEEPS,
    folder=None,
    bytes_per_s=1.0,
    channel=None,
):
    health = Health(csi, spectrum, StorageHealth(bytes_per_s=bytes_per_s))
    checks = run_checks(health, packets, sweeps, folder, channel)
    assert all(check.finding and bool(check.fix) != check.passed for check in checks)
    return [check.name for check in checks if not check.passed]


def every_other_lost():
    header = PACKETS.header.copy()
    header["lost"] = 1
    return replace(PACKETS, header=header)


def shared_with_a_neighbour():
    header = PACKETS.header.copy()
    header["transmitter"][::2] = 7
    return replace(PACKETS, header=header).heard_from(TRANSMITTER)


def test_a_good_set_up_passes_and_leaves_nothing_behind(tmp_path):
    assert failures(folder=tmp_path) == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"csi": StreamHealth(), "spectrum": StreamHealth()}, ["Instruments"]),
        ({"csi": StreamHealth(), "packets": Packets.empty()}, []),
        ({"csi": replace(LIVE, state=StreamState.NOT_HEARD)}, ["Card"]),
        ({"spectrum": replace(LIVE, state=StreamState.GONE)}, ["Analyzer"]),
        ({"csi": replace(LIVE, rate_hz=10)}, ["Packet rate"]),
        ({"csi": replace(LIVE, lost=200)}, []),
        ({"packets": every_other_lost()}, ["Packet rate"]),
        ({"sweeps": SWEEPS[:1]}, ["Max hold"]),
        ({"sweeps": SWEEPS[:1], "spectrum": replace(LIVE, details={"calculator": "normal"})}, []),
        ({"channel": 6}, []),
        ({"channel": 11}, ["Channel"]),
        ({"channel": 11, "csi": StreamHealth(), "packets": Packets.empty()}, []),
        ({"packets": shared_with_a_neighbour()}, ["Transmitter"]),
        ({"packets": shared_with_a_neighbour(), "csi": replace(LIVE, transmitter_chosen=True)}, []),
        ({"packets": replace(PACKETS, shape=0 * PACKETS.shape)}, ["CSI"]),
        ({"packets": replace(PACKETS, iq=0 * PACKETS.iq)}, ["CSI"]),
        (
            {"packets": Packets.empty(), "sweeps": Sweeps.empty()},
            ["CSI", "Sweep range", "Max hold"],
        ),
        ({"sweeps": replace(SWEEPS, frequency_hz=SWEEPS.frequency_hz + 32e6)}, ["Sweep range"]),
        ({"sweeps": replace(SWEEPS, power_dbm=np.fmax.accumulate(SWEEPS.power_dbm))}, ["Max hold"]),
    ],
)
def test_each_fault_fails_its_own_check(changes, expected):
    assert failures(**changes) == expected


@pytest.mark.parametrize(
    ("header", "rssi_dbm", "said"),
    [
        ({"sequence": -1}, -50, "losses do not show"),
        ({"transmitter": 0}, -50, "no address"),
        ({"channel_mhz": 0}, np.nan, "no RSSI"),
    ],
)
def test_what_a_radio_does_not_give_is_said_and_is_no_failure(header, rssi_dbm, said):
    packets = replace(
        PACKETS, header=PACKETS.header.copy(), rssi_dbm=0 * PACKETS.rssi_dbm + rssi_dbm
    )
    for name, value in header.items():
        packets.header[name] = value
    checks = check_radio(packets, replace(LIVE, transmitter=packets.header["transmitter"][0]), 6)
    assert all(check.passed for check in checks)
    assert any(said in check.finding for check in checks)


def test_loss_is_put_down_to_the_cable_when_much_comes_damaged():
    assert "closer" in check_rate(every_other_lost(), LIVE).fix
    assert "cable" in check_rate(every_other_lost(), replace(LIVE, rejects=200)).fix


def test_real_sweeps_are_not_taken_for_max_hold(data):
    sweeps = open_walk(data / "spectrum/WIFI_activity.rfe").sweeps
    assert not any(failures(sweeps=sweeps[first : first + 3]) for first in range(0, 690, 10))


def test_the_folder_is_really_written_to(tmp_path):
    assert failures(folder=tmp_path / "gone") == ["Write test"]
    assert failures(folder=tmp_path, bytes_per_s=1e12) == ["Disk"]
    with disk_refusing_past(1000):
        found = failures(folder=tmp_path)
    assert found == ["Write test"]


@pytest.mark.parametrize(("sweep_s", "warns"), [(1.7, False), (19, True)])
def test_a_sweep_too_slow_for_walking_passes_with_advice(sweep_s, warns):
    check = check_connection("Analyzer", replace(LIVE, details={"expected_sweep_s": sweep_s}))
    assert check.passed
    assert ("Stand still" in check.finding) == warns


def test_frames_narrower_than_the_receiver_are_pointed_out(data):
    wide, narrow = (
        check_csi(open_walk(data / "radios" / name).packets[:], LIVE).finding
        for name in ("feitcsi/vht80.dat", "nexmon/pi_rssi_80.pcap")
    )
    assert "narrower" not in wide
    assert narrow.endswith("Most frames are narrower, and fill 43% of the tones.")


def test_csi_is_frozen_though_its_unmeasured_tones_change(data):
    walk = open_walk(data / "radios/nexmon/pi_rssi_80.pcap")
    packets = walk.packets[:][np.zeros(300, np.intp)]
    packets.iq[:, ~packets.measured[0]] = np.arange(300)[:, None, None, None, None]
    assert check_csi(packets, LIVE).finding == "Every packet has the same CSI."
    assert summarise(replace(walk, packets=packets)).frozen
