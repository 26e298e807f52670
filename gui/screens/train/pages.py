"""The pages that answer the Train screen's questions."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLayout,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
)

from sightwalk.core.charts import Chart, Figure, Map, Study, Table
from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.evaluation.advice import LabellingAdvice, WalkSample
from sightwalk.core.los.evaluation.breakdown import (
    SHARE_COLUMNS,
    PartScores,
    WrongStretch,
    worst_first,
)
from sightwalk.core.los.evaluation.results import Evaluation
from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.walks.opening import open_walk
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    OrAdvice,
    column,
    holding,
    label,
    row,
    say,
    say_or_hide,
    set_role,
)
from sightwalk.gui.widgets.lists import TextTable
from sightwalk.gui.widgets.scroller import Scroller

_WIDE = 640  # pixels, under which a page shows less side by side
_PLOT_HEIGHT = 220
_MARGIN = 10


class _Page(Scroller):
    """It scrolls, so that no result asks for a larger window."""

    def __init__(self) -> None:
        super().__init__(QFrame())
        self.content.setProperty("role", "card")

    def lay_out(self, layout: QLayout) -> None:
        self.content.setLayout(layout)


def _plot() -> FigureView:
    view = FigureView()
    view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # all alike
    view.setMinimumHeight(_PLOT_HEIGHT)
    return view


class DonePage(_Page):
    """What the ticked walks are short of, and on request their learning curve."""

    def __init__(self, plot: QPushButton) -> None:
        super().__init__()
        self.headline, self.shortages = label(wrap=True), label(wrap=True)
        self.trend, self.view = label(wrap=True), _plot()
        self._samples: dict[Path, tuple[ListedFile, WalkSample | None]] = {}
        self._advised: Sequence[ListedFile] | None = None
        self._hint = label("", "muted", wrap=True)
        parts = self.headline, self.shortages, row(plot, (self._hint, 1)), self.trend
        self.lay_out(column(*parts, (self.view, 100), STRETCH, margin=_MARGIN))
        self.show_curve(None)

    async def advise(self, entries: Sequence[ListedFile]) -> None:
        """Only a walk that is new or has changed is read again."""
        if self._advised is not None and _same(entries, self._advised):
            return
        self._advised = None
        for number, entry in enumerate(entries, 1):
            known, _ = self._samples.get(entry.path, (None, None))
            if not (known and _same([known], [entry])):
                say(self.headline, f"Reading walk {number} of {len(entries)}…", "muted")
                self._samples[entry.path] = entry, await asyncio.to_thread(_sample, entry.path)
        self._advised = entries
        samples = [sample for entry in entries if (sample := self._samples[entry.path][1])]
        if not samples:
            say(self.headline, "Tick some labelled walks, to see what they are short of.", "muted")
            self.shortages.hide()
            return
        advice = LabellingAdvice.of(samples)
        role = "warning" if advice.given_away_by else "" if advice.shortages else "good"
        say(self.headline, advice.headline, role)
        say_or_hide(self.shortages, "\n".join(f"•  {each}" for each in advice.shortages))

    def show_curve(self, study: Study | None) -> None:
        say_or_hide(self.trend, study.notes[0] if study else "")
        self._hint.setText(
            study.notes[1] if study else "Trains up to 12 times, on more and more walks."
        )
        self.view.setVisible(bool(study))
        if study and isinstance(chart := study.figures[0], Chart):
            self.view.show_figure(chart)
            QTimer.singleShot(0, self, lambda: self.ensureWidgetVisible(self.view, 0, 0))


def _same(entries: Sequence[ListedFile], others: Sequence[ListedFile]) -> bool:
    """Each listing makes new entries, but keeps the summary of a file that has not changed."""
    return [id(entry.summary) for entry in entries] == [id(other.summary) for other in others]


def _sample(path: Path) -> WalkSample | None:
    with suppress(SightwalkError, OSError):  # training names such a walk, with its reason
        return WalkSample.of(open_walk(path))
    return None


class ScoresPage(_Page):
    def __init__(self, adopt: QPushButton) -> None:
        super().__init__()
        self.subject, self.verdict = ElidedLabel("title"), label(wrap=True)
        self.scores, self.notes = TextTable("Scores"), label("", "muted", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = self.subject, row((self.verdict, 1), adopt), self.scores, self.notes
        self.lay_out(column(*parts, STRETCH, margin=_MARGIN))

    def show_scores(
        self, subject: str, table: Table, notes: str, comparison: ModelComparison | None
    ) -> None:
        self.subject.say(subject)
        say_or_hide(self.verdict, str(comparison or ""))
        set_role(self.verdict, "good" if comparison and comparison.is_better else "")
        self.scores.show_table(table)
        self.scores.setVisible(bool(table.rows))
        self.scores.fit_height()
        self.notes.setText(notes)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        for index in range(2, self.scores.columnCount()):
            self.scores.setColumnHidden(index, self.width() < _WIDE + 80)


class MistakesPage(_Page):
    """Sites hold their walks, and walks their worst stretches. The worst come first."""

    review_wanted = Signal(Path, float)

    def __init__(self, *actions: QPushButton) -> None:
        super().__init__()
        self.tree = TextTable("Mistakes", ["", *SHARE_COLUMNS, "Balanced accuracy"])
        self.tree.setRootIsDecorated(True)
        self.tree.setIndentation(14)
        self.tree.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.tree.setSelectionMode(QTreeWidget.SelectionMode.SingleSelection)
        self.tree.setExpandsOnDoubleClick(False)
        self.tree.itemClicked.connect(self._open)
        self.tree.itemActivated.connect(self._review)
        self._stretches: dict[QTreeWidgetItem, WrongStretch] = {}
        self._subject = ElidedLabel("muted")
        self._content = OrAdvice(holding(column(self._subject, (self.tree, 1), spacing=2)), "")
        self.lay_out(column(row(*actions, STRETCH), (self._content, 1), margin=_MARGIN))

    def show_mistakes(self, subject: str, evaluation: Evaluation | str) -> None:
        """Take, in place of an evaluation, what to say for want of one."""
        self._stretches.clear()
        self.tree.clear()
        if isinstance(evaluation, str):
            self._content.advise(evaluation)
            return
        self._subject.say(f"{subject}. Click a walk to see its worst stretch in Review.")
        root, several = self.tree.invisibleRootItem(), len(evaluation.by_site) > 1
        self.tree.headerItem().setText(0, "Site and walk" if several else "Walk")
        sites = {site.name: _row(root, site) for site in worst_first(evaluation.by_site) if several}
        for walk in worst_first(evaluation.by_walk):
            item = _row(sites.get(walk.site, root), walk)
            for stretch in walk.worst:
                self._stretches.setdefault(item, stretch)
                self._stretches[child := QTreeWidgetItem(item, [str(stretch)])] = stretch
                child.setFirstColumnSpanned(True)
        if worst := self.tree.topLevelItem(0):
            worst.setExpanded(not several)
        self._content.show_content()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.tree.setColumnHidden(self.tree.columnCount() - 1, self.width() < _WIDE)

    def _open(self, item: QTreeWidgetItem) -> None:
        item.setExpanded(item in self._stretches or not item.isExpanded())
        self._review(item)

    def _review(self, item: QTreeWidgetItem) -> None:
        if (stretch := self._stretches.get(item)) and stretch.file:
            self.review_wanted.emit(stretch.file, (stretch.start_s + stretch.end_s) / 2)


def _row(parent: QTreeWidgetItem, part: PartScores) -> QTreeWidgetItem:
    return QTreeWidgetItem(parent, [part.name, *part.shares(), str(part.scores or "one label")])


class PlotsPage(_Page):
    def __init__(self) -> None:
        super().__init__()
        self.views = [_plot() for _ in range(4)]
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._plots, self._advice = holding(self._grid), label("", "muted", wrap=True)
        self._advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._arrange()
        self.lay_out(column(self._plots, self._advice, margin=_MARGIN))

    def show_figures(self, figures: Sequence[Figure], otherwise: str = "") -> None:
        charts = [figure for figure in figures if not isinstance(figure, Map)]
        self._plots.setVisible(bool(charts))
        say_or_hide(self._advice, "" if charts else otherwise)
        for index, view in enumerate(self.views):
            view.setVisible(index < len(charts))
            if index < len(charts):
                view.show_figure(charts[index])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        for index, view in enumerate(self.views):
            self._grid.addWidget(view, *divmod(index, 2 if self.width() >= _WIDE else 1))
