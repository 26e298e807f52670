from dataclasses import replace

import numpy as np
import pytest

import sightwalk as sw
from sightwalk.core.live.analyses.los_detector import LiveDetector
from sightwalk.core.live.analyses.verdict import as_looks
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.core.los.looks import Looks
from sightwalk.core.measurements import Label, Labels
from tests.core.los.helpers import small_walk, still, watch, with_packets

NO_RECORD = sw.TrackRecord(replace(read_card(STARTER_PATH), confidence_scale=1.0))


def planted(*spots):
    """Give a window each half second, at spots of (seconds, margin, which channel)."""
    _, margin, channel = np.repeat(spots, [int(2 * spot[0]) for spot in spots], axis=0).T
    start_s = np.arange(len(margin)) / 2
    return Looks(start_s, start_s + 0.5, margin, np.eye(56)[channel.astype(int)])


def whole(looks):
    return looks.verdict(0, np.inf, NO_RECORD)


def test_waiting_at_a_spot_or_coming_back_to_it_adds_nothing():
    brief = whole(planted((1, -1, 0), (1, 3, 1), (1, 4, 2)))
    long = whole(planted((60, -1, 0), (1, 3, 1), (1, 4, 2), (60, -1, 0)))
    assert (long.margin, long.looks) == pytest.approx((brief.margin, brief.looks))
    assert (long.margin, long.looks, str(long)) == (
        pytest.approx(2),
        pytest.approx(3),
        "LOS? (3 looks)",
    )


def test_looks_that_agree_make_a_verdict_that_one_could_not_and_a_split_makes_none():
    assert whole(planted((30, -0.6, 0))).word == "Unsure"
    assert whole(planted(*[(0.5, -0.6, n) for n in range(8)])).label is Label.NLOS
    split = whole(planted((20, 4, 0), (1, -8, 1)))
    assert (split.word, split.los) == ("Unsure", False)


def test_a_stretch_with_no_whole_window_has_no_verdict():
    verdict = planted((5, 3, 0)).verdict(1.1, 1.9, NO_RECORD)
    assert (verdict.looks, verdict.label, str(verdict)) == (0, Label.UNLABELLED, "")


@pytest.mark.parametrize("noise", [0.02, 0.3])
def test_a_still_channel_is_one_look_whatever_its_noise_gain_and_phase(noise):
    walk, rng = still(1, 12, noise), np.random.default_rng(0)
    iq = walk.packets.iq * rng.choice([-1, 1, 2], (len(walk.packets), 1, 1, 1, 1)).astype(np.int16)
    verdicts = sw.stop_verdicts("starter", with_packets(walk, iq=iq), [(0, 2), (0, 12)])
    assert [each.looks for each in verdicts] == pytest.approx([1, 1], abs=0.2)


def test_each_labelled_stretch_of_a_walk_is_judged_rightly_from_several_looks():
    walk = small_walk(0)
    verdicts = sw.stop_verdicts("starter", walk)
    assert [(each.start_s, each.end_s, each.label) for each in verdicts][:3] == [*walk.labels][:3]
    assert all(2 < each.looks < 2.1 * (each.end_s - each.start_s) for each in verdicts[:3])
    assert verdicts.table().rows[1][1:] == ["NLOS", str(verdicts[1])]
    (all_of_it,) = sw.stop_verdicts("starter", replace(walk, labels=Labels()))
    assert (all_of_it.start_s, all_of_it.end_s) == (0, walk.duration_s)


def test_the_indicators_looks_give_the_verdict_that_the_file_does():
    walk = small_walk(0)
    _, stored = sw.stop_verdicts("starter", walk)[:2]
    indicated = watch(LiveDetector(sw.load_model()), walk, stored.start_s, stored.end_s)[::3]
    live = as_looks(indicated).verdict(stored.start_s, stored.end_s, NO_RECORD)
    assert live.label is stored.label
    assert (live.margin, live.looks) == pytest.approx((stored.margin, stored.looks), rel=0.2)
