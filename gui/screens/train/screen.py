"""Tick walks, train, compare the result with what it has to beat, and adopt it."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QProgressBar, QSizePolicy, QWidget

from sightwalk.core.charts import Figure, Map
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.job import SavedModel, TrainingJob
from sightwalk.core.los.progress import Progress
from sightwalk.core.wording import time_left
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.screens.train.panels import ModelList, TrainingForm
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import MODELS_FOLDER, Workspace
from sightwalk.gui.widgets.basics import (
    OrAdvice,
    TextTable,
    button,
    card,
    column,
    holding,
    label,
    row,
    say,
    say_or_hide,
)

_NOTES_HEIGHT = 84
_ADVICE = (
    "Tick the walks to learn from, and press Train.\n"
    "Some are kept out of training, to score the model on what it has not seen."
)


class TrainScreen(QWidget):
    def __init__(
        self, workspace: Workspace, tasks: Tasks, release: Callable[[], Awaitable[None]]
    ) -> None:
        """`release` lets go of any walk that is open for editing."""
        super().__init__()
        self._workspace, self._tasks, self._release = workspace, tasks, release
        self._job: TrainingJob | None = None
        self._busy = False
        self.finished: SavedModel | None = None
        self.form, self.models = TrainingForm(workspace), ModelList(workspace, tasks)
        self.train = button("Train", tasks.starter(self._train), "primary")
        self.cancel = button("Cancel", self._cancel)
        self.adopt = button("Use this model", tasks.starter(self._adopt), "primary")
        self.stage = label("", "muted", wrap=True)
        self.problem = label("", "alarm", wrap=True)  # with the campaign's file
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self.scores = TextTable()
        self.notes = QPlainTextEdit(readOnly=True)
        self.notes.setFixedHeight(_NOTES_HEIGHT)
        self._result = card(
            "Result on data held out", self.scores, row((self.notes, 1), self.adopt)
        )
        self._result.hide()
        self.views = [FigureView() for _ in range(4)]
        grid = QGridLayout()
        for index, view in enumerate(self.views):
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # all alike
            grid.addWidget(view, *divmod(index, 2))
        self._figures = OrAdvice(holding(grid), _ADVICE)

        actions = row((self.train, 1), self.cancel)
        left = card("Walks", (self.form, 1), self.problem, actions, self._bar, self.stage)
        side = holding(column((left, 1), card("Models", self.models)))
        side.setFixedWidth(320)
        self.setLayout(row(side, (column(self._result, (card("", self._figures), 1)), 1)))
        self.form.changed.connect(self._enable)
        workspace.model_changed.connect(self._enable)
        workspace.campaign_changed.connect(self._enable)
        workspace.opened.connect(self._reset)
        self._enable()

    def event(self, event: QEvent) -> bool:
        """Someone who comes back to this screen may have corrected the campaign's file."""
        is_back = event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate)
        if is_back and self._workspace.problem:
            self._tasks.start(self._workspace.refresh())
        return super().event(event)

    async def _train(self) -> None:
        self._busy = True
        self._enable()
        try:
            await self._release()
            await self._workspace.refresh()  # the campaign's file may have been edited by hand
            if self._workspace.problem or not (paths := self.form.ticked()):
                return
            options, in_use = self.form.options(), self._workspace.model_path
            start = in_use if self.form.adapt.isChecked() else None
            job = TrainingJob(paths, self._new_path(), options, in_use=in_use, start_from=start)
            await self._follow(job)
        finally:
            self._job, self._busy = None, False
            self._enable()

    async def _follow(self, job: TrainingJob) -> None:
        self._job = job
        self._result.hide()
        self._figures.advise("Reading the walks…")
        self._enable()
        try:
            self.finished = saved = await job.wait(self._show_progress)
        except (SightwalkError, OSError) as error:
            if self._job:  # or else it was cancelled, which has been said
                say(self.stage, explain(error), "alarm")
                self._figures.advise(explain(error))
            return
        say(self.stage, f"Saved as {saved.path.stem}.", "muted")
        self._show_result(saved)
        self._show_figures(saved.figures)
        self.models.refresh()

    def _new_path(self) -> Path:
        folder = self._workspace.folder / MODELS_FOLDER
        folder.mkdir(exist_ok=True)
        return folder / f"{datetime.now():%Y-%m-%d %H.%M.%S}.model"

    def _show_progress(self, progress: Progress) -> None:
        left_s = progress.seconds_left
        left = "" if left_s is None else f": about {time_left(left_s)} left"
        say(self.stage, progress.stage + left, "muted")
        self._bar.setValue(round(1000 * progress.fraction))
        self._show_figures(progress.curves)

    def _show_result(self, saved: SavedModel) -> None:
        evaluation = saved.evaluation
        self.scores.show_table(evaluation.table())
        self.scores.setVisible(bool(self.scores.rows))
        rows_height = len(self.scores.rows) * self.scores.sizeHintForRow(0)
        self.scores.setFixedHeight(self.scores.header().sizeHint().height() + rows_height + 4)
        lines = [evaluation.scope, *evaluation.inputs.lines(), *evaluation.notes]
        self.notes.setPlainText(self._workspace.shortened("\n".join(lines)))
        self._result.show()

    def _show_figures(self, figures: Sequence[Figure]) -> None:
        if charts := [figure for figure in figures if not isinstance(figure, Map)]:
            self._figures.show_content()
            for index, view in enumerate(self.views):
                view.setVisible(index < len(charts))
                if index < len(charts):
                    view.show_figure(charts[index])

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None
            say(self.stage, "Cancelled. The model in use is unchanged.", "muted")
            self._figures.advise(_ADVICE)

    def _reset(self) -> None:
        """Show nothing of the last campaign under this one's name."""
        self.stage.clear()
        self._cancel()
        self.finished = None
        self._result.hide()
        self._figures.advise(_ADVICE)

    async def _adopt(self) -> None:
        if self.finished:
            await self._workspace.adopt(self.finished.path)

    def _enable(self) -> None:
        running, problem = self._job is not None, self._workspace.problem
        say_or_hide(self.problem, problem)
        self.train.setEnabled(not (self._busy or problem) and bool(self.form.ticked()))
        self.form.setEnabled(not self._busy)
        self.cancel.setEnabled(running)
        self._bar.setVisible(running)
        adopted = bool(self.finished and self.finished.path == self._workspace.model_path)
        self.adopt.setEnabled(not adopted)
        self.adopt.setText("✓ In use" if adopted else "Use this model")
