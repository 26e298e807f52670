import csv
from dataclasses import replace

import numpy as np
import pytest

import sightwalk as sw
from sightwalk.core.measurements import Route
from tests.core.interference.helpers import usual_library
from tests.core.maps.planted import CAMERA, STOPS, TRANSMITTER, lattice, power_dbm, walk

SOURCE = (7, 12)
PLACES = lattice(50, 20, 8, 4)
POWERS = power_dbm(PLACES, SOURCE, np.random.default_rng(0), 3, floor_dbm=-85).round(1)


def table(path, heading="x_m,y_m,power_dbm", row="{},{},{}", silence="", encoding="utf-8"):
    cells = [
        (x, y, silence if np.isnan(p) else p) for (x, y), p in zip(PLACES, POWERS, strict=True)
    ]
    path.write_text("\n".join([heading, *(row.format(*each) for each in cells)]), encoding)
    return path


def columns(path):
    with path.open(newline="") as file:
        heading, *rows = csv.reader(file)
    return dict(zip(heading, np.array(rows, float).T, strict=True))


def test_locate_gives_every_cell_of_the_route_and_six_metres_round_it(sightwalk, tmp_path):
    found = sightwalk("locate", table(tmp_path / "t.csv"), "-o", tmp_path / "o.csv", "--json").json
    cells = columns(tmp_path / "o.csv")
    assert list(cells) == ["x_m", "y_m", "probability", "in_region"]
    assert [cells["x_m"].min(), cells["y_m"].max()] == pytest.approx([-6, 26], abs=0.5)
    assert cells["probability"].sum() == pytest.approx(1, abs=1e-6)
    assert cells["probability"] @ cells["in_region"] == pytest.approx(0.9, abs=0.005)
    assert found["region_m2"] == pytest.approx(cells["in_region"].mean() * 62 * 32)
    assert cells["in_region"][np.hypot(cells["x_m"] - 7, cells["y_m"] - 12).argmin()] == 1
    assert np.hypot(found["x_m"] - 7, found["y_m"] - 12) < 2.5
    strongest = [found["strongest"]["x_m"], found["strongest"]["y_m"]]
    assert strongest == pytest.approx(PLACES[np.nanargmax(POWERS)])
    assert np.hypot(found["next"]["x_m"] - 7, found["next"]["y_m"] - 12) < 8


def test_map_gives_a_grid_near_the_route_or_the_places_asked_for(sightwalk, tmp_path):
    survey, at = table(tmp_path / "t.csv"), tmp_path / "at.csv"
    found = sightwalk("map", survey, "-o", tmp_path / "grid.csv", "--json").json
    assert (found["places"], found["heard"]) == (len(PLACES), np.isfinite(POWERS).sum())
    grid = columns(tmp_path / "grid.csv")
    assert list(grid) == ["x_m", "y_m", "power_dbm", "low_dbm", "high_dbm"]
    away_m = np.hypot(*(np.c_[grid["x_m"], grid["y_m"]][:, None] - PLACES).T).min(axis=0)
    assert 4 < away_m.max() < 5
    at.write_text("name,y_m,x_m\ndoor,3,20\ndesk,12,8\ndoor again,3,20\n")
    assert sightwalk("map", survey, "--at", at, "-o", tmp_path / "some.csv").status == 0
    some = columns(tmp_path / "some.csv")
    assert some["x_m"].tolist() == [20, 8, 20]
    assert some["power_dbm"] == pytest.approx([-77.6, -46, -77.6], abs=6)
    printed = sightwalk("map", survey, "--at", at).out
    assert printed.splitlines() == (tmp_path / "some.csv").read_text().splitlines()


