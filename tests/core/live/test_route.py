import random
from dataclasses import replace
from math import nan
from pathlib import Path

import numpy as np
import pytest

from sightwalk.core.live.annotations import Action, Annotations, Feedback
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk

PLAN = FloorPlan("Ground", Path("ground.png"), (400, 200), 0.05, stops=((1, 1), (5, 1), (9, 1)))


class Walking(Annotations):
    def __init__(self, steady=False, record=lambda event: None, origin=0.0):
        super().__init__()
        self.refusals = []
        self.feedback.connect(
            lambda kind, why: kind is Feedback.REFUSED and self.refusals.append(why)
        )
        self.use_floor(PLAN)
        self.set_steady(steady, origin)
        self.begin_walk(origin, record)

    def assert_x(self, expected):
        x_m, _ = self.route(1000).position_at(list(expected))
        np.testing.assert_allclose(x_m, list(expected.values()))


def test_a_stop_holds_for_its_dwell_and_no_longer():
    walk = Walking()
    walk.place(2, 3, 1)
    walk.place(8, 8, 2)
    assert walk.route(6).stops() == [(1, 6, 2, 3)]
    walk.tick(14)
    walk.place(6, 3, 20)
    walk.act(Action.PAUSE, 23)
    assert walk.route(99).stops() == [(1, 11, 2, 3), (20, 23, 6, 3)]
    walk.assert_x({0.9: nan, 15: nan, 24: nan})
    assert walk.refusals == ["Hold still."]


@pytest.mark.parametrize("interrupt", [Walking.pause, Walking.slept, Walking.end_stretch])
def test_a_continuous_walk_joins_its_turns_but_not_across_a_pause(interrupt):
    walk = Walking(steady=True)
    walk.place(0, 0, 0)
    walk.place(4, 0, 4)
    interrupt(walk, 5)
    walk.place(8, 0, 8)
    walk.place(10, 0, 10)
    walk.assert_x({1: 1, 4: 4, 4.5: nan, 7: nan, 9: 9, 10.1: nan})


def test_nor_across_a_long_halt_an_undone_click_or_a_suspend_that_is_told_late():
    walk = Walking(steady=True)
    walk.place(0, 0, 0)
    walk.place(0.1, 0, 100)  # the same place, so a stand
    walk.place(5, 0, 200)
    walk.place(7, 0, 202)
    walk.pause(203)
    walk.undo()
    walk.place(9, 0, 204)
    walk.place(12, 0, 210)
    walk.slept(205)
    walk.assert_x({50: 0, 150: nan, 200: 5, 201: nan, 203: nan, 207: nan})


def test_the_clicker_steps_through_the_planned_stops():
    walk = Walking()
    for at in (0, 20):
        walk.act(Action.NEXT_POINT, at)
        walk.tick(at + 15)
    walk.act(Action.UNDO, 36)
    assert walk.next_stop == (5, 1)
    walk.go_to_stop(2)
    walk.act(Action.NEXT_POINT, 40)
    walk.tick(55)
    walk.act(Action.NEXT_POINT, 60)
    assert walk.route(60).stops() == [(0, 10, 1, 1), (40, 50, 9, 1)]
    assert walk.refusals == ["There is no next stop."]
    walk.end_walk(61)
    assert walk.next_stop == (1, 1)


def test_a_walk_keeps_to_one_floor_with_a_scale():
    walk = Walking()
    assert walk.use_floor(FloorPlan("Roof", Path("roof.png"), (9, 9)))
    walk.place(1, 1, 0)
    assert walk.use_floor(PLAN)
    walk.place(1, 1, 1)
    assert not walk.use_floor(replace(PLAN, name="Roof"))
    assert walk.use_floor(PLAN.rescaled(0.1))
    assert walk.route(5).stops() == [(1, 5, 2, 2)]
    assert ["no scale" in walk.refusals[0], "is on Ground" in walk.refusals[1]] == [True, True]


@pytest.mark.parametrize("seed", range(20))
def test_the_journal_holds_what_the_screen_showed_however_the_walk_ends(tmp_path, seed):
    draw, at = random.Random(seed), 5000.0
    journal = JournalWriter(tmp_path / "walk.h5", WalkInfo(), origin := at)
    walk = Walking(record=journal.apply, origin=origin)
    steps = [
        *[lambda: walk.place(draw.uniform(0, 9), draw.uniform(0, 9), at)] * 4,
        lambda: walk.act(draw.choice(list(Action)), at),
        lambda: walk.note("Tür " * draw.randrange(3), at - 1),
        walk.undo,
        lambda: walk.set_steady(not walk.steady, at),
        lambda: walk.use_floor(PLAN.rescaled(draw.choice([0.05, 0.1]))),
    ]
    for _ in range(60):
        walk.tick(at := at + draw.uniform(0.01, 8))
        draw.choice(steps)()
    journal.flush(at := at + 1)
    journal.abandon()
    stored = open_walk(tmp_path / "walk.h5")
    assert len(stored.route)
    np.testing.assert_allclose([*stored.route], [*walk.route(at, origin)])
    assert stored.notes == walk.notes(origin)
    assert (stored.info.floor, stored.info.floor_width_m) == ("Ground", walk.floor.size_m[0])
