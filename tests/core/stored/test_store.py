"""The store itself, with a function that counts its calls."""

import os
import stat
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from shutil import copytree, ignore_patterns

import numpy as np
import pytest

import sightwalk.core
from sightwalk.core.charts import Chart, Line
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.measurements import Label, Layout, Unit
from sightwalk.core.stored.keys import digest
from sightwalk.core.stored.plain import decode
from sightwalk.core.stored.store import (
    LIMIT_VARIABLE,
    UNUSED_DAYS,
    store_folder,
    stored,
    stored_blocks,
)
from tests.core.walks.helpers import disk_refusing_past, some_packets, some_walk

calls = []


@pytest.fixture(autouse=True)
def _no_calls():
    calls.clear()


@stored
def echo(value):
    calls.append(value)
    return value


@stored
def kilobytes(count, name=""):
    calls.append(name)
    return np.arange(125 * count)


@stored_blocks
def counting(stop, fail=False):
    for number in range(stop):
        calls.append(number)
        yield number
    if fail:
        raise NotEnoughDataError("too few")


VALUES = [
    *(None, True, 1, 1.0, -0.0, np.nan, -np.inf, 2**70, "1", "caf\udce9", b"1", Path("1")),
    *((), [], {}, set(), (1,), [1], ["list", 1], {1: 2}, {"1": 2}, {1, 2}, slice(1, None)),
    *(np.float32(1), np.float64(1), np.array(1.0), np.ones(1), np.ones((1, 1)), np.ones(1, int)),
    *(np.empty((0, 3)), np.arange(6).reshape(2, 3).T, np.array(["a", "bc"]), np.ones(2, bool)),
    *(Label.LOS, Unit.DB, "dB", Layout((1, 2)), datetime(2026, 1, 1, tzinfo=UTC)),
    some_packets(3).header,
    Chart("Title", "x", "y", [Line(np.arange(3.0), np.ones(3), "name")]),
]


def test_each_kind_of_value_has_its_own_key_and_comes_back_as_it_was():
    for value in VALUES:
        echo(value)
    assert len(calls) == len(VALUES)
    for value in VALUES:
        found = echo(value)
        assert (type(found), repr(found)) == (type(value), repr(value))
    assert len(calls) == len(VALUES)


def test_changing_a_result_or_an_argument_afterwards_changes_no_later_result():
    values = np.zeros(3)
    echo(values)
    echo(values)[0] = 5
    assert echo(values).tolist() == [0, 0, 0]
    values[1] = 7
    assert echo(values).tolist() == [0, 7, 0]


def test_two_functions_share_no_result():
    assert (echo(1), len(kilobytes(1))) == (1, 125)


def test_an_argument_that_changes_during_the_work_leaves_nothing():
    @stored
    def total(values):
        values += 1  # as a recorder might, from another thread
        return int(values.sum())

    total(np.zeros(3))
    assert not list(store_folder().iterdir())


@pytest.mark.parametrize("value", [len, object(), np.array([None]), time.gmtime()])
def test_what_has_no_known_content_is_refused(value):
    with pytest.raises(TypeError, match="stored result"):
        echo(value)


@pytest.mark.parametrize(
    "named", [("os", "system"), ("sightwalk.core.storage", "Path"), ("sightwalk.core", "time")]
)
def test_only_the_programs_own_kinds_of_data_are_rebuilt(named):
    with pytest.raises(ValueError, match="not a"):
        decode(["instance", *named, "true"], [])


def test_blocks_come_as_they_are_made_and_are_kept_only_if_all_were():
    assert (next(counting(3)), calls) == (0, [0])
    with pytest.raises(NotEnoughDataError):
        list(counting(3, fail=True))
    assert not list(store_folder().iterdir())
    calls.clear()
    assert list(counting(3)) == list(counting(3)) == calls == [0, 1, 2]


