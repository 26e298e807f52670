from dataclasses import replace
from math import nan

import numpy as np
import pytest

from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Marks, MarksFrom, Route
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.floor_plans import FloorPlan, save_floor_plan
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.walks.helpers import INFO, some_walk

# A stop, a break, and then a continuous walk round a corner.
ROUTE = Route.from_rows([(0, 3, 4), (2, 3, 4), (2, nan, nan), (4, 0, 8), (6, 4, 8), (8, 4, 2)])


@pytest.fixture
def editor(tmp_path):
    save_floor_plan(tmp_path, replace(FloorPlan.grid("Ground", 20, 10), transmitter=(0, 0)))
    info = replace(INFO, floor="Ground")
    write_walk(tmp_path / "w.h5", some_walk(route=ROUTE, marks=Marks(), notes=(), info=info))
    with Editor(tmp_path / "w.h5") as editor:
        yield editor


@pytest.mark.parametrize(
    ("edit", "x_m"),
    [
        (lambda e: e.move_place(0, (1, 1)), [1, nan, 2, 4, nan]),
        (lambda e: e.move_place(6, (8, 8)), [3, nan, 4, 6, nan]),
        (lambda e: e.set_place(1.5, 1.5, (1, 1)), [1, nan, 2, 4, nan]),
        (lambda e: e.set_place(5, 5, (9, 9)), [3, nan, 9, 4, nan]),
        (lambda e: e.set_place(10, 10, (8, 2)), [3, nan, 2, 4, 6]),
        (lambda e: e.set_place(2.5, 3.5, (9, 9)), [3, 9, 2, 4, nan]),
        (lambda e: e.set_place(5.5, 6.5, (9, 9)), [3, nan, 2, 4, nan]),
        (lambda e: e.set_place(1.5, 4.5, (9, 9)), [3, 9, 2, 4, nan]),
        (lambda e: e.remove_places(1, 1), [nan, nan, 2, 4, nan]),
        (lambda e: e.remove_places(6, 6), [3, nan, 1, 3, nan]),
        (lambda e: e.remove_places(4, 4), [3, nan, nan, 4, nan]),
        (lambda e: e.join_places(3, True), [3, 1.5, 2, 4, nan]),
        (lambda e: e.join_places(5, False), [3, nan, nan, 4, nan]),
    ],
)
def test_an_edit_is_kept_undone_and_folded_in_with_its_distances(editor, edit, x_m):
    times_s, path = [1, 3, 5, 7, 9], editor.walk.path

    def check(walk, x_m):
        place = walk.route.position_at(times_s)
        np.testing.assert_equal(place[0], x_m)
        np.testing.assert_allclose(walk.marks.distance_at(times_s), np.hypot(*place), rtol=0.01)

    edit(editor)
    check(open_walk(path), x_m)
    editor.undo()
    check(open_walk(path), [3, nan, 2, 4, nan])
    editor.redo()
    editor.close()
    check(read_walk(path), x_m)


def test_notes_are_added_reworded_and_removed(editor):
    editor.add_note(5, " behind\nrack 3 ")
    editor.add_note(1, "door")
    editor.add_note(2, "  ")
    editor.reword_note(editor.walk.notes[0], "door open")
    assert open_walk(editor.walk.path).notes == ((1, "door open"), (5, "behind rack 3"))
    for note in editor.walk.notes:
        editor.reword_note(note, "")
    assert not editor.walk.notes
    editor.undo()
    editor.close()
    assert read_walk(editor.walk.path).notes == ((5, "behind rack 3"),)


def test_distances_from_the_route_are_not_typed_over_nor_passed_to_a_device(editor):
    with pytest.raises(SightwalkError, match="follow from the route"):
        editor.set_distance(1, 2, 9)
    editor.set_marks_from(MarksFrom("Oven"))
    assert not len(editor.walk.marks)
    editor.set_distance(1, 2, 9)
    editor.set_marks_from(MarksFrom())
    assert editor.walk.marks.distance_at(1.5) == 9
    editor.remove_marks(0, 10)
    assert editor.walk.marks.distance_at(1.5) == 5
    editor.set_floor("")
    assert not len(editor.walk.marks)


def test_the_nearest_moment_is_on_a_leg_and_never_in_a_break():
    assert [ROUTE.time_nearest(place) for place in [(1, 9), (9, 5), (2, 5)]] == [4.5, 7, 0]
    assert np.isnan(Route().time_nearest((0, 0)))
