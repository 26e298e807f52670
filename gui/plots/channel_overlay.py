"""Wi-Fi and Zigbee channels over a spectrum, with their numbers along its foot."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from sightwalk.core.interference.markers import Range
from sightwalk.core.measurements.channels import (
    MHZ,
    WIFI_CHANNELS,
    WIFI_WIDTHS_MHZ,
    ZIGBEE_CHANNELS,
    Channel,
    WifiBand,
    is_usual,
)
from sightwalk.gui.plots.canvas import small_font
from sightwalk.gui.services.theme import Theme

LANE_HEIGHT = 15


@dataclass(frozen=True)
class Lane:
    name: str
    channels: Sequence[Channel]


def _wifi(width_mhz: int) -> Lane:
    return Lane("Wi-Fi", [channel for channel in WIFI_CHANNELS if channel.width_mhz == width_mhz])


_ZIGBEE = Lane("Zigbee", ZIGBEE_CHANNELS)
OVERLAYS: dict[str, Sequence[Lane]] = {
    **{f"Wi-Fi {width_mhz} MHz": [_wifi(width_mhz)] for width_mhz in WIFI_WIDTHS_MHZ},
    "Zigbee": [_ZIGBEE],
    "Wi-Fi, Zigbee": [_wifi(20), _ZIGBEE],
    "No channels": [],
}


class ChannelOverlay(pg.GraphicsObject):
    """The lanes hang under the plot that it is in, which must leave `height` free for them."""

    def __init__(self, theme: Theme, plot: pg.PlotItem) -> None:
        super().__init__(plot)
        self._theme, self._box = theme, plot.getViewBox()
        self.lanes: Sequence[Lane] = []
        self.link: Channel | None = None
        self._box.sigResized.connect(self.prepareGeometryChange)

    @property
    def height(self) -> int:
        return LANE_HEIGHT * len(self.lanes)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme

    def show_channels(self, lanes: Sequence[Lane], link: Channel | None, swept_hz: Range) -> None:
        """Leave out a lane with no channel in the swept range."""
        self.prepareGeometryChange()
        self.lanes = [
            lane for lane in lanes if any(each.overlaps(*swept_hz) for each in lane.channels)
        ]
        self.link = link if self.lanes else None
        self.update()

    def boundingRect(self) -> QRectF:
        area: QRectF = self._box.geometry()
        return area.adjusted(-area.left(), 0, 0, self.height + 2)

    def paint(self, painter: QPainter, *_: object) -> None:
        area: QRectF = self._box.geometry()
        painter.setFont(small_font())
        for row, lane in enumerate(self.lanes):
            top = area.bottom() + 2 + row * LANE_HEIGHT
            painter.setPen(QColor(self._theme.muted))
            name_box = QRectF(0, top, area.left() - 4, LANE_HEIGHT)
            painter.drawText(name_box, Qt.AlignmentFlag.AlignRight, lane.name)
            self._paint_lane(painter, lane, QRectF(area.left(), top, area.width(), LANE_HEIGHT - 1))
        if self.link and (box := self._box_of(self.link, area) & area):
            painter.setPen(pg.mkPen(self._theme.accent, style=Qt.PenStyle.DashLine))
            painter.drawRect(box)
            painter.drawText(box, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter, "Link")

    def _paint_lane(self, painter: QPainter, lane: Lane, strip: QRectF) -> None:
        shade, free_from = QColor(self._theme.muted), strip.left() - 4
        for channel in lane.channels:
            box = self._box_of(channel, strip).adjusted(0.5, 0, -0.5, 0)
            if not box.intersects(strip):
                continue
            if _is_shaded(channel):
                shade.setAlpha(60)
                painter.fillRect(box & strip, shade)
                shade.setAlpha(14)
                painter.fillRect(
                    self._box_of(channel, self._box.geometry(), 0.5) & self._box.geometry(), shade
                )
            number = str(channel.number)
            words = QRectF(
                0, 0, painter.fontMetrics().horizontalAdvance(number) + 4, strip.height()
            )
            words.moveCenter(box.center())
            if free_from <= words.left() and words.right() <= strip.right() + 4:
                free_from = words.right()
                painter.setPen(
                    QColor(self._theme.text if _is_shaded(channel) else self._theme.muted)
                )
                painter.drawText(words, Qt.AlignmentFlag.AlignCenter, number)

    def _box_of(self, channel: Channel, area: QRectF, inset: float = 0) -> QRectF:
        low_mhz, high_mhz = self._box.viewRange()[0]
        per_mhz = area.width() / (high_mhz - low_mhz)
        left = area.left() + (channel.low_hz / MHZ - low_mhz) * per_mhz
        return QRectF(
            left + inset, area.top(), channel.width_mhz * per_mhz - 2 * inset, area.height()
        )


def _is_shaded(channel: Channel) -> bool:
    """At 2.4 GHz the Wi-Fi channels overlap, so only some that clear each other are shaded."""
    if channel.band is not WifiBand.GHZ_2_4 or channel in ZIGBEE_CHANNELS:
        return True
    return is_usual(channel) or (channel.width_mhz == 40 and channel.number in {3, 11})
