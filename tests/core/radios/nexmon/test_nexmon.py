"""Datagrams that are made by hand, in captures that dpkt writes."""

import io
import socket
import struct
from datetime import UTC, datetime

import dpkt
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Flag, Packets
from sightwalk.core.radios.nexmon.radio import Nexmon
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import free_loopback_address
from tests.core.capture.helpers import pieces
from tests.core.formats.helpers import refusal
from tests.core.radios import helpers
from tests.core.radios.helpers import CUTS, SEEDS, assert_alike, live, read, values

TONES = {64: np.r_[-28:0, 1:29], 128: np.r_[-58:-1, 2:59], 256: np.r_[-122:-1, 2:123]}
CHANSPECS = {64: 0x1006, 128: 0xD926, 256: 0xE22A}  # channel 6; 40 in 36-40; 44 in 36-48
SENDER, START_S = bytes.fromhex("020304050607"), 1_700_000_000
LINKS = {
    "Ethernet": (1, b"\xff" * 6 + b"NEXMON\x08\x00"),
    "relayed, with a VLAN": (1, bytes(range(12)) + b"\x81\x00\x00\x05\x08\x00"),
    "cooked": (113, bytes(14) + b"\x08\x00"),
    "cooked, version 2": (276, b"\x08\x00" + bytes(18)),
    "raw": (101, b""),
    "loopback": (0, b"\x02\x00\x00\x00"),
}


def noise(seed, size=64):
    return np.random.default_rng(seed).integers(-2000, 2000, (size, 2)).astype("<i2")


def datagram(bins, number=1, slot=0, rssi=-50, kind=0x88, chip=0x65, sender=SENDER):
    opening = b"\x11" * 4 if rssi is None else struct.pack("<HbB", 0x1111, rssi, kind)
    control = number << 4 if number >= 0 else 0xFFFF
    fields = struct.pack("<4H", control, slot, CHANSPECS[len(bins)], chip)
    return opening + sender + fields + bins.tobytes()


def frame(payload, link="Ethernet", ports=(5500, 5500)):
    udp = dpkt.udp.UDP(sport=ports[0], dport=ports[1], ulen=8 + len(payload), data=payload)
    return LINKS[link][1] + bytes(dpkt.ip.IP(p=17, src=b"\x0a" * 4, dst=b"\xff" * 4, data=udp))


def written(frames, container="pcap", link="Ethernet", times_s=None):
    """Give a capture's opening, and the record of each frame."""
    times_s = times_s or [START_S + row / 8 for row in range(len(frames))]
    if container == "big-endian":
        opening = struct.pack(">IHH8xII", 0xA1B2C3D4, 2, 4, 65535, LINKS[link][0])
        heads = (struct.pack(">II", int(at), int(at % 1 * 1e6)) for at in times_s)
        pairs = zip(heads, frames, strict=True)
        return opening, [head + struct.pack(">I", len(each)) * 2 + each for head, each in pairs]
    file, options = io.BytesIO(), {"snaplen": 65535, "linktype": LINKS[link][0]}
    if container == "pcapng":
        writer = dpkt.pcapng.Writer(file, **options)
    else:
        writer = dpkt.pcap.Writer(file, nano=container == "nanosecond", **options)
    parts = [file.getvalue()]
    for each, at in zip(frames, times_s, strict=True):
        before = file.tell()
        writer.writepkt(each, at)
        parts.append(file.getvalue()[before:])
    return parts[0], parts[1:]


def capture(datagrams, container="pcap", link="Ethernet", **options):
    opening, records = written([frame(d, link) for d in datagrams], container, link, **options)
    return opening + b"".join(records)


def snapped(payload):
    opening, [record] = written([frame(payload)[:96]])
    return opening + record


def planted(seed, count=8):
    """Give datagrams of every width and both headers, and the CSI that they hold."""
    rng, datagrams, truth = np.random.default_rng(seed), [], []
    for number in range(count):
        bins, is_old = noise(seed + number, rng.choice(list(TONES))), rng.random() < 0.5
        stored = bins[:, ::-1] if is_old else bins
        datagrams.append(datagram(stored, number + 1, rssi=None if is_old else -40 - number))
        truth.append(bins[TONES[len(bins)], None, None].tolist())
    return datagrams, truth


CONTAINERS = st.sampled_from(["pcap", "nanosecond", "big-endian", "pcapng"])