def test_damage_anywhere_in_a_file_only_costs_time():
    value = {"level": 1.5, "values": np.arange(4.0)}
    echo(value)
    (file,) = store_folder().iterdir()
    intact = file.read_bytes()
    flipped = (intact[:n] + bytes([intact[n] ^ 1]) + intact[n + 1 :] for n in range(len(intact)))
    for damaged in [b"", intact[:-1], *list(flipped)[::3]]:
        file.write_bytes(damaged)
        assert repr(echo(value)) == repr(value)
    assert len(calls) > len(intact) / 4


def test_a_file_under_another_results_name_is_not_believed():
    echo(1)
    (first,) = store_folder().iterdir()
    echo(2)
    (second,) = set(store_folder().iterdir()) - {first}
    first.replace(second)
    assert echo(2) == 2


def test_a_store_that_cannot_be_made_only_costs_time():
    store_folder().parent.mkdir(parents=True)
    store_folder().touch()
    assert [echo(1), echo(1)] == calls == [1, 1]


def test_a_full_disk_only_costs_time():
    with disk_refusing_past(1000):
        assert len(kilobytes(8)) == 1000
    assert not list(store_folder().iterdir())


def test_other_users_can_neither_read_nor_supply_results(monkeypatch):
    store_folder().mkdir(0o755, parents=True)
    echo(1)
    assert stat.S_IMODE(store_folder().stat().st_mode) == 0o700
    monkeypatch.setattr(os, "geteuid", lambda: store_folder().stat().st_uid + 1)
    assert [echo(1), echo(2)] == calls[1:] == [1, 2]
    assert len(list(store_folder().iterdir())) == 1


def test_the_least_recently_used_results_go_first(monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "1")
    for name in "abcadabc":
        kilobytes(300, name)
        time.sleep(0.02)  # file times are coarse
        assert sum(file.stat().st_size for file in store_folder().iterdir()) <= 10**6
    assert calls == list("abcdbc")


def test_one_huge_result_does_not_push_out_the_rest(monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "1")
    for size in (300, 900, 300):
        kilobytes(size, str(size))
    assert calls == ["300", "900"]


def test_a_result_that_is_long_unused_goes():
    echo(1)
    (old,) = store_folder().iterdir()
    os.utime(old, (0, time.time() - (UNUSED_DAYS + 1) * 86_400))
    echo(2)
    assert not old.exists()


def test_a_limit_of_zero_turns_it_off(monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "0")
    assert [echo(1), echo(1)] == calls
    assert not store_folder().exists()


def test_every_row_of_a_walk_in_memory_is_in_its_key():
    walk = some_walk(30)
    before = digest(walk)
    assert digest(replace(walk)) == before
    walk.packets.iq[2345, 7, 1, 0, 1] += 1
    assert digest(walk) != before
    assert digest(replace(walk, packets=walk.packets[:-1])) != digest(walk)


@pytest.mark.slow
def test_a_change_of_code_or_resources_outdates_results_even_while_the_program_runs(tmp_path):
    root, copy = Path(sightwalk.core.__file__).parents[1], tmp_path / "sightwalk"
    for folder in ("core", "resources"):
        copytree(root / folder, copy / folder, ignore=ignore_patterns("__pycache__"))
    (copy / "__init__.py").touch()
    source = copy / "core" / "answer.py"
    text = (
        "from sightwalk.core.stored.store import stored\n"
        "@stored\ndef answer():\n    print('worked out', end=' ')\n    return {}\n"
    )

    def answer(meanwhile=""):
        script = (
            "import sys\n"
            "sys.meta_path[:] = [f for f in sys.meta_path if 'editable' not in str(f)]\n"
            f"from sightwalk.core.answer import answer\n{meanwhile}\nprint(answer(), end='')"
        )
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    source.write_text(text.format(1))
    assert [answer(), answer()] == ["worked out 1", "1"]
    assert answer(f"open({str(source)!r}, 'w').write({text.format(2)!r})") == "worked out 1"
    assert [answer(), answer()] == ["worked out 2", "2"]
    (copy / "resources" / "starter.model").write_bytes(b"another")
    assert answer() == "worked out 2"
