"""Everything about a walk that runs along time, stacked on one axis."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from sightwalk.core.measurements import Gap, Labels, Sweeps, Unit
from sightwalk.core.measurements.traces import (
    COLUMNS,
    CsiTrace,
    gathered,
    rows_on_grid,
    steady_range,
)
from sightwalk.core.measurements.waterfalls import CsiView, Waterfall
from sightwalk.gui.plots.canvas import AXIS_WIDTH, Canvas, Plot, small_font
from sightwalk.gui.plots.data_items import Curve, LevelImage
from sightwalk.gui.plots.items import SCALE_WIDTH, Bar, ColourScale, Fill, Legend, Strip, label_bars
from sightwalk.gui.services.theme import Theme
from sightwalk.gui.widgets.basics import ElidedLabel, button, row

MAX_ANTENNAS = 4
MODEL_LANE, LABEL_LANE = 0, 1
_RSSI_ROW, _SPECTRUM_ROW, _STRIP_ROW = MAX_ANTENNAS, MAX_ANTENNAS + 1, MAX_ANTENNAS + 3
SPARE_ROW = MAX_ANTENNAS + 2  # for a screen's own plot, just above the strips
_FIXED_SCALES = {
    CsiView.PHASE: ("Phase (°)", (-180.0, 180.0)),
    CsiView.DELAY: ("dB from peak", (-40.0, 0.0)),
}
_MEANINGS = {
    CsiView.AMPLITUDE: "By MHz from the centre",
    CsiView.PHASE: "By MHz from the centre. A lone path is flat at 0°",
    CsiView.DELAY: "By ns after the peak. Echoes belong above it; below, re and im may be swapped",
}
_RSSI_STRETCH = 5
_SPECTRUM_STRETCH = 6


class Timeline(Canvas):
    """Waterfalls, RSSI, optionally the spectrum, then labels and verdicts.

    It draws what it is given for the present view.
    """

    def __init__(self, time_name: str, theme: Theme | None = None) -> None:
        super().__init__(theme)
        self.setAccessibleName("CSI and labels over time")
        self.view_s = (0.0, 1.0)
        self.csi_view = CsiView.AMPLITUDE
        self.plots: list[Plot] = []
        self._csi: tuple[CsiTrace, Unit] | None = None
        self._waterfalls: list[tuple[Plot, LevelImage, Curve]] = []
        self._csi_scale: ColourScale | None = None
        self._spectrum: tuple[Plot, LevelImage, ColourScale] | None = None
        self._rssi_range = (-80.0, -40.0)
        self._rows_shown: tuple[CsiView, tuple[float, float]] | None = None

        self.rssi_plot = self.add_row(_RSSI_ROW, "RSSI", stretch=_RSSI_STRETCH)
        self.rssi_plot.setYRange(*self._rssi_range, padding=0)
        self.no_rssi = pg.LabelItem(parent=self.rssi_plot.vb)
        self.no_rssi.item.setFont(small_font())
        self._legend = Legend(self.theme)
        self.ci.addItem(self._legend, _RSSI_ROW, 1)
        self.ci.layout.setColumnFixedWidth(1, SCALE_WIDTH)

        self.strip_plot = self.add_row(_STRIP_ROW, "", stretch=0)
        self.strip_plot.showAxis("bottom")
        self.strip_plot.set_names(time_name, "")
        self.strip_plot.setFixedHeight(80)
        self.strip_plot.setYRange(0, 2, padding=0)
        self._name_lanes("Model")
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

    def set_csi_view(self, view: CsiView) -> None:
        self.csi_view = view
        if self._csi:
            self.show_csi(*self._csi)

    def show_csi(self, trace: CsiTrace, unit: Unit = Unit.DBM) -> None:
        self._csi = trace, unit
        antennas = min(trace.rssi_dbm.shape[1], MAX_ANTENNAS)
        self._add_antennas(antennas)
        self._show_rssi_axis(trace, unit)
        if self._csi_scale is None:
            return
        waterfall = trace.waterfall(self.csi_view)
        levels = _fit_scale(self._csi_scale, waterfall, unit)
        rows, edges_s = self._grid(trace.time_s)
        low, high = self._show_rows(waterfall)
        box = QRectF(edges_s[0], low, edges_s[-1] - edges_s[0], high - low)
        for rx, (_, picture, curve) in enumerate(self._waterfalls):
            if rx >= min(antennas, waterfall.values.shape[1]) or not len(trace.time_s):
                picture.clear()
                curve.clear()
                continue
            picture.show_values(gathered(waterfall.values[:, rx], rows).T, levels, box)
            curve.show_line(edges_s[1:], gathered(trace.rssi_dbm[:, rx], rows))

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

    def hide_rssi(self) -> None:
        """Only once another row can stretch: with none, the layout shrinks and stays so."""
        if self.rssi_plot.isVisible():
            row = self.ci.items[self.rssi_plot][0][0]
            for item in self.ci.rows[row].values():
                item.hide()
                item.setPreferredHeight(0)
            self.ci.layout.setRowStretchFactor(row, 0)

    def set_spectrum_shown(self, shown: bool) -> None:
        if self._spectrum and self._spectrum[0].isVisible() != shown:
            for item in self.ci.rows[_SPECTRUM_ROW].values():
                item.setVisible(shown)
            self.ci.layout.setRowStretchFactor(_SPECTRUM_ROW, _SPECTRUM_STRETCH * shown)

    def show_labels(self, labels: Labels, gaps: Sequence[Gap] = ()) -> None:
        bars = label_bars(labels) + [(gap.start_s, gap.end_s, Fill.GAP) for gap in gaps]
        self.label_strip.show_bars(bars)

    def show_verdicts(self, bars: Iterable[Bar]) -> None:
        self.model_strip.show_bars(bars)

    def set_guess(self, is_guess: bool) -> None:
        """Say whether the verdicts are those of a model that has yet to earn any trust."""
        if is_guess != self.model_strip.is_guess:
            self.model_strip.is_guess = is_guess
            self.model_strip.refresh()
            self._name_lanes("Guess" if is_guess else "Model")

    def restyle(self) -> None:
        super().restyle()
        self.no_rssi.setText(self.no_rssi.text, color=self.theme.muted)
        self._ink_antennas()

    def _name_lanes(self, model: str) -> None:
        lanes = [(LABEL_LANE + 0.5, "Label"), (MODEL_LANE + 0.5, model)]
        self.strip_plot.getAxis("left").setTicks([lanes])

    def _grid(self, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return rows_on_grid(time_s, *self.view_s, self._columns)

    @property
    def _columns(self) -> int:
        return min(max(int(self.width()), 200), COLUMNS)

    def _add_antennas(self, antennas: int) -> None:
        if antennas <= len(self._waterfalls):
            return
        for rx in range(len(self._waterfalls), antennas):
            plot = self.add_row(rx, f"Rx {rx + 1} (MHz)", stretch=0)
            picture, curve = LevelImage(self.theme), Curve()
            plot.addItem(picture, ignoreBounds=True)
            self.rssi_plot.addItem(curve, ignoreBounds=True)
            self._waterfalls.append((plot, picture, curve))
        for rx in range(antennas):
            self.ci.layout.setRowStretchFactor(rx, 7 if antennas == 1 else 4)
        if self._csi_scale:
            self.ci.removeItem(self._csi_scale)
        self._csi_scale = self._csi_scale or ColourScale(self.theme)
        self._csi_scale.setPreferredHeight(0)
        self.ci.addItem(self._csi_scale, 0, 1, rowspan=antennas)
        self._rows_shown = None
        self._ink_antennas()

    def _ink_antennas(self) -> None:
        entries = []
        for rx, (_, _, curve) in enumerate(self._waterfalls):
            curve.set_ink(self.theme.ink(rx))
            entries.append((f"Rx {rx + 1}", curve.pen, None))
        self._legend.show_entries(entries)

    def _show_rssi_axis(self, trace: CsiTrace, unit: Unit) -> None:
        words = "This radio reports no RSSI" if trace.lacks_rssi else ""
        self.rssi_plot.set_names("", "RSSI" if words else f"RSSI ({unit})")
        if words != self.no_rssi.text:
            self.no_rssi.setText(words, color=self.theme.muted)
            self.no_rssi.anchor((0.5, 0.5), (0.5, 0.5))
            self.rssi_plot.getAxis("left").setTicks([] if words else None)
            self._legend.setVisible(not words)
            self.ci.layout.setRowStretchFactor(_RSSI_ROW, 2 if words else _RSSI_STRETCH)
        if (rssi_range := steady_range(trace.rssi_dbm, self._rssi_range)) != self._rssi_range:
            self._rssi_range = rssi_range
            self.rssi_plot.setYRange(*rssi_range, padding=0)

    def _show_rows(self, waterfall: Waterfall) -> tuple[float, float]:
        view, (low, high) = shown = waterfall.view, waterfall.extent
        if shown != self._rows_shown and self._csi_scale:
            self._rows_shown = shown
            unit, ticks = "ns", [-200.0, 0.0, 200.0]
            if view is not CsiView.DELAY:
                step = 2.5 * 2.0 ** round(np.log2((high - low) / 9))  # a quarter of the channel
                unit, ticks = (
                    "MHz",
                    [step * (round((low + high) / 2 / step) + n) for n in (-1, 0, 1)],
                )
            self._csi_scale.set_cyclic(view is CsiView.PHASE)
            for rx, (plot, picture, _) in enumerate(self._waterfalls):
                picture.set_cyclic(view is CsiView.PHASE)
                plot.set_names("", f"Rx {rx + 1} ({unit})")
                plot.setYRange(low, high, padding=0)
                plot.getAxis("left").setTicks([[(at, f"{at:g}") for at in ticks]])
        return low, high

    def _add_spectrum(self) -> tuple[Plot, LevelImage, ColourScale]:
        plot = self.add_row(_SPECTRUM_ROW, "MHz", stretch=_SPECTRUM_STRETCH)
        picture, scale = LevelImage(self.theme), ColourScale(self.theme)
        plot.addItem(picture, ignoreBounds=True)
        scale.setPreferredHeight(0)
        self.ci.addItem(scale, _SPECTRUM_ROW, 1)
        self._spectrum = plot, picture, scale
        return self._spectrum


class LiveTimeline(Timeline):
    """The last `history_s`, scrolling under axes that stand still.

    What it is given is laid out up to `AHEAD_S` past the present, so that it can scroll on until
    it is next given something.
    """

    AHEAD_S = 0.3

    def __init__(self, history_s: float) -> None:
        super().__init__("Time before now (s)")
        self._now_s = 0.0
        self.set_view(-history_s, 0)

    def scroll_to(self, now_s: float) -> None:
        self._now_s = now_s
        for plot in self.plots:
            for item in plot.items:
                item.origin_x = now_s
        self.refresh()

    def show_csi(self, trace: CsiTrace, unit: Unit = Unit.DBM) -> None:
        super().show_csi(trace, unit)
        self.scroll_to(self._now_s)  # there may be new antennas

    def quick_plots(self) -> list[Plot]:
        return [plot for plot in self.plots if not (plot is self.rssi_plot and self.no_rssi.text)]

    def _grid(self, time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start_s = self._now_s + self.view_s[0]
        return rows_on_grid(time_s, start_s, self._now_s, self._columns, self.AHEAD_S)


def _fit_scale(scale: ColourScale, waterfall: Waterfall, unit: Unit) -> tuple[float, float]:
    if waterfall.view in _FIXED_SCALES:
        name, levels = _FIXED_SCALES[waterfall.view]
    else:
        name = f"{unit} per tone" if waterfall.absolute else "dB from mean"
        levels = steady_range(waterfall.values, scale.levels, (2, 99.8))
    scale.set_name(name)
    scale.set_levels(levels)
    return levels


class CsiViewChoice(QWidget):
    """A button for each view of the waterfalls, and how to read the one that shows."""

    chosen = Signal(CsiView)

    def __init__(self) -> None:
        super().__init__()
        self.buttons = {
            view: button(view.value, partial(self.chosen.emit, view)) for view in CsiView
        }
        self.setStyleSheet("* { font-size: 12px; } QPushButton { padding: 1px 8px; }")
        group = QButtonGroup(self)
        for each in self.buttons.values():
            each.setCheckable(True)
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys are for labels
            group.addButton(each)
        self.buttons[CsiView.AMPLITUDE].setChecked(True)
        meaning = ElidedLabel("muted")
        meaning.say(_MEANINGS[CsiView.AMPLITUDE])
        self.chosen.connect(lambda view: meaning.say(_MEANINGS[view]))
        self.setLayout(row(*self.buttons.values(), (meaning, 1), spacing=4))
        self.setContentsMargins(AXIS_WIDTH + 3, 0, 0, 0)
