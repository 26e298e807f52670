from dataclasses import replace
from datetime import timedelta
from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import SightwalkError
from sightwalk.core.measurements import Marks, MarksFrom, Note, Packets, Route
from sightwalk.core.measurements.annotations import NEAREST_M
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.simulate.channel import LOS_EXPONENT
from sightwalk.core.simulate.floors import Floor, continuous, simulate_floor_walk
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.floor_plans import (
    FloorPlan,
    floor_plan_of,
    floor_plans,
    remove_floor_plan,
    save_floor_plan,
)
from sightwalk.core.walks.importing import import_walks
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.walks.helpers import INFO, some_walk

STAND = Route.from_rows([(0.0, 4, 5), (1.0, 4, 5)])  # 5 m from the transmitter


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "ground.png").touch()
    plan = FloorPlan("Ground", tmp_path / "ground.png", (400, 200), 0.05, (1, 1), ((2, 3),))
    save_floor_plan(tmp_path, plan)
    return plan


def walked(plan, name="walk.h5", marks=None, packets=None, **info):
    info = replace(INFO, **{"floor": plan.name, "floor_width_m": plan.picture_width_m, **info})
    walk = some_walk(1, route=STAND, marks=marks or Marks(), info=info)
    walk = walk if packets is None else replace(walk, packets=packets)
    write_walk(path := plan.picture.with_name(name), walk)
    return path


def distance_m(path):
    return pytest.approx(float(open_walk(path).marks.distance_at(0.5)), nan_ok=True)


