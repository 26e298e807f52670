import random
from math import nan

import numpy as np
import pytest

from sightwalk.core.live.annotations import Action, Annotations, Feedback
from sightwalk.core.measurements import Label, WalkInfo
from sightwalk.core.walks.journal.events import Press
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk

ORIGIN = 5000.0  # the shared clock never starts with the walk


class Walking(Annotations):
    """In a walk that began at zero, with points at 2, 5 and 9 m and a dwell of 10 s."""

    def __init__(self):
        super().__init__()
        self.recorded, self.heard = [], []
        self.feedback.connect(lambda kind, _: self.heard.append(kind))
        self.plan([2.0, 5.0, 9.0], 10.0)
        self.begin_walk(0.0, self.recorded.append)


def test_practice_is_neither_recorded_nor_carried_into_the_walk():
    annotations, recorded = Annotations(), []
    annotations.plan([2.0], 10.0)
    annotations.act(Action.LOS, 1)
    annotations.act(Action.NEXT_POINT, 2)
    assert annotations.label is Label.LOS
    annotations.begin_walk(3, recorded.append)
    annotations.act(Action.UNDO, 4)
    assert (annotations.label, annotations.next_m, recorded) == (Label.UNLABELLED, 2, [])


def test_a_press_is_never_earlier_than_the_last():
    walk = Walking()
    walk.act(Action.TOGGLE, 2.001)
    walk.act(Action.TOGGLE, 2.0)
    assert walk.recorded == [Press(2.001, Label.LOS), Press(2.001, Label.NLOS)]


def test_a_dwell_marks_its_own_time_however_late_its_end_is_noticed():
    walk = Walking()
    walk.take_point(1)
    walk.take_point(2)
    walk.tick(10.9)
    assert walk.marks(10.9).distance_at(10.8) == 2
    walk.tick(14)
    np.testing.assert_equal(walk.marks(20).distance_at([0.9, 1, 11, 11.1]), [nan, 2, 2, nan])
    assert walk.heard == [Feedback.POINT, Feedback.REFUSED, Feedback.DWELL_DONE]
    assert walk.next_m == 5


def test_a_steady_walk_interpolates_and_is_refused_past_the_plan():
    walk = Walking()
    walk.set_steady(True, 0)
    for at in (1, 3, 5, 7):
        walk.take_point(at)
    np.testing.assert_equal(walk.marks(9).distance_at([2, 4, 6]), [3.5, 7, nan])
    assert walk.heard[-1] is Feedback.REFUSED


def test_undo_takes_back_the_last_key_of_either_kind():
    walk = Walking()
    for at, action in enumerate([Action.LOS, Action.NEXT_POINT, Action.NLOS, Action.UNDO], 1):
        walk.act(action, at)
    assert (walk.label, walk.next_m) == (Label.LOS, 5)
    walk.undo()
    assert (walk.label, walk.next_m, len(walk.marks(9))) == (Label.LOS, 2, 0)
    assert walk.dwell_left_s(9) is None


def test_a_suspend_ends_the_label_the_dwell_and_the_reach_of_undo():
    walk = Walking()
    walk.act(Action.LOS, 1)
    walk.take_point(2)
    walk.slept(4)
    walk.undo()
    assert list(walk.labels(99)) == [(1, 4, Label.LOS)]
    np.testing.assert_equal(walk.marks(99).distance_at([4, 5]), [2, nan])
    assert walk.heard[-2:] == [Feedback.SLEPT, Feedback.REFUSED]


@pytest.mark.parametrize(
    ("end", "at", "next_m"), [("end_walk", 25, 2), ("lose_walk", 25, 5), ("lose_walk", 35, 9)]
)
def test_only_a_lost_walk_goes_on_from_the_point_that_was_reached(end, at, next_m):
    walk = Walking()
    walk.take_point(1)
    walk.tick(19)
    walk.take_point(20)
    walk.tick(at)
    getattr(walk, end)(at)
    assert (walk.next_m, walk.dwell_left_s(at)) == (next_m, None)


@pytest.mark.parametrize("seed", range(30))
def test_whatever_is_pressed_the_file_holds_what_was_shown(tmp_path, seed):
    rng, at = random.Random(seed), ORIGIN
    journal = JournalWriter(tmp_path / "walk.h5", WalkInfo(), ORIGIN)
    annotations = Annotations()
    annotations.plan([rng.uniform(1, 30) for _ in range(12)], dwell_s=2.0)
    annotations.begin_walk(at, journal.apply)
    for _ in range(80):
        annotations.tick(at := at + rng.uniform(0.01, 1.5))
        match rng.choices(["key", "pace", "suspend"], [30, 2, 1])[0]:
            case "key":
                annotations.act(rng.choice([*Action, Action.NEXT_POINT, Action.UNDO]), at)
            case "pace":
                annotations.set_steady(not annotations.steady, at)
            case "suspend":
                journal.apply(Press(at, Label.UNLABELLED))
                annotations.slept(at)
    annotations.end_stretch(at)
    journal.close(at := at + 1)

    walk, marks = open_walk(tmp_path / "walk.h5"), annotations.marks(at, ORIGIN)
    assert list(walk.labels) == list(annotations.labels(at, ORIGIN))
    np.testing.assert_equal(list(walk.marks), list(marks))
    assert not len(marks) or np.isnan(marks.distance_m[-1])
    assert (np.diff(marks.time_s) >= 0).all()
