"""Real processes, killed outright while they record, seal, recover and edit."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sightwalk.core.measurements import Label, Packets
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.journal.events import Press
from sightwalk.core.walks.journal.sealing import seal
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.walks.helpers import (
    INFO,
    assert_same,
    assert_same_walk,
    names_in,
    record,
    some_packets,
    some_walk,
    walks_in,
)

# Children are forked from one clean process that has done the imports, so that each is quick.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


def record_for_ever(path, flushed):
    writer = JournalWriter(path, INFO)
    for step in itertools.count():
        writer.add_packets(some_packets(10, step / 10))
        writer.apply(Press(step / 10, Label(step % 2)))
        writer.flush((step + 1) / 10)
        flushed.value = step + 1


def edit_for_ever(path, edited):
    for step in itertools.count(1, 3):
        with Editor(path) as editor:
            for each in range(step, step + 3):
                editor.set_distance(1, 1, each)
                edited.value = each


def die_at_call(number, work, path):
    """Do the work, and be killed just before its `number`th call that changes the disk."""
    calls = itertools.count()

    def watch(_frame, event, function):
        changes = {"write", "fsync", "link", "unlink", "rename", "replace", "sendfile"}
        changing = event == "c_call" and function.__name__ in changes
        if changing and not isinstance(function.__self__, str) and next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    work(path)


def relabel(path):
    with Editor(path) as editor:
        editor.relabel(0, 1, Label.NLOS)


def kill_at_random(target, path, seed):
    progress = PROCESSES.Value("i", 0, lock=False)
    child = PROCESSES.Process(target=target, args=(path, progress))
    child.start()
    while not progress.value and child.is_alive():
        time.sleep(0.001)
    time.sleep(random.Random(seed).uniform(0, 0.04))
    child.kill()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    return progress.value


def was_killed(number, work, path):
    child = PROCESSES.Process(target=die_at_call, args=(number, work, path))
    child.start()
    child.join()
    assert child.exitcode in {0, -signal.SIGKILL}
    return child.exitcode != 0


@pytest.mark.parametrize("seed", range(10))
def test_a_killed_recorder_loses_nothing_that_it_flushed(tmp_path, seed):
    path = tmp_path / "walk.h5"
    steps = kill_at_random(record_for_ever, path, seed)
    assert walks_in(tmp_path) == [path]
    walk = open_walk(path)
    sent = Packets.join([some_packets(10, step / 10) for step in range(steps)])
    assert_same(walk.packets[: len(sent)], sent)
    assert walk.labels.los[:steps].tolist() == [step % 2 for step in range(steps)]
    assert names_in(tmp_path) == ["walk.h5"]


@pytest.mark.parametrize("seed", range(5))
def test_a_killed_editor_loses_no_edit_and_harms_nothing(tmp_path, seed):
    path = tmp_path / "walk.h5"
    write_walk(path, some_walk())
    edits = kill_at_random(edit_for_ever, path, seed)
    walk = open_walk(path)
    assert walk.marks.distance_m[0] in {edits, edits + 1}
    assert_same(walk.packets[:], some_walk().packets)
    assert names_in(tmp_path) == ["walk.h5"]


def test_sealing_can_be_killed_all_along_and_so_can_the_recovery(tmp_path):
    for number in itertools.count(0, 3):
        (folder := tmp_path / str(number)).mkdir()
        writer = JournalWriter(folder / "walk.h5", INFO)
        record(writer, some_walk(0.5))
        writer.close(0.5)
        if not was_killed(number, seal, writer.path):
            break
        was_killed(number // 2, open_walk, writer.path)
        assert walks_in(folder) == [writer.path]
        assert_same_walk(open_walk(writer.path), some_walk(0.5))
        assert names_in(folder) == ["walk.h5"]
    assert number > 20


def test_folding_edits_can_be_killed_at_every_step(tmp_path):
    for number in itertools.count(1):
        (folder := tmp_path / str(number)).mkdir()
        write_walk(path := folder / "walk.h5", some_walk(1))
        killed = was_killed(number + 1, relabel, path)
        walk = open_walk(path)
        assert list(walk.labels) == [(0, 1, Label.NLOS)]
        assert_same(walk.packets[:], some_walk(1).packets)
        assert names_in(folder) == ["walk.h5"]
        if not killed:
            break
    assert number > 5


def test_many_may_open_and_seal_one_walk_at_once(tmp_path):
    writer = JournalWriter(tmp_path / "walk.h5", INFO)
    record(writer, some_walk())
    with ThreadPoolExecutor(4) as pool:
        sealed = pool.submit(seal, writer.path)
        opened = pool.map(open_walk, [writer.path] * 30)
        writer.close(10)
        for walk in opened:
            assert_same_walk(walk, some_walk())
    assert sealed.result() == writer.path
    assert names_in(tmp_path) == ["walk.h5"]
