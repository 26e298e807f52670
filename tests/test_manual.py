"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk
from sightwalk.gui.main import COMMANDS, main
from sightwalk.gui.window.demo import make_campaign

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", ["python.md", "../tests/released/version-1-python.md"])
def test_the_python_examples(tmp_path, page):
    *notebook, recording = examples(page, "python")
    for script in ("\n".join(notebook), recording):
        (tmp_path / "example.py").write_text(script)
        subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True, timeout=300)
    assert open_walk(tmp_path / "walk.h5").info.site == "Lab"


@pytest.fixture(scope="module")
def demo(tmp_path_factory, qapp):
    make_campaign(folder := tmp_path_factory.mktemp("demo"))
    return folder


def run_commands(page, folder):
    address = str(free_loopback_address("udp"))
    script = re.sub(r"udp://127.0.0.1:\d+", address, "".join(examples(page, "sh")))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-ec", f"{script}\nwait"]
    subprocess.run(shell, cwd=folder, env=os.environ | {"PATH": path}, check=True, timeout=300)


def test_the_tour_of_the_commands(tmp_path):
    run_commands("commands.md", tmp_path)
    assert len((tmp_path / "verdicts.csv").read_text().splitlines()) > 50


@pytest.mark.parametrize(
    "page", [page.name for page in PAGES if examples(page, "sh") and page.name != "commands.md"]
)
def test_the_commands_on_the_demos_campaign(tmp_path, demo, page):
    shutil.copytree(demo, tmp_path / "campaign")
    run_commands(page, tmp_path)


def test_the_track_records_example(tmp_path, demo, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "campaign").parent)
    exec(*examples("track-record.md", "python"), {})
    assert re.match(r"right \d+% on your last \d walks", capsys.readouterr().out)


def test_the_examples_of_arrays_and_a_sidecar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*examples("importing.md", "python"), {})
    (tmp_path / "hall.labels.csv").write_text(*examples("importing.md", "text"))
    walk = open_walk("hall.npz")
    assert walk.packets[:].csi.shape == (500, 56, 3, 2)
    assert walk.labels.los.tolist() == [True, False]


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in table] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_options_are_described(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"--[a-z-]+[a-z]", capsys.readouterr().out.partition("\n\n")[0]))
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert options
    assert options <= set(re.findall(r"--[a-z-]+", page))
