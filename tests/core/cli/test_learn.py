import subprocess
import sys

import pytest

from sightwalk.core.interference.library_file import load_library
from sightwalk.core.measurements import Walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.interference.helpers import DEVICES, clip, reference, saved


@pytest.fixture(autouse=True)
def _recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "camera.h5", reference(DEVICES["analog camera"]))
    saved(tmp_path / "phone.h5", reference(DEVICES["cordless phone"]))
    saved(tmp_path / "rooms" / "hall.h5", clip(seed=1))
    saved(tmp_path / "rooms" / "lab.h5", clip(seed=2))
    write_walk(tmp_path / "rooms" / "no sweeps.h5", Walk(1))


@pytest.mark.slow
def test_commands_extend_one_library_in_any_order(sightwalk):
    steps = [["camera", "camera.h5"], ["--background", "rooms"], ["phone", "phone.h5"]]
    answers = []
    for name, order in [("a.library", steps), ("b.library", steps[::-1])]:
        results = [sightwalk("learn", *step, "--library", name, "--json").json for step in order]
        assert (sorted(results[-1]["devices"]), results[-1]["backgrounds"]) == (
            ["camera", "phone"],
            2,
        )
        answers += sightwalk("detect", "phone.h5", "--library", name, "--json").json["files"]
    assert answers[0]["devices"][0] == pytest.approx(answers[1]["devices"][0], abs=0.01)


def test_replacing_a_device_needs_force_and_keeps_the_others(sightwalk):
    sightwalk("learn", "--generic", "--library", "lib")
    sightwalk("learn", "unit", "camera.h5", "--library", "lib")
    assert "--force" in sightwalk("learn", "Unit", "phone.h5", "--library", "lib").refusal
    assert load_library("lib")["unit"].source == "camera"
    words = ["Unit", "phone.h5", "--off", "rooms/lab.h5", "--library", "lib", "--force"]
    assert sightwalk("learn", *words).out == "lib holds 31 devices and 0 background recordings.\n"
    assert (load_library("lib")["unit"].source, len(load_library("lib")["unit"].off)) == (
        "phone",
        53,
    )


def test_a_twin_is_learned_with_a_warning(sightwalk):
    sightwalk("learn", "one", "camera.h5", "--library", "lib")
    result = sightwalk("learn", "two", "camera.h5", "--library", "lib")
    assert result.status == 0
    assert "two cannot be told apart from one" in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["camera.h5", "--library", "lib"], "name and then its recording"),
        (["--background", "--library", "lib"], "one or more recordings"),
        (["a", "missing.h5", "--library", "lib"], "does not exist"),
        (["a", "rooms/no sweeps.h5", "--library", "lib"], "no spectrum sweeps"),
        (["a", "camera.h5", "--library", "phone.h5", "--force"], "not a Sightwalk library"),
        (["a", "camera.h5", "--library", "rooms"], "is a folder"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(sightwalk, tmp_path, words, cause):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert cause in sightwalk("learn", *words).refusal
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_every_recording_of_the_device_off_is_used(sightwalk):
    result = sightwalk(
        "learn", "camera", "camera.h5", "--off", "rooms", "--library", "lib", "--json"
    )
    assert len(load_library("lib")["camera"].off) == len(clip(seed=1)) + len(clip(seed=2))
    assert [each["file"] for each in result.json["skipped"]] == ["rooms/no sweeps.h5"]


@pytest.mark.slow
def test_commands_that_learn_at_once_lose_no_device():
    learn = [sys.executable, "-P", "-m", "sightwalk.gui", "learn", "--library", "lib"]
    names = [f"unit {number}" for number in range(4)]
    running = [subprocess.Popen([*learn, name, "camera.h5"]) for name in names]
    assert [each.wait(120) for each in running] == [0] * 4
    assert sorted(load_library("lib").names) == names
