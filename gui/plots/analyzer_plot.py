"""Traces over their density, the share of time over a level, and the waterfall, on one axis."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent

from sightwalk.core.charts import Ink
from sightwalk.core.interference.markers import MAX_MARKERS, Markers, Range
from sightwalk.core.interference.spectrum import (
    MAX_COLUMNS,
    FrequencyGrid,
    Levels,
    SpectrumStatistics,
    SweepWaterfall,
    Trace,
    trace_line,
)
from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.channels import MHZ, Channel
from sightwalk.core.measurements.traces import TimeSpan
from sightwalk.gui.plots.canvas import AXIS_HEIGHT, Canvas, small_font
from sightwalk.gui.plots.channel_overlay import OVERLAYS, ChannelOverlay
from sightwalk.gui.plots.items import SCALE_WIDTH, ColourScale, Legend
from sightwalk.gui.plots.spectrum import PeakImage, box_of, draw_waterfall
from sightwalk.gui.services.theme import Theme
from sightwalk.gui.widgets.basics import draw_elided

_INKS: dict[Trace, Ink] = {Trace.CURRENT: "text", Trace.MEAN: 3, Trace.PEAK: "warning"}
# Of the share of sweeps in one decibel. It starts low, so that a rare level is not too dark.
_DENSITY_DECADES = (-4.0, 0.0)
_DENSITY_OPACITY = 0.6
_FREQUENCY = "Frequency (MHz)"
_LINE_HEIGHT = 16
_HEADROOM = 0.12  # of the level axis, for a marker on the highest peak
_FEWEST_COLUMNS = 6  # in view
_SHARE_TOPS = (10, 20, 50, 100)
_SHARES_HEIGHT, _FALLS_HEIGHT = 0.14, 0.36  # as parts of the whole


class Readout(pg.GraphicsWidget):
    """Lines of text in a row of their own, so that they never cover a trace."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.lines: list[str] = []

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme

    def show_lines(self, lines: list[str]) -> None:
        self.lines = lines
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setPen(QColor(self._theme.text))
        for row, line in enumerate(self.lines):
            draw_elided(
                painter, QRectF(4, row * _LINE_HEIGHT, self.width() - 4, _LINE_HEIGHT), line
            )