def test_a_campaign_may_be_given_by_a_relative_path(tmp_path, plan, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    folder = tmp_path.relative_to(tmp_path.parent)
    save_floor_plan(folder, floor_plans(folder)["Ground"])
    assert floor_plans(tmp_path) == {"Ground": plan}


def test_floors_are_kept_among_the_comments(tmp_path, plan):
    file = tmp_path / CAMPAIGN_FILE
    file.write_text(file.read_text().replace("0.05", "0.05  # from the north wall"))
    grid = replace(FloorPlan.grid('Yard "B".2', 40, 25.5), stops=((1.5, 2),))
    save_floor_plan(tmp_path, grid)
    save_floor_plan(tmp_path, plan := replace(plan, transmitter=None))
    Campaign(tmp_path).update(site="Plant")
    assert floor_plans(tmp_path) == {"Ground": plan, grid.name: grid}
    assert grid.size_m == (40, 25.5)
    assert "# from the north wall" in file.read_text()
    remove_floor_plan(tmp_path, "Ground")
    assert floor_plans(tmp_path) == {grid.name: grid}


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_corrected_scale_moves_nothing_on_the_picture(tmp_path, plan, by_hand):
    path, file = walked(plan), tmp_path / CAMPAIGN_FILE
    write_walk(tmp_path / "copy.h5", open_walk(path))
    if by_hand:
        file.write_text(file.read_text().replace("0.05", "0.1"))
    else:
        save_floor_plan(tmp_path, plan.rescaled(0.1))
    write_walk(tmp_path / "later copy.h5", open_walk(path))
    for each in tmp_path.glob("*.h5"):
        assert open_walk(each).route.stops() == [(0, 1, 8, 10)]
        assert distance_m(each) == 10
    assert floor_plan_of(open_walk(path)).stops == ((4, 6),)


def test_distances_follow_the_transmitter_and_the_heights(tmp_path, plan):
    path, campaign = walked(plan), Campaign(tmp_path)
    assert campaign.listing().entries[0].summary.distance_m == (5, 5)
    assert open_walk(path).info.marks_from == MarksFrom()
    save_floor_plan(tmp_path, replace(plan, transmitter=(4, 1)))
    assert campaign.listing().entries[0].summary.distance_m == (4, 4)
    campaign.update(transmitter_height_m=4.0, receiver_height_m=1.0)
    assert distance_m(path) == 5
    with (tmp_path / CAMPAIGN_FILE).open("a") as file:
        file.write("transmitter_height_m = -6.5\n")  # on the floor below
    assert distance_m(path) == 8.5
    save_floor_plan(tmp_path, replace(plan, transmitter=None))
    assert not len(open_walk(path).marks)


def test_a_transmitter_that_is_carried_off_stays_for_the_walks_before(tmp_path, plan):
    hour = timedelta(hours=1)
    paths = [walked(plan, f"{n}.h5", started_utc=INFO.started_utc + 2 * n * hour) for n in range(3)]
    plan = plan.with_transmitter_carried((4, 2), INFO.started_utc + hour)
    plan = plan.with_transmitter_carried((4, 3), INFO.started_utc + 3 * hour)
    save_floor_plan(tmp_path, replace(plan, transmitter=(4, 4)).rescaled(0.1))
    assert [*map(distance_m, paths)] == [10, 6, 2]


def test_only_a_walk_of_the_link_on_that_floor_with_no_typed_marks_gets_them(tmp_path, plan):
    save_floor_plan(tmp_path, FloorPlan.grid("Upstairs", 20, 10))
    assert distance_m(walked(plan, marks=Marks.from_rows([(0, 7), (1, 7)]))) == 7
    for path in (
        walked(plan, "device.h5", marks_from=MarksFrom("Oven")),
        walked(plan, "sweeps.h5", packets=Packets.empty()),
        walked(plan, "upstairs.h5", floor="Upstairs"),
        walked(plan, "no plan.h5", floor=""),
    ):
        assert not len(open_walk(path).marks)


def test_path_loss_needs_no_typed_distance(tmp_path, plan):
    walk = simulate_floor_walk(Floor([], plan.transmitter, 0), continuous([(2.5, 1), (19, 9)], 0.5))
    write_walk(tmp_path / "walk.h5", replace(walk, info=replace(walk.info, floor=plan.name)))
    assert fit_path_loss(tmp_path).exponent == pytest.approx(LOS_EXPONENT, abs=0.3)


def test_an_imported_route_and_notes_are_put_on_a_floor(tmp_path, plan, sightwalk):
    write_walk(tmp_path / "source.h5", some_walk(1, marks=Marks(), route=Route(), notes=()))
    (logs := tmp_path / "logs").mkdir()
    assert sightwalk("export", tmp_path / "source.h5", "-o", logs / "hall.dat").status == 0
    (logs / "hall.route.csv").write_text("Time (s);X (cm);Y (cm)\n0;400;500\n0,9;400;500\n")
    (logs / "hall.notes.csv").write_text('time_s,text\n0.5,"behind rack 3, left"\n')
    import_walks(logs / "hall.dat", path := tmp_path / "hall.h5")
    assert open_walk(path).notes == ((0.5, "behind rack 3, left"),)
    with Editor(path) as editor:
        editor.set_floor("Ground")
    assert distance_m(path) == 5


@pytest.mark.parametrize(
    ("kind", "own", "other"),
    [("route", "time,x,y\n0,4,5\n1,4,5", "1,4,6"), ("notes", "time,text\n0.5,door", "0.5,gate")],
)
def test_a_table_beside_a_walk_file_is_named_if_it_differs(tmp_path, kind, own, other):
    write_walk(tmp_path / "w.h5", some_walk(1, route=STAND, notes=(Note(0.5, "door"),)))
    for text, differs in [(own, False), (f"{own.rpartition(chr(10))[0]}\n{other}", True)]:
        (tmp_path / f"w.{kind}.csv").write_text(text)
        (entry,) = Campaign(tmp_path).listing().entries
        assert any(f"w.{kind}.csv differs" in each for each in entry.info.warnings) == differs


def test_a_plan_says_when_it_is_unscaled_or_missing(tmp_path, plan):
    assert not plan.problem
    plan.picture.unlink()
    assert "missing. Put" in plan.problem
    save_floor_plan(tmp_path, FloorPlan("Roof", plan.picture, (10, 10)))
    with Editor(walked(plan)) as editor, pytest.raises(SightwalkError, match="Roof has no scale"):
        editor.set_floor("Roof")


PICTURE = 'picture = "a.png"\nsize_px = [9, 9]\n'


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("", "give a picture, or the size_m"),
        ('picture = "a.png"', "needs its size_px"),
        ('picture = "a.pdf"', "picture must be a PNG or JPEG"),
        ('picture = "../a.png"', "inside the campaign"),
        ("picture = 'C:\\a.png'", "inside the campaign"),
        (PICTURE + "m_per_px = 0", "m_per_px must be"),
        (PICTURE + "m_per_pix = 1", "Use m_per_px"),
        (PICTURE + "stops_px = [[1, 2]]", "no scale"),
        (PICTURE + "m_per_px = 1\nstops_px = [1, 2]", "a list of places"),
        (PICTURE + "m_per_px = 1\ntransmitter_px = [1, 2]\ntransmitter_m = [1, 2]", "not both"),
        ("size_m = [9, 9]\ntransmitter_px = [1, 2]", "needs a picture"),
        ("size_m = [9, 9]\ntransmitter_m = [1, nan]", "transmitter_m must be"),
        ("size_m = [9, 9]\nearlier_transmitters = [{transmitter_m = [1, 2]}]", "each with `until`"),
        ("size_m = [9, 9]\ndwell_s = 5", "Move it above"),
    ],
)
def test_a_mistake_names_its_floor_and_its_cure(tmp_path, lines, said):
    (tmp_path / CAMPAIGN_FILE).write_text(f"[floors.Ground]\n{lines}\n")
    assert said in (problem := Campaign(tmp_path).problem)
    assert "on the floor 'Ground'" in problem


PLACES = st.tuples(*[st.integers(-600, 600).map(lambda tenths: tenths / 10)] * 2)


@given(st.lists(PLACES | st.just((nan, nan)), min_size=1, max_size=6), PLACES, st.integers(0, 3))
def test_marks_keep_to_the_true_distance_between_turns(places, source, rise_m):
    route = Route.from_rows((float(at), *place) for at, place in enumerate(places))
    time_s = np.linspace(-1, len(places), 700)
    x_m, y_m = route.position_at(time_s)
    true_m = np.sqrt((x_m - source[0]) ** 2 + (y_m - source[1]) ** 2 + rise_m**2)
    marked_m = route.marks_from(source, rise_m).distance_at(time_s)
    judged = ~(true_m < 1.5 * NEAREST_M)
    np.testing.assert_allclose(marked_m[judged], true_m[judged], rtol=0.01)
    assert not (marked_m < NEAREST_M).any()
