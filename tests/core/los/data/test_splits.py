from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.data.segments import (
    CLASSES,
    count_windows,
    find_segments,
    labelled,
    walks_of,
)
from sightwalk.core.los.data.splits import MARGIN_S, hold_out, split_by_site, split_by_walk
from sightwalk.core.los.data.windows import WindowRule
from sightwalk.core.measurements import Label, WalkInfo
from tests.core.los.helpers import all_of, small_walk

KINDS = st.lists(st.sampled_from([Label.LOS, Label.NLOS, None]), max_size=12)


def segments_of(walks):
    rule = WindowRule(50, 100)
    return [s for w in walks for s in labelled(find_segments(w, rule, lambda _: True), 1)]


def campaign(kinds):
    """None is a walk with both labels."""
    return [replace(small_walk(0)) if k is None else all_of(small_walk(0), k) for k in kinds]


def assert_kept_apart(fold):
    for test in fold.test:
        for train in (segment for segment in fold.train if segment.walk is test.walk):
            apart_s = max(train.time_s[0] - test.time_s[-1], test.time_s[0] - train.time_s[-1])
            assert apart_s >= MARGIN_S


@given(KINDS, st.integers(2, 7), st.integers(0, 9))
@pytest.mark.slow
def test_every_fold_trains_on_both_labels_and_apart_from_its_test(kinds, count, seed):
    segments = segments_of(campaign([Label.LOS, Label.NLOS, *kinds]))
    split = split_by_walk(segments, count, seed)
    for fold in split.folds:
        assert all(count_windows(fold.train, label) for label in CLASSES)
        assert_kept_apart(fold)
    if "stretches of time" not in split.description:
        assert not any(set(walks_of(f.train)) & set(walks_of(f.test)) for f in split.folds)
        assert sum(len(fold.test) for fold in split.folds) == len(segments)


@given(KINDS, st.integers(0, 9))
@pytest.mark.slow
def test_what_is_held_out_has_both_labels_and_leaves_enough_to_validate_on(kinds, seed):
    (fold,) = hold_out(segments_of(campaign([Label.LOS, Label.NLOS, *kinds])), 0.15, seed).folds
    (inner,) = hold_out(fold.train, 15 / 85, seed).folds
    for part in (fold.test, inner.test, inner.train):
        assert all(count_windows(part, label) for label in CLASSES)


def test_enough_walks_are_split_by_walk_in_about_the_share_asked_for():
    split = hold_out(segments_of(campaign([Label.LOS, Label.NLOS] * 14)), 0.15, seed=0)
    assert len(walks_of(split.folds[0].test)) == 4
    assert split.description == "one of 7 folds of 28 walks"


def test_one_walk_is_split_by_time_and_says_so():
    split = split_by_walk(segments_of([small_walk(0, seconds=60)]), 5, seed=0)
    assert split.description.startswith("5 stretches of time")
    for fold in split.folds:
        assert_kept_apart(fold)


def test_each_site_is_left_out_in_turn():
    walks = [replace(small_walk(n), info=WalkInfo(site="abc"[n % 3])) for n in range(6)]
    for fold in split_by_site(segments_of(walks)).folds:
        (site,) = {segment.walk.site for segment in fold.test}
        assert {segment.walk.site for segment in fold.train} == set("abc") - {site}


def test_one_site_cannot_be_left_out():
    with pytest.raises(NotEnoughDataError, match="Record at another site"):
        split_by_site(segments_of([small_walk(0), small_walk(1)]))