class AnalyzerPlot(Canvas):
    """Set its attributes, then call `redraw`."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Spectrum and waterfall")
        self.statistics = SpectrumStatistics(np.array([2400e6]))
        self.markers, self.unit = Markers(self.statistics), Unit.DBM
        self.traces, self.density_shown = set(Trace), True
        self.overlay_name = next(iter(OVERLAYS))
        self.link: Channel | None = None
        self.trace_alone = False  # as for a recording of one sweep, which has no course in time
        self.stale = False  # the last sweep is too old to be called current
        self.chosen_level_dbm: int | None = None
        self.view_hz = self.whole_hz
        self.levels = self.add_plot(1)
        self.shares = self.add_plot(2, y_name="%")
        self.falls = self.add_plot(3, x_name=_FREQUENCY, y_name="Time (s)")
        self.overlay = ChannelOverlay(self.theme, self.levels)
        self.density, self.waterfall = PeakImage(self.theme), PeakImage(self.theme)
        self.curves = {trace: pg.PlotCurveItem(antialias=True) for trace in Trace}
        self.share_bars = pg.PlotCurveItem(fillLevel=0)
        self._level_line = pg.InfiniteLine(angle=0)
        self._band = pg.LinearRegionItem(movable=False)
        self._veils = [
            pg.LinearRegionItem(orientation="horizontal", movable=False) for _ in range(2)
        ]
        self._flags = [pg.TextItem(anchor=(0.5, 0.92)) for _ in range(MAX_MARKERS)]
        self.readout, self._share_title = Readout(self.theme), pg.TextItem()
        self._density_scale = ColourScale(self.theme, "Density (%)")
        self._level_scale, self._legend = ColourScale(self.theme), Legend(self.theme)
        self._lay_out()
        self.highlight(None)
        self.show_stretch(None)
        self.restyle()

    @property
    def whole_hz(self) -> Range:
        return self.statistics.columns.low_hz, self.statistics.columns.high_hz

    @property
    def level_dbm(self) -> int:
        """The level for the share of time. It follows the floor until the user sets it."""
        chosen = self.chosen_level_dbm
        return self.statistics.busy_level_dbm if chosen is None else chosen

    def show_statistics(self, statistics: SpectrumStatistics, unit: Unit) -> None:
        """The zoom and the markers hold while the range does, and the level while the unit does."""
        same_range = np.array_equal(statistics.frequency_hz, self.statistics.frequency_hz)
        if unit is not self.unit:
            self.chosen_level_dbm = None
        self.statistics, self.unit = statistics, unit
        self.markers.statistics = statistics
        if not same_range:
            self.view_hz, self.markers.frequency_hz = self.whole_hz, []
        self.redraw()

    def show_waterfall(
        self, waterfall: SweepWaterfall, shown_s: TimeSpan, now_s: float = 0
    ) -> None:
        self.falls.setYRange(shown_s[0] - now_s, shown_s[1] - now_s, padding=0)
        draw_waterfall(waterfall, self.waterfall, self._level_scale, now_s)

    def show_stretch(self, stretch_s: TimeSpan | None) -> None:
        """Veil the waterfall before and after a stretch."""
        for veil in self._veils:
            veil.setVisible(stretch_s is not None)
        if stretch_s:
            (start_s, end_s), (first_s, last_s) = sorted(stretch_s), self.falls.viewRange()[1]
            self._veils[0].setRegion((2 * first_s - last_s, start_s))
            self._veils[1].setRegion((end_s, 2 * last_s - first_s))

    def highlight(self, band_hz: Range | None) -> None:
        self._band.setVisible(band_hz is not None)
        if band_hz:
            self._band.setRegion([hz / MHZ for hz in band_hz])

    def zoom(self, factor: float, about_hz: float) -> None:
        low_hz, high_hz = self.view_hz
        whole_hz = self.whole_hz[1] - self.whole_hz[0]
        narrowest_hz = _FEWEST_COLUMNS * whole_hz / len(self.statistics.frequency_hz)
        width_hz = min(max((high_hz - low_hz) / factor, narrowest_hz), whole_hz)
        self._look(about_hz - (about_hz - low_hz) * width_hz / (high_hz - low_hz), width_hz)

    def pan(self, by_hz: float) -> None:
        self._look(self.view_hz[0] + by_hz, self.view_hz[1] - self.view_hz[0])

    def redraw(self) -> None:
        for plot in (self.levels, self.shares, self.falls):
            plot.setXRange(self.view_hz[0] / MHZ, self.view_hz[1] / MHZ, padding=0)
        self.levels.set_names(_FREQUENCY if self.trace_alone else "", f"Power ({self.unit})")
        self._level_scale.set_name(self.unit)
        self.overlay.show_channels(OVERLAYS[self.overlay_name], self.link, self.whole_hz)
        self._draw_traces()
        self._draw_shares()
        self._draw_markers()
        self._fit_rows()

    def restyle(self) -> None:
        super().restyle()
        for trace, curve in self.curves.items():
            curve.setPen(self.theme.ink(_INKS[trace]))
        self.share_bars.setPen(self.theme.ink(0))
        self.share_bars.setBrush(_faded(self.theme.ink(0), 110))
        self._level_line.setPen(pg.mkPen(self.theme.ink(0), style=Qt.PenStyle.DashLine))
        self._band.setBrush(_faded(self.theme.ink(2), 45))
        for veil in self._veils:
            veil.setBrush(_faded(QColor(self.theme.panel), 150))
            for edge in veil.lines:
                edge.setPen(pg.mkPen(self.theme.text, width=2))
        for edge in self._band.lines:
            edge.setPen(self.theme.ink(2))
        for flag in self._flags:
            flag.setColor(self.theme.text)
        self._share_title.setColor(self.theme.muted)
        self.redraw()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if hasattr(self, "_legend"):  # pyqtgraph resizes while it is being constructed
            self.redraw()  # first, or the rows' old heights would keep it from shrinking
        super().resizeEvent(event)

    @property
    def _shares_height(self) -> float:
        return max(_SHARES_HEIGHT * self.height(), len(Trace) * _LINE_HEIGHT)  # for the legend

    def _fit_rows(self) -> None:
        lower, readout_height = not self.trace_alone, _LINE_HEIGHT * len(self.readout.lines)
        for item in (self.shares, self.falls, self._level_scale, self._legend):
            item.setVisible(lower)
        heights = {
            0: readout_height,
            2: lower * self._shares_height,
            3: lower * _FALLS_HEIGHT * (self.height() - readout_height),
        }
        for row, height in heights.items():
            self.ci.layout.setRowFixedHeight(row, height)
        self.levels.showAxis("bottom", not lower)
        # The channel numbers take the place of the ticks, or lie between them and the plot.
        self.levels.layout.setRowSpacing(2, 0 if lower else self.overlay.height + 2)
        self.levels.layout.setContentsMargins(1, 1, 1, self.overlay.height + 3 if lower else 1)

    def _lay_out(self) -> None:
        curves = reversed(self.curves.values())
        for item in (self.density, self._band, self._level_line, *curves, *self._flags):
            self.levels.addItem(item, ignoreBounds=True)
        self.shares.addItem(self.share_bars)
        for item in (self.waterfall, *self._veils):
            self.falls.addItem(item, ignoreBounds=True)
        self._share_title.setParentItem(self.shares.getViewBox())
        self._share_title.setPos(0, -4)
        self.shares.hideAxis("bottom")
        for text in (*self._flags, self._share_title):
            text.setFont(small_font())
        self.levels.showGrid(y=True, alpha=0.15)
        self._density_scale.set_levels(_DENSITY_DECADES)
        self._density_scale.getAxis("right").setTicks(
            [[(n - 2, f"{10.0**n:g}") for n in range(-1, 3)]]
        )
        self._density_scale.setContentsMargins(0, 4, 0, 18)
        for faint in (self.density, self._density_scale.getViewBox()):
            faint.setOpacity(_DENSITY_OPACITY)
        self._level_scale.setContentsMargins(0, 0, 0, AXIS_HEIGHT)
        self.ci.addItem(self.readout, 0, 0, colspan=2)
        for row, key in enumerate([self._density_scale, self._legend, self._level_scale], 1):
            self.ci.addItem(key, row, 1)
        for item in self.ci.items:
            item.setMinimumHeight(1)
            item.setPreferredHeight(1)
        self.ci.layout.setRowStretchFactor(1, 1)
        self.ci.layout.setColumnFixedWidth(1, SCALE_WIDTH + 6)

    def _look(self, low_hz: float, width_hz: float) -> None:
        low_hz = max(min(low_hz, self.whole_hz[1] - width_hz), self.whole_hz[0])
        self.view_hz = low_hz, low_hz + width_hz
        self.redraw()

    def _draw_traces(self) -> None:
        statistics = self.statistics
        # One sweep is its own mean and peak.
        shown = self.traces if statistics.sweep_count > 1 else {Trace.CURRENT}
        shown = shown - {Trace.CURRENT} if self.stale else shown
        for trace, curve in self.curves.items():
            curve.setVisible(trace in shown)
            if trace in shown:
                line = trace_line(*self._in_view(statistics.trace_dbm(trace)))
                curve.setData(line.x, line.y, connect="finite")
        pens = {trace: curve.opts["pen"] for trace, curve in self.curves.items()}
        self._legend.show_entries([(t.value, pens[t], None) for t in Trace if t in shown])
        self.markers.trace = next((t for t in reversed(Trace) if t in shown), Trace.PEAK)

        low_dbm, top_dbm = statistics.level_range
        low_dbm, top_dbm = min(low_dbm, self.level_dbm - 2), max(top_dbm, self.level_dbm + 2)
        self.levels.setYRange(low_dbm, top_dbm + _HEADROOM * (top_dbm - low_dbm), padding=0)
        dense = self.density_shown and statistics.sweep_count > 1
        self.density.setVisible(dense)
        self._density_scale.setOpacity(dense)
        if dense:
            share = statistics.density(low_dbm, top_dbm)
            box = box_of(statistics.columns, low_dbm, low_dbm + len(share))
            decades = np.log10(np.where(share > 0, share, np.nan))
            self.density.show_values(decades, _DENSITY_DECADES, box)

    def _in_view(self, values: Levels) -> tuple[NDArray[np.float64], Levels]:
        """Cut a trace to the view. If it still has more bins than can show, keep their peaks."""
        frequency_hz = self.statistics.frequency_hz
        first, stop = np.searchsorted(frequency_hz, self.view_hz)
        bins = slice(max(first - 1, 0), stop + 1)
        if stop - first <= MAX_COLUMNS:
            return frequency_hz[bins], values[bins]
        columns = FrequencyGrid(frequency_hz[bins])
        return columns.centre_hz, columns.reduced(values[bins])

    def _draw_shares(self) -> None:
        level_dbm, columns = self.level_dbm, self.statistics.columns
        percent = 100 * np.nan_to_num(self.statistics.share_over(level_dbm))
        edges_mhz = np.linspace(columns.low_hz, columns.high_hz, len(percent) + 1) / MHZ
        self.share_bars.setData(edges_mhz, percent, stepMode="center")
        top = next(top for top in _SHARE_TOPS if top >= percent.max())
        self.shares.setYRange(0, top / (1 - _LINE_HEIGHT / self._shares_height), padding=0)
        self.shares.getAxis("left").setTicks([[(each, f"{each:g}") for each in (top / 2, top)]])
        self._level_line.setValue(level_dbm)
        self._level_line.setVisible(not self.trace_alone)
        self._share_title.setText(f"Share of time over {level_dbm} {self.unit}")

    def _draw_markers(self) -> None:
        bins, levels = self.markers.bins, self.statistics.trace_dbm(self.markers.trace)
        for number, flag in enumerate(self._flags):
            flag.setVisible(number < len(bins) and bool(np.isfinite(levels[bins[number]])))
            if flag.isVisible():
                flag.setHtml(f"<center>{number + 1}<br>▼</center>")
                flag.setPos(self.statistics.frequency_hz[bins[number]] / MHZ, levels[bins[number]])
        self.readout.show_lines(self.markers.readout(self.level_dbm, self.unit))


def _faded(colour: QColor, alpha: int) -> QColor:
    colour.setAlpha(alpha)
    return colour
