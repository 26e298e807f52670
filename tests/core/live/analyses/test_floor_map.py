from dataclasses import replace

import pytest

import sightwalk as sw
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.unknowns import Kind, Unknown
from sightwalk.core.live.analyses.floor_map import LiveMap, MapRequest
from sightwalk.core.live.analyses.interferers import Interferers, OnAir
from sightwalk.core.live.analyses.los_detector import LiveDetector
from sightwalk.core.los.card import STARTER_PATH
from sightwalk.core.maps.layers import LINK_LAYER, VERDICT_LAYER, Layer, LayerKind
from sightwalk.core.system.clock import now
from tests.core.interference.helpers import usual_library
from tests.core.los.helpers import watch
from tests.core.maps.planted import STOPS, walk

CAMERA_LAYER = Layer(LayerKind.DEVICE, "analog camera")
ORIGIN = 4096.0


def walked(live, start_s, end_s, path=None):
    """Feed it second by second, as the session does, and have it draw."""
    bare = sw.Walk(end_s, labels=walk().labels, route=walk().route, path=path)
    live.walk = bare, []
    for second in range(start_s, end_s):
        for series in walk().packets, walk().sweeps:
            block = series.between(second, second + 1)
            live.add(replace(block, time_s=block.time_s + ORIGIN))
    live.update(now() + 60)
    return live.shown


@pytest.fixture
def live():
    (live := LiveMap(Interferers())).use(usual_library())
    live.begin_walk(ORIGIN)
    return live


@pytest.mark.parametrize("layer", [LINK_LAYER, CAMERA_LAYER], ids=lambda layer: layer.title)
def test_the_map_fills_in_and_ends_as_the_files_would(live, layer):
    live.request = MapRequest(layer=layer, locate=True)
    early, halfway, last = (walked(live, *span) for span in [(0, 11), (11, 53), (53, 108)])
    assert [each.layer_map.places for each in (early, halfway, last)] == [2, 9, len(STOPS)]
    assert early.location is None
    assert "3 are needed" in early.advice[0]
    device = layer.title * (layer is CAMERA_LAYER)
    offline = sw.locate(walk(), usual_library() if device else None, device)
    assert [last.location.x_m, last.location.y_m] == pytest.approx(
        [offline.x_m, offline.y_m], abs=0.01
    )


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_stopped_walk_stays_until_the_walks_are_listed_again(live, tmp_path, is_listed):
    live.request = MapRequest(revision=1)
    walked(live, 0, 30, path := tmp_path / "a.h5")
    live.walk = None
    sw.write_walk(path, walk())
    live.walk_saved(path)
    live.update(now() + 120)
    assert live.shown.layer_map.places == 5
    live.request = MapRequest(paths=(path,) * is_listed, revision=2)
    live.update(now())
    assert len(live.shown.layer_map.walks) == is_listed
    assert live.shown.layer_map.places == len(STOPS) * is_listed


def test_an_unknown_that_fades_slowly_is_mapped_as_it_was_best_heard():
    live = LiveMap(interferers := Interferers())
    live.begin_walk(0.0)
    live.walk, live.request = (sw.Walk(10, route=walk().route), []), MapRequest()
    sweeps = walk().sweeps.between(0, 10)
    detection = Detector(sw.Library(), sweeps.frequency_hz).detect(sweeps)
    for step in range(20):  # 2 dB at a time, and its band seems to narrow as it does
        unknown = Unknown(Kind.STEADY, 2460e6, (2480 - step // 2) * 1e6, -40 - 2 * step, 1)
        interferers.on_air = OnAir(replace(detection, unknowns=[unknown]))
        live.add(sweeps[step : step + 1])
    live.update(now())
    titles = [layer.title for layer in live.shown.layers if layer.kind is LayerKind.UNKNOWN]
    assert titles == ["Unknown steady carrier, 2460 to 2480 MHz"]


def test_a_hidden_map_draws_nothing(live):
    assert walked(live, 0, 20).figure is None


def test_the_walk_in_progress_has_a_verdict_for_each_stop_so_far(live):
    live.use(model=STARTER_PATH)
    walked(live, 0, 18)
    indicated = watch(LiveDetector(sw.load_model()), walk(), end_s=18)[::3]
    live.walk, live.request = (live.walk[0], indicated), MapRequest(layer=VERDICT_LAYER, stops=True)
    live.update(now())
    verdicts = [visit.readings[VERDICT_LAYER].verdict for visit in live.shown.stops.visits[:3]]
    assert [each.word for each in verdicts] == [
        each.word for each in sw.stop_verdicts("starter", walk())[:3]
    ]
    assert live.shown.figure.title == "The model's guess"
