import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import HEADER, Flag
from sightwalk.core.radios import logs
from sightwalk.core.radios.esp32.flags import LineFlagger
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import pieces
from tests.core.radios.esp32.printed import HT40, LEGACY, line, lines, planted, spans, values_of

ROUTER, NEIGHBOUR = "02:00:00:00:00:01", "02:00:00:00:00:02"


@pytest.fixture
def opened(tmp_path):
    def open_text(*texts):
        (path := tmp_path / "csi.txt").write_bytes(b"".join(texts))
        return open_walk(path)

    return open_text


def resaved(text, cell=str, encoding="utf-8", before=(), after=(), **dialect):
    rows = csv.reader(io.StringIO(text.decode()))
    csv.writer(saved := io.StringIO(), **dialect).writerows(
        [*before, *map(cell, row), *after] for row in rows
    )
    return saved.getvalue().encode(encoding)


SAVED_AS = {
    "as printed": lambda text: text,
    "CR CR LF": lambda text: text.replace(b"\r\n", b"\r\r\n"),
    "CR alone": lambda text: text.replace(b"\r\n", b"\r"),
    "no last line end": lambda text: text.rstrip(),
    "UTF-16": lambda text: resaved(text, encoding="utf-16"),
    "UTF-16, big-endian": lambda text: resaved(text, encoding="utf-16-be"),
    "UTF-8 with a mark": lambda text: resaved(text, encoding="utf-8-sig"),
    "Unicode text": lambda text: resaved(text, encoding="utf-16", delimiter="\t"),
    "decimal commas": lambda text: resaved(text, lambda c: c.replace(".", ","), delimiter=";"),
    "all quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "as floats": lambda text: resaved(text, lambda c: f"{c}.0" if c.isdigit() else c),
    "spaced": lambda text: text.replace(b",", b", "),
    "padded": lambda text: resaved(text, lambda c: f" {c} " if len(c) < 20 else c),
    "added columns": lambda text: resaved(text, before=["[12:00:01]", 7], after=["[LOS]", 1.5]),
    "after a long log": lambda text: b"I (5) boot: nothing yet\n" * 3000 + text,
    "gzipped": gzip.compress,
}


