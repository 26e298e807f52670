"""The list of what is heard: two lines for each source, with the choice kept as it changes."""

from collections.abc import Sequence

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sightwalk.core.interference.sources import Source
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.widgets.basics import draw_elided, tooltip

_LINE_HEIGHT, _PADDING = 18, 4
_Index = QModelIndex | QPersistentModelIndex


class SourceList(QListWidget):
    chosen_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sources: Sequence[Source] = ()
        self._name: str | None = None
        self.setItemDelegate(_TwoLines(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Sources")
        self.setAutoScroll(False)  # or each new detection would scroll back to the chosen row
        self.currentRowChanged.connect(self._choose)

    @property
    def chosen(self) -> Source | None:
        return next((source for source in self.sources if source.name == self._name), None)

    def show_sources(self, sources: Sequence[Source]) -> None:
        """At first the top one is chosen. No other takes the place of a chosen one that goes."""
        self.sources = sources
        if self._name is None and sources and sources[0].heard:
            self._name = sources[0].name
        with QSignalBlocker(self):
            while self.count() > len(sources):
                self.takeItem(len(sources))
            for row, source in enumerate(sources):
                item = self.item(row) or QListWidgetItem(self)
                item.setText(f"{source.title}, {source.power}, {source.detail}")
                item.setToolTip(tooltip(item.text()))
            self.setCurrentRow(sources.index(self.chosen) if self.chosen else -1)
        self.chosen_changed.emit()

    def choose(self, name: str | None) -> None:
        self._name = name
        self.show_sources(self.sources)

    def _choose(self, row: int) -> None:
        if row >= 0:
            self.scrollToItem(self.item(row))
            self._name = self.sources[row].name
            self.chosen_changed.emit()


class _TwoLines(QStyledItemDelegate):
    def __init__(self, sources: SourceList) -> None:
        super().__init__(sources)
        self._list = sources

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, 2 * (_LINE_HEIGHT + _PADDING))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        source, theme = self._list.sources[index.row()], current_theme()
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.selected))
        line = QRectF(option.rect).adjusted(_PADDING, _PADDING, -_PADDING, 0)
        line.setHeight(_LINE_HEIGHT)
        painter.setPen(QColor(theme.muted))
        draw_elided(painter, line.translated(0, _LINE_HEIGHT), source.detail)
        if source.heard:
            font = painter.font()
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
            painter.setPen(QColor(theme.warning if source.unknown else theme.text))
        painter.drawText(
            line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, source.power
        )
        line.setRight(line.right() - painter.fontMetrics().horizontalAdvance(source.power) - 8)
        draw_elided(painter, line, source.title)
        painter.restore()
