"""Lists and tables of plain text."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QHeaderView, QListWidget, QTreeWidget, QTreeWidgetItem

from sightwalk.core.charts import Table

_WIDEST_PX = 1000  # beyond which the eye loses a row between its name and its figures


class PlainList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(52)

    def event(self, event: QEvent) -> bool:
        """Rows that were added before the theme reached the list lack its padding, and overlap."""
        handled = super().event(event)
        if event.type() in (QEvent.Type.Show, QEvent.Type.StyleChange):
            self.scheduleDelayedItemsLayout()
        return handled


class TextTable(QTreeWidget):
    """Rows change in place, so that the selection and scroll position hold still."""

    def __init__(self, name: str, columns: Sequence[str] = ("",)) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.rows: list[Sequence[str]] = []

    def show_table(self, table: Table) -> None:
        columns, *rows = table.cells()
        self.setHeaderLabels(columns)
        self.show_rows(rows)

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = list(rows)
        while self.topLevelItemCount() > len(rows):
            self.takeTopLevelItem(len(rows))
        for index, cells in enumerate(rows):
            item = self.topLevelItem(index) or QTreeWidgetItem(self)
            for position, text in enumerate(cells):
                item.setText(position, text)

    def fit_height(self, most_rows: int | None = None) -> None:
        """Be as tall as the rows. Any beyond `most_rows` scroll."""
        self.setMaximumWidth(_WIDEST_PX)
        self.ensurePolished()
        rows_px = len(self.rows[:most_rows]) * self.sizeHintForRow(0)
        self.setFixedHeight(self.header().sizeHint().height() + rows_px + 2 * self.frameWidth())
