import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QImage

import sightwalk as sw
from sightwalk.core.measurements import Labels, Note, Sweeps
from sightwalk.core.report.content import report_of
from sightwalk.core.report.evidence import gather
from sightwalk.core.report.materials import read_materials
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.floor_plans import FloorPlan, floor_plans, save_floor_plan
from tests.core.interference.helpers import usual_library
from tests.core.maps.planted import CAMERA, STOPS, TRANSMITTER, walk

pytestmark = pytest.mark.slow
FLOOR = "Ground: 04:f0:21:0a:1b:2c"


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, file in (FLOOR, "ground.png"), ("Cellar", "cellar.png"):
        (picture := QImage(240, 140, QImage.Format.Format_RGB32)).fill(0xFFFFFF)
        picture.save(str(folder / file))
        save_floor_plan(folder, FloorPlan(name, folder / file, (240, 140), 0.1, TRANSMITTER))
    sw.save_library(Campaign(folder).library_path, usual_library())
    info = replace(walk().info, floor=FLOOR, floor_width_m=24.0)
    sw.write_walk(folder / "a.h5", replace(walk(), info=info, notes=(Note(3, "<b>rack</b>"),)))
    return folder


def test_the_report_maps_each_layer_and_locates_the_interferer(campaign):
    parts = report_of(gather(read_materials(campaign))).sections
    maps = {part.title: part for part in parts if isinstance(part, sw.Map)}
    assert list(maps)[:4] == [
        "Wi-Fi link (RSSI)",
        "Line of sight, by the technician's labels",
        "The model's verdict",
        "analog camera",
    ]
    assert [title for title, each in maps.items() if each.region] == ["analog camera"]
    assert all(each.picture[0] == campaign / "ground.png" for each in maps.values())
    tables = {part.columns[0]: part for part in parts if isinstance(part, sw.Table)}
    ((_, estimate, *_),) = tables["Source"].rows
    assert [*map(float, estimate.split(","))] == pytest.approx(CAMERA, abs=3)
    stops = [part for part in parts if isinstance(part, sw.Table) and part.columns[0] == "Stop"]
    assert {len(each.rows) for each in stops} == {len(STOPS)}
    assert max(len(each.columns) for each in stops) <= 7  # or a page breaks their words
    assert [name for each in stops for name in each.columns[1:]] == [
        *("Walk", "x (m)", "y (m)", "LOS, by label", "Model", "RSSI", "analog camera", "Notes")
    ]


def test_with_no_labels_the_models_map_is_a_guess_and_no_finding(tmp_path):
    sw.write_walk(tmp_path / "a.h5", replace(walk(), labels=Labels(), sweeps=Sweeps.empty()))
    content = report_of(gather(read_materials(tmp_path)))
    titles = [part.title for part in content.sections if isinstance(part, sw.Map)]
    assert titles == ["Wi-Fi link (RSSI)", "The model's guess"]
    assert "Where is the link blocked?" not in [getattr(p, "text", "") for p in content.findings]


def test_a_masked_hand_over_has_the_plan_and_the_maps_and_maps_the_same(campaign, tmp_path, qapp):
    sw.export(campaign / "a.h5", out := tmp_path / "out", mask=True)
    ((name, plan),) = floor_plans(out).items()
    assert "1b:2c" not in name
    assert plan.picture.read_bytes() == (campaign / "ground.png").read_bytes()
    here, there = (sw.locate(at, usual_library(), "analog camera") for at in (campaign, out))
    assert (there.x_m, there.y_m, there.map.plan) == (here.x_m, here.y_m, here.map.plan)
    assert not [each for each in there.inputs.skipped if each.file.parent.name == "maps"]

    def rows(ending):
        (file,) = (out / "maps").glob(f"*{ending}")
        return list(csv.DictReader(file.read_text().splitlines()))

    assert float(rows(".locations.csv")[0]["x_m"]) == pytest.approx(here.x_m, abs=0.01)
    assert len(rows(".stops.csv")) == len(STOPS)
    assert (
        np.sum([int(row["in_region"]) for row in rows("camera.region.csv")]) / 4 == here.region_m2
    )
    assert "high_dbm" in rows("camera.map.csv")[0]
    assert not QImage(str(next((out / "maps").glob("*camera.png")))).isNull()
    assert not [file for file in out.rglob("*") if re.search("1b.2c", file.name)]
    html = (out / "report.html").read_text()
    assert "&lt;b&gt;rack" in html
    assert "1b:2c" not in html
