import math
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.measurements import Label, MarksFrom
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.paths import edits_path
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.walks.helpers import (
    INFO,
    NEIGHBOUR,
    assert_same,
    assert_same_walk,
    disk_refusing_past,
    names_in,
    some_walk,
    write_log,
)

LOS, NLOS, UNLABELLED = Label.LOS, Label.NLOS, Label.UNLABELLED
WALK = some_walk()
WALK.packets.header["transmitter"][::4] = NEIGHBOUR


@pytest.fixture
def path(tmp_path):
    write_walk(tmp_path / "walk.h5", WALK)
    return tmp_path / "walk.h5"


def test_edits_show_at_once_and_are_folded_in_at_the_end(path):
    with h5py.File(path, "r+") as file:
        file["added by its owner"] = 7
    before = path.read_bytes()
    with Editor(path) as editor:
        editor.relabel(3, 2, NLOS)
        editor.set_distance(9, 9.5, 25)
        assert path.read_bytes() == before
        assert_same_walk(open_walk(path), editor.walk)
    assert names_in(path.parent) == ["walk.h5"]
    edited = read_walk(path)
    assert list(edited.labels) == [(1, 2, LOS), (2, 3, NLOS), (3, 5, LOS), (5, 10, NLOS)]
    assert edited.marks.distance_at(9.2) == 25
    for untouched in ("packets", "sweeps"):
        assert_same(getattr(edited, untouched)[:], getattr(WALK, untouched))
    assert_same(edited.presses, WALK.presses)
    with h5py.File(path) as file:
        assert file["added by its owner"][()] == 7


def test_looking_without_editing_leaves_the_file_alone(path):
    inode = path.stat().st_ino
    with Editor(path) as editor:
        editor.relabel(2, 3, LOS)
        assert not editor.can_undo
    assert (path.stat().st_ino, names_in(path.parent)) == (inode, ["walk.h5"])


@pytest.mark.parametrize(
    ("from_s", "to_s", "expected"),
    [
        (5, 6.5, [(1, 6.5, LOS), (6.5, 10, NLOS)]),
        (5, 2, [(1, 2, LOS), (2, 10, NLOS)]),
        (5, 0, [(1, 10, NLOS)]),
        (1, -4, [(0, 5, LOS), (5, 10, NLOS)]),
        (1, 8, [(5, 10, NLOS)]),
        (10, 9, [(1, 5, LOS), (5, 9, NLOS)]),
    ],
)
def test_a_boundary_moves_as_far_as_its_neighbours(path, from_s, to_s, expected):
    with Editor(path) as editor:
        editor.move_boundary(from_s, to_s)
        assert list(editor.walk.labels) == expected
        editor.restore_presses()
        assert_same(editor.walk.labels, WALK.labels)


def test_marks_are_added_corrected_moved_and_removed(path):
    def assert_distances(expected):
        found = editor.walk.marks.distance_at(list(expected))
        assert found == pytest.approx(list(expected.values()), nan_ok=True)

    with Editor(path) as editor:
        editor.set_distance(3, 3, 10)
        editor.set_distance(1, 1, 4)
        assert_distances({2: 7, 5.5: 15})
        editor.set_distance(6, 5, 30)
        assert_distances({2: 7, 4: math.nan, 5.5: 30, 7: math.nan})
        editor.set_distance(6, 6, 31)
        editor.move_mark(6, 7.5)
        editor.move_mark(5, 0)
        assert_distances({2: 7, 3.1: 31, 7.4: 31, 7.6: math.nan})
        editor.undo()
        editor.remove_marks(4.5, 7.9)
        assert_distances({2: 7, 5.5: math.nan, 7.7: math.nan})
        editor.remove_marks(0, 10)
        assert not len(editor.walk.marks)
        for wrong_m in (0, -1, math.inf, math.nan):
            with pytest.raises(SightwalkError, match="cannot be at"):
                editor.set_distance(1, 1, wrong_m)


def test_the_transmitter_is_chosen_without_changing_what_is_stored(path):
    with Editor(path) as editor:
        editor.choose_transmitter(NEIGHBOUR)
    assert open_walk(path).packets[:].usable.sum() == 250
    assert open_walk(path).packets.without_csi().usable.sum() == 250
    assert_same(read_walk(path).packets[:], WALK.packets)
    with Editor(path) as editor:
        editor.choose_transmitter(None)
        assert editor.walk.packets[:].usable.all()
    assert_same_walk(open_walk(path), WALK)


