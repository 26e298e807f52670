from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.interference.channel_use import (
    advice,
    busy_in,
    link_advice,
    overlapping,
    ranked,
    recommended,
)
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements.channels import wifi_channel
from sightwalk.core.simulate.emitters import MHZ, wifi, wifi_on
from sightwalk.core.simulate.scene import Analyzer, Placed, simulate_sweeps
from tests.core.interference.helpers import DEVICES, usual_library
from tests.core.interference.sites import ANALYZERS

CAMERA = Placed(DEVICES["analog camera"], -55, echo_share=0.02)  # at 2468 MHz, in channel 11
SITE = [Placed(wifi(1, 0.4), -60), Placed(wifi(6, 0.1), -60), CAMERA]


def surveyed(scene, analyzer=None, library=None):
    sweeps = simulate_sweeps(scene, 20, seed=0, analyzer=analyzer)
    return Detector(library or Library(), sweeps.frequency_hz).survey(sweeps)


@pytest.mark.parametrize("library", [Library, Library.generic, usual_library])
def test_wifi_is_busy_and_a_camera_is_interference_named_or_not(library):
    history = surveyed(SITE, library=library())
    uses = {use.channel.number: use for use in history.channels}
    assert list(uses) == list(range(1, 14))
    assert [uses[n].busy_share for n in (1, 6)] == pytest.approx([0.4, 0.1], abs=0.03)
    assert [uses[n].interference_dbm for n in (1, 6, 11)] == pytest.approx([-100, -100, -55], abs=2)
    assert recommended(history.channels).channel.number == 6
    assert [len(overlapping(history, uses[n].channel)) for n in (1, 6, 11)] == [0, 0, 1]


def test_a_channel_that_overlaps_the_usual_ones_is_never_recommended():
    uses = surveyed(
        [Placed(wifi(n, duty), -60) for n, duty in [(1, 0.3), (6, 0.3), (11, 0.2)]]
    ).channels
    assert ranked(uses)[0].channel.number == 13
    assert advice(uses).startswith("At 2.4 GHz, use channel 11, the best of 3 that do not overlap")


def test_only_channels_that_were_measured_whole_are_ranked():
    history = surveyed([], Analyzer(2420 * MHZ, 0.3 * MHZ))
    assert [use.channel.number for use in history.channels] == [5, 6, 7]
    assert "channel 6, the only usual one swept" in advice(history.channels)
    assert link_advice(history, wifi_channel(2412)).endswith("1 is not covered by this sweep.")
    sweeps = simulate_sweeps([], 10, seed=0)
    sweeps.power_dbm[:, sweeps.frequency_hz > 2450 * MHZ] = np.nan
    uses = Detector(Library(), sweeps.frequency_hz).detect(sweeps).channels
    assert max(use.channel.number for use in uses) == 8
    assert surveyed([], Analyzer(900 * MHZ)).advice == ""


def test_a_wide_channel_is_as_bad_as_its_worst_part_and_radar_breaks_a_tie():
    uses = surveyed([Placed(wifi_on(wifi_channel(5200), 0.4), -60)], ANALYZERS["5 GHz"]).channels
    assert ranked(uses, 80)[-1].channel.number == 42
    assert [recommended(uses, width).channel.number for width in (80, 160)] == [155, 114]
    assert advice(uses).endswith("For 160 MHz, use 100 to 128 (DFS).")
    assert "DFS" not in advice(uses).split("For")[0]


def test_the_links_channel_is_told_what_overlaps_it():
    history = surveyed(SITE)
    assert link_advice(history, wifi_channel(2462)).endswith("11 is overlapped by Unknown 1.")
    assert link_advice(history, wifi_channel(2412)).endswith("1 is clear of interferers.")


def test_each_sweep_says_how_busy_a_channel_was():
    sweeps = simulate_sweeps([replace(SITE[0], start_s=10)], 20, seed=0)
    share = busy_in(sweeps, wifi_channel(2412))
    halves = [share[sweeps.time_s < 10].mean(), share[sweeps.time_s >= 10].mean()]
    assert halves == pytest.approx([0, 0.4], abs=0.04)
    assert np.isnan(busy_in(sweeps, wifi_channel(5180))).all()
