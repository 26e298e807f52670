"""The model's verdict on each stop or labelled stretch, beside the timeline."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from sightwalk.core.los.stretches import StretchVerdicts
from sightwalk.gui.screens.review.bars import JUMP_VIEW_S
from sightwalk.gui.screens.review.navigator import Navigator
from sightwalk.gui.screens.review.predictor import BackgroundPredictor
from sightwalk.gui.widgets.basics import column, label
from sightwalk.gui.widgets.lists import TextTable


class VerdictsPanel(QWidget):
    """Choosing a row selects its stretch."""

    def __init__(self, navigator: Navigator, predictor: BackgroundPredictor) -> None:
        super().__init__()
        self._navigator, self._predictor = navigator, predictor
        self._shown: StretchVerdicts | None = None
        self.table, self.record = TextTable("Verdicts"), label("", "muted", wrap=True)
        self.table.setProperty("role", "compact")
        self.setMinimumWidth(290)  # for its three columns
        self.setLayout(column((self.table, 1), self.record, spacing=4))
        self.table.itemClicked.connect(self._go_to)
        self.table.itemActivated.connect(self._go_to)
        predictor.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._shown = shown = self._predictor.stretches
        self.table.setVisible(shown is not None)
        if shown is None:
            self.record.setText(self._predictor.problem or "The model is reading the walk.")
        else:
            self.table.show_table(shown.table())
            self.record.setText(shown.record.summary)

    def _go_to(self, item: QTreeWidgetItem) -> None:
        if self._shown:
            verdict = self._shown[self.table.indexOfTopLevelItem(item)]
            self._navigator.play(False)
            self._navigator.go_to(verdict.start_s, verdict.end_s, JUMP_VIEW_S)
