"""The examples on the file-formats page work as they are printed."""

import re
from pathlib import Path

from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, read_campaign_file
from sightwalk.core.walks.floor_plans import floor_plans
from sightwalk.core.walks.hdf5.schema import DTYPES
from sightwalk.core.walks.walk_file import write_walk
from tests.core.walks.helpers import some_walk

PAGE = (Path(__file__).parents[3] / "docs" / "file-formats.md").read_text("utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_h5py_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_walk(tmp_path / "walk 001.h5", some_walk())
    exec(example("python"), {})
    assert capsys.readouterr().out == "Halle Süd <2> (1000, 56, 3, 2) 400\n"


def test_the_campaign_example(tmp_path):
    (tmp_path / CAMPAIGN_FILE).write_text(example("toml"))
    campaign = read_campaign_file(tmp_path)
    assert campaign.plan.points_m == (1, 2, 4, 8, 16)
    assert campaign.walks["walk 003.h5"].excluded
    assert [plan.size_m for plan in floor_plans(tmp_path).values()] == [(40, 30), (60, 40)]


def test_every_dataset_is_described():
    assert [name for name in DTYPES if f"{name.partition('/')[2]}`" not in PAGE] == []
