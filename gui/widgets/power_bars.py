"""The power of each source that is heard, as bars."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from sightwalk.core.charts import Ink
from sightwalk.core.interference.results import Detection
from sightwalk.core.measurements import Unit
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.widgets.basics import draw_elided

WEAKEST_DBM, STRONGEST_DBM = -105.0, -25.0  # the ends of a bar; a judgement
_ROW_HEIGHT, _FIGURE_WIDTH = 20, 66


def strength(power_dbm: float) -> float:
    """Place a power on the scale of the bars, from 0 to 1."""
    return min(1.0, max(0.0, (power_dbm - WEAKEST_DBM) / (STRONGEST_DBM - WEAKEST_DBM)))


@dataclass(frozen=True)
class PowerRow:
    name: str
    power_dbm: float
    ink: Ink
    generic: bool = False


class PowerBars(QWidget):
    """The strongest come first, but generic devices last. A line counts those that do not fit."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[PowerRow] = []
        self._unit = Unit.DBM

    def sizeHint(self) -> QSize:
        return QSize(240, 4 * _ROW_HEIGHT)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 3 * _ROW_HEIGHT)

    def show_detection(self, detection: Detection, unit: Unit = Unit.DBM) -> None:
        self._unit = unit
        rows = [
            PowerRow(device.title, device.power_dbm, ink, device.generic)
            for ink, device in enumerate(detection.devices)
            if device.present
        ]
        rows += [PowerRow(each.title, each.power_dbm, "warning") for each in detection.unknowns]
        self.rows = sorted(rows, key=lambda row: (row.generic, -row.power_dbm))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, room = current_theme(), self.height() // _ROW_HEIGHT
        shown = self.rows if len(self.rows) <= room else self.rows[: room - 1]
        middle = Qt.AlignmentFlag.AlignVCenter
        names_width = int(0.52 * self.width())
        line = QRectF(0, 0, self.width(), _ROW_HEIGHT)
        with QPainter(self) as painter:
            for row in shown:
                painter.setPen(QColor(theme.text))
                draw_elided(painter, QRectF(0, line.top(), names_width - 6, _ROW_HEIGHT), row.name)
                figure = f"{row.power_dbm:.0f} {self._unit}"
                painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, figure)
                bar = line.adjusted(names_width, 6, -_FIGURE_WIDTH, -6)
                painter.fillRect(bar, QColor(theme.window))
                bar.setWidth(bar.width() * strength(row.power_dbm))
                painter.fillRect(bar, theme.ink(row.ink))
                line.translate(0, _ROW_HEIGHT)
            painter.setPen(QColor(theme.muted))
            if not self.rows:
                painter.drawText(line, middle, "Nothing but Wi-Fi and noise.")
            elif len(shown) < len(self.rows):
                painter.drawText(line, middle, f"and {len(self.rows) - len(shown)} more")
