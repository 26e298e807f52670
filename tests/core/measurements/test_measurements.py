from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import (
    HT_SUBCARRIERS,
    Flag,
    Label,
    Labels,
    Marks,
    Packets,
    Presses,
    Sweeps,
    Walk,
    format_address,
    parse_address,
    rows_between,
)

seconds = st.integers(0, 20)


def some_packets(count, tones, rx, streams):
    iq = np.random.default_rng(tones).integers(1, 500, (count, tones, rx, streams, 2))
    return Packets.of(np.arange(count), iq, np.full((count, rx), -50), HT_SUBCARRIERS[tones])


@given(st.lists(st.tuples(seconds, seconds, st.sampled_from(Label)), max_size=8))
def test_relabelling_is_like_painting_second_by_second(strokes):
    labels, painted = Labels(), np.full(21, -1)
    for one_s, other_s, label in strokes:
        start_s, end_s = sorted([one_s, other_s])
        labels = labels.relabelled(start_s, end_s, label)
        painted[start_s:end_s] = label
    assert labels.at(np.arange(21)).tolist() == painted.tolist()
    assert labels.seconds(Label.LOS) == (painted == 1).sum()
    assert len(labels) == ((np.diff(painted, prepend=-1) != 0) & (painted != -1)).sum()


def test_each_press_holds_until_the_next():
    presses = Presses(np.array([1.0, 2, 3, 5]), np.array([1, 1, -1, 0], np.int8))
    assert list(presses.labels(8)) == [(1, 3, Label.LOS), (5, 8, Label.NLOS)]


def test_distance_is_unknown_outside_the_marks_and_next_to_a_nan():
    marks = Marks.from_rows([(1, 2), (3, 2), (3.001, np.nan), (5, 4), (7, 8)])
    at_m = marks.distance_at([0, 1, 2, 3, 4, 5, 6, 7, 8])
    np.testing.assert_array_equal(at_m, [np.nan, 2, 2, 2, np.nan, 4, 6, 8, np.nan])


def test_joining_pads_to_the_largest_shape_on_each_axis():
    narrow, wide = some_packets(2, 56, 3, 1), some_packets(1, 114, 1, 2)
    joined = Packets.join([narrow, wide])
    assert joined.largest_shape == (114, 3, 2)
    assert joined.shape.tolist() == [[56, 3, 1], [56, 3, 1], [114, 1, 2]]
    np.testing.assert_array_equal(joined.iq[:2, :56, :, :1], narrow.iq)
    assert joined.iq.sum() == narrow.iq.sum() + wide.iq.sum()
    np.testing.assert_array_equal(joined.rssi_dbm[2], [-50, np.nan, np.nan])
    assert joined.layouts.table[joined.layouts.index[0]].subcarriers[0] == -28


def test_choosing_a_transmitter_moves_only_that_flag():
    packets = some_packets(3, 56, 1, 1)
    packets.header["transmitter"] = [1, 2, 2]
    packets.header["flags"] = [Flag.PHY_ERROR, Flag.OTHER_TRANSMITTER, Flag.STALE]
    assert packets.usable.tolist() == [True, False, False]
    assert packets.heard_from(2).usable.tolist() == [False, True, False]


@given(st.lists(seconds).map(sorted), seconds, seconds)
def test_rows_between_two_times(times, start_s, length_s):
    sweeps = Sweeps(np.array(times, float), np.ones(1), np.zeros((len(times), 1), np.float32))
    found = sweeps[rows_between(sweeps, start_s, start_s + length_s)]
    assert found.time_s.tolist() == [t for t in times if start_s <= t < start_s + length_s]


@pytest.mark.parametrize("typed", ["04:f0:21:0a:1b:2c", "04-F0-21-0A-1B-2C", " 04f0.210a.1b2c"])
def test_addresses_as_people_write_them(typed):
    assert format_address(parse_address(typed)) == "04:f0:21:0a:1b:2c"


def test_a_short_address_is_refused():
    with pytest.raises(FormatError):
        parse_address("04:f0:21")


def test_csi_is_complex_with_the_real_part_first():
    packets = some_packets(4, 56, 3, 2)[::2]
    assert packets.csi.dtype == np.complex64
    assert np.array_equal(packets.csi, packets.iq[..., 0] + 1j * packets.iq[..., 1])


def test_reprs_are_one_line_that_says_what_is_there():
    packets = some_packets(4, 56, 3, 2)
    sweeps = Sweeps(np.array([0.5]), np.array([2400e6, 2485e6]), np.zeros((1, 2), np.float32))
    labels = Labels.from_spans([(0, 1, Label.LOS), (1, 4, Label.NLOS)])
    marks = Marks.from_rows([(0, 1.5), (1, np.nan), (2, 12)])
    walk = Walk(4, packets, sweeps, path=Path("hall.h5"))
    assert [*map(repr, [walk, packets, sweeps, labels, marks, Sweeps.empty(), Marks()])] == [
        "<Walk hall: 4.0 s, 4 packets, 1 sweeps>",
        "<Packets: 4 from 0.00 to 3.00 s, 56 tones, 3 rx x 2 streams>",
        "<Sweeps: 1 from 0.50 to 0.50 s, 2 bins from 2400.0 to 2485.0 MHz>",
        "<Labels: 1.0 s of LOS, 3.0 s of NLOS>",
        "<Marks: 3 from 1.5 to 12 m>",
        "<Sweeps: none>",
        "<Marks: none>",
    ]
