"""The widget that shows a `Map`. The wheel zooms, a drag pans, and a click gives a place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPainterPath, QResizeEvent, QTransform

from sightwalk.core.charts import Line, Map, Marker
from sightwalk.core.system.clock import now
from sightwalk.gui.plots.canvas import AXIS_HEIGHT, AXIS_WIDTH, Canvas
from sightwalk.gui.plots.items import SCALE_WIDTH
from sightwalk.gui.plots.maps import symbols
from sightwalk.gui.plots.maps.ground import (
    USUAL_OPACITY,
    PlanPicture,
    box_of,
    draw_ground,
    inks_on,
    load_picture,
)
from sightwalk.gui.plots.maps.key import MapLegend, MapScale
from sightwalk.gui.services.keys import event_age_s
from sightwalk.gui.services.theme import Theme

_SLIP_PX = 10  # a click made while walking moves a little, and is no drag
_REACH_PX = 12  # from a marker, for a press to be on it
_MOST_ZOOM = 100  # in or out, from the whole map
_PRINT_PIXELS_PER_POINT = 2
_LEGEND_SHARE = 0.2  # of a screen's map, the most that its legend may take
_BEHIND = 0.4  # the opacity of a figure's routes, while the overlay has one
_NO_PICTURE = "The plan's picture cannot be read. Load the plan again."


@dataclass
class _Press:
    pixel: QPointF
    at: float
    marker: Marker | None
    dragging: bool = False


class MapView(Canvas):
    clicked = Signal(float, float, float)  # x_m, y_m, and the time of the press on the shared clock
    dragged = Signal(object, float, float)  # a draggable Marker, and the x_m and y_m it was left at

    def __init__(
        self, theme: Theme | None = None, *, titled: bool = True, measured: bool = True
    ) -> None:
        """A plan that has no scale yet is not `measured`: it gets no axes, legend or scale bar."""
        super().__init__(theme)
        self.setAccessibleName("Floor plan")
        self._titled, self._measured = titled, measured
        self.draggable: Collection[str] = ()  # kinds of marker
        self.plot = self.add_plot(0)
        self.plot.showAxes(measured and (True, False, False, True))
        self.plot.setAspectLocked(True)
        self.plot.setMouseEnabled(True, True)
        self.plot.vb.disableAutoRange()
        self.plot.vb.sigRangeChangedManually.connect(self._leave_whole)
        self._floor = _Floor(self.theme, measured)
        self.plot.addItem(self._floor, ignoreBounds=True)
        self.scale, self.legend = MapScale(self.theme), MapLegend(self.theme, indent=AXIS_WIDTH)
        self.scale.setContentsMargins(0, 30 * titled, 0, AXIS_HEIGHT)
        self.ci.addItem(self.scale, 0, 1)
        self.ci.addItem(self.legend, 1, 0, colspan=2)
        self._press: _Press | None = None
        self._whole = True
        self.figure: Map | None = None

    def show_figure(self, figure: Map) -> None:
        """Keep the user's zoom, unless this is another plan."""
        before, self.figure = self.figure, figure
        self._floor.show_figure(figure)
        if self._measured:
            self.plot.set_names("x (m)", "y (m)", figure.title if self._titled else "")
        self._show_key()
        if self._whole or not before or before.picture != figure.picture:
            self.show_whole()

    def show_overlay(self, markers: Sequence[Marker], routes: Sequence[Line] = ()) -> None:
        """Add what changes often, such as where the walker is. The colours are not drawn again."""
        self._floor.markers, self._floor.routes = markers, routes
        self._floor.update()
        self._show_key()

    @property
    def markers(self) -> list[Marker]:
        return [*(self.figure.markers if self.figure else ()), *self._floor.markers]

    def set_opacity(self, opacity: float) -> None:
        self._floor.opacity = opacity
        self._floor.redraw()
        self._show_key()

    def show_whole(self) -> None:
        self._whole = True
        if self.figure:
            box = box_of(self.figure.area)
            side = max(box.width(), box.height(), 1)
            self.plot.setLimits(minXRange=side / _MOST_ZOOM, maxXRange=side * _MOST_ZOOM)
            self.plot.setRange(box, padding=0.02)

    def zoom(self, factor: float) -> None:
        self._leave_whole()
        self.plot.vb.scaleBy((1 / factor, 1 / factor))

    def pixel_of(self, x_m: float, y_m: float) -> QPoint:
        pixel: QPoint = self.mapFromScene(self.plot.vb.mapViewToScene(QPointF(x_m, y_m)))
        return pixel

    def marker_near(self, x_m: float, y_m: float, kinds: Collection[str]) -> Marker | None:
        """Give the nearest marker of these kinds that a click at this place would be on."""
        reach_m = _REACH_PX * self.plot.vb.viewPixelSize()[0]
        apart_m = {
            marker: QLineF(x_m, y_m, marker.x_m, marker.y_m).length()
            for marker in self.markers
            if marker.kind in kinds
        }
        near = [marker for marker, distance_m in apart_m.items() if distance_m <= reach_m]
        return min(near, key=apart_m.__getitem__, default=None)

    def restyle(self) -> None:
        super().restyle()
        self._show_key()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "figure"):  # pyqtgraph resizes while it is being constructed
            self._show_key()
            if self._whole:
                self.show_whole()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = event.position()
        on_floor = self.plot.vb.sceneBoundingRect().contains(self.mapToScene(pixel.toPoint()))
        if event.button() == Qt.MouseButton.LeftButton and on_floor:
            marker = self.marker_near(*self._place(pixel).toTuple(), self.draggable)
            self._press = _Press(pixel, now() - event_age_s(event), marker)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """It counts as one click."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (press := self._press):
            return
        pixel = event.position()
        press.dragging |= QLineF(press.pixel, pixel).length() > _SLIP_PX
        if press.dragging and press.marker:
            x_m, y_m = self._place(pixel).toTuple()
            self._floor.carry(press.marker, press.marker._replace(x_m=x_m, y_m=y_m))
        elif press.dragging:
            self._leave_whole()
            self.plot.vb.translateBy(self._place(press.pixel) - self._place(pixel))
            press.pixel = pixel

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not (press := self._press):
            return
        self._press = None
        if not press.dragging:
            self.clicked.emit(*self._place(press.pixel).toTuple(), press.at)
        elif press.marker:
            self._floor.carry(press.marker, None)
            self.dragged.emit(press.marker, *self._place(event.position()).toTuple())

    def _place(self, pixel: QPointF) -> QPointF:
        return QPointF(self.plot.vb.mapSceneToView(self.mapToScene(pixel.toPoint())))

    def _leave_whole(self) -> None:
        self._whole = False

    def _show_key(self) -> None:
        floor, paint = self._floor, self.figure and self.figure.paint
        graded = bool(paint and not paint.classes)
        if paint and graded:
            self.scale.show_paint(paint, floor.inks, floor.opacity)
        self.scale.setVisible(graded)
        self.scale.setFixedWidth(SCALE_WIDTH * graded)
        if self.figure and self._measured:
            self.legend.show_map(self.figure, floor.markers, floor.inks, floor.opacity)
        height = self.legend.height_for(self.width() - 8)
        has_room = self._titled or height < _LEGEND_SHARE * self.height()
        self.legend.setVisible(has_room)
        self.ci.layout.setRowFixedHeight(1, height * has_room)


class _Floor(pg.GraphicsObject):
    """Fills the view. The ground is kept as a picture, so that moving a marker costs little."""

    def __init__(self, theme: Theme, measured: bool) -> None:
        super().__init__()
        self._theme, self._measured = theme, measured
        self.opacity = USUAL_OPACITY
        self.markers: Sequence[Marker] = ()
        self.routes: Sequence[Line] = ()
        self._figure: Map | None = None
        self._picture: PlanPicture | None = None
        self._outline = QPainterPath()
        self._carried: dict[Marker, Marker] = {}
        self._ground: tuple[object, QImage] | None = None  # with the view that it is of
        self._for_print = False

    @property
    def inks(self) -> Theme:
        return inks_on(self._picture, self._theme)

    def show_figure(self, figure: Map) -> None:
        self._figure = figure
        self._picture = load_picture(figure.picture[0]) if figure.picture else None
        self._outline = symbols.outline(figure.region) if figure.region else QPainterPath()
        self.redraw()

    def carry(self, marker: Marker, moved: Marker | None) -> None:
        self._carried = {marker: moved} if moved else {}
        self.update()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.redraw()

    def redraw(self) -> None:
        self._ground = None
        self.update()

    def setExportMode(self, export: bool, _options: object = None) -> None:
        self._for_print = export

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        figure, inks, to_pixels = self._figure, self.inks, painter.transform()
        view = to_pixels.mapRect(self.boundingRect())
        if figure is None or view.width() < 1 or view.height() < 1:
            return
        painter.resetTransform()
        ratio = _PRINT_PIXELS_PER_POINT if self._for_print else painter.device().devicePixelRatio()
        painter.drawImage(view, self._ground_of(figure, view, to_pixels, ratio))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(_BEHIND if self.routes else 1)
        symbols.draw_routes(painter, figure.routes, inks, to_pixels)
        painter.setOpacity(1)
        symbols.draw_routes(painter, self.routes, inks, to_pixels)
        symbols.draw_outline(painter, to_pixels.map(self._outline))
        if self._measured:
            symbols.draw_scale_bar(painter, view, to_pixels.m11(), inks)
        markers = [self._carried.get(each, each) for each in (*figure.markers, *self.markers)]
        symbols.draw_markers(painter, markers, inks, to_pixels, view)
        if figure.picture and not self._picture:
            symbols.draw_words(
                painter, view.adjusted(0, 0, 0, 16 - view.height()), _NO_PICTURE, inks
            )

    def _ground_of(self, figure: Map, view: QRectF, to_pixels: QTransform, ratio: float) -> QImage:
        size = (view.size() * ratio).toSize()
        to_ground = to_pixels * QTransform.fromTranslate(-view.x(), -view.y())
        to_ground *= QTransform.fromScale(
            size.width() / view.width(), size.height() / view.height()
        )
        if not self._ground or self._ground[0] != (size, to_ground):
            image = draw_ground(
                figure, self._picture, self._theme, self.opacity, size, to_ground, ratio
            )
            self._ground = (size, to_ground), image
        return self._ground[1]
