import csv
from concurrent.futures import CancelledError
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import sightwalk as sw
from sightwalk.core.maps.floor import FloorWalks
from sightwalk.core.maps.layers import (
    LABELS_LAYER,
    LINK_LAYER,
    VERDICT_LAYER,
    Layer,
    LayerKind,
    WalkReadings,
)
from sightwalk.core.maps.reader import LayerReader
from sightwalk.core.measurements import Gap, Note, Route, Stream, format_address
from sightwalk.core.progress import watched
from sightwalk.core.simulate.floors import Floor, continuous, simulate_floor_walk
from sightwalk.core.walks.floor_plans import FloorPlan
from tests.core.interference.helpers import usual_library
from tests.core.maps.planted import CAMERA, DWELL_S, STOPS, TRANSMITTER, walk

CAMERA_LAYER = Layer(LayerKind.DEVICE, "analog camera")


def floor_of(*walks, plan=None, library=None):
    return FloorWalks(list(map(WalkReadings, walks)), plan, LayerReader(library or sw.Library()))


def cell_at(paint, x_m, y_m):
    rows, columns = np.shape(paint.values)
    left_m, right_m, bottom_m, top_m = paint.area
    row, column = (y_m - bottom_m) / (top_m - bottom_m), (x_m - left_m) / (right_m - left_m)
    return int(row * rows), int(column * columns)


def with_header(packets, **fields):
    header = packets.header.copy()
    for name, value in fields.items():
        header[name] = value
    return replace(packets, header=header)


def test_the_link_and_a_device_are_each_found_from_their_own_power():
    for found, truth in (
        (sw.locate(walk()), TRANSMITTER),
        (sw.locate(walk(), usual_library(), "Analog Camera"), CAMERA),
        (sw.locate(walk(), device="unknown"), CAMERA),
    ):
        assert found.holds(*truth)
        assert np.hypot(found.x_m - truth[0], found.y_m - truth[1]) < 3.5
        assert found.map.places == found.map.heard == len(STOPS)


def test_a_device_that_is_off_while_the_route_passes_it_is_still_found():
    found = sw.locate(walk(off_s=(29.5, 53.5)), usual_library(), "analog camera")
    assert found.holds(*CAMERA)
    assert "switched off" in found.advice[0]
    assert found.map.places == found.map.heard


def test_a_receiver_that_was_unplugged_makes_no_silent_places():
    packets = walk().packets[:]
    gap = Gap(17.5, 41.5, Stream.CSI, "device gone")
    kept = packets[(packets.time_s < gap.start_s) | (packets.time_s > gap.end_s)]
    found = sw.power_map(replace(walk(), packets=kept, gaps=(gap,)))
    assert (found.places, found.heard, found.advice) == (len(STOPS) - 4, len(STOPS) - 4, [])


def test_colour_stays_near_the_route_and_silence_has_its_own_style():
    long = simulate_floor_walk(
        Floor(transmitter=(0, 2)), continuous([(0, 0), (90, 0), (90, 30)], 2), rate_hz=20
    )
    packets = long.packets[:]
    packets = replace(packets, rssi_dbm=packets.rssi_dbm - 28)
    faded = replace(long, packets=packets[packets.rssi_dbm.max(axis=1) > -85])
    paint = sw.power_map(faded).figure.paint
    near, far, unwalked = cell_at(paint, 3, 1), cell_at(paint, 90, 25), cell_at(paint, 40, 20)
    assert [paint.opacity[cell] for cell in (near, far, unwalked)] == [1, 1, 0]
    assert [paint.not_heard[cell] for cell in (near, far, unwalked)] == [False, True, False]
    assert paint.name == "RSSI (dBm)"


def test_labels_colour_each_side_of_the_wall():
    paint = floor_of(walk()).map(LABELS_LAYER).figure.paint
    words = [paint.classes[int(paint.values[cell_at(paint, x_m, 7)])][0] for x_m in (9, 15)]
    assert words == ["LOS", "NLOS"]


def test_the_first_stop_is_painted_before_anything_can_be_fitted():
    first = replace(walk(), route=Route.from_rows(list(walk().route)[:3]))
    found = floor_of(first).map(LINK_LAYER)
    assert not found.is_fitted
    assert "3 are needed" in found.advice[0]
    assert found.figure.paint.values[cell_at(found.figure.paint, *STOPS[0])] > -70


def test_the_layers_are_those_that_were_heard():
    layers = floor_of(walk(), library=usual_library()).layers()
    assert layers[:3] == [LINK_LAYER, LABELS_LAYER, CAMERA_LAYER]
    assert {layer.kind for layer in layers[3:]} == {LayerKind.CHANNEL}
    (unknown,) = (k for k in floor_of(walk(), walk(seed=1)).layers() if k.kind is LayerKind.UNKNOWN)
    assert "steady carrier" in unknown.title


def test_a_channel_is_busy_where_the_camera_is_loud():
    floor = floor_of(walk())
    channels = {layer.channel.number: layer for layer in floor.layers() if layer.channel}
    clear, taken = (floor.map(channels[number]).figure.paint for number in (1, 12))
    assert clear.values[cell_at(clear, *CAMERA)] < 2 < 20 < taken.values[cell_at(taken, *CAMERA)]


def test_another_transmitter_is_mapped_by_itself():
    other = simulate_floor_walk(Floor(transmitter=CAMERA), walk().route, seed=3, rate_hz=10)
    packets = sw.Packets.join(
        [
            with_header(walk().packets[:], transmitter=1),
            with_header(other.packets[:], transmitter=2),
        ]
    )
    both = replace(walk(), packets=packets[np.argsort(packets.time_s)].heard_from(1))
    assert Layer.of_transmitter(2) in floor_of(both).layers()
    assert Layer.of_transmitter(1) not in floor_of(both).layers()
    assert sw.locate(both, transmitter=format_address(2)).holds(*CAMERA)
    assert not sw.locate(both).holds(*CAMERA)


