from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import los_by_window
from sightwalk.core.los.data.splits import split_by_walk
from sightwalk.core.los.evaluation import studies
from sightwalk.core.los.evaluation.evaluate import WindowScores
from sightwalk.core.measurements import Label
from sightwalk.core.measurements.cleaning import whole
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import all_of, small_walk, small_walks


def at(site, walk):
    return replace(walk, info=replace(walk.info, site=site))


def planted(walks, is_wrong):
    segments = LabelledWalks.read(walks, 50, 1.0, whole, lambda found, _: found).segments
    wrong = np.concatenate([is_wrong(s.walk, s.time_s[: s.windows]) for s in segments])
    margin = np.where(los_by_window(segments) != wrong, 1.0, -1.0)
    return WindowScores(segments, margin, margin * np.nan, np.zeros(len(margin), np.uint8))


def test_a_planted_mistake_is_found_in_its_walk_and_site():
    blocked = at("cellar", all_of(small_walk(1), Label.NLOS))
    walks = [at("hall", small_walk(0)), blocked, at("hall", small_walk(2))]
    scored = planted(walks, lambda walk, time_s: (walk is blocked) & (abs(time_s - 7) < 2))
    first, second, _ = scored.by_walk()
    assert (first.scores.balanced_accuracy, first.worst) == (1, [])
    assert (second.scores, second.los_recall) == (None, None)
    assert second.accuracy == second.nlos_recall == pytest.approx(1 - 4 / 19.5, abs=0.01)
    (worst,) = second.worst
    assert worst[:3] == (blocked.path, pytest.approx(5, abs=0.05), pytest.approx(9.5, abs=0.05))
    assert str(worst).endswith("NLOS called LOS")
    assert [(site.name, site.accuracy) for site in scored.by_site()] == [
        ("hall", 1),
        ("cellar", second.accuracy),
    ]


def test_evaluate_gives_every_score_key_by_walk_and_by_site(sightwalk, tmp_path):
    write_walk(tmp_path / "both.h5", at("hall", small_walk(0)))
    write_walk(tmp_path / "clear.h5", at("yard", all_of(small_walk(1), Label.LOS)))
    result = sightwalk("evaluate", tmp_path, "--json").json
    both, clear = result["by_walk"]
    assert [part["name"] for part in (both, clear, *result["by_site"])] == [
        *("both", "clear", "hall", "yard")
    ]
    assert both.keys() == clear.keys() >= {"balanced_accuracy", "auc", "interval", "nlos_recall"}
    assert (clear["balanced_accuracy"], clear["los_recall"]) == (None, clear["accuracy"])
    right = sum(part["accuracy"] * part["windows"] for part in (both, clear))
    assert right / result["windows"] == pytest.approx(result["accuracy"])


def test_a_study_claims_only_the_order_that_the_walks_show():
    walks, rng = small_walks(6), np.random.default_rng(0)
    scored = {
        name: planted(walks, lambda _, time_s, share=share: rng.random(len(time_s)) < share)
        for name, share in [("poor", 0.4), ("good", 0.1)]
    }
    split = split_by_walk(scored["good"].segments, 3, seed=0)
    assert studies._order(scored, split) == ["Walk by walk, good is ahead of poor."]
    twins = {"one": scored["good"], "other": scored["good"]}
    assert studies._order(twins, split)[0].startswith("The order cannot be told")
    assert studies._order(scored | twins, split)[-1].startswith("Any other order cannot be told")
