import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtGui import QColor, QImage

from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.scene import office, simulate_sweeps
from sightwalk.gui.plots.items import Fill
from sightwalk.gui.plots.spectrum import SpectrumView
from sightwalk.gui.plots.timeline import LiveTimeline

WALK = simulate_walk(30, seed=1)


def pixels(image):
    image = image.toImage().convertToFormat(QImage.Format.Format_RGB32)
    return pg.functions.ndarray_from_qimage(image).view(np.uint32)[..., 0].copy()


def on_screen(qtbot, canvas):
    """Give what has been painted, without asking for it all again as `grab` does."""
    for _ in range(3):
        qtbot.wait(10)
    return pixels(canvas.screen().grabWindow(canvas.winId()))


def show(qtbot, canvas):
    qtbot.addWidget(canvas)
    canvas.resize(700, 500)
    canvas.show()
    qtbot.waitExposed(canvas)
    return canvas


@pytest.fixture
def timeline(qtbot):
    timeline = show(qtbot, LiveTimeline(30))
    timeline.scroll_to(30)
    timeline.show_csi(CsiTrace.of(WALK.packets[:]))
    timeline.show_labels(WALK.labels)
    timeline.show_verdicts([(10, 20, Fill.LOS)])
    on_screen(qtbot, timeline)
    return timeline


@pytest.fixture
def scene_paintings(monkeypatch):
    paintings, paint = [], pg.GraphicsView.paintEvent
    monkeypatch.setattr(pg.GraphicsView, "paintEvent", lambda *a: paintings.append(paint(*a)))
    return paintings


def test_it_scrolls_without_the_scene_to_the_picture_that_the_scene_gives(
    qtbot, timeline, scene_paintings
):
    timeline.scroll_to(35)
    quick = on_screen(qtbot, timeline)
    assert not scene_paintings
    assert np.array_equal(quick, pixels(timeline.grab()))

    lane = timeline.strip_plot.vb
    left, middle, right = (lane.mapViewToScene(pg.Point(at_s, 0.5)) for at_s in (-25, -20, -15))
    blue = np.flatnonzero(quick[round(middle.y())] == QColor(timeline.theme.los).rgb())
    assert blue[[0, -1]] == pytest.approx([left.x(), right.x()], abs=1.5)


@pytest.mark.parametrize(("late_s", "blank"), [(0.25, False), (1.0, True)])
def test_the_newest_edge_is_blank_only_once_packets_have_stopped(qtbot, timeline, late_s, blank):
    timeline.scroll_to(30 + late_s)
    edge = timeline.ci.getItem(0, 0).vb.mapViewToScene(pg.Point(-0.1, 3))
    colour = on_screen(qtbot, timeline)[round(edge.y()), round(edge.x())]
    assert (colour == QColor(timeline.theme.panel).rgb()) == blank


def test_it_is_right_after_a_change_of_size(qtbot, timeline):
    timeline.resize(500, 400)
    for now_s in (31, 32):
        timeline.scroll_to(now_s)
        assert np.array_equal(on_screen(qtbot, timeline), pixels(timeline.grab()))


def test_new_sweeps_are_drawn_without_the_scene(qtbot, scene_paintings):
    view, sweeps = show(qtbot, SpectrumView(30)), simulate_sweeps(office(), 31, seed=0)[:]
    view.show_sweeps(sweeps[:-1], 30.8, Unit.DBM)
    before = on_screen(qtbot, view)
    scene_paintings.clear()
    view.show_sweeps(sweeps, 31, Unit.DBM)
    after = on_screen(qtbot, view)
    assert not scene_paintings
    assert not np.array_equal(after, before)
    assert np.array_equal(after, pixels(view.grab()))