@given(SEEDS, CONTAINERS, st.sampled_from(list(LINKS)), CUTS)
@example(0, "big-endian", "relayed, with a VLAN", [])
def test_every_container_and_link_gives_the_same_whole_or_split(seed, container, link, cuts):
    datagrams, truth = planted(seed)
    frames = [frame(each, link) + bytes(4 * (row % 3 == 0)) for row, each in enumerate(datagrams)]
    others = (
        frame(b"private", link, (53, 53)),
        frame(datagrams[0], link, (80, 81)),
        bytes(range(20)),
    )
    frames[3:3] = others
    opening, records = written(frames, container, link)
    walk, packets = read(content := opening + b"".join(records))
    assert values(packets) == truth
    assert packets.time_s.tolist() == [row / 8 for row in (0, 1, 2, 6, 7, 8, 9, 10)]
    assert walk.info.started_utc == datetime.fromtimestamp(START_S, UTC)
    assert not walk.info.warnings
    helpers.assert_split_anywhere(Nexmon(), content, cuts)
    assert_alike(live(Nexmon(), datagrams, as_datagrams=True)[0], packets)
    kept = Nexmon.without_payloads(content)
    assert b"private" not in kept
    assert SENDER not in kept
    assert datagrams[-1][10:] in kept


@given(SEEDS, CONTAINERS)
def test_damage_costs_only_its_record(seed, container):
    datagrams, truth = planted(seed)
    opening, records = written(list(map(frame, datagrams)), container)
    helpers.assert_damage_costs_only_its_record(opening, records, truth, seed)


@given(SEEDS, CONTAINERS)
def test_any_mutation_is_survived(seed, container):
    helpers.assert_mutation_is_survived(Nexmon(), capture(planted(seed, 5)[0], container), seed)


def test_a_stream_may_come_a_byte_at_a_time_after_the_words_of_tcpdump():
    content = b"tcpdump: listening on wlan0\n" + capture([datagram(noise(n), n) for n in (1, 2)])
    packets, rejects = live(Nexmon(), [bytes([each]) for each in content])
    assert values(packets) == [noise(n)[TONES[64], None, None].tolist() for n in (1, 2)]
    assert rejects == 1


def test_a_pipe_that_connects_again_needs_no_header():
    content = capture([datagram(noise(n), n) for n in range(4)])
    packets, rejects = live(Nexmon(), pieces(content[100:], range(0, 2000, 50)))
    assert (packets.header["sequence"].tolist(), rejects) == ([1, 2, 3], 1)


def test_the_newest_packet_waits_for_its_other_streams_but_not_for_ever():
    decoder = Nexmon().network_decoder()
    first, second = (decoder.deframer().datagram(datagram(noise(1), slot=n))[0] for n in (0, 8))
    assert not len(decoder.decode([(first, now() + 60, True)], flush=False))
    assert not len(decoder.decode([], flush=False))
    assert not len(decoder.decode([(second, now() - 60, False)], flush=False))
    assert decoder.decode([], flush=False).shape.tolist() == [[56, 1, 2]]


def test_each_interface_of_a_pcapng_has_its_own_link_and_clock():
    ng = dpkt.pcapng
    options = [ng.PcapngOptionLE(code=9, data=b"\x09"), ng.PcapngOptionLE(code=0)]
    blocks = [
        ng.SectionHeaderBlockLE(),
        ng.InterfaceDescriptionBlockLE(linktype=1),
        ng.InterfaceDescriptionBlockLE(linktype=113, opts=options),
    ]
    for number, (link, ticks) in enumerate([("Ethernet", 5_000_000), ("cooked", 7_000_000_000)]):
        high, low = divmod(ticks, 2**32)
        packet = frame(datagram(noise(number), number), link)
        blocks.append(
            ng.EnhancedPacketBlockLE(iface_id=number, ts_high=high, ts_low=low, pkt_data=packet)
        )
    walk, packets = read(b"".join(map(bytes, blocks)))
    assert packets.time_s.tolist() == [0, 2]
    assert walk.info.started_utc is None  # 1970 is a clock that was never set


@pytest.mark.parametrize(
    ("chip", "bits", "exponent_bits"), [(3, 9, 5), (0xDEAD, 9, 5), (0x6A, 12, 6)]
)
def test_packed_floats_are_taken_at_one_scale(chip, bits, exponent_bits):
    rng, sign = np.random.default_rng(chip), 1 << bits - 1
    parts, exponents = rng.integers(0, 2 * sign, (64, 2)), rng.integers(-16, 1, 64)
    words = (parts[:, 0] << bits | parts[:, 1]) << exponent_bits | exponents % (1 << exponent_bits)
    sizes = np.floor(parts % sign * 2.0 ** (exponents[:, None] + 11)).clip(max=32767)
    truth = np.where(parts >= sign, -sizes, sizes)[TONES[64]]
    for rssi in (None, -50):
        _, packets = read(capture([datagram(words.astype("<u4"), chip=chip, rssi=rssi)]))
        assert np.array_equal(packets.iq[0, :, 0, 0], truth)


