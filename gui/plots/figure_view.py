"""Draws the charts and heat maps that the core describes."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QResizeEvent

from sightwalk.core.charts import Band, Chart, Heatmap, Line, Points
from sightwalk.gui.plots.canvas import AXIS_HEIGHT, AXIS_WIDTH, Canvas, small_font
from sightwalk.gui.plots.data_items import LevelImage, palette
from sightwalk.gui.plots.items import ColourScale, Legend, LegendEntry
from sightwalk.gui.services.theme import Theme

_MOST_NUMBERED_CELLS = 150
_MOST_NAMED_TICKS = 12
_MOST_LARGE_DOTS = 40
_Numbers = NDArray[np.float64]


class FigureView(Canvas):
    def __init__(
        self, theme: Theme | None = None, *, titled: bool = True, keyed: bool = True
    ) -> None:
        super().__init__(theme)
        self._titled, self._keyed = titled, keyed
        self._scale: ColourScale | None = None
        self.plot = self.add_plot(0)
        self._legend = Legend(self.theme, indent=AXIS_WIDTH)
        self.ci.addItem(self._legend, 1, 0)
        self.figure: Chart | Heatmap | None = None

    def show_figure(self, figure: Chart | Heatmap) -> None:
        self.figure = figure
        self.setAccessibleName(figure.title or f"{figure.y_name} against {figure.x_name}")
        self.plot.clear()
        self.plot.set_names(figure.x_name, figure.y_name, figure.title if self._titled else "")
        self.plot.invertY(isinstance(figure, Heatmap))
        is_chart = isinstance(figure, Chart)
        self.plot.showGrid(x=is_chart, y=is_chart, alpha=0.22)
        if self._scale:
            self.ci.removeItem(self._scale)
            self._scale = None
        if isinstance(figure, Chart):
            self._draw_chart(figure)
        else:
            self._draw_heatmap(figure)
        self._fit_legend()

    def restyle(self) -> None:
        super().restyle()
        if self.figure:
            self.show_figure(self.figure)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "figure"):  # pyqtgraph resizes while it is being constructed
            self._fit_legend()

    def _fit_legend(self) -> None:
        self.ci.layout.setRowFixedHeight(1, self._legend.height_for(self.width() - 8))

    def _draw_chart(self, chart: Chart) -> None:
        entries = []
        dots = sum(np.size(each.x) for each in chart.layers if isinstance(each, Points))
        xs, ys = [np.empty(0)], [np.empty(0)]
        for layer in chart.layers:
            x = _numbers(layer.x)
            x = np.log10(np.where(x > 0, x, np.nan)) if chart.log_x else x
            xs.append(x)
            if isinstance(layer, Band):
                self._draw_band(x, layer)
                continue
            ys.append(y := _numbers(layer.y))
            if isinstance(layer, Line):
                entry = self._draw_line(x, y, layer)
            else:
                entry = self._draw_points(x, y, layer, crowded=dots > _MOST_LARGE_DOTS)
            if layer.name and self._keyed:
                entries.append(entry)
        self._legend.show_entries(entries)
        x_range = _extent(np.concatenate(xs))
        self.plot.setXRange(*x_range, padding=0.02)
        self.plot.setYRange(*chart.y_range or _extent(np.concatenate(ys)), padding=0.04)
        self.plot.getAxis("bottom").setTicks([_log_ticks(*x_range)] if chart.log_x else None)
        self.plot.getAxis("left").setTicks(None)
        self.plot.getAxis("left").setWidth(AXIS_WIDTH)

    def _draw_line(self, x: _Numbers, y: _Numbers, line: Line) -> LegendEntry:
        style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
        # Qt strokes long paths slowly with any pen wider than a pixel.
        pen = pg.mkPen(self.theme.ink(line.ink), width=2 if len(x) <= 300 else 1, style=style)
        self.plot.addItem(pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=True))
        return line.name, pen, None

    def _draw_points(self, x: _Numbers, y: _Numbers, points: Points, crowded: bool) -> LegendEntry:
        symbol = "t" if points.upper_limits else "s" if points.ink == "nlos" else "o"
        colour, known = self.theme.ink(points.ink), np.isfinite(x) & np.isfinite(y)
        pen = pg.mkPen(colour)
        colour.setAlpha(150 if crowded else 255)
        size = 5 if crowded else 8
        self.plot.addItem(
            pg.ScatterPlotItem(x[known], y[known], symbol=symbol, size=size, pen=None, brush=colour)
        )
        return points.name, pen, symbol

    def _draw_band(self, x: _Numbers, band: Band) -> None:
        colour = self.theme.ink(band.ink)
        colour.setAlpha(48)
        edges = [pg.PlotCurveItem(x, _numbers(y), connect="finite") for y in (band.low, band.high)]
        self.plot.addItem(pg.FillBetweenItem(*edges, brush=colour))

    def _draw_heatmap(self, heatmap: Heatmap) -> None:
        values = _numbers(heatmap.values)
        rows, columns = values.shape
        levels = _extent(values)
        picture = LevelImage(self.theme)
        self.plot.addItem(picture)
        picture.show_values(values, levels, QRectF(0, 0, columns, rows))
        self.plot.setRange(QRectF(0, 0, columns, rows), padding=0)
        self.plot.getAxis("left").setTicks([_named_ticks(list(heatmap.rows))])
        self.plot.getAxis("left").setWidth(AXIS_WIDTH // 2 + 7 * max(map(len, heatmap.rows)))
        self.plot.getAxis("bottom").setTicks([_named_ticks(list(heatmap.columns))])
        self._legend.show_entries([])
        self._scale = ColourScale(self.theme, heatmap.value_name)
        self._scale.set_levels(levels)
        self._scale.setContentsMargins(0, 30 * self._titled, 0, AXIS_HEIGHT)
        self.ci.addItem(self._scale, 0, 1)
        if values.size <= _MOST_NUMBERED_CELLS:
            for row, column in np.argwhere(np.isfinite(values)):
                self._number_cell(row, column, values[row, column], levels)

    def _number_cell(
        self, row: int, column: int, value: float, levels: tuple[float, float]
    ) -> None:
        shade = palette(self.theme)[round(np.interp(value, levels, (1, 255)))]
        words = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
        text = pg.TextItem(words, "k" if shade[1] > 140 else "w", anchor=(0.5, 0.5))
        text.setFont(small_font())
        text.setPos(column + 0.5, row + 0.5)
        self.plot.addItem(text)


def _numbers(values: ArrayLike) -> _Numbers:
    numbers = np.asarray(values, np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _extent(values: _Numbers) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    return (low, high) if high > low else (low - 0.5, high + 0.5)


def _log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    steps = range(1, 10) if high - low < 0.8 else (1, 2, 5) if high - low < 4 else (1,)
    decades = range(int(np.floor(low)), int(np.ceil(high)) + 1)
    values = [step * 10.0**decade for decade in decades for step in steps]
    return [(float(np.log10(value)), f"{value:g}") for value in values]


def _named_ticks(names: list[str]) -> list[tuple[float, str]]:
    every = -(-len(names) // _MOST_NAMED_TICKS)
    return [(index + 0.5, name) for index, name in enumerate(names)][::every]
