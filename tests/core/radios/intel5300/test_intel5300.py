"""Records that are packed bit by bit, as the CSI Tool's own reader unpacks them."""

import random
import socket
import struct

import numpy as np
import pytest
from hypothesis import given

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Flag, Packets
from sightwalk.core.radios.intel5300.radio import Intel5300
from sightwalk.core.system.network import free_loopback_address
from tests.core.formats.helpers import refusal
from tests.core.radios import helpers
from tests.core.radios.helpers import CUTS, SEEDS, assert_alike, live, read, values

SENDER = bytes.fromhex("020304050607")


def framed(body):
    return struct.pack(">H", len(body)) + body


def some_iq(seed, rx=3, streams=1):
    return np.random.default_rng(seed).integers(-128, 128, (30, rx, streams, 2))


def record(
    iq, count=0, clock_us=None, antennas=(0, 1, 2), rssi=(30, 31, 32), rate=0x101, extra=b""
):
    """`iq` has a row for each of `antennas`, in that order."""
    packed = at = 0
    for tone in iq:
        packed, at = packed | 7 << at, at + 3
        for value in tone.ravel().tolist():
            packed, at = packed | (value & 0xFF) << at, at + 8
    csi = packed.to_bytes(-(-at // 8), "little")
    order = sum(antenna << 2 * row for row, antenna in enumerate(antennas))
    clock_us = 1000 * count if clock_us is None else clock_us
    fields = clock_us, count, *iq.shape[1:3], *rssi, -127, 20, order, len(csi), rate
    return framed(struct.pack("<BIHxxBB3BbBBHH", 0xBB, *fields) + extra + csi)


def frame(number=0, sender=SENDER, control=0x88):
    head = struct.pack("<H8x6s6xHH", control, sender, number << 4, 0)
    return framed(b"\xc1" + head + b"private")


def planted(seed, count=8):
    chance, records, truth = random.Random(seed), [], []
    for row in range(count):
        antennas = chance.sample(range(3), chance.randint(1, 3))
        iq = some_iq(seed + row, len(antennas), chance.randint(1, 3))
        records.append(record(iq, row, antennas=antennas, rate=chance.choice([0x101, 0x901])))
        truth.append(iq[:, np.argsort(antennas)].tolist())
    return records, truth


@given(SEEDS, CUTS)
def test_every_shape_and_order_gives_the_same_whole_or_split(seed, cuts):
    records, truth = planted(seed)
    other = framed(b"\x05other code")
    content = b"".join(other * (n % 2) + frame(n) + each for n, each in enumerate(records)) + other
    walk, packets = read(content)
    assert values(packets) == truth
    assert set(packets.header["transmitter"]) == {int.from_bytes(SENDER)}
    assert not walk.info.warnings
    helpers.assert_split_anywhere(Intel5300(), content, cuts)
    bare = [body[2:] for n, each in enumerate(records) for body in (frame(n), each)]
    assert_alike(live(Intel5300(), bare, as_datagrams=True)[0], packets)
    kept = Intel5300.without_payloads(content)
    assert b"private" not in kept
    assert SENDER not in kept
    assert values(live(Intel5300(), [kept])[0]) == truth


@given(SEEDS)
def test_damage_costs_only_its_record(seed):
    helpers.assert_damage_costs_only_its_record(b"", *planted(seed), seed)


@given(SEEDS)
def test_any_mutation_is_survived(seed):
    content = b"".join(frame(n) * (seed % 2) + each for n, each in enumerate(planted(seed, 5)[0]))
    helpers.assert_mutation_is_survived(Intel5300(), content, seed)


def test_a_stream_may_come_a_byte_at_a_time():
    content = b"".join(frame(n) + record(some_iq(n, 1), n, antennas=[0]) for n in range(3))
    helpers.assert_split_anywhere(Intel5300(), content, range(len(content)))


def test_a_long_log_is_read_across_its_blocks():
    records, truth = planted(1, 7)
    walk, _ = read(b"".join(frame(n) + each for n, each in enumerate(records)) * 2000)
    assert len(walk.packets) == 14_000
    assert walk.packets.without_csi().usable.all()
    assert values(walk.packets[3::700]) == [truth[3]] * 20


def test_each_row_has_the_rssi_of_its_own_antenna():
    content = record(some_iq(1, 2), antennas=(2, 0), rssi=(30, 0, 40))
    content += record(some_iq(2), 1, antennas=(1, 2, 0), rssi=(30, 0, 40))
    np.testing.assert_array_equal(
        read(content)[1].rssi_dbm, [[-34, -24, np.nan], [-34, np.nan, -24]]
    )


def test_the_two_widths_keep_their_own_tones():
    _, packets = read(record(some_iq(1)) + record(some_iq(2), 1, rate=0x901))
    narrow, wide = (packets.layouts.table[row].subcarriers for row in packets.layouts.index)
    assert narrow[12:18] == (-4, -2, -1, 1, 3, 5)
    assert (narrow[0], narrow[-2:], wide) == (-28, (27, 28), tuple(range(-58, 59, 4)))


def test_skipped_counts_are_losses_but_a_wrap_a_reset_and_a_repeat_are_not():
    made = [(65534, 10), (65535, 20), (0, 30), (4, 70), (4, 70), (900, 5), (901, 15)]
    records = [record(some_iq(1), count, clock_ms * 1000) for count, clock_ms in made]
    for packets in (read(b"".join(records))[1], live(Intel5300(), records)[0]):
        assert packets.header["lost"].tolist() == [0, 0, 0, 3, 0, 0, 0]
        assert packets.header["flags"].tolist() == [0, 0, 0, 0, Flag.REPEAT, 0, 0]


def test_frames_name_the_transmitter_and_show_what_the_air_lost():
    frames = [frame(1), frame(7, bytes(5) + b"\x01"), frame(4), framed(b"\xc1\xd4\x00" + bytes(8))]
    _, packets = read(b"".join(each + record(some_iq(n), n) for n, each in enumerate(frames)))
    assert packets.header["transmitter"].tolist() == [0x020304050607, 1, 0x020304050607, 0]
    assert packets.usable.tolist() == [True, False, True, False]
    assert packets.header["lost"].tolist() == [0, 0, 2, 0]


def test_a_clock_that_stands_still_gives_way():
    records = [record(some_iq(n), n, clock_us=4) for n in range(4)]
    walk, packets = read(b"".join(records))
    assert "stands still" in walk.info.warnings[0]
    assert packets.time_s.tolist() == live(Intel5300(), records)[0].time_s.tolist()
    assert packets.time_s.tolist() == [0, 0.01, 0.02, 0.03]


@pytest.mark.parametrize("count", [1, 40])
def test_a_fork_with_more_fields_is_declined(count):
    content = b"".join(record(some_iq(n), n, extra=bytes(8)) for n in range(count))
    assert "a fork's format" in refusal(read, content)
    decoder = Intel5300().network_decoder()
    assert decoder.deframer().feed(content) == []
    assert "a fork's format" in decoder.declined


@pytest.mark.slow
def test_a_real_log_is_recorded_exactly_as_the_forwarder_writes_it(recorder, data):
    content = (data / "radios/intel5300/monitor_frames.dat").read_bytes()
    recorder.connect(Setup(str(address := free_loopback_address("tcp"))))
    recorder.wait_until_open()
    with socket.create_connection(address[1:]) as sender:
        sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        rest = content
        while rest:
            end = 2 + int.from_bytes(rest[:2])
            sender.sendall(rest[:2])
            sender.sendall(rest[2:end])
            rest = rest[end:]
        recorder.until(lambda: recorder.health().csi.received == 300)
    assert_alike(Packets.join(recorder.seen(Packets)), read(content)[1])
    assert (recorder.health().csi.radio, recorder.health().csi.rejects) == ("intel5300", 0)
