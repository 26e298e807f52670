"""The analyzer's newest sweep above its waterfall, on one frequency axis."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from sightwalk.core.measurements import Sweeps, Unit
from sightwalk.core.measurements.traces import gathered, rows_on_grid, steady_range
from sightwalk.gui.plots.canvas import AXIS_HEIGHT, Canvas
from sightwalk.gui.plots.items import SCALE_WIDTH, ColourScale, Legend, LevelImage


class SpectrumView(Canvas):
    def __init__(self, history_s: float) -> None:
        super().__init__()
        self._history_s = history_s
        self._power_range = (-105.0, -60.0)
        self._trace = self.add_plot(0)
        self._trace.hideAxis("bottom")
        self._peak, self.newest = pg.PlotCurveItem(), pg.PlotCurveItem()
        self._legend = Legend(self.theme)
        self._falls = self.add_plot(1, x_name="Frequency (MHz)", y_name="Time (s)")
        self._falls.setYRange(-history_s, 0, padding=0)
        self.picture, self._scale = LevelImage(self.theme), ColourScale(self.theme)
        self._scale.setContentsMargins(0, 0, 0, AXIS_HEIGHT)
        self._trace.addItem(self._peak)
        self._trace.addItem(self.newest)
        self._falls.addItem(self.picture)
        self.ci.addItem(self._legend, 0, 1)
        self.ci.addItem(self._scale, 1, 1)
        self.ci.layout.setColumnFixedWidth(1, SCALE_WIDTH)
        for row, (item, stretch) in enumerate([(self._trace, 1), (self._falls, 2)]):
            item.setPreferredHeight(0)
            self.ci.layout.setRowStretchFactor(row, stretch)
        self._scale.setPreferredHeight(0)
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        self._peak.setPen(self.theme.faint)
        self.newest.setPen(self.theme.ink(0))
        curves = {"Now": self.newest, "Peak": self._peak}
        self._legend.show_entries([(name, c.opts["pen"], None) for name, c in curves.items()])

    def show_sweeps(self, sweeps: Sweeps, now_s: float, unit: Unit) -> None:
        """Draw the last `history_s` before `now_s`. A stale sweep is not drawn as new."""
        rows, edges_s = rows_on_grid(sweeps.time_s, now_s - self._history_s, now_s, 160)
        self._trace.set_names("", unit)
        self._scale.set_name(unit)
        mhz = sweeps.frequency_hz / 1e6
        self._power_range = steady_range(sweeps.power_dbm, self._power_range, (2, 100))
        self._scale.set_levels(steady_range(sweeps.power_dbm, self._scale.levels, (10, 99.9)))
        self._trace.setRange(xRange=mhz[[0, -1]], yRange=self._power_range, padding=0)
        self._falls.setXRange(*mhz[[0, -1]], padding=0)
        power_dbm = gathered(sweeps.power_dbm, rows)
        self._peak.setData(mhz, np.fmax.reduce(sweeps.power_dbm), connect="finite")
        self.newest.setData(mhz, power_dbm[-1], connect="finite")
        box = QRectF(mhz[0], edges_s[0] - now_s, mhz[-1] - mhz[0], edges_s[-1] - edges_s[0])
        self.picture.show_values(power_dbm, self._scale.levels, box)