def test_cores_and_streams_make_one_packet_until_one_repeats():
    other = bytes(5) + b"\x01"
    made = [(1, 0), (1, 1), (1, 0x0900), (1, 1), (1, 8), (2, 2), (2, 0, other)]
    datagrams = [
        datagram(noise(row), number, slot, sender=sender[0] if sender else SENDER)
        for row, (number, slot, *sender) in enumerate(made)
    ]
    walk, packets = read(capture(datagrams))
    assert packets.shape[:, 1:].tolist() == [[2, 2], [2, 2], [3, 1], [1, 1]]
    truth = np.zeros_like(packets.iq)
    places = [(0, 0, 0), (0, 1, 0), (0, 1, 1), (1, 1, 0), (1, 0, 1), (2, 2, 0), (3, 0, 0)]
    for row, (packet, core, stream) in enumerate(places):
        truth[packet, :, core, stream] = noise(row)[TONES[64]]
    assert np.array_equal(packets.iq, truth)
    assert packets.measured[:, TONES[64] == 7].ravel().tolist() == [False, False, True, True]
    assert np.array_equal(walk.packets[1::2].iq, truth[1::2])
    assert packets.usable.tolist() == [True, True, True, False]
    assert_alike(live(Nexmon(), datagrams, as_datagrams=True)[0], packets)


@pytest.mark.parametrize("rssi", [None, -50])
def test_only_skipped_numbers_are_losses(rssi):
    made = [(4093, 8), (0, 0x94), (4094, 8), (-1, 8), (4095, 8), (0, 8), (1, 8), (5, 8), (2000, 8)]
    datagrams = [
        datagram(noise(row), n, rssi=rssi, kind=kind) for row, (n, kind) in enumerate(made)
    ]
    for packets in (read(capture(datagrams))[1], live(Nexmon(), datagrams, as_datagrams=True)[0]):
        assert packets.header["lost"].tolist() == [0, 0, 0, 0, 0, 0, 0, 3, 0]
        assert np.isnan(packets.rssi_dbm).all() == (rssi is None)


def test_a_datagram_that_was_captured_twice_is_a_repeat():
    once, again = datagram(noise(1), 0, kind=0x94), datagram(noise(2), 0, kind=0x94)
    assert read(capture([once, once, again]))[1].header["flags"].tolist() == [0, Flag.REPEAT, 0]


def test_the_channel_is_the_primary_and_the_tones_are_about_the_centre():
    _, packets = read(capture([datagram(noise(size, size), size) for size in TONES]))
    assert packets.header["channel_mhz"].tolist() == [2437, 5200, 5220]
    layouts = packets.layouts
    assert [layouts.table[row].centre_hz for row in layouts.index] == [2437e6, 5190e6, 5210e6]


def test_a_clock_that_is_set_during_a_capture_leaves_a_gap():
    times_s = [100, 100.25, 100.25 - 2**-10, 100.5, START_S, START_S + 0.25]
    walk, packets = read(capture([datagram(noise(n), n) for n in range(6)], times_s=times_s))
    assert packets.time_s.tolist() == [0, 0.25, 0.25, 0.5, 0.75, 1]
    assert [(gap.start_s, gap.end_s) for gap in walk.gaps] == [(0.5, 0.75)]


LEGACY = np.r_[-26:0, 1:27]
FRAMES = {
    "HT20": (64, TONES[64]),
    "legacy": (64, LEGACY),
    "HT40": (128, TONES[128]),
    "HT20 above": (128, TONES[64] + 32),
    "legacy copies": (128, np.r_[LEGACY - 32, LEGACY + 32]),
    "VHT80": (256, TONES[256]),
    "HT40 below": (256, TONES[128] - 64),
    "legacy in the third": (256, LEGACY + 32),
    "four copies": (256, np.add.outer([-96, -32, 32, 96], LEGACY)),
}


