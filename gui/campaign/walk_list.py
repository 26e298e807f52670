"""The campaign's walks, each with its length, class balance and health."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.walks.summary import Summary
from sightwalk.core.wording import clock
from sightwalk.gui.services.theme import current_theme
from sightwalk.gui.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex


class WalkList(QListWidget):
    """The newest name comes first."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[ListedFile] = []
        self.recording: Path | None = None
        self.setItemDelegate(_Row(self))
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def chosen(self) -> list[ListedFile]:
        return [self.entries[row] for row in sorted(map(self.row, self.selectedItems()))]

    def show_entries(self, entries: Sequence[ListedFile], selected: Sequence[Path]) -> None:
        scrolled = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            self.entries = list(reversed(entries))
            for entry in self.entries:
                item = QListWidgetItem(entry.name, self)
                item.setToolTip(tooltip(_details(entry)))
        self.show_selection(selected)
        self.verticalScrollBar().setValue(scrolled)

    def show_selection(self, selected: Sequence[Path]) -> None:
        with QSignalBlocker(self):
            for row, entry in enumerate(self.entries):
                self.item(row).setSelected(entry.path in selected)


def _details(entry: ListedFile) -> str:
    findings = [each.text for each in entry.assessment.findings] if entry.assessment else []
    facts = entry.assessment.facts if entry.assessment else ()
    return "\n".join(filter(None, [entry.name, entry.note, entry.left_out, *facts, *findings]))


class _Row(QStyledItemDelegate):
    def __init__(self, walks: WalkList) -> None:
        super().__init__(walks)
        self._walks = walks

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, 54)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, entry = current_theme(), self._walks.entries[index.row()]
        box = QRectF(option.rect).adjusted(6, 5, -6, -7)
        top, bottom = box.adjusted(0, 0, 0, -24), box.adjusted(0, 18, 0, -7)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.selected))
        health, colour = self._health(entry)
        painter.setPen(QColor(colour))
        painter.drawText(top, Qt.AlignmentFlag.AlignRight, health)
        top.setWidth(top.width() - painter.fontMetrics().horizontalAdvance(health) - 6)
        _write(painter, top, entry.name, theme.faint if entry.left_out else theme.text)
        if summary := entry.summary:
            font = QFont(painter.font())
            font.setPixelSize(11)
            painter.setFont(font)
            details = [clock(summary.seconds), _balance(summary, entry), entry.note]
            _write(painter, bottom, " · ".join(filter(None, details)), theme.muted)
            _draw_balance(painter, box.adjusted(0, box.height() - 4, 0, 0), summary)
        painter.restore()

    def _health(self, entry: ListedFile) -> tuple[str, str]:
        theme = current_theme()
        if entry.path == self._walks.recording:
            return "● REC", theme.alarm
        if entry.in_use:
            return "Saving", theme.muted
        if entry.copy_of:
            return "Copy", theme.muted
        if entry.assessment is None:
            return "✕ Unreadable", theme.alarm
        grade = entry.assessment.grade
        return f"{'✓!✕'[grade]} {grade.word}", (theme.good, theme.warning, theme.alarm)[grade]


def _balance(summary: Summary, entry: ListedFile) -> str:
    if entry.copy_of:
        return f"same as {entry.copy_of.name}"
    if entry.excluded:
        return "excluded"
    return "unlabelled" if summary.los_share is None else f"{summary.los_share:.0%} LOS"


def _write(painter: QPainter, box: QRectF, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    line = " ".join(text.split())
    shown = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, shown)


def _draw_balance(painter: QPainter, bar: QRectF, summary: Summary) -> None:
    theme, whole_s = current_theme(), summary.seconds or 1
    for colour, seconds in [
        (theme.border, whole_s),
        (theme.nlos, summary.labelled_s),
        (theme.los, summary.los_s),
    ]:
        width = bar.width() * min(1, seconds / whole_s)
        painter.fillRect(QRectF(bar.left(), bar.top(), width, bar.height()), QColor(colour))
