from itertools import pairwise
from math import dist

import numpy as np
import pytest
from PySide6.QtGui import QImage

from sightwalk.core.measurements import Label
from sightwalk.core.simulate import demo_floor
from sightwalk.core.simulate.channel import LOS_EXPONENT
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.floor_plans import floor_plan_of, floor_plans
from sightwalk.core.walks.opening import open_walk
from sightwalk.gui.window.demo import make_campaign


@pytest.fixture(scope="module")
def folder(qapp, tmp_path_factory):
    make_campaign(folder := tmp_path_factory.mktemp("demo"))
    return folder


def test_the_demo_fits_the_link_and_the_camera_each_from_its_own_walks(sightwalk, folder):
    link = sightwalk("pathloss", folder, "--json").json
    device = ["--library", folder / "devices.library", "--device", "Analog camera"]
    camera = sightwalk("pathloss", folder, *device, "--json").json

    assert len(link["files"]) == len(camera["files"]) == 3
    assert not set(link["files"]) & set(camera["files"])
    for fit in (link["los"], camera):
        low, high = fit["exponent_ci"]
        assert LOS_EXPONENT - 1 < low < LOS_EXPONENT < high < LOS_EXPONENT + 1


def test_the_hidden_device_is_found_inside_its_region(sightwalk, folder, tmp_path):
    device = ["--library", folder / "devices.library", "--device", "Video sender"]
    found = sightwalk("locate", folder, *device, "-o", tmp_path / "cells.csv", "--json").json
    cells = np.loadtxt(tmp_path / "cells.csv", delimiter=",", skiprows=1)
    nearest = np.hypot(*(cells[:, :2] - demo_floor.HIDDEN.place).T).argmin()
    assert cells[nearest, 3] == 1
    assert found["region_m2"] < np.prod(demo_floor.SIZE_M) / 4


def test_a_walk_is_nlos_where_the_picture_has_a_wall_in_the_way(folder):
    walk = open_walk(folder / "walk 003.h5")
    plan = floor_plan_of(walk)
    picture = QImage(str(plan.picture))

    def crosses_a_wall(stop):
        pixels = np.linspace(plan.transmitter, stop[2:], 1000) / plan.m_per_px
        dark = (
            picture.pixelColor(int(x), picture.height() - int(y)).value() < 60 for x, y in pixels
        )
        return any(dark)

    stops = walk.route.stops()
    nlos = [walk.labels.at(stop.start_s + 1) == Label.NLOS for stop in stops]
    assert nlos == [*map(crosses_a_wall, stops)]
    assert 5 < sum(nlos) < len(stops) - 5


@pytest.mark.parametrize("turns", ["WEST", "EAST", "ROUND"])
def test_nobody_walks_through_a_wall(turns):
    places = np.array(getattr(demo_floor, turns), float)
    losses_db = [demo_floor.FLOOR.wall_loss_db(a, b[None]) for a, b in pairwise(places)]
    assert not np.any(losses_db)


def test_only_a_demo_with_no_floor_gains_one(qapp, tmp_path):
    for site, floors in [("Plant 2", []), ("Demo office", [demo_floor.NAME])]:
        Campaign(tmp_path).update(site=site)
        make_campaign(tmp_path)
        assert [*floor_plans(tmp_path)] == floors


@pytest.mark.slow
def test_the_simulated_technician_clicks_the_route_and_the_distances_follow(technician):
    window = technician.start()
    technician.finish(window.begin_demo(technician.folder))
    technician.wait_for_data()
    technician.record()
    technician.until(lambda: len(window.session.annotations.route(0)) > 1)
    technician.until(lambda: window.session.fit.so_far.chart)
    walk = technician.stop()
    (_, *first), *turns = (row for row in walk.route if np.isfinite(row[1]))
    assert turns
    assert {turn[1:] for turn in turns} <= set(demo_floor.ROUND)
    assert walk.marks.distance_m[0] == pytest.approx(
        dist((*first, 0.8), (*demo_floor.TRANSMITTER, 0))
    )