@pytest.mark.parametrize("name", FRAMES)
@pytest.mark.parametrize(("snr_db", "share"), [(30, 0.96), (10, 0.9)])
def test_only_the_tones_that_a_frame_filled_are_measurements(name, snr_db, share):
    """Channels with 30 ns of delay spread fade whole sub-bands, and nulls hold junk."""
    (size, filled), rng, datagrams = FRAMES[name], np.random.default_rng(1), []
    tones, delays_s = TONES[size], np.arange(16) * 10e-9
    for number in range(200):
        paths = rng.normal(size=(16, 2)) @ [1, 1j] * np.exp(-delays_s / 60e-9)
        channel = np.exp(-2j * np.pi * np.outer(tones * 312_500, delays_s)) @ paths
        channel *= np.isin(tones, filled)
        channel *= 1000 / np.sqrt(np.mean(np.abs(channel[channel != 0]) ** 2))
        bins = 10 * noise(number, size)
        bins[tones] = channel[:, None].view(float)
        bins[tones] += rng.normal(0, 707 * 10 ** (-snr_db / 20), (len(tones), 2)).astype(np.int16)
        datagrams.append(datagram(bins, number))
    measured = read(capture(datagrams))[1].measured
    truth = np.isin(tones, filled) & (tones != (28 if size == 64 else 2))
    # In noise the few nulls of a legacy frame cannot be seen, and are no worse than other tones.
    allowed = 0 if snr_db > 20 else 0.15 * size
    assert np.mean((measured != truth).sum(axis=1) <= allowed) >= share


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (capture([datagram(noise(1)) + bytes(4)] * 3), "278 bytes are a fork's"),
        (capture([datagram(noise(1), chip=0x1234)]), "unknown chip, 0x1234"),
        (capture([b"other traffic" * 9]), "no Nexmon datagrams"),
        (capture([]), "no Nexmon datagrams"),
        (capture([datagram(noise(1))])[:100], "inside its first record"),
        (snapped(datagram(noise(1))), "-s 0"),
        (capture([datagram(noise(1))]).replace(b"\0\0\x01\0\0\0", b"\0\0\x7f\0\0\0", 1), "is 127"),
        (struct.pack("<II", 400, 0x20150315) + capture([datagram(noise(1))]), "PicoScenes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_declined_by_its_cause(content, cause):
    assert cause in refusal(read, content)


def test_a_few_altered_datagrams_are_left_out_and_named():
    walk, packets = read(capture([datagram(noise(1)), datagram(noise(2), 2) + bytes(8)]))
    assert len(packets) == 1
    assert "Left out 1 datagram. Nexmon datagrams of 282 bytes" in walk.info.warnings[0]


@pytest.mark.slow
def test_real_captures_agree_with_dpkt_whether_piped_or_relayed(data):
    for path in (data / "radios/nexmon").iterdir():
        _, packets = read(content := path.read_bytes())
        frames = dpkt.pcap.UniversalReader(io.BytesIO(content))
        datagrams = [dpkt.ethernet.Ethernet(each).ip.udp.data for _, each in frames]
        assert_alike(live(Nexmon(), datagrams, as_datagrams=True)[0], packets)
        helpers.assert_split_anywhere(Nexmon(), content, range(0, len(content), 4096))


def test_real_narrow_frames_leave_no_noise_among_the_measurements(data):
    for name, tones in {"pi_rssi_40": 54, "pi_rssi_80": 104, "asus_float_80": 52}.items():
        _, packets = read((data / f"radios/nexmon/{name}.pcap").read_bytes())
        size, measured = np.median(np.abs(packets.csi[:, :, 0, 0]), axis=0), packets.measured
        assert (measured.sum(axis=1) == tones).all()
        assert np.median(size[measured[0]]) > 30 * np.median(size[~measured[0]])


@pytest.mark.slow
def test_a_real_capture_is_recorded_exactly_as_tcpdump_pipes_it(recorder, data):
    content = (data / "radios/nexmon/nexus5_3_streams_80.pcap").read_bytes()
    recorder.connect(Setup(str(address := free_loopback_address("tcp"))))
    recorder.wait_until_open()
    with socket.create_connection(address[1:]) as sender:
        sender.sendall(content)
        recorder.until(lambda: recorder.health().csi.received == 50)
    assert_alike(Packets.join(recorder.seen(Packets)), read(content)[1])
    assert (recorder.health().csi.radio, recorder.health().csi.rejects) == ("nexmon", 0)


@pytest.mark.slow
def test_a_fork_on_the_network_is_named(recorder):
    recorder.connect(Setup(str(address := free_loopback_address("udp"))))
    recorder.wait_until_open()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(datagram(noise(1)) + bytes(4), address[1:])
    recorder.until_state("csi", StreamState.GONE)
    assert "278 bytes are a fork's" in recorder.latest.csi.message
    assert recorder.latest.csi.received == 0