times = st.integers(0, 10)


@pytest.mark.slow
@given(
    st.lists(st.tuples(times, times, st.sampled_from(Label)) | st.sampled_from("ur"), max_size=9)
)
@settings(max_examples=25)
def test_undo_and_redo_agree_with_a_plain_history(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("history") / "walk.h5"
    write_walk(path, some_walk(packets=WALK.packets[:1]))
    seconds = np.arange(10) + 0.5
    history, now = [WALK.labels.at(seconds).tolist()], 0
    with Editor(path) as editor:
        for step in steps:
            if step == "u":
                editor.undo()
                now = max(now - 1, 0)
            elif step == "r":
                editor.redo()
                now = min(now + 1, len(history) - 1)
            else:
                editor.relabel(*step)
                start, end = sorted(step[:2])
                state = history[now][:start] + [step[2]] * (end - start) + history[now][end:]
                if state != history[now]:
                    history, now = [*history[: now + 1], state], now + 1
            assert (editor.can_undo, editor.can_redo) == (now > 0, now < len(history) - 1)
    assert open_walk(path).labels.at(seconds).tolist() == history[now]


def test_a_second_editor_is_refused(path, tmp_path):
    (tmp_path / "link.h5").symlink_to(path)
    with Editor(path) as editor:
        for name in (path, tmp_path / "link.h5"):
            with pytest.raises(StorageError, match="being edited"):
                Editor(name)
        editor.relabel(0, 10, LOS)
    with Editor(tmp_path / "link.h5") as editor:
        editor.relabel(0, 1, NLOS)
    assert list(read_walk(path).labels) == [(0, 1, NLOS), (1, 10, LOS)]


def test_only_a_finished_walk_file_can_be_edited(tmp_path):
    writer = JournalWriter(tmp_path / "live.h5", INFO)
    with pytest.raises(StorageError, match="still being recorded"):
        Editor(writer.path)
    writer.abandon()
    with pytest.raises(StorageError, match="Import it"):
        Editor(write_log(tmp_path / "log.npz"))


def test_a_full_disk_loses_no_edit_that_was_accepted(path):
    editor = Editor(path)
    editor.relabel(0, 10, LOS)
    with disk_refusing_past(edits_path(path).stat().st_size + 20):
        with pytest.raises(StorageError, match="could not be saved"):
            editor.relabel(0, 10, NLOS)
        with pytest.raises(StorageError, match="free space"):
            editor.close()
        assert list(open_walk(path).labels) == list(editor.walk.labels) == [(0, 10, LOS)]
    assert_same_walk(open_walk(path), editor.walk)
    assert names_in(path.parent) == ["walk.h5"]


def test_damaged_edits_fall_back_to_the_one_before_and_say_so(path, tmp_path):
    with Editor(path) as editor:
        editor.relabel(0, 10, LOS)
        editor.relabel(0, 10, NLOS)
        copy = shutil.copyfile(path, tmp_path / "copy.h5")
        edits_path(copy).write_bytes(edits_path(path).read_bytes()[:-1] + b"?")
    for _ in range(2):
        walk = open_walk(copy)
        assert list(walk.labels) == [(0, 10, LOS)]
        assert "last edit may be missing" in walk.info.warnings[0]


def test_edits_never_pass_to_another_walk_of_the_same_name(path):
    with Editor(path) as editor:
        editor.relabel(0, 10, LOS)
        write_walk(path, some_walk(3), force=True)
        assert_same_walk(open_walk(path), some_walk(3))
    assert_same_walk(open_walk(path), some_walk(3))


def test_what_the_marks_are_from_is_corrected_and_undone(tmp_path):
    write_walk(path := tmp_path / "stated.h5", some_walk(1))
    with Editor(path) as editor:
        for stated in (MarksFrom("transmitter"), MarksFrom(), None):
            editor.set_marks_from(stated)
            assert open_walk(path).info.marks_from == stated
        editor.undo()
        editor.undo()
    assert read_walk(path).info.marks_from == MarksFrom("transmitter")


def test_a_walk_that_cannot_be_read_is_not_left_locked(path):
    with h5py.File(path, "r+") as file:
        file.attrs["duration_s"] = -1.0
    with pytest.raises(SightwalkError, match="make no sense"):
        Editor(path)
    assert not edits_path(path).exists()
