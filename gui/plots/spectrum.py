"""The analyzer's newest sweep above its waterfall, on one frequency axis."""

from functools import reduce
from math import ceil

import numpy as np
from PySide6.QtCore import QRectF

from sightwalk.core.interference.spectrum import FrequencyGrid, Levels, SweepWaterfall, trace_line
from sightwalk.core.measurements import Sweeps, Unit
from sightwalk.core.measurements.channels import MHZ
from sightwalk.core.measurements.traces import steady_range
from sightwalk.gui.plots.canvas import AXIS_HEIGHT, Canvas, Plot
from sightwalk.gui.plots.data_items import Curve, LevelImage
from sightwalk.gui.plots.items import SCALE_WIDTH, ColourScale, Legend
from sightwalk.gui.services.theme import Theme

WATERFALL_ROWS = 160


class PeakImage(LevelImage):
    """Where cells are smaller than pixels it draws their peaks. Qt would leave some cells out."""

    def __init__(self, theme: Theme) -> None:
        self._shown: tuple[Levels, tuple[float, float], QRectF] | None = None
        self._pooled = (0, 0)
        super().__init__(theme)

    def show_values(self, values: Levels, levels: tuple[float, float], box: QRectF) -> None:
        self._shown, self._pooled = (values, levels, box), (0, 0)
        self._fit_pixels()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self._fit_pixels()

    def _fit_pixels(self) -> None:
        if not self._shown or not self._shown[0].size or not (view := self.getViewBox()):
            return
        (values, levels, box), seen = self._shown, view.viewRect()
        rows, columns = values.shape
        pooled = (
            min(ceil(rows * seen.height() / box.height() / max(view.height(), 1)), rows),
            min(ceil(columns * seen.width() / box.width() / max(view.width(), 1)), columns),
        )
        if pooled == self._pooled:
            return
        self._pooled = down, across = pooled
        if pooled != (1, 1):
            spare = (0, -rows % down), (0, -columns % across)
            values = np.pad(values, spare, constant_values=np.nan)
            box = QRectF(box)
            box.setHeight(box.height() * values.shape[0] / rows)
            box.setWidth(box.width() * values.shape[1] / columns)
            values = reduce(np.fmax, (values[n::down] for n in range(down)))
            values = reduce(np.fmax, (values[:, n::across] for n in range(across)))
        super().show_values(values, levels, box)


class SpectrumView(Canvas):
    def __init__(self, history_s: float) -> None:
        super().__init__()
        self.setAccessibleName("Spectrum waterfall")
        self._history_s = history_s
        self._mhz, self._power_range = (0.0, 0.0), (-105.0, -60.0)
        self._trace = self.add_plot(0)
        self._trace.hideAxis("bottom")
        self._peak, self.newest = Curve(), Curve()
        self._legend = Legend(self.theme)
        self._falls = self.add_plot(1, x_name="Frequency (MHz)", y_name="Time (s)")
        self._falls.setYRange(-history_s, 0, padding=0)
        self.picture, self._scale = PeakImage(self.theme), ColourScale(self.theme)
        self._scale.setContentsMargins(0, 0, 0, AXIS_HEIGHT)
        self._trace.addItem(self._peak)
        self._trace.addItem(self.newest)
        self._falls.addItem(self.picture)
        self.ci.addItem(self._legend, 0, 1)
        self.ci.addItem(self._scale, 1, 1)
        self.ci.layout.setColumnFixedWidth(1, SCALE_WIDTH + 6)
        for row, (item, stretch) in enumerate([(self._trace, 1), (self._falls, 2)]):
            item.setPreferredHeight(0)
            self.ci.layout.setRowStretchFactor(row, stretch)
        self._scale.setPreferredHeight(0)
        self.restyle()

    def quick_plots(self) -> list[Plot]:
        return [self._trace, self._falls]

    def restyle(self) -> None:
        super().restyle()
        self._peak.set_ink(self.theme.faint)
        self.newest.set_ink(self.theme.ink(0))
        curves = {"Current": self.newest, "Peak": self._peak}
        self._legend.show_entries([(name, c.pen, None) for name, c in curves.items()])

    def show_sweeps(self, sweeps: Sweeps, now_s: float, unit: Unit) -> None:
        """Draw the last `history_s` before `now_s`. A stale sweep is not drawn as new."""
        waterfall = SweepWaterfall.of(sweeps, (now_s - self._history_s, now_s), WATERFALL_ROWS)
        self._trace.set_names("", unit)
        self._scale.set_name(unit)
        columns = waterfall.columns
        power_range = steady_range(sweeps.power_dbm, self._power_range, (2, 100))
        mhz = columns.low_hz / MHZ, columns.high_hz / MHZ
        if (mhz, power_range) != (self._mhz, self._power_range):
            self._mhz, self._power_range = mhz, power_range
            self._trace.setRange(xRange=mhz, yRange=power_range, padding=0)
            self._falls.setXRange(*mhz, padding=0)
        peak_dbm = np.fmax.reduce(sweeps.power_dbm)
        for curve, power_dbm in [(self._peak, peak_dbm), (self.newest, sweeps.power_dbm[-1])]:
            line = trace_line(columns.centre_hz, columns.reduced(power_dbm))
            curve.show_line(line.x, line.y)
        if waterfall.ends_in_gap:
            self.newest.clear()
        draw_waterfall(waterfall, self.picture, self._scale, now_s)


def draw_waterfall(
    waterfall: SweepWaterfall, picture: PeakImage, scale: ColourScale, origin_s: float
) -> None:
    scale.set_levels(steady_range(waterfall.power_dbm, scale.levels, (10, 99.9)))
    start_s, end_s = waterfall.span_s
    box = box_of(waterfall.columns, start_s - origin_s, end_s - origin_s)
    picture.show_values(waterfall.power_dbm, scale.levels, box)


def box_of(columns: FrequencyGrid, bottom: float, top: float) -> QRectF:
    """Give the place of a picture, on an axis of MHz."""
    width_mhz = (columns.high_hz - columns.low_hz) / MHZ
    return QRectF(columns.low_hz / MHZ, bottom, width_mhz, top - bottom)
