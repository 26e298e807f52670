"""Levels over time as a picture, and the scale that explains its colours."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF

from sightwalk.gui.plots.canvas import colour_axis, style_axis
from sightwalk.gui.theme import Theme

SCALE_WIDTH = 62


@cache
def palette(theme: Theme) -> NDArray[np.uint8]:
    """Give 256 colours. The first is the background, which stands for no data."""
    colours = pg.colormap.get(theme.colour_map).getLookupTable(nPts=255, alpha=False)
    return np.vstack([pg.mkColor(theme.panel).getRgb()[:3], colours]).astype(np.uint8)


class Picture(pg.ImageItem):
    """An image of values [y, x], in which NaN is left blank."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(axisOrder="row-major")
        self.set_theme(theme)

    def set_theme(self, theme: Theme) -> None:
        self.setLookupTable(palette(theme))

    def show_values(
        self, values: NDArray[np.floating], levels: tuple[float, float], box: QRectF
    ) -> None:
        if not values.size:
            self.clear()
            return
        shade = (values - levels[0]) * (254 / (levels[1] - levels[0])) + 1
        # Bytes with no levels take pyqtgraph's fastest path. fmax turns NaN into 0.
        indexed = np.fmax(np.clip(shade, 1, 255), 0).astype(np.uint8, order="C")
        self.setImage(indexed, autoLevels=False, levels=None, rect=box)


class ColourScale(pg.PlotItem):
    def __init__(self, theme: Theme, name: str = "") -> None:
        super().__init__(enableMenu=False)
        self._name = name
        self._bar = Picture(theme)
        self.levels = (0.0, 0.0)
        self.addItem(self._bar)
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.showAxes((False, False, True, False), showValues=(False, False, True, False))
        self.getAxis("right").setWidth(SCALE_WIDTH - 12)
        self.setFixedWidth(SCALE_WIDTH)
        style_axis(self.getAxis("right"))
        self.set_theme(theme)
        self.set_levels((-100.0, -60.0))

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        colour_axis(self.getAxis("right"), theme, self._name)

    def set_name(self, name: str) -> None:
        if name != self._name:
            self._name = name
            self.set_theme(self._theme)

    def set_levels(self, levels: tuple[float, float]) -> None:
        if levels != self.levels:
            self.levels = low, high = levels
            box = QRectF(0, low, 1, high - low)
            self._bar.show_values(np.linspace(low, high, 255)[:, None], levels, box)
            self.setRange(box, padding=0)
