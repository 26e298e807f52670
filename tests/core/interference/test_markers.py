import numpy as np
import pytest

from sightwalk.core.interference.markers import MAX_MARKERS, Markers
from sightwalk.core.interference.spectrum import SpectrumStatistics, Trace
from sightwalk.core.measurements import Unit
from tests.core.interference.test_spectrum import sweeps_of

ALL = (0, 1e10)


def markers_on(*sweeps):
    return Markers(SpectrumStatistics.of(sweeps_of(sweeps)))


@pytest.mark.parametrize(
    ("levels", "visited"),
    [
        ([-90, -60, -62, -59, -90, -70, -90], [3, 5, 3]),  # ripple is not a peak
        ([-50, -90, np.nan, -90, -40], [4, 0, 4]),
        ([-60, -90, -60, -90, -60], [0, 2, 4]),
        ([-90, -91, -89], [2, 2, 2]),
        ([np.nan, np.nan], []),
    ],
)
def test_peak_search_goes_from_the_highest_down(levels, visited):
    markers, bins = markers_on(levels), []
    for _ in range(3):
        markers.to_next_peak(ALL)
        bins += markers.bins
    assert bins == visited


def test_peak_search_keeps_to_the_view_and_to_its_trace():
    markers = markers_on([-30, -90, -50, -90, -70], [-30, -90, -90, -90, -70])
    markers.to_peak((2401e6, 2404e6))
    assert markers.bins == [2]
    markers.trace = Trace.CURRENT
    markers.to_peak((2401e6, 2404e6))
    assert markers.bins == [4]


def test_a_further_marker_is_read_against_the_first():
    markers = markers_on([-90, -40, -90, -52.5, np.nan], [-90, -40, -90, -90, np.nan])
    markers.add(ALL)
    markers.add(ALL)
    assert markers.readout(-80, Unit.DB) == [
        "M1   2401.000 MHz   peak -40.0 dB   over -80 for 100%",
        "M2   2403.000 MHz   peak -52.5 dB   Δ +2.000 MHz, -12.5 dB   over -80 for 50%",
    ]
    markers.place((2403.8e6, 2403.9e6))
    assert markers.readout(-80, Unit.DB)[1] == "M2   2404.000 MHz   not measured"
    for _ in range(9):
        markers.add(ALL)
    assert len(markers.bins) == MAX_MARKERS
