"""A read-only table of text."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from sightwalk.core.charts import Table


class TextTable(QTreeWidget):
    """Rows change in place, so that the selection and scroll position hold still."""

    def __init__(self, columns: Sequence[str] = ("",)) -> None:
        super().__init__()
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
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