@pytest.mark.parametrize(
    ("header", "info", "word"),
    [
        ({"channel_mhz": 5180}, {}, "5 GHz"),
        ({"transmitter": 77}, {}, format_address(77)),
        ({}, {"radio": "esp32"}, "esp32"),
        ({}, {"floor": "Cellar"}, "Cellar"),
    ],
)
def test_unlike_readings_are_not_pooled(header, info, word):
    own = with_header(walk().packets[:], channel_mhz=2437, transmitter=1)
    usual = replace(walk(), packets=own, info=replace(walk().info, radio="atheros"))
    packets = with_header(own, **header)[:900]
    other = sw.Walk(
        45,
        replace(packets, iq=packets.iq // 2),
        route=usual.route,
        info=replace(usual.info, **info),
    )
    found = sw.power_map([usual, other])
    (skipped,) = found.inputs.skipped
    assert word in skipped.reason
    assert found.readings.value == pytest.approx(sw.power_map(usual).readings.value)


def test_walks_from_before_the_transmitter_was_carried_are_not_pooled():
    noon = datetime(2026, 5, 4, 12, tzinfo=UTC)
    plan = replace(FloorPlan.grid("Hall", 24, 14), transmitter=(20, 2))
    walks = (
        replace(walk(seed=n), info=replace(walk().info, started_utc=noon + timedelta(hours=hours)))
        for n, hours in enumerate((-1, 1))
    )
    found = floor_of(*walks, plan=plan.with_transmitter_carried(TRANSMITTER, noon)).map(LINK_LAYER)
    assert "stood elsewhere" in found.omissions[0]
    assert len(found.survey) == len(floor_of(walk(seed=1)).map(LINK_LAYER).survey)


def test_a_radio_with_no_rssi_says_so():
    packets = walk().packets[:]
    with pytest.raises(sw.NotEnoughDataError, match="no RSSI"):
        sw.power_map(replace(walk(), packets=replace(packets, rssi_dbm=packets.rssi_dbm * np.nan)))


def test_each_stop_has_its_readings_and_its_notes():
    noted = replace(walk(off_s=(0.0, 20.0)), notes=(Note(25.0, "=behind rack 3"),))
    stops = floor_of(noted, library=usual_library()).stops()
    rows = list(csv.DictReader(stops.csv().decode().splitlines()))
    assert [(float(row["x_m"]), float(row["y_m"])) for row in rows] == STOPS
    assert [float(row["los_share"]) for row in rows] == [x_m < 12 for x_m, _ in STOPS]
    rssi_mw = 10 ** (noted.packets.between(0, DWELL_S).rssi_dbm / 10)
    assert float(rows[0]["rssi_dbm"]) == pytest.approx(10 * np.log10(np.nanmean(rssi_mw)), abs=0.3)
    assert rows[0]["analog camera power_dbm"] == "not heard"
    assert -75 < float(rows[7]["analog camera power_dbm"]) < -45
    assert [row["notes"] for row in rows if row["notes"]] == ["'=behind rack 3"]
    assert stops.table().rows[4][-1] == "=behind rack 3"


def test_a_device_s_name_is_no_formula_in_the_heading_of_its_column():
    library = usual_library().renamed("analog camera", "=1+1")
    heading = floor_of(walk(), library=library).stops().csv().splitlines()[0]
    assert b",'=1+1 power_dbm," in heading


def test_a_survey_that_was_cancelled_is_made_again():
    def cancel(stage, fraction):
        raise CancelledError

    floor = floor_of(walk(), library=usual_library())
    with pytest.raises(CancelledError), watched(cancel):
        floor.layers()
    assert CAMERA_LAYER in floor.layers()


def test_a_click_finds_the_moment_that_someone_was_there():
    floor = floor_of(walk())
    visit = floor.visit_near(10.5, 6.0)
    assert visit.stop == walk().route.stops()[STOPS.index((10, 7))]
    assert ["LOS, by label", "100%"] in visit.table().rows
    assert floor.visit_near(40, 40) is None
    passing = floor_of(replace(walk(), route=continuous([(0, 0), (50, 0)]))).visit_near(20.2, 1)
    assert passing.stop.start_s < 20.2 < passing.stop.end_s < 22


def test_the_models_layer_and_table_give_each_stops_own_verdict():
    floor = FloorWalks([WalkReadings(walk())], None, LayerReader(sw.Library(), sw.load_model()))
    verdicts, mapped, stops = (
        sw.stop_verdicts("starter", walk()),
        floor.map(VERDICT_LAYER),
        floor.stops(),
    )
    assert [visit.readings[VERDICT_LAYER].verdict for visit in stops.visits] == list(verdicts)
    rows = csv.DictReader(stops.csv().decode("utf-8-sig").splitlines())
    assert [row["model_verdict"] for row in rows] == [each.word for each in verdicts]
    sure = {
        place: each.los for place, each in zip(STOPS, verdicts, strict=True) if "?" in each.word
    }
    assert set(sure.values()) == {True, False}
    assert dict(zip(map(tuple, mapped.readings.xy_m), mapped.readings.value, strict=True)) == sure
    assert [word for word, _ in mapped.figure.paint.classes] == ["NLOS?", "LOS?"]
    assert "no record on this radio" in mapped.advice[0]
