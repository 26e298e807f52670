"""How good the model is, what to label next, and where it is wrong. Also training by hand."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QTabWidget, QWidget

from sightwalk.core.charts import Figure, Table
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.background import dated_path
from sightwalk.core.los.card import read_card
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.evaluation.results import Evaluation, Unscored, card_table
from sightwalk.core.los.job import (
    SavedModel,
    TrainingJob,
    leave_sites_out,
    plot_learning,
    score_model,
)
from sightwalk.core.los.progress import Progress
from sightwalk.core.los.stored_figures import read_figures
from sightwalk.core.system.child import Child
from sightwalk.core.wording import time_left
from sightwalk.gui.screens.train.form import TrainingOptionsDialog, WalkPicker
from sightwalk.gui.screens.train.models import ModelList, ModelStanding, model_name
from sightwalk.gui.screens.train.pages import DonePage, MistakesPage, PlotsPage, ScoresPage
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    button,
    card,
    column,
    holding,
    label,
    named,
    row,
    say,
    say_or_hide,
)

_SIDE_WIDTH = 250, 440  # the least and the most
_NOT_SCORED = "Score the chosen model on the ticked walks, or train one, to see where it is wrong."
_NO_PLOTS = "This model was saved with no plots. Score it, or train a new one."


class TrainScreen(QWidget):
    """It runs one job at a time. Its last three pages always show the same model or result."""

    def __init__(
        self, workspace: Workspace, tasks: Tasks, release: Callable[[], Awaitable[None]]
    ) -> None:
        """`release` lets go of any walk that is open for editing."""
        super().__init__()
        self._workspace, self._tasks, self._release = workspace, tasks, release
        self._job: Child[Any] | None = None
        self._busy = self._cancelled = False
        self._has_result = False  # or else the pages show what a model was saved with
        self.finished: SavedModel | None = None
        self.form, self.options = WalkPicker(workspace), TrainingOptionsDialog(self, workspace)
        self.models, self.standing = ModelList(workspace, tasks), ModelStanding(workspace, tasks)
        self.train = self._job_button("Train", self._train)
        self.plot = self._job_button("Plot accuracy against walks", self._plot)
        self.score = self._job_button("Score the chosen model", self._score)
        self.by_site = self._job_button("Leave each site out", self._leave_sites_out)
        self.by_site.setToolTip("Trains without each site in turn, and scores on that site")
        self.cancel = button("Cancel", self._cancel)
        self.adopt = button("Use this model", tasks.starter(self._adopt), "primary")
        self._show_options = button("Options…", self.options.open)
        self.stage = label("", "muted", wrap=True)
        self.problem = label("", "alarm", wrap=True)  # with the campaign's file
        self._bar = named(QProgressBar(maximum=1000, textVisible=False), "Progress")
        self.done, self.result = DonePage(self.plot), ScoresPage(self.adopt)
        self.mistakes, self.plots = MistakesPage(self.score, self.by_site), PlotsPage()
        self.pages = QTabWidget()
        self._lay_out()
        self.form.changed.connect(self._follow_walks)
        self.models.picked.connect(self._show_picked)
        self.models.refreshed.connect(self._follow_models)
        self.options.finished.connect(self._enable)
        workspace.campaign_changed.connect(self._enable)
        workspace.opened.connect(self._reset)
        self._reset()

    def event(self, event: QEvent) -> bool:
        """Someone who comes back to this screen may have corrected the campaign's file."""
        is_back = event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate)
        if is_back and self._workspace.problem:
            self._tasks.start(self._workspace.refresh())
        if event.type() == QEvent.Type.Show:
            self._follow_walks()
        elif event.type() == QEvent.Type.Hide:
            self._tasks.cancel("advice")
        return super().event(event)

    def _lay_out(self) -> None:
        self.pages.addTab(self.done, "When am I done?")
        self.pages.addTab(self.result, "Scores")
        self.pages.addTab(self.mistakes, "Where is it wrong?")
        self.pages.addTab(self.plots, "Plots")
        actions = row((self.train, 1), self._show_options, self.cancel)
        walks = card("Walks", (self.form, 1), self.problem, actions, self._bar, self.stage)
        side = holding(column((walks, 3), (card("Models", self.models), 1)))
        side.setMinimumWidth(_SIDE_WIDTH[0])
        side.setMaximumWidth(_SIDE_WIDTH[1])
        answers = column(card("", self.standing), (self.pages, 1), spacing=2)
        self.setLayout(row((side, 1), (answers, 2)))

    def _job_button(self, text: str, work: Callable[[list[Path]], Awaitable[None]]) -> QPushButton:
        return button(text, lambda: self._tasks.start(self._run(work)))

    async def _run(self, work: Callable[[list[Path]], Awaitable[None]]) -> None:
        self._busy = True
        self._enable()
        try:
            await self._release()
            await self._workspace.refresh()  # the campaign's file may have been edited by hand
            if not self._workspace.problem and (paths := self.form.ticked()):
                say(self.stage, "Starting", "muted")
                await work(paths)
        except (SightwalkError, OSError) as error:
            if not self._cancelled:  # which has been said
                say(self.stage, self._workspace.shortened(explain(error)), "alarm")
            if not self._has_result:
                self._show_model()
        finally:
            self._job, self._busy, self._cancelled = None, False, False
            self._enable()

    async def _wait(self, job: Child[Any]) -> Any:
        self._job = job
        self._bar.setValue(0)
        self._enable()
        result = await job.wait(self._show_progress)
        self.stage.clear()
        return result

    async def _train(self, paths: list[Path]) -> None:
        in_use, output = self._workspace.model_path, dated_path(self._workspace.folder)
        output.parent.mkdir(exist_ok=True)
        start = in_use if self.options.adapt.isChecked() else None
        job = TrainingJob(paths, output, self.options.options(), in_use=in_use, start_from=start)
        self._has_result = False
        self.plots.show_figures([], "Reading the walks…")
        self.pages.setCurrentWidget(self.plots)
        self.finished = saved = await self._wait(job)
        say(self.stage, f"Saved as {saved.path.stem}.", "muted")
        self.models.refresh(saved.path)
        self._show_model()
        self.pages.setCurrentWidget(self.result)

    async def _plot(self, paths: list[Path]) -> None:
        job = Child("Plotting", plot_learning, paths, self.options.options())
        self.done.show_curve(await self._wait(job))

    async def _score(self, paths: list[Path]) -> None:
        model = self.models.chosen
        evaluation = await self._wait(Child("Scoring", score_model, paths, model))
        self._show_result(model_name(model), evaluation, evaluation.figures())

    async def _leave_sites_out(self, paths: list[Path]) -> None:
        job = Child("Scoring", leave_sites_out, paths, self.options.options())
        evaluation = await self._wait(job)
        self._show_result("Each site left out", evaluation, evaluation.figures())

    def _show_progress(self, progress: Progress) -> None:
        left_s = progress.seconds_left
        left = "" if left_s is None else f": about {time_left(left_s)} left"
        say(self.stage, progress.stage + left, "muted")
        self._bar.setValue(round(1000 * progress.fraction))
        if progress.curves and isinstance(self._job, TrainingJob):
            self.plots.show_figures(progress.curves)

    def _show_result(
        self,
        subject: str,
        evaluation: Evaluation | Unscored,
        figures: Sequence[Figure],
        comparison: ModelComparison | None = None,
    ) -> None:
        lines = [evaluation.scope, *evaluation.notes, *evaluation.inputs.lines()]
        notes = self._workspace.shortened("\n".join(lines))
        self.result.show_scores(subject, evaluation.table(), notes, comparison)
        scored = evaluation if isinstance(evaluation, Evaluation) else evaluation.scope
        self.mistakes.show_mistakes(subject, scored)
        self.plots.show_figures(figures, evaluation.scope)
        self._has_result = True
        self.adopt.setVisible(bool(comparison and comparison.is_better))

    def _show_model(self) -> None:
        path, saved = self.models.chosen, self.finished
        if saved and saved.path == path:
            self._show_result(model_name(path), saved.evaluation, saved.figures, saved.comparison)
            return
        try:
            stored, figures = read_card(path), read_figures(path)
            table, notes = card_table(stored, "When trained"), f"{stored.summary}."
        except (SightwalkError, OSError) as error:
            table, figures, notes = Table([""], []), [], explain(error)
        learned = self._workspace.learning.learned
        comparison = learned.comparison if learned and learned.path == path else None
        self.result.show_scores(model_name(path), table, notes, comparison)
        self.mistakes.show_mistakes("", _NOT_SCORED)
        self.plots.show_figures(figures, _NO_PLOTS)
        self._has_result = False
        self.adopt.hide()

    def _show_picked(self) -> None:
        self._show_model()
        if self.pages.currentWidget() is self.done:
            self.pages.setCurrentWidget(self.plots)

    def _follow_models(self) -> None:
        if not self._has_result:
            self._show_model()
        self._enable()

    def _follow_walks(self) -> None:
        if self.isVisible():
            self._tasks.start(self.done.advise(self.form.ticked_entries()), replaces="advice")
        self._enable()

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job, self._cancelled = None, True
            say(self.stage, "Cancelled. The model in use is unchanged.", "muted")

    def _reset(self) -> None:
        """Show nothing of the last campaign under this one's name."""
        self.stage.clear()
        self._cancel()
        self.finished = None
        self.done.show_curve(None)
        self._show_model()
        self._enable()

    async def _adopt(self) -> None:
        if self.finished:
            await self._workspace.adopt(self.finished.path)

    def _enable(self) -> None:
        running, problem = self._job is not None, self._workspace.problem
        say_or_hide(self.problem, problem)
        ticked = self.form.ticked_entries()
        ready = bool(ticked) and not (self._busy or problem)
        for each in (self.train, self.plot, self.score):
            each.setEnabled(ready)
        self.by_site.setEnabled(ready and len({entry.site for entry in ticked}) > 1)
        self.form.setEnabled(not self._busy)
        self._show_options.setText("Options…" if self.options.are_usual else "Options (changed)…")
        self._show_options.setVisible(not running)
        self.cancel.setEnabled(running)
        self.cancel.setVisible(running)
        self._bar.setVisible(running)
        adopted = bool(self.finished and self.finished.path == self._workspace.model_path)
        self.adopt.setEnabled(not adopted)
        self.adopt.setText("✓ In use" if adopted else "Use this model")
