"""Every live radio, in every way that it connects, through the faults of a day's work."""

import random
import time
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sightwalk.core.capture.diagnostics.doctor import examine
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Gap, Packets
from sightwalk.core.simulate.card import TRANSMITTER
from sightwalk.core.simulate.standins.registry import STAND_INS
from sightwalk.core.simulate.standins.senders import TcpSender
from sightwalk.core.system.clock import now
from sightwalk.core.walks.journal.sealing import is_in_use
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import played_walk, wait_until
from tests.core.capture.test_process_faults import window

WAYS = [(name, way) for name, ways in STAND_INS.items() for way in ways]
# Atheros has these faults in test_instrument_faults.py, beside an analyzer.
OTHERS = [(name, way) for name, way in WAYS if name != "atheros"]
# With no heartbeat and no connection, a dead relay cannot be told from a silent transmitter.
UNPLUGGED = {("nexmon", "udp"): Gap.NOT_HEARD}
REAL_FILES = [
    ("nexmon/pi_old_40_transmitters.pcap", "udp"),
    ("nexmon/nexus5_3_streams_80.pcap", "udp"),
    ("nexmon/pi_rssi_80.pcap", "tcp"),
    ("nexmon/nexus6p_float_2x2_80.pcap", "tcp"),
    ("intel5300/two_antennas_cut.dat", "tcp"),
    ("intel5300/monitor_frames.dat", "tcp"),
    ("intel5300/streams_1_2_3.dat", "tcp"),
    ("intel5300/ht40.dat", "tcp"),
]


@cache
def odd_walk(kind, seconds):
    walk = played_walk(seconds)
    return replace(walk, packets=kind.with_quirks(walk.packets[:], seed=1))


def stand_in(name, way, seconds=10, **playing):
    kind = STAND_INS[name][way]
    return kind(odd_walk(kind, seconds), **playing)


def causes(walk):
    return [gap.cause for gap in walk.gaps if gap.cause != "connecting"]


def start(recorder, radio):
    recorder.connect(Setup(radio.source))
    recorder.until(lambda: radio.ready)
    radio.play()


def played_out(recorder, radio):
    """Give all that was heard, without the backlog that a local card starts with."""

    def fresh():
        heard = Packets.join(recorder.seen(Packets))
        return heard[heard.header["flags"] & 1 == 0]

    recorder.until(lambda: radio.wait(0) and len(fresh()) >= radio.sent)
    return fresh()


@pytest.mark.parametrize(("name", "way"), OTHERS)
def test_unplugging_raises_the_alarm_and_the_same_walk_goes_on(recorder, tmp_path, name, way):
    with stand_in(name, way, loop=True) as radio:
        recorder.connect(Setup(radio.source))
        recorder.until_state("csi")
        origin = recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("csi", 20)
        radio.unplug()
        recorder.until(lambda: recorder.latest.csi.state.alarming)
        plugged_at = now()
        radio.plug_in()
        recorder.until_state("csi")
        recorder.until_more("csi", 21)  # the first of them ends the gap
        walk = recorder.end()
    assert (walk.info.radio, walk.info.simulated) == (name, True)
    assert causes(walk) == [UNPLUGGED.get((name, way), StreamState.GONE)]
    gap, times = walk.gaps[-1], walk.packets.times()
    assert times[0] < gap.start_s < plugged_at - origin - 0.1 * (way == "udp") < times[-1]
    assert (times > gap.end_s).sum() >= 20


@pytest.mark.parametrize(("name", "way"), OTHERS)
def test_a_reset_moves_neither_time_nor_the_transmitter(recorder, tmp_path, name, way):
    with stand_in(name, way, loop=True) as radio:
        recorder.connect(Setup(radio.source))
        recorder.until_state("csi")
        origin = recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("csi", 20)
        reset_at = now()
        radio.reboot()
        recorder.until(lambda: recorder.seen(Packets)[-1].time_s[-1] > reset_at + 1.0)
        recorder.until_state("csi")
        assert recorder.health().csi.transmitter == TRANSMITTER
        walk = recorder.end()
    steps = np.diff(walk.packets.times())
    assert 0 <= steps.min() < 0.6 < steps.max()
    assert walk.packets.times()[-1] <= walk.duration_s <= now() - origin
    assert walk.packets[:].header["lost"].sum() < 100 * walk.duration_s
    assert not walk.info.warnings


