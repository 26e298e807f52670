from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import sightwalk as sw
from sightwalk.core.los.card import STARTER_PATH, TrainedWalk, read_card
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.record.calibration import ConfidenceCurve
from sightwalk.core.los.record.lineage import tag_of
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements import Identity, Label, Labels, Stream, WalkInfo
from sightwalk.core.walks.campaign.record_file import RadioKind, ScoredWalk
from sightwalk.core.walks.catalogue.listing import ListedFile, Listing
from tests.core.los.helpers import small_walk

STARTER, RADIO = read_card(STARTER_PATH), RadioKind("atheros")
START_S = np.arange(0, 9.5, 0.5)


def margins(rng, los, skill=2.0, zero=0.0):
    """Half of the scatter belongs to the place. The log odds are skill * (margin - zero) / 2."""
    scatter = rng.normal(size=(len(los), 1)) + rng.normal(size=(len(los), len(START_S)))
    return zero + np.where(los, skill, -skill)[:, None] + 2**0.5 * scatter


def record_of(los, margin, transmitter=None, scorers=(), card=STARTER):
    """Make a walk of ten seconds for each label."""
    scored, entries = [], []
    for number, (label, own) in enumerate(zip(los, margin, strict=True)):
        identity, windows = (
            Identity("", {Stream.CSI: f"f{number}"}),
            np.c_[START_S, START_S + 0.5, own],
        )
        scored.append(
            ScoredWalk(identity, tag_of(scorers[number] if scorers else card), RADIO, 7, windows)
        )
        labels, info = (
            Labels.from_spans([(0, 10, Label(int(label)))]),
            WalkInfo(transmitter=transmitter),
        )
        entries.append(
            ListedFile(Path(f"{number}.h5"), info=info, identity=identity, labels=labels)
        )
    return CampaignRecord(scored, Listing(entries=entries)).of(card, RADIO)


def test_trust_is_earned_in_steps():
    los = np.arange(80) % 2 == 0
    margin = margins(np.random.default_rng(0), los, skill=2.5)
    records = [record_of(los[:walks], margin[:walks]) for walks in (0, 1, 2, 14, 80)]
    assert [each.is_guess for each in records] == [True, True, True, False, False]
    assert [each.supports_confidence for each in records] == [False] * 4 + [True]
    assert records[1].words == "not yet tested on NLOS with this radio"
    right = ((margin >= 0) == los[:, None]).mean()
    assert records[-1].words == f"right {right:.0%} on your last 80 walks"


def test_a_model_no_better_than_a_coin_stays_a_guess():
    los = np.arange(100) % 2 == 0
    record = record_of(los, margins(np.random.default_rng(0), los, skill=0))
    assert (record.is_guess, record.supports_confidence) == (True, False)


def test_old_walks_drop_out_unless_they_hold_the_only_examples_of_a_label():
    rng = np.random.default_rng(0)
    los = np.arange(300) % 2 == 0
    improved = record_of(los, np.r_[margins(rng, los[:200], 0), margins(rng, los[200:], 9)])
    assert improved.words == "right 100% on your last 100 walks"
    los[40:] = True
    assert record_of(los, margins(rng, los)).walks == 300


def test_a_forebear_with_under_half_the_walks_counts_only_while_there_is_little_else():
    def card(walks):
        return replace(STARTER, walks=[TrainedWalk("", "", f"{n:03}", False) for n in range(walks)])

    los = np.arange(80) % 2 == 0
    margin, scorers = margins(np.random.default_rng(0), los), [card(10)] * 40 + [card(30)] * 40
    reach = [record_of(los, margin, None, scorers, card(walks)).walks for walks in (40, 70)]
    assert reach == [40, 24]


def test_a_walk_whose_transmitter_was_changed_leaves_the_record():
    los = np.array([True, False])
    margin = margins(np.random.default_rng(0), los)
    assert [record_of(los, margin, chosen).walks for chosen in (None, 7, 8)] == [2, 2, 0]


@pytest.mark.parametrize(("skill", "zero"), [(1.2, 0), (2, 0), (2, -1.5), (3, 1)])
def test_a_confidence_that_is_shown_is_near_the_planted_chance(skill, zero):
    rng, errors = np.random.default_rng(1), []
    later = margins(rng, np.arange(200) % 2 == 0, skill, zero).ravel()
    truth = expit(np.sign(later) * skill * (later - zero) / 2)
    for walks in rng.integers(10, 100, 40):
        los = rng.random(walks) < 0.4
        if (record := record_of(los, margins(rng, los, skill, zero))).supports_confidence:
            errors.append(np.abs(record.calibration.confidence(later) - truth).mean())
    assert len(errors) > 10
    assert np.mean(errors) < 0.05
    assert np.quantile(errors, 0.9) < 0.08


def test_no_record_promises_certainty_or_reads_a_model_backwards():
    margin = np.r_[np.full(500, 4.0), np.full(500, -4.0)]
    assert ConfidenceCurve.fit(margin, margin > 0, 18).confidence(margin) == pytest.approx(
        0.95, abs=1e-3
    )
    assert ConfidenceCurve.fit(margin, margin < 0, 18).confidence(margin) == pytest.approx(
        0.5, abs=0.01
    )


def test_calibration_changes_the_confidence_alone():
    los = np.arange(80) % 2 == 0
    record = record_of(los, margins(np.random.default_rng(0), los))
    found = sw.predict("starter", small_walk(0), hop=50)
    calibrated = record.calibrated(found)
    assert not np.allclose(calibrated.confidence, found.confidence, atol=0.005)
    assert (calibrated.p_los == found.p_los).all()
    assert (calibrated.los == found.los).all()


def test_a_stop_goes_by_the_zero_that_the_record_has_found():
    los = np.arange(100) % 2 == 0
    record = record_of(los, margins(np.random.default_rng(0), los, skill=3, zero=-2))
    looks = Looks(START_S, START_S + 0.5, np.full(len(START_S), -0.5), np.eye(56)[: len(START_S)])
    assert looks.verdict(0, 10, record).word == "LOS"
    assert looks.verdict(0, 10, sw.TrackRecord(STARTER)).word == "NLOS?"
