import tracemalloc

import numpy as np
import pytest

from sightwalk.core.formats.files import read_file
from sightwalk.core.measurements import Flag, Stream, blocks
from sightwalk.core.radios import logs
from tests.core.formats.helpers import log, opened, record, refusal, saved, some_iq, steady_records
from tests.core.walks.helpers import assert_same

SHAPES = [(56, 3, 1), (114, 2, 2), (56, 3, 3)]


def changing(order):
    return [record(10_000 * n, some_iq(n, s), order=order) for n, s in enumerate(SHAPES)]


@pytest.mark.parametrize(
    "content",
    [
        b"\x00" + log(changing("little")),
        b"\xff" + log(changing("big"), "big"),
        log(changing("big"), "big"),
        log(changing("little"), "big"),
        b"".join(changing("big")),
        b"".join(body + len(body).to_bytes(2, "little") for body in changing("little")),
    ],
    ids=["marked", "marked big", "big", "mixed orders", "bare", "copy of the device"],
)
def test_every_variant_gives_the_same_packets(tmp_path, content):
    walk = opened(tmp_path, content, "capture")
    assert_same(walk.packets[:], opened(tmp_path, log(changing("little"))).packets[:])
    assert walk.packets.largest_shape == (114, 3, 3)
    assert not walk.info.warnings


def test_a_log_whose_first_bytes_look_like_another_format(tmp_path):
    bodies = [record(0x04034B50 + n) for n in range(2)]
    assert len(opened(tmp_path, b"".join(bodies)).packets) == 2


def test_a_cut_tail_and_damage_are_reported(tmp_path):
    bodies = steady_records(6, iq=some_iq())
    walk = opened(tmp_path, log(bodies[:2])[:-300] + log(bodies[2:])[:-100])
    assert walk.packets[:].header["sequence"].tolist() == [0, 2, 3, 4]
    skipped, cut = walk.info.warnings
    assert "skipped" in skipped
    assert f"{len(bodies[0]) + 2 - 100} bytes" in cut


@pytest.mark.parametrize("block_bytes", [700, 5000, 20_001])
def test_a_damaged_log_is_the_same_wherever_its_blocks_end(tmp_path, monkeypatch, block_bytes):
    bodies = [record(10_000 * n, some_iq(n, SHAPES[n * n % 7 % 3])) for n in range(120)]
    content = log(bodies[:50])[:-300] + log(bodies[50:90]) + bytes(30_000) + log(bodies[90:])[:-9]
    whole = opened(tmp_path, content, "whole")
    monkeypatch.setattr(logs, "_READ_BYTES", block_bytes)
    split = opened(tmp_path, content, "split")
    assert len(split.packets) == 118
    assert split.info.warnings == whole.info.warnings
    assert_same(split.packets[:], whole.packets[:])


def test_a_log_with_no_whole_record(tmp_path):
    assert "first record" in refusal(opened, tmp_path, log([record()])[:40])


def test_a_wrap_is_no_gap(tmp_path):
    clocks = [(2**32 - 15_000 + 10_000 * n) % 2**32 for n in range(5)]
    walk = opened(tmp_path, log(map(record, clocks)))
    assert walk.packets.times().tolist() == [0, 0.01, 0.02, 0.03, 0.04]
    assert (walk.gaps, walk.packets[:].usable.all()) == ((), True)


def test_a_reset_is_a_gap(tmp_path):
    walk = opened(tmp_path, log(steady_records(50, 58_000_000) + steady_records(50, 3_000_000)))
    (gap,) = walk.gaps
    assert (gap.start_s, gap.end_s, gap.stream) == (0.49, 0.5, Stream.CSI)
    assert walk.duration_s == pytest.approx(1)
    assert walk.packets[:].header["lost"].sum() == 0


@pytest.mark.parametrize(
    "backlog",
    [
        [record(4_000_000_000, sequence=9)],
        steady_records(15, 1_000_000),
        steady_records(3, 2_999_900_000, channel=2462),
    ],
    ids=["later clock", "far earlier clock", "another channel"],
)
def test_a_stale_backlog_is_kept_flagged_and_takes_no_time(tmp_path, backlog):
    walk = opened(tmp_path, log(backlog + steady_records(100, 3_000_000_000)))
    assert walk.packets[:].header["flags"].tolist() == [Flag.STALE] * len(backlog) + [0] * 100
    assert (walk.duration_s, walk.gaps) == (pytest.approx(1), ())


def test_channel_hopping_is_not_a_backlog(tmp_path):
    bodies = [record(1000 * n, channel=2412 + 5 * (n // 10)) for n in range(100)]
    assert opened(tmp_path, log(bodies)).packets[:].usable.all()


def test_the_transmitter_with_the_most_csi_is_analysed(tmp_path):
    iq = some_iq()
    bodies = [record(n, iq if n % 3 == 0 else None, sender=1 + (n % 3 > 0)) for n in range(9)]
    assert opened(tmp_path, log(bodies)).packets[:].usable.tolist() == [True, False, False] * 3


@pytest.mark.slow
def test_a_long_log_is_read_in_little_memory_and_at_any_step(tmp_path):
    planted = [some_iq(n) for n in range(7)]
    bodies = [record(0, iq) for iq in planted]
    content = log((1000 * n).to_bytes(8, "little") + bodies[n % 7][8:] for n in range(30_000))
    path = saved(tmp_path, content)
    tracemalloc.start()
    packets = read_file(path).packets
    assert sum(map(len, blocks(packets, 500))) == 30_000
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(content) / 2
    for rows in (slice(5, 3000, 3), slice(11, None, 400), slice(-2, None), slice(9, 9)):
        expected = np.array(planted)[np.arange(30_000)[rows] % 7]
        assert np.array_equal(packets[rows].iq, expected)


def test_a_log_that_shrinks_after_opening(tmp_path):
    walk = opened(tmp_path, log(steady_records(9, iq=some_iq())))
    walk.path.write_bytes(b"gone")
    assert "changed" in refusal(walk.packets.__getitem__, slice(None))
