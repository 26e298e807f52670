"""The list of what is heard: two lines for each source, with the choice kept as it changes."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFocusEvent, QFont, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from sightwalk.core.interference.sources import SourceRow
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.widgets.basics import (
    OrAdvice,
    button,
    column,
    draw_elided,
    label,
    row,
    say_or_hide,
    tooltip,
)

_LINE_HEIGHT, _PADDING = 18, 4
_Index = QModelIndex | QPersistentModelIndex


class HeardPanel(QWidget):
    """The list, what can be done with its chosen row, and what it means for the link."""

    def __init__(self, hunt: Callable[[], object], keep: Callable[[], object]) -> None:
        super().__init__()
        self.heading, self.advice = label("", "heading"), label(wrap=True)
        self.list = SourceList()
        self.pane = OrAdvice(self.list, "")
        self.hunt, self.keep = button("Hunt", hunt, "primary"), button("Name and keep…", keep)
        self.hunt.setToolTip("Walk towards it with hot and cold")
        self.keep.setToolTip("Make a signature from what was heard of this unknown")
        actions = row((self.hunt, 1), (self.keep, 1))
        self.setLayout(column(self.heading, (self.pane, 1), actions, self.advice, spacing=6))
        self.list.chosen_changed.connect(self._follow_chosen)
        self.list.itemDoubleClicked.connect(self.hunt.click)

    def show_heard(self, sources: Sequence[SourceRow], problem: str, advice: str) -> None:
        self.list.show_sources(sources)
        if sources:
            self.pane.show_content()
        else:
            self.pane.advise(problem or "Nothing but Wi-Fi and noise is heard here.")
        say_or_hide(self.advice, advice)

    def _follow_chosen(self) -> None:
        chosen = self.list.chosen
        self.hunt.setEnabled(chosen is not None)
        self.keep.setEnabled(chosen is not None and chosen.unknown is not None)


class SourceList(QListWidget):
    chosen_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sources: Sequence[SourceRow] = ()
        self._name: str | None = None
        self.setItemDelegate(_TwoLines(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Sources")
        self.setAutoScroll(False)  # or each new detection would scroll back to the chosen place
        self.currentRowChanged.connect(self._choose)
        self.pressed.connect(lambda index: self._choose(index.row()))

    @property
    def chosen(self) -> SourceRow | None:
        """Until the user chooses, it is the top one. No other takes the place of one that goes."""
        if self._name is None:
            return next((source for source in self.sources if source.heard), None)
        return next((source for source in self.sources if source.name == self._name), None)

    def show_sources(self, sources: Sequence[SourceRow]) -> None:
        self.sources = sources
        with QSignalBlocker(self):
            while self.count() > len(sources):
                self.takeItem(len(sources))
            for place, source in enumerate(sources):
                item = self.item(place) or QListWidgetItem(self)
                item.setText(f"{source.title}, {source.power}, {source.detail}")
                item.setToolTip(tooltip(item.text()))
            self.setCurrentRow(sources.index(self.chosen) if self.chosen else -1)
        self.chosen_changed.emit()

    def choose(self, name: str | None) -> None:
        self._name = name
        self.show_sources(self.sources)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would choose the first row, if the chosen source is not listed just now."""
        with QSignalBlocker(self):
            super().focusInEvent(event)

    def _choose(self, place: int) -> None:
        if place >= 0:
            self.scrollToItem(self.item(place))
            self._name = self.sources[place].name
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
