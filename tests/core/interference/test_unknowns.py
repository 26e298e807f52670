from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.capture.health import StreamHealth, StreamState
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.unknowns import Kind, Roster, Unknown
from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.measurements import Marks, blocks
from sightwalk.core.simulate.scene import Placed
from tests.core.interference.helpers import DEVICES, FREQUENCY_HZ, clip

CAMERA, PHONE = DEVICES["analog camera"], DEVICES["cordless phone"]


def survey(sweeps):
    return Detector(Library(), FREQUENCY_HZ).survey(sweeps)


def live(sweeps):
    """Give each half second's result."""
    interferers = Interferers()
    interferers.analyzer = StreamHealth(state=StreamState.LIVE, rate_hz=1 / 0.188)
    for block in blocks(sweeps, 3):
        interferers.add(block)
        interferers.update(float(block.time_s[-1]))
        yield interferers.on_air


@pytest.mark.parametrize(
    ("band_hz", "words"),
    [
        ((2402.2e6, 2480.4e6), "2402 to 2480 MHz"),
        ((2452.7e6, 2453.5e6), "2452.7 to 2453.5 MHz"),
        ((433.915e6, 433.925e6), "433.915 to 433.925 MHz"),
    ],
)
def test_a_title_tells_the_ends_of_its_band_apart(band_hz, words):
    assert Unknown(Kind.BURSTY, *band_hz, -60, 0.1).title == f"Unknown 1: bursty, {words}"


def test_a_carrier_inside_a_hoppers_band_keeps_its_own_number():
    hopper = Unknown(Kind.HOPPER, 2402e6, 2480e6, -70, 0.7)
    line, roster = Unknown(Kind.STEADY, 2440e6, 2442e6, -60, 1), Roster()
    windows = [[hopper], [line], [line, replace(hopper, low_hz=2420e6)], [], [hopper]]
    numbers = [[each.number for each in roster.identify(found)] for found in windows]
    assert numbers == [[1], [2], [2, 1], [], [1]]


def test_a_recording_lists_each_source_once_with_its_share_of_the_time():
    camera = Placed(CAMERA, -50, echo_share=0.02, start_s=20, end_s=40)
    history = survey(clip(camera, Placed(PHONE, -55), seconds=80))
    assert [each.kind for each in history.unknowns] == [Kind.STEADY, Kind.BURSTY]
    assert history.unknown.power_dbm == pytest.approx(-50, abs=1.5)
    assert history.unknown.share_of_time == pytest.approx(0.25, abs=0.02)
    assert history.table().rows[0][::2] == ["Unknown 1: steady carrier, 2466 to 2470 MHz", "25%"]
    assert [line.name for line in history.chart().layers] == ["Unknown 1", "Unknown 2"]


def test_live_numbers_hold_while_the_powers_cross():
    approach = Placed(CAMERA, -38, Marks.from_rows([(0, 20), (25, 1), (40, 1)]), exponent=3)
    results = [each.detection for each in live(clip(approach, Placed(PHONE, -55), seconds=40))]
    settled = [{u.number: u.low_hz > 2440e6 for u in each.unknowns} for each in results[18:]]
    assert all(numbers == settled[0] for numbers in settled)
    assert sorted(settled[0].values()) == [False, True]
    assert results[18].unknown.number != results[-1].unknown.number
    heard_s = results[-1].unknown.sweeps.time_s
    assert np.ptp(heard_s) > 28
    assert (np.diff(heard_s) > 0).all()


@pytest.mark.parametrize("lost_s", [20.2, 20.6])
def test_no_line_crosses_a_gap_in_the_sweeps(lost_s):
    sweeps = clip(Placed(CAMERA, -50), seconds=70)
    sweeps = sweeps[(sweeps.time_s < lost_s) | (sweeps.time_s > 40)]
    *_, last = live(sweeps)
    for line, middle_s in [(survey(sweeps).chart().layers[0], 38), (last.chart().layers[0], -40)]:
        after = np.searchsorted(line.x, middle_s)
        assert np.isnan(line.y[after - 1])
        assert np.isfinite(line.y[:after]).any()
        assert np.isfinite(line.y[after:]).any()