@pytest.mark.parametrize(("name", "way"), WAYS)
def test_junk_and_split_records_cost_no_packet(recorder, name, way):
    with stand_in(name, way, 1, hold=True, speed=4) as radio:
        start(recorder, radio)
        clean = played_out(recorder, radio)
    assert recorder.health().csi.rejects == 0 or way == "port"  # a board prints as it starts
    recorder.connect(Setup())
    recorder.look()
    recorder.events.clear()

    chance = random.Random(1)
    with stand_in(name, way, 1, hold=True, speed=2) as radio:
        start(recorder, radio)
        while not radio.wait(0.02):
            radio.inject(b"CSI_DATA,\x11\x11\xbb" + chance.randbytes(chance.randrange(900)) + b"\n")
            if isinstance(radio, TcpSender):
                radio.first_write_bytes = chance.randrange(1, 300)
            recorder.look()
        harmed = played_out(recorder, radio)
    assert recorder.health().csi.rejects > 0
    assert len(clean) >= 95
    assert np.array_equal(harmed.iq, clean.iq)
    assert np.array_equal(harmed.rssi_dbm, clean.rssi_dbm, equal_nan=True)


@pytest.mark.parametrize(("name", "way"), OTHERS)
def test_a_kill_costs_at_most_the_last_second(tmp_path, name, way):
    path = tmp_path / "walk.h5"
    with (
        stand_in(name, way, hold=True) as radio,
        window(path, radio.source) as (process, capture, _),
    ):
        wait_until(lambda: radio.ready)
        radio.play()
        wait_until(lambda: radio.sent >= 30)
        sent = radio.sent
        time.sleep(1)
        capture.kill()
        process.kill()
        wait_until(lambda: not is_in_use(path))
    walk = open_walk(path)
    assert walk.info.radio == name
    assert len(walk.packets) >= sent
    assert "interrupted" in " ".join(walk.info.warnings)


@pytest.mark.parametrize(("name", "way"), [each for each in OTHERS if each[1] != "port"])
def test_the_doctor_passes_it_and_keeps_no_address_or_payload(name, way):
    with stand_in(name, way, loop=True) as radio:
        found = examine(Setup(radio.source), 1.5, None, print)
    assert found.health.csi.radio == name
    assert [
        check for check in found.checks if not check.passed and check.name != "Packet rate"
    ] == []
    raw = found.raw["csi"]
    assert TRANSMITTER.to_bytes(6) not in raw
    assert b"private" not in raw
    assert raw.count(0) < len(raw) / 2  # the CSI is there


@pytest.mark.parametrize(("file", "way"), REAL_FILES)
def test_a_real_file_is_recorded_exactly(recorder, data, tmp_path, file, way):
    played = open_walk(data / "radios" / file)
    speed = max(2, played.duration_s / (1 if way == "udp" else 0.1))
    with STAND_INS[played.info.radio][way](played, hold=True, speed=speed) as radio:
        recorder.connect(Setup(radio.source))
        recorder.begin(tmp_path / "walk.h5")
        recorder.until(lambda: radio.ready)
        radio.play()
        played_out(recorder, radio)
        walk = recorder.end()
    got, wanted = walk.packets[:], played.packets[:]
    assert walk.info.radio == played.info.radio
    assert np.array_equal(got.iq, wanted.iq)
    assert np.array_equal(got.shape, wanted.shape)
    assert np.array_equal(got.measured, wanted.measured)
    assert np.array_equal(got.rssi_dbm, wanted.rssi_dbm, equal_nan=True)
    for field in ("transmitter", "channel_mhz", "sequence"):
        assert np.array_equal(got.header[field], wanted.header[field]), field
