"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", ["python.md", "../tests/released/version-1-python.md"])
def test_the_python_examples(tmp_path, page):
    *notebook, recording = examples(page, "python")
    for script in ("\n".join(notebook), recording):
        (tmp_path / "example.py").write_text(script)
        subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True, timeout=300)
    assert open_walk(tmp_path / "walk.h5").info.site == "Lab"


def test_the_tour_of_the_commands(tmp_path):
    (tour,) = examples("commands.md", "sh")
    tour = tour.replace("udp://127.0.0.1:5563", str(free_loopback_address("udp")))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-ec", f"{tour}\nwait"]
    subprocess.run(shell, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True, timeout=300)
    assert len((tmp_path / "verdicts.csv").read_text().splitlines()) > 50


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
