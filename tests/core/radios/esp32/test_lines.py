import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.radios.esp32.lines import MAX_RECORD_BYTES, read_lines, split_complete
from sightwalk.core.radios.esp32.scanning import MARGIN, ScannedText
from sightwalk.core.radios.registry import radio_named
from tests.core.capture.helpers import pieces
from tests.core.radios.esp32.printed import (
    HE20,
    HT20,
    HT40,
    LEGACY,
    ht40_values,
    line,
    lines,
    planted,
    spans,
    values_of,
)

ESP32 = radio_named("esp32")
FIRMWARES = ["esp-csi", "early", "console", "old console", "base64", "tool"]
NONE, ABOVE, BELOW = range(3)
FFT_64, FFT_128 = spans((0, 31), (-32, -1)), spans((0, 63), (-64, -1))
RISING_64 = spans((-32, 31))


def read(*texts):
    return read_lines(b"".join(texts))


def tones_of(packets, row=0):
    return packets.iq[row, : packets.shape[row, 0], 0, 0].tolist()


@pytest.mark.parametrize("firmware", FIRMWARES)
@pytest.mark.parametrize(
    ("secondary", "bandwidth", "stbc", "field", "tones", "count", "centre_mhz"),
    [
        (NONE, 1, 1, FFT_64, LEGACY, 128, 2437),
        (ABOVE, 0, 0, RISING_64, LEGACY, 128, 2437),
        (BELOW, 1, 0, RISING_64, LEGACY, 128, 2437),
        (NONE, 0, 0, FFT_64, HT20, 256, 2437),
        (NONE, 0, 1, FFT_64, HT20, 384, 2437),
        (BELOW, 0, 0, RISING_64, HT20, 256, 2437),
        (BELOW, 0, 1, spans((-32, 30)), HT20, 380, 2437),
        (ABOVE, 0, 0, RISING_64, HT20, 256, 2437),
        (ABOVE, 0, 1, spans((-30, 31)), HT20, 376, 2437),
        (BELOW, 1, 0, FFT_128, HT40, 384, 2427),
        (ABOVE, 1, 1, spans((0, 60), (-60, -1)), HT40, 612, 2447),
    ],
)
def test_every_layout_of_the_older_chips(
    firmware, secondary, bandwidth, stbc, field, tones, count, centre_mhz
):
    before = 0 if tones is LEGACY else 64
    values = values_of(field, tones, before=before, after=count // 2 - before - len(field))
    frame = {"secondary": secondary, "bandwidth": bandwidth, "stbc": stbc, "channel": 6}
    packets = read(line(values, firmware, clock=-2, **frame), b"\x1b[0mI (7) [a]\n").packets
    assert tones_of(packets) == planted(tones)
    assert packets.layouts.in_use() == [(tuple(tones), 312_500, centre_mhz * 1e6, ())]
    assert packets.rssi_dbm.tolist() == [[-57]]
    facts = packets.header[["clock_us", "transmitter", "channel_mhz"]].tolist()
    assert facts == [(2**32 - 2, 0x1A << 40, 2437)]


@pytest.mark.parametrize(
    ("field", "tones", "spacing_hz"),
    [
        (spans((-28, 28)), HT20, 312_500),
        (spans((-58, 58)), HT40, 312_500),
        (spans((-122, 122)), HE20, 78_125),
        (RISING_64, LEGACY, 312_500),
        (RISING_64, HT20, 312_500),
        (spans((-64, 63)), HT40, 312_500),
        (spans((-128, 127)), HE20, 78_125),
    ],
)
def test_every_layout_of_the_c5_and_c6(field, tones, spacing_hz):
    packets = read(line(values_of(field, tones, null=(0, 0)), "c5", channel=36)).packets
    assert tones_of(packets) == planted(tones)
    assert packets.layouts.in_use()[0][:2] == (tuple(tones), spacing_hz)
    assert packets.header["channel_mhz"] == 5180


def test_console_test_has_no_nulls_and_so_no_spoiled_tone():
    packets = read(line(values_of(LEGACY, LEGACY), "console", first_word=1)).packets
    assert tones_of(packets) == planted(LEGACY)
    assert packets.measured.all()


def test_an_invalid_first_word_spoils_tone_one_only_where_it_lies_there():
    lltf = values_of(FFT_64, LEGACY)
    packets = read(
        line(lltf, secondary=NONE, first_word=1),
        line([44, -64, 2, 0, *lltf[4:]], "tool", secondary=NONE, length=384),
        line(lltf, secondary=NONE),
        line(lltf, "tool", secondary=NONE),
        line(lltf, secondary=BELOW, first_word=1),
        line(first_word=1),
    ).packets
    spoiled = [packets.layouts.table[index].unmeasured for index in packets.layouts.index]
    assert spoiled == [(1,), (1,), (), (), (), ()]
    assert tones_of(packets, 1)[26] == [0, 2]


def test_gain_corrected_values_take_sixteen_bits():
    values = [-32768, 32767, 1000, -9999] * 32
    assert tones_of(read(line(values)).packets)[:2] == [[32767, -32768], [-9999, 1000]]


C6_HT20 = values_of(RISING_64, HT20, null=(0, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (line([3] * 106, "c5"), "12-bit"),
        (line([3] * 52, "c5"), "12-bit"),
        (line(C6_HT20 * 2, "c5"), "256 values"),
        (line([0] * 128 + C6_HT20, "c5"), "256 values"),
        (line(values_of(FFT_128, HT40, null=(0, 0)), "c5"), "256 values"),
        (line([3] * 104, "console", secondary=NONE), "104 values"),
        (line([3] * 256, bandwidth=1), "256 values"),
        (line(bandwidth=0, secondary=NONE, stbc=0), "384 values"),
        (line(sig_mode=0), "384 values"),
        (line([3] * 64, "tool", length=384), "amplitude or phase"),
        (line([3] * 64, length=128), "amplitude or phase"),
        (line([1.5] * 128), "decimals"),
        (line().replace(b",-57,", b",7,-57,", 1), "26 fields"),
        (line().replace(b",-57,", b",ff:ff:ff:ff:ff:ff,-57,", 1), "26 fields"),
        (line().replace(b'"[', b"").replace(b']"', b""), "square brackets"),
        (line(ht40_values()[:128], length=384), "damage"),
        (line([32768] * 128), "damage"),
        (line(clock="859.517"), "25 fields"),
        (line(clock=2**32), "25 fields"),
        (line().replace(b",-57,", b",-577,", 1), "25 fields"),
        (line()[:500] + b"\x1b[0;32mI (52695) app_main\r\n" + line()[500:], "damage"),
    ],
)
def test_what_cannot_be_trusted_is_refused_with_its_cause(text, cause):
    found = read(text, line())
    assert found.records() == [line().rstrip(b'"\r\n')]
    ((refusal, count),) = found.refusals.items()
    assert (cause in refusal.cause, count) == (True, 1), refusal


NUMBERS = st.integers(-130, 130) | st.integers(-(10**10), 10**10)


@given(st.lists(NUMBERS.map(str) | st.text("-0123456789, x.;", max_size=8)))
def test_numbers_are_read_as_python_reads_them(words):
    text = " " * MARGIN + ",".join(words) + " " * MARGIN
    expected = [int(word) for word in re.findall(r"(?<![\d.])\d+|-\d+", text)]
    scan = ScannedText(text.encode())
    assert scan.exact(np.arange(len(scan.ends))).tolist() == expected
    assert len(scan.too_wide) == sum(not -(2**15) <= value < 2**15 for value in expected)
    others = re.finditer(r"[x.]|-(?!\d)|(?<=\d)-", text)
    assert scan.others.tolist() == [other.start() for other in others]


def deframe(chunks):
    """Give the packets that a live stream makes."""
    decoder = ESP32.port("unused").decoder
    deframer = decoder.deframer()
    records = [record for chunk in chunks for record in deframer.feed(chunk)]
    packets = decoder.decode([(record, 1.0, False) for record in records], flush=True)
    assert len(packets) == len(records)
    return packets


@pytest.mark.parametrize("firmware", ["tool", "base64"])
def test_byte_by_byte_is_the_same_as_whole(firmware):
    text = b"CSI_CSI_DATA\n".join(lines(3, firmware))
    packets = deframe(text[at : at + 1] for at in range(len(text)))
    assert [tones_of(packets, row) for row in range(3)] == [planted(HT40, n) for n in range(3)]


JUNK = st.binary(max_size=40) | st.sampled_from(
    [b"CSI_DATA", b"CSI_DATA,1,", b"[", b"]", b"\x1b[0;32mI (1) a: [1]\r\n", line()[:300]]
)
CUTS = st.lists(st.integers(0, 10**5), max_size=12)


@given(st.lists(st.tuples(JUNK, st.sampled_from(FIRMWARES)), min_size=1, max_size=5), CUTS)
def test_junk_between_records_costs_none_however_it_is_split(parts, cuts):
    text = b"".join(junk + lines(1, kind, first=n)[0] for n, (junk, kind) in enumerate(parts))
    packets = deframe(pieces(text, cuts))
    expected = [planted(HT40, n) for n in range(len(parts))]
    assert [tones_of(packets, row) for row in range(len(packets))] == expected


@given(
    st.sampled_from([*FIRMWARES, "c5"]),
    st.lists(st.tuples(st.integers(0, 1400), st.integers(-40, 600), JUNK), min_size=1, max_size=3),
    CUTS,
)
def test_damage_inside_a_record_costs_at_most_that_record(firmware, harms, cuts):
    first, last = lines(2)
    harmed = line([1, 2] * 117 if firmware == "c5" else None, firmware)
    for at, lost, junk in harms:
        harmed = harmed[:at] + junk + harmed[max(0, at + lost) :]
    text = first + harmed + last
    whole, split = deframe([text]), deframe(pieces(text, cuts))
    assert np.array_equal(whole.iq, split.iq)
    assert [tones_of(whole, row) for row in (0, -1)] == [planted(HT40, n) for n in (0, 1)]


def test_a_line_that_never_ends_is_not_held():
    held = b"CSI_DATA,1,["
    for _ in range(20):
        _, held = split_complete(held + b"1," * 1000)
        assert len(held) < 2 * MAX_RECORD_BYTES


def test_a_bug_report_keeps_the_numbers_and_no_address_or_log():
    log = b"\x1b[0;32mI (9) wifi:connected with Home, bssid = 0c:11:22:33:44:55\r\n"
    good, tool = line(mac="0c:11:22:33:44:55"), line(firmware="tool", mac="0c:11:22:33:44:55")
    text = log + good + good[:300] + log + good[300:] + tool
    masked = ESP32.without_payloads(text)
    assert len(masked) == len(text)
    assert not re.search(rb"Home|wifi|33:44", masked)
    packets = deframe([masked])
    assert [tones_of(packets, row) for row in range(len(packets))] == [planted(HT40)] * 2
    assert not packets.header["transmitter"].any()
