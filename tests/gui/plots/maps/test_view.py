from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QWheelEvent, qGray
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sightwalk.core.charts import Area, Line, Map, Marker, Paint, Region
from sightwalk.gui.plots.maps.ground import colour_scale
from sightwalk.gui.plots.maps.symbols import outline
from sightwalk.gui.plots.maps.view import MapView
from sightwalk.gui.plots.pictures import figures_picture, off_screen
from sightwalk.gui.services.theme import SUNLIGHT, THEMES, apply_theme
from tests.gui import plans

FLOOR = Area(0, 32, 0, 20)  # the test plan, at 4 cm a pixel
X, Y = np.meshgrid(np.arange(32) + 0.5, np.arange(20) + 0.5)
# Strong at the top and weak at the bottom; unheard on the right, and unwalked on the far right.
PAINT = Paint("Power (dBm)", FLOOR, np.where(Y > 10, -30, -90), X < 26, X > 20, (-90, -30))
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def figure(tmp_path):
    plans.picture().save(str(path := tmp_path / "plan.png"))
    return Map("Ground", FLOOR, (path, FLOOR), PAINT)


@pytest.fixture
def view(figure):
    with off_screen(MapView(), 900, 600) as view:
        view.show_figure(figure)
        view.grab()
        QApplication.processEvents()
        yield view


def colour(view, x_m, y_m):
    return view.grab().toImage().pixelColor(view.pixel_of(x_m, y_m))


def greys(view, x_m, y_m):
    """Give the shades in a small square about a place."""
    image, at = view.grab().toImage(), view.pixel_of(x_m, y_m)
    return [qGray(image.pixel(at + QPoint(x, y))) for x in range(-6, 6) for y in range(-6, 6)]


def drag(view, start, end):
    QTest.mousePress(view.viewport(), LEFT, pos=start)
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), LEFT, pos=end)


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_colours_lie_where_they_belong_and_the_plan_shows_through(view, theme):
    apply_theme(theme)
    view.set_opacity(1)
    assert colour(view, 12, 14) == QColor(*colour_scale()[-1].tolist())
    assert colour(view, 12, 6) == QColor(*colour_scale()[0].tolist())
    assert set(greys(view, 28, 10)) == {255}, "unwalked ground is bare"
    assert np.ptp(greys(view, 23, 10)) > 80, "not heard is hatched"
    assert np.ptp(greys(view, 12, 18.4)) > 80, "a wall shows through even opaque colour"
    view.set_opacity(0)
    assert [colour(view, 12, 14), colour(view, 5, 16)] == [QColor("white"), QColor("red")]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_the_scale_has_the_maps_colours_in_either_theme(view, theme):
    view.set_opacity(1)
    apply_theme(theme)
    image = view.grab().toImage()
    middle = view.mapFromScene(view.scale.vb.mapViewToScene(QPointF(0.5, -60)))
    assert image.pixelColor(middle).getRgb()[:3] == pytest.approx(colour_scale()[128], abs=4)


def test_a_plans_own_colours_do_not_change_a_reading(view):
    in_room, outside = (np.array(colour(view, x, 15.5).getRgb()) for x in (5, 12))
    assert np.ptp((in_room - outside)[:3]) <= 2


def test_classes_differ_by_pattern_as_well_as_colour(view, figure):
    classes = [("LOS", "los"), ("NLOS", "nlos")]
    view.show_figure(replace(figure, paint=replace(PAINT, values=Y > 10, classes=classes)))
    assert np.ptp(greys(view, 12, 6)) == 0
    assert np.ptp(greys(view, 12, 14)) > 50
    assert [name for name, *_ in view.legend.entries] == ["LOS", "NLOS", "Not heard"]
    assert not view.scale.isVisible()


def test_a_region_in_two_patches_is_outlined_cell_by_cell():
    inside = np.zeros(X.shape, bool)
    inside[2:4, 3:6] = inside[19, 31] = True
    path = outline(Region("90% region", FLOOR, inside))
    assert path.length() == pytest.approx(10 + 4)
    assert path.boundingRect().getCoords() == pytest.approx((3, 2, 32, 20))


def test_a_click_gives_its_place_at_any_zoom_and_a_drag_only_pans(view, figure):
    clicks = []
    view.clicked.connect(lambda x_m, y_m, _at: clicks.append((x_m, y_m)))
    room = view.pixel_of(5, 16)
    drag(view, room, room + QPoint(4, 3))  # the slip of a finger
    wheel = QPointF(room), QPointF(room), QPoint(), QPoint(0, 480), Qt.MouseButton.NoButton
    event = QWheelEvent(*wheel, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(view.viewport(), event)
    drag(view, room, room + QPoint(200, 100))
    view.show_figure(replace(figure, paint=None))  # as when the map fills in
    assert view.pixel_of(6, 16).x() - view.pixel_of(5, 16).x() > 50
    assert view.grab().toImage().pixelColor(room + QPoint(200, 100)) == QColor("red")
    QTest.mouseClick(view.viewport(), LEFT, pos=room + QPoint(200, 100))
    assert np.array(clicks) == pytest.approx(np.array([(5, 16), (5, 16)]), abs=0.1)
    view.show_whole()
    assert (view.pixel_of(5, 16) - room).manhattanLength() < 40


def test_only_the_draggable_markers_are_dragged(view):
    moves = []
    view.dragged.connect(lambda *move: moves.append(move))
    view.draggable = {"planned"}
    view.show_overlay([planned := Marker("planned", 10, 10, "1"), Marker("stop", 20, 10)])
    drag(view, view.pixel_of(10, 10), view.pixel_of(14, 6))
    drag(view, view.pixel_of(20, 10), view.pixel_of(24, 6))
    assert moves == [(planned, pytest.approx(14, abs=0.1), pytest.approx(6, abs=0.1))]


def test_a_printed_map_has_its_key_its_scale_bar_and_notes_as_text(figure):
    note = "<b>behind</b> rack 3"
    drawn = replace(
        figure,
        region=Region("90% region", FLOOR, X < 5),
        routes=[Line([2, 9, np.nan, 12], [2, 9, np.nan, 3], "Route", "text")],
        markers=[Marker("note", 9, 9, note), Marker("estimate", 3, 14)],
    )
    root = ElementTree.fromstring(figures_picture([drawn], svg=True))
    texts = {text.strip() for text in root.itertext()}
    assert {note, "Power (dBm)", "Not heard", "90% region", "Best estimate", "5 m"} <= texts


def test_with_no_picture_there_is_a_grid_and_a_lost_picture_is_mentioned(figure):
    bare = QImage.fromData(figures_picture([Map("Yard", FLOOR)]))
    across = [bare.pixelColor(x, bare.height() // 2 + 9).name() for x in range(200, 1400)]
    lines = np.diff(np.array(across) != SUNLIGHT.panel).sum() / 2
    assert lines == pytest.approx(1200 / (bare.width() / 36), rel=0.15)
    figure.picture[0].write_bytes(b"damaged")
    assert b"picture cannot be read" in figures_picture([figure], svg=True)


def test_on_a_small_screen_the_legend_gives_way_to_the_floor(figure):
    kinds = "transmitter", "stop", "note", "chosen", "planned", "here"
    figure = replace(figure, markers=[Marker(kind, 5, 5) for kind in kinds])
    for size, shown in [((350, 200), False), ((750, 500), True)]:
        with off_screen(MapView(titled=False), *size) as view:
            view.show_figure(figure)
            view.grab()
            assert view.legend.isVisible() == shown
            assert view.plot.vb.height() > 0.7 * size[1]
