from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.los.data.labelled import StreamSummary, training_rate_hz
from sightwalk.core.los.data.segments import (
    count_windows,
    find_segments,
    labelled,
    subsample,
)
from sightwalk.core.los.data.windows import PacketPicker, WindowRule
from sightwalk.core.los.evaluation.leakage import fingerprint
from sightwalk.core.measurements import Flag, Gap, Label, Labels, Packets, Stream
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import all_of, small_walk, with_packets, without_csi

RULE = WindowRule(50, 100)


def anything(layout):
    return True


def packets_at(time_s):
    count = len(time_s)
    return Packets.of(time_s, np.ones((count, 2, 1, 1, 2)), np.zeros((count, 1)), np.arange(2))


def picked_times(time_s):
    return time_s[PacketPicker(100, anything).pick(packets_at(time_s))]


@pytest.mark.parametrize("rate_hz", [20, 100, 140])
def test_a_stream_near_the_rate_is_kept_whole(rate_hz):
    time_s = np.arange(500) / rate_hz
    assert np.array_equal(picked_times(time_s), time_s)


@pytest.mark.parametrize("rate_hz", [160, 333, 5000])
def test_a_fast_stream_is_thinned_to_one_packet_in_each_step_of_the_grid(rate_hz):
    kept_s = picked_times(np.arange(5 * rate_hz) / rate_hz + 1e-7)
    assert np.array_equal(np.floor(kept_s * 100), np.arange(500))


@given(st.lists(st.sampled_from([0, 0.0002, 0.004, 0.01, 0.7]), max_size=200), st.data())
def test_the_choice_does_not_depend_on_how_the_stream_is_cut(steps_s, data):
    time_s = np.cumsum([0.0, *steps_s])
    cuts = sorted(data.draw(st.lists(st.integers(0, len(time_s)), max_size=8)))
    picker = PacketPicker(100, anything)
    kept = [part[picker.pick(packets_at(part))] for part in np.split(time_s, cuts)]
    assert np.array_equal(np.concatenate(kept), picked_times(time_s))


def test_flagged_packets_and_those_with_no_csi_are_passed_over():
    walk = without_csi(small_walk(0), slice(0, None, 4))
    header = walk.packets.header.copy()
    header["flags"][1::4] = Flag.OTHER_TRANSMITTER
    header["flags"][2::4] = Flag.PHY_ERROR
    (segment,) = find_segments(with_packets(walk, header=header), RULE, anything)
    assert set(segment.rows % 4) == {2, 3}
    assert len(segment.rows) == 1000


def test_no_window_spans_a_silence_or_a_stored_gap():
    walk = small_walk(0)
    walk = with_packets(walk, walk.packets[np.r_[:500, 600:2000]])
    gaps = (Gap(12.001, 12.009, Stream.CSI, "clock reset"), Gap(15, 16, Stream.SPECTRUM, "gone"))
    found = find_segments(replace(walk, gaps=gaps), RULE, anything)
    assert [(s.time_s[0], s.time_s[-1]) for s in found] == [(0, 4.99), (6, 12), (12.01, 19.99)]


def test_the_guard_band_lies_round_each_change_but_not_at_the_ends():
    spans = [(0, 6, Label.LOS), (6, 12, Label.NLOS), (15, 20, Label.LOS)]
    walk = replace(small_walk(0), labels=Labels.from_spans(spans))
    found = labelled(find_segments(walk, RULE, anything), guard_s=1)
    assert [(s.time_s[0], s.time_s[-1], s.label) for s in found] == [
        (0, 4.99, Label.LOS),
        (7, 10.99, Label.NLOS),
        (16, 19.99, Label.LOS),
    ]


def test_pieces_hold_every_window_once():
    (segment,) = find_segments(small_walk(0), RULE, anything)
    starts = np.concatenate([piece.rows[: piece.windows] for piece in segment.pieces(300)])
    assert np.array_equal(starts, np.arange(2000 - 49))


def test_a_thinned_stretch_reads_its_own_rows():
    walk = small_walk(0, seconds=4, rate_hz=5000)
    (segment,) = find_segments(walk, RULE, anything)
    assert np.array_equal(segment.read().iq, walk.packets.iq[segment.rows])


def test_thinning_out_keeps_to_its_budget_and_to_both_labels():
    walks = [all_of(small_walk(seed), Label(seed > 0)) for seed in range(4)]
    found = [s for walk in walks for s in labelled(find_segments(walk, RULE, anything), 1)]
    kept = subsample(found, 3000, windows=100)
    assert sum(len(segment.rows) for segment in kept) == pytest.approx(3000, rel=0.1)
    assert count_windows(kept, Label.NLOS) == pytest.approx(1000, rel=0.1)
    assert {segment.walk for segment in kept} == set(walks)


@pytest.mark.parametrize(("rate_hz", "expected_hz"), [(30, 30), (120, 120), (1000, 100)])
def test_a_model_takes_the_rate_of_its_walks_unless_that_is_very_fast(rate_hz, expected_hz):
    assert (
        training_rate_hz([StreamSummary(small_walk(0, seconds=3, rate_hz=rate_hz))]) == expected_hz
    )


def test_a_fingerprint_survives_saving_and_relabelling(tmp_path):
    write_walk(tmp_path / "other.h5", all_of(small_walk(0), Label.NLOS))
    assert fingerprint(open_walk(tmp_path / "other.h5")) == fingerprint(small_walk(0))
    assert fingerprint(small_walk(1)) != fingerprint(small_walk(0))
