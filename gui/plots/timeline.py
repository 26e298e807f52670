"""Everything about a walk that runs along time, stacked on one axis."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from sightwalk.core.measurements import Gap, Labels, Sweeps, Unit
from sightwalk.core.measurements.traces import CsiTrace, gathered, rows_on_grid, steady_range
from sightwalk.gui.plots.canvas import Canvas, Plot
from sightwalk.gui.plots.items import (
    SCALE_WIDTH,
    Bar,
    ColourScale,
    Fill,
    Legend,
    LevelImage,
    Strip,
    label_bars,
)
from sightwalk.gui.services.theme import Theme

MAX_ANTENNAS = 4
MODEL_LANE, LABEL_LANE = 0, 1
_RSSI_ROW, _SPECTRUM_ROW, _STRIP_ROW = MAX_ANTENNAS, MAX_ANTENNAS + 1, MAX_ANTENNAS + 3
SPARE_ROW = MAX_ANTENNAS + 2  # for a screen's own plot, just above the strips


class Timeline(Canvas):
    """Waterfalls, RSSI, optionally the spectrum, then labels and verdicts.

    It draws what it is given for the present view. Times are drawn less `origin_s`, so a live
    view can scroll under axes that stand still and need no repainting.
    """

    def __init__(self, time_name: str, theme: Theme | None = None) -> None:
        super().__init__(theme)
        self.origin_s = 0.0
        self.view_s = (0.0, 1.0)
        self.plots: list[Plot] = []
        self._waterfalls: list[tuple[Plot, LevelImage, pg.PlotCurveItem]] = []
        self._csi_scale: ColourScale | None = None
        self._spectrum: tuple[Plot, LevelImage, ColourScale] | None = None
        self._rssi_range = (-80.0, -40.0)
        self._subcarrier_range = (0, 0)

        self.rssi_plot = self.add_row(_RSSI_ROW, "RSSI", stretch=5)
        self.rssi_plot.setYRange(*self._rssi_range, padding=0)
        self._legend = Legend(self.theme)
        self.ci.addItem(self._legend, _RSSI_ROW, 1)
        self.ci.layout.setColumnFixedWidth(1, SCALE_WIDTH)

        self.strip_plot = self.add_row(_STRIP_ROW, "", stretch=0)
        self.strip_plot.showAxis("bottom")
        self.strip_plot.set_names(time_name, "")
        self.strip_plot.setFixedHeight(80)
        self.strip_plot.setYRange(0, 2, padding=0)
        lanes = [(LABEL_LANE + 0.5, "Label"), (MODEL_LANE + 0.5, "Model")]
        self.strip_plot.getAxis("left").setTicks([lanes])
        self.label_strip = Strip(self.theme, LABEL_LANE)
        self.model_strip = Strip(self.theme, MODEL_LANE)
        for strip in (self.label_strip, self.model_strip):
            self.strip_plot.addItem(strip, ignoreBounds=True)

    def add_row(self, row: int, y_name: str, stretch: int) -> Plot:
        """Add a plot that shares the time axis."""
        plot = self.add_plot(row, y_name=y_name)
        plot.hideAxis("bottom")
        plot.disableAutoRange()
        plot.setXRange(*self.view_s, padding=0)
        plot.setPreferredHeight(0)
        self.ci.layout.setRowStretchFactor(row, stretch)
        self.plots.append(plot)
        return plot

    def set_view(self, start_s: float, end_s: float) -> None:
        """Set the stretch of the axis in view. Draw the measurements again afterwards."""
        self.view_s = (start_s, end_s)
        for plot in self.plots:
            plot.setXRange(start_s, end_s, padding=0)

    def show_csi(self, trace: CsiTrace, unit: Unit = Unit.DBM) -> None:
        self.rssi_plot.set_names("", f"RSSI ({unit})")
        antennas = min(trace.rssi_dbm.shape[1], MAX_ANTENNAS)
        self._add_antennas(antennas)
        if self._csi_scale is None:
            return
        self._csi_scale.set_name(f"{unit} per tone")
        rows, edges_s = self._grid(trace.time_s)
        levels = steady_range(trace.level_dbm, self._csi_scale.levels, (2, 99.8))
        self._csi_scale.set_levels(levels)
        if (rssi_range := steady_range(trace.rssi_dbm, self._rssi_range)) != self._rssi_range:
            self._rssi_range = rssi_range
            self.rssi_plot.setYRange(*rssi_range, padding=0)
        low, high = self._show_subcarriers(trace.subcarriers.tolist())
        box = QRectF(edges_s[0], low, edges_s[-1] - edges_s[0], high - low)
        for rx, (_, picture, curve) in enumerate(self._waterfalls):
            if rx >= antennas or not len(trace.time_s):
                picture.clear()
                curve.clear()
                continue
            picture.show_values(gathered(trace.level_dbm[:, rx], rows).T, levels, box)
            curve.setData(edges_s[1:], gathered(trace.rssi_dbm[:, rx], rows), connect="finite")

    def show_sweeps(self, sweeps: Sweeps, unit: Unit = Unit.DBM) -> None:
        """Draw the spectrum's waterfall. Its row appears with the first sweeps."""
        if not len(sweeps):
            if self._spectrum:
                self._spectrum[1].clear()
            return
        plot, picture, scale = self._spectrum or self._add_spectrum()
        scale.set_name(unit)
        rows, edges_s = self._grid(sweeps.time_s)
        low, high = sweeps.frequency_hz[[0, -1]] / 1e6
        scale.set_levels(steady_range(sweeps.power_dbm, scale.levels, (10, 99.9)))
        plot.setYRange(low, high, padding=0)
        box = QRectF(edges_s[0], low, edges_s[-1] - edges_s[0], high - low)
        picture.show_values(gathered(sweeps.power_dbm, rows).T, scale.levels, box)

    def show_labels(self, labels: Labels, gaps: Sequence[Gap] = ()) -> None:
        bars = label_bars(labels) + [(gap.start_s, gap.end_s, Fill.GAP) for gap in gaps]
        self.label_strip.show_bars(self._shifted(bars))

    def show_verdicts(self, bars: Iterable[Bar]) -> None:
        self.model_strip.show_bars(self._shifted(bars))

    def restyle(self) -> None:
        super().restyle()
        self._ink_antennas()

    def _shifted(self, bars: Iterable[Bar]) -> list[Bar]:
        return [(start - self.origin_s, end - self.origin_s, fill) for start, end, fill in bars]

    def _grid(self, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start_s, end_s = (edge_s + self.origin_s for edge_s in self.view_s)
        rows, edges_s = rows_on_grid(time_s, start_s, end_s, int(np.clip(self.width(), 200, 900)))
        return rows, edges_s - self.origin_s

    def _add_antennas(self, antennas: int) -> None:
        if antennas <= len(self._waterfalls):
            return
        for rx in range(len(self._waterfalls), antennas):
            plot = self.add_row(rx, f"Rx {rx + 1} tone", stretch=4)
            picture, curve = LevelImage(self.theme), pg.PlotCurveItem()
            plot.addItem(picture, ignoreBounds=True)
            self.rssi_plot.addItem(curve, ignoreBounds=True)
            self._waterfalls.append((plot, picture, curve))
        if self._csi_scale:
            self.ci.removeItem(self._csi_scale)
        self._csi_scale = self._csi_scale or ColourScale(self.theme)
        self._csi_scale.setPreferredHeight(0)
        self.ci.addItem(self._csi_scale, 0, 1, rowspan=antennas)
        self._subcarrier_range = (0, 0)
        self._ink_antennas()

    def _ink_antennas(self) -> None:
        entries = []
        for rx, (_, _, curve) in enumerate(self._waterfalls):
            curve.setPen(pg.mkPen(self.theme.ink(rx)))
            entries.append((f"Rx {rx + 1}", curve.opts["pen"], None))
        self._legend.show_entries(entries)

    def _show_subcarriers(self, subcarriers: list[int]) -> tuple[int, int]:
        low, high = (subcarriers[0], subcarriers[-1] + 1) if subcarriers else (-28, 29)
        if (low, high) != self._subcarrier_range:
            self._subcarrier_range = low, high
            tick = 40 if high > 45 else 20
            for plot, _, _ in self._waterfalls:
                plot.setYRange(low, high, padding=0)
                plot.getAxis("left").setTicks([[(at, str(at)) for at in (-tick, 0, tick)]])
        return low, high

    def _add_spectrum(self) -> tuple[Plot, LevelImage, ColourScale]:
        plot = self.add_row(_SPECTRUM_ROW, "MHz", stretch=6)
        picture, scale = LevelImage(self.theme), ColourScale(self.theme)
        plot.addItem(picture, ignoreBounds=True)
        scale.setPreferredHeight(0)
        self.ci.addItem(scale, _SPECTRUM_ROW, 1)
        self._spectrum = plot, picture, scale
        return self._spectrum