@pytest.mark.parametrize("firmware", ["esp-csi", "tool", "console", "base64"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(opened, firmware, way):
    walk = opened(SAVED_AS[way](b"type,role,len,CSI_DATA,note\r\n" + b"".join(lines(5, firmware))))
    assert walk.packets[:].iq[:, :, 0, 0].tolist() == [planted(HT40, n) for n in range(5)]
    assert walk.packets.times() == pytest.approx(np.arange(5) / 100)
    assert (walk.info.radio, walk.info.warnings) == ("esp32", ())


@pytest.mark.parametrize("encoding", ["ascii", "utf-16"])
def test_shapes_mix_across_blocks_and_any_rows_can_be_read(opened, monkeypatch, encoding):
    monkeypatch.setattr(logs, "_READ_BYTES", 999)
    legacy = [line(values_of(spans((-32, 31)), LEGACY, seed=n), clock=n) for n in range(4)]
    packets = opened(b"".join([*legacy, *lines(4)]).decode().encode(encoding)).packets
    whole = packets[:]
    assert whole.shape[:, 0].tolist() == [52] * 4 + [114] * 4
    assert whole.iq[3, :, 0, 0].tolist() == planted(LEGACY, 3) + [[0, 0]] * 62
    assert whole.iq[7, :, 0, 0].tolist() == planted(HT40, 3)
    for rows in (slice(2, 6), slice(1, None, 3), slice(3, 3)):
        assert np.array_equal(packets[rows].iq, whole.iq[rows])


def test_skipped_lines_are_counted_by_cause_and_a_file_of_them_is_declined(opened):
    twelve_bit = line([3] * 106, "c5")
    walk = opened(*lines(3), line()[:400], twelve_bit, twelve_bit)
    assert [warning[:38] for warning in walk.info.warnings] == [
        "Skipped 2 ESP32 lines, for a C5's or C",
        "Skipped 1 ESP32 line, for damage (byte",
    ]
    with pytest.raises(FormatError, match=r"2 ESP32 lines, and none .* 12-bit .* CSI_FORCE_LLTF"):
        opened(twelve_bit, twelve_bit)


@pytest.mark.parametrize(
    ("clocks_ms", "times_ms", "resets"),
    [
        ([2**31 / 1e3 - 10, -(2**31) / 1e3, -(2**31) / 1e3 + 10], [0, 10, 20], 0),
        ([-20, -10, 0, 10], [0, 10, 20, 30], 0),
        ([9000, 9010, 9020, 400, 410], [0, 10, 20, 30, 40], 1),
        ([9000, 9010, 920, 9030, 90040, 9050], [0, 10, 20, 30, 40, 50], 0),
        ([9000, 9010, 9020, 9010, 9020, 9030], [0, 10, 20, 20, 20, 30], 0),
    ],
    ids=["turns negative", "wraps", "resets", "has damaged digits", "repeats two lines"],
)
def test_times_go_on_when_the_clock(opened, clocks_ms, times_ms, resets):
    walk = opened(*(line(clock=round(1000 * ms)) for ms in clocks_ms))
    assert walk.packets.times() * 1000 == pytest.approx(times_ms)
    assert len(walk.gaps) == resets


@pytest.mark.parametrize(
    ("numbers", "fields", "lost"),
    [
        ([1, 2, 5, 6], {}, [0, 0, 2, 0]),
        ([2, 4, 6, 8], {}, [0, 1, 1, 1]),
        ([2, 4, 6, 12, 14], {"mac": ROUTER}, [0, 0, 0, 2, 0]),
        ([1, 2, 4, 5], {"mac": ROUTER}, [0, 0, 1, 0]),
        ([32766, 32767, 32769], {}, [0, 0, 1]),
        ([900, 901, 0, 1], {}, [0, 0, 0, 0]),
        ([2534, 2535, 236, 2537], {}, [0, 0, 0, 0]),
        ([1, 5, 9], {"firmware": "tool"}, [0, 0, 0]),
    ],
    ids=[
        *("sender's", "every other lost", "in twos", "in ones", "long"),
        *("sender restarts", "damaged number", "no number"),
    ],
)
def test_losses_are_counted_from_line_numbers(opened, numbers, fields, lost):
    texts = [line(number=n, clock=10_000 * row, **fields) for row, n in enumerate(numbers)]
    assert opened(*texts).packets[:].header["lost"].tolist() == lost


@pytest.mark.parametrize("numbers", [[1, 2, 3, 4, 5, 6, 7], [1, 5, 2, 6, 3, 7, 4]])
def test_another_transmitter_is_flagged_and_is_no_loss(opened, numbers):
    macs = [ROUTER, NEIGHBOUR] * 3 + [ROUTER]
    texts = (line(number=n, mac=macs[row], clock=row * 9000) for row, n in enumerate(numbers))
    header = opened(*texts).packets[:].header
    assert header["flags"].tolist() == [0, Flag.OTHER_TRANSMITTER] * 3 + [0]
    assert not header["lost"].any()


@given(
    st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=40),
    st.lists(st.integers(0, 40), max_size=6),
)
def test_flags_and_losses_do_not_depend_on_the_blocks(steps, cuts):
    numbers, ticks, transmitters = np.array(steps).T
    whole = np.zeros(len(steps), HEADER)
    whole["sequence"], whole["clock_us"] = numbers.cumsum(), 5000 * ticks.cumsum()
    whole["transmitter"] = transmitters // 3
    split, flagger = whole.copy(), LineFlagger()
    LineFlagger().mark(whole)
    for block in pieces(split, cuts):
        flagger.mark(block)
    assert np.array_equal(split, whole)


def test_real_files_have_their_damage_repeats_and_spoiled_tone_found(data):
    expected = json.loads((data / "radios/expected.json").read_text())["files"]
    damaged = expected["esp32/serial_noise.txt"]["damaged_records"]
    (warning,) = open_walk(data / "radios/esp32/serial_noise.txt").info.warnings
    assert warning.startswith(f"Skipped {damaged} ESP32 lines, for damage")
    with pytest.raises(FormatError, match=r"29 ESP32 lines, and none can be used, for damage"):
        open_walk(data / "radios/esp32/serial_overrun.txt")
    packets = open_walk(data / "radios/esp32/tool_lltf_only.csv").packets[:]
    assert {layout.unmeasured for layout in packets.layouts.in_use()} == {(1,)}
    again = (packets.iq[1:] == packets.iq[:-1]).all(axis=(1, 2, 3, 4))
    assert np.array_equal(~packets.usable[1:], again)
