import ast
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
# It notes how it was run. It has no torch, and its pip fails while the file `offline` is there.
RECORDING_PYTHON = """#!/bin/sh
echo "$*" >>"${0%/*}/calls"
case "$*" in
    *--no-index*) exit 1 ;;
    *install*) [ ! -e "${0%/*}/offline" ] ;;
    *sightwalk.gui*) exit 7 ;;
esac
"""


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "packaging" / "pins.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    waiting = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
    seen = set()
    while waiting:
        wanted = Requirement(waiting.pop())
        name = canonicalize_name(wanted.name)
        if name not in seen and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            seen.add(name)
            assert name in pins or sys.platform != "linux"
            assert name not in pins or pins[name] in wanted.specifier
            waiting += metadata.requires(name) or []


def test_the_packaging_folder_does_not_hide_the_packaging_library():
    assert not (ROOT / "packaging" / "__init__.py").exists()


@pytest.mark.parametrize("script", ["start.py", "system_libraries.py"])
def test_set_up_needs_only_the_standard_library(script):
    nodes = list(ast.walk(ast.parse((ROOT / "packaging" / script).read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in names} - {"system_libraries"} <= sys.stdlib_module_names


@pytest.fixture
def start(tmp_path):
    """Run start.py in a checkout of its own, and give its status and what it asked of Python."""
    if sys.platform != "linux":
        pytest.skip("the recording Python is a shell script, and only Linux needs a special torch")
    shutil.copytree(ROOT / "packaging", tmp_path / "packaging")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    python = tmp_path / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(RECORDING_PYTHON)
    python.chmod(0o755)

    def run(*words):
        calls = python.with_name("calls")
        calls.write_text("")
        command = [sys.executable, tmp_path / "packaging" / "start.py", *words]
        # With no PATH there is no apt-get, so the test cannot install anything.
        status = subprocess.run(command, capture_output=True, env={"PATH": ""}).returncode
        return status, calls.read_text().splitlines()

    return run


def test_set_up_happens_once_with_a_cpu_torch_first(start):
    status, (*_, torch, project, _, program) = start("info", "a.h5")
    assert torch.endswith("+cpu")
    assert project.endswith("pins.txt --editable .")
    assert (status, program) == (7, "-P -m sightwalk.gui info a.h5")
    assert start("demo") == (7, ["-P -m sightwalk.gui demo"])


def test_tools_and_new_pins_are_installed_when_needed(start, tmp_path):
    start("demo")
    _, (*_, project, _, tests) = start("test", "-x")
    assert (project.split()[-1], tests) == (".[dev]", "-m pytest -x")
    assert len(start("demo")[1]) == 1
    with (tmp_path / "packaging" / "pins.txt").open("a") as pins:
        pins.write("# changed\n")
    assert len(start("demo")[1]) > 1


def test_a_failed_set_up_runs_nothing_and_is_tried_again(start, tmp_path):
    (offline := tmp_path / ".venv" / "bin" / "offline").touch()
    status, calls = start("demo")
    assert status == 1
    assert "download.pytorch.org/whl/cpu" in calls[-1]
    offline.unlink()
    assert start("demo")[0] == 7