@pytest.mark.parametrize(
    "how",
    [
        {"heading": "X (m);Y (m);RSSI (dBm)", "row": "{};{};{}", "encoding": "utf-16"},
        {"heading": "Power,note,y,x", "row": "{2},hall,{1},{0}", "encoding": "utf-8-sig"},
        {"silence": "0"},
        {"silence": "N/A"},
        {"silence": "not heard"},
        {"silence": "-inf"},
    ],
)
def test_a_table_as_people_save_it_gives_the_same_place(sightwalk, tmp_path, how):
    clean = sightwalk("locate", table(tmp_path / "a.csv"), "--json").json
    found = sightwalk("locate", table(tmp_path / "b.csv", **how), "--json").json
    assert [found[key] for key in ("x_m", "y_m", "heard")] == [
        clean[k] for k in ("x_m", "y_m", "heard")
    ]


def test_feet_are_converted(sightwalk, tmp_path):
    found = sightwalk("locate", table(tmp_path / "t.csv", "x_ft,y_ft,power_dbm"), "--json").json
    assert found["strongest"]["x_m"] == pytest.approx(PLACES[np.nanargmax(POWERS), 0] * 0.3048)


def test_tables_of_several_sources_are_never_pooled_unasked(sightwalk, tmp_path):
    mixed = table(tmp_path / "a.csv", "x_m,y_m,power_dbm,transmitter", "{},{},{},near")
    mixed.write_text(mixed.read_text() + "\n45,5,-20,far\n")
    assert "'near', 'far'" in sightwalk("locate", mixed).refusal
    assert sightwalk("locate", mixed, "--device", "near", "--json").json["x_m"] < 12
    first, second = table(tmp_path / "b.csv"), table(tmp_path / "c.csv", silence="0")
    assert "different sources" in sightwalk("locate", tmp_path).refusal
    assert len(sightwalk("locate", first, second, "--json").json["used"]) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x_m,y_m,power_dbm\n", "no places"),
        ("x_m,y_m,power_dbm\n1,2,-50\n3,,-60\n", "line 3"),
        ("x_m,y_m,power_dbm\n1,2,-50\n3,4,loud\n", "line 3"),
        ("x_m,y_m,power_dbm\n1,2,-50\n3,4,\n9,9,\n", "heard at 1 place"),
        ("distance_m,power_dbm\n1,-40\n2,-50\n", "pathloss"),
    ],
)
def test_a_bad_table_names_its_cause(sightwalk, tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    assert cause in sightwalk("locate", tmp_path / "t.csv").refusal


def test_a_folder_accounts_for_what_it_does_not_map(sightwalk, tmp_path):
    folder, library = tmp_path / "site", tmp_path / "a.library"
    folder.mkdir()
    sw.save_library(library, usual_library())
    sw.write_walk(folder / "routed.h5", walk())
    sw.write_walk(folder / "bare.h5", replace(walk(seed=1), route=Route()))
    for _ in range(2):  # the second run finds the first's map in the folder
        link = sightwalk("map", folder, "-o", folder / "map.csv", "--force", "--json").json
        assert link["places"] == len(STOPS)
    assert "no route" in link["skipped"][-1]["reason"]
    camera = ["--library", library, "--device", "analog camera", "--plot", tmp_path / "a.png"]
    for words, truth in ([], TRANSMITTER), (camera, CAMERA):
        found = sightwalk("locate", folder, *words, "--json").json
        assert np.hypot(found["x_m"] - truth[0], found["y_m"] - truth[1]) < 3.5
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "no route" in sightwalk("locate", folder / "bare.h5").refusal
    assert "being read" in sightwalk("map", folder, "-o", folder / "routed.h5", "--force").refusal


def test_an_imported_file_takes_its_route_from_beside_it(sightwalk, tmp_path):
    sw.export(replace(walk(), route=Route()), tmp_path / "hall.npz")
    rows = [f"{6 * n + s},{x},{y}" for n, (x, y) in enumerate(STOPS) for s in (0, 5)]
    (tmp_path / "hall.route.csv").write_text("\n".join(["time_s,x_m,y_m", *rows]))
    found = sightwalk("locate", tmp_path / "hall.npz", "--json").json
    assert np.hypot(found["x_m"] - TRANSMITTER[0], found["y_m"] - TRANSMITTER[1]) < 3.5
