"""Power against distance over the chosen walks, and what follows from the fit."""

import asyncio
from dataclasses import replace
from math import isfinite, nan

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QSizePolicy, QSpinBox, QWidget

from sightwalk.core.charts import Table
from sightwalk.core.errors import NotEnoughDataError, SightwalkError, explain
from sightwalk.core.live.session import LiveSession
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.pathloss.law import DEFAULT_COVERAGE
from sightwalk.core.pathloss.link import LinkMeter
from sightwalk.core.pathloss.readings import Conditions, analyzer_of
from sightwalk.core.pathloss.results import (
    PathLoss,
    Requirement,
    fit_chart,
    readings_chart,
    residual_chart,
)
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.wording import LINK
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.services.stamps import stamp_of
from sightwalk.gui.services.tasks import CancelledByUserError, Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    OrAdvice,
    button,
    card,
    column,
    holding,
    label,
    named,
    row,
)
from sightwalk.gui.widgets.choices import NarrowChoice, device_names
from sightwalk.gui.widgets.lists import TextTable

_USUAL_TARGET_DBM = -67  # what site surveys commonly ask for
_ALL_GROUPS = "Side by side"
_MOST_ROWS = 6  # of the table; more scroll


class PathLossScreen(QWidget):
    def __init__(self, session: LiveSession, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._session, self._workspace, self._tasks = session, workspace, tasks
        self.result: PathLoss | None = None
        self._fitted: object = None  # what is shown, or is being fitted
        self.source = named(NarrowChoice(8), "Power of")
        self.source.setMaximumWidth(300)
        self.source.currentTextChanged.connect(self._refit)
        self.group, self._chosen_group = named(NarrowChoice(8), "Group of readings"), _ALL_GROUPS
        self.group.setMaximumWidth(400)
        self.group.hide()
        self.group.currentIndexChanged.connect(self._draw)
        self.apart = QCheckBox("LOS and NLOS apart")
        self.apart.setChecked(True)
        self.apart.toggled.connect(self._draw)
        self.scope = ElidedLabel("muted", asks_for_room=True)
        self.all_walks = button("Use every walk", lambda: workspace.select([]))
        self.fit, self.residuals = FigureView(), FigureView()
        self.charts = OrAdvice(holding(row((self.fit, 3), (self.residuals, 2))), "")
        self.charts.setMinimumHeight(190)
        self.fits = TextTable("Fits")
        self.notes = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Notes")
        self.notes.setMinimumHeight(60)
        self.notes.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.implied, self.implied_note = label("", "figure"), ElidedLabel("muted")

        self.until_lost = QCheckBox("Until it is lost")
        self.until_lost.setChecked(True)
        self.target = QSpinBox(minimum=-140, maximum=20, value=_USUAL_TARGET_DBM, suffix=" dBm")
        self.coverage = QSpinBox(
            minimum=1, value=round(100 * DEFAULT_COVERAGE), suffix="% of places"
        )
        self.target.setAccessibleName("Level to reach")
        self.coverage.setAccessibleName("Coverage")
        self.until_lost.toggled.connect(self._show_fits)
        self.target.valueChanged.connect(self._show_fits)
        self.coverage.valueChanged.connect(self._show_fits)

        top = row(label("Power of"), (self.source, 9), (self.group, 9), self.apart, STRETCH)
        top.addWidget(self.scope)
        top.addWidget(self.all_walks)
        reach = row(label("Reach"), self.until_lost, self.target, label("at"), self.coverage)
        now = row(label("DISTANCE NOW", "heading"), self.implied, (self.implied_note, 1))
        self.setLayout(
            column(
                (card("", top, (self.charts, 1)), 2),
                (card("", row(reach, STRETCH), self.fits, now, (self.notes, 1), spacing=4), 1),
            )
        )
        workspace.entries_changed.connect(self._refit)
        workspace.selection_changed.connect(self._refit)
        workspace.library_changed.connect(self._list_sources)
        session.capture.health_changed.connect(self._show_distance)
        self._list_sources()

    def showEvent(self, event: QShowEvent) -> None:
        self._refit()

    def _list_sources(self) -> None:
        names = [LINK, *device_names(self._workspace.library)]
        self.source.refill(names, self.source.currentText())
        self._fitted = None
        self._refit()

    def _refit(self) -> None:
        if self.isVisible():
            self._tasks.start(self._fit_if_changed(), replaces="path loss check")

    async def _fit_if_changed(self) -> None:
        workspace = self._workspace
        self.all_walks.setVisible(bool(workspace.selected))
        wanted = self.source.currentText(), workspace.problem, self._what_to_do_first()
        stamp = await asyncio.to_thread(stamp_of, workspace.selected or [workspace.folder])
        if (wanted, stamp) != self._fitted:
            self._fitted = wanted, stamp
            self._tasks.start(self._fit_walks(), replaces="path loss")

    async def _fit_walks(self) -> None:
        workspace, name = self._workspace, self.source.currentText()
        self._show(None, Inputs(), [])
        if advice := self._what_to_do_first():
            self.charts.advise(advice)
            return
        self.charts.advise("Fitting…")
        measured = (None, "") if name == LINK else (workspace.library, name)
        try:
            reading = asyncio.to_thread(walk_readings, workspace.sources(), *measured)
            readings = await self._tasks.watch("path loss", "Fitting path loss", reading)
        except CancelledByUserError as error:
            self._fitted = None
            self.charts.advise(f"{error} Choose fewer walks, or open this screen again.")
            return
        except (SightwalkError, OSError) as error:
            self.charts.advise(workspace.shortened(explain(error)))
            return
        try:
            result = await asyncio.to_thread(fit_path_loss, readings)
        except NotEnoughDataError as lack:
            self._show(None, readings.inputs, [explain(lack)])
            self.charts.show_content()
            self.fit.show_figure(readings_chart(readings, name))
        else:
            self._show(result, result.inputs, list(result.advice))

    def _what_to_do_first(self) -> str:
        """Put the commonest reasons for having no fit in the window's own terms."""
        workspace = self._workspace
        chosen = [workspace.entry(path) for path in workspace.selected] or workspace.entries
        summaries = [entry.summary for entry in chosen if entry and entry.summary]
        if len(summaries) < len(chosen) or (workspace.listing.tables and not workspace.selected):
            return ""
        if not (marked := [summary for summary in summaries if summary.distance_m]):
            return "Record a walk with distance points, or mark distances in Review."
        if self.source.currentText() == LINK and not any(summary.packets for summary in marked):
            return "There are no Wi-Fi packets here. Choose a device under Power of."
        return ""

    def _show(self, result: PathLoss | None, inputs: Inputs, advice: list[str]) -> None:
        self.result, groups = result, result.groups if result else []
        if self.group.count() > 1:  # the list is empty during a refit
            self._chosen_group = self.group.currentText()
        self.group.refill([_ALL_GROUPS, *(group.name for group in groups)], self._chosen_group)
        self.group.setVisible(len(groups) > 1)
        self.scope.say(result.scope if result else "")
        used = [f"Read from {', '.join(map(str, inputs.used))}."] if inputs.used else []
        notes = "\n".join([*advice, *inputs.lines(), *used])
        self.notes.setPlainText(self._workspace.shortened(notes))
        self.residuals.setVisible(result is not None)
        self._show_fits()
        self._show_distance()

    def _show_fits(self) -> None:
        until_lost = self.until_lost.isChecked()
        self.target.setEnabled(not until_lost)
        if self.result:
            target_dbm = None if until_lost else self.target.value()
            wanted = Requirement(target_dbm, self.coverage.value() / 100)
            self.result = replace(self.result, wanted=wanted)
        self.fits.show_table(self.result.table() if self.result else Table(["No fit"], []))
        self.fits.fit_height(_MOST_ROWS)
        self._draw()

    def _draw(self) -> None:
        if not (result := self.result):
            return
        title, apart = self.source.currentText(), self.apart.isChecked()
        if (index := self.group.currentIndex()) > 0:
            title = self.group.currentText()
            result = replace(result, groups=[result.groups[index - 1]])
        self.charts.show_content()
        self.fit.show_figure(fit_chart(result, title, apart=apart))
        self.residuals.show_figure(residual_chart(result, apart=apart))

    def _present(self) -> tuple[Conditions, float]:
        """Give what the live signal is of, and its power."""
        name, capture = self.source.currentText(), self._session.capture
        campaign = self._workspace.campaign
        site = campaign.plan.site if campaign else ""
        if name == LINK:
            meter, card = LinkMeter(), capture.health.csi
            meter.add(capture.recent_packets(1.0))
            signal = Conditions(name, receiver=card.radio, site=site, unit=card.unit)
            return signal.completed_by(meter.latest), meter.latest_dbm
        analyzer, detection = capture.health.spectrum, self._session.interferers.on_air.detection
        receiver = analyzer_of(analyzer.instrument)
        heard = (d.recent_dbm for d in (detection.devices if detection else ()) if d.name == name)
        return Conditions(name, receiver=receiver, site=site, unit=analyzer.unit), next(heard, nan)

    def _why_no_power(self) -> str:
        no_rssi = self.source.currentText() == LINK and self._session.capture.trace.lacks_rssi
        return "This radio reports no RSSI." if no_rssi else "It is not being heard."

    def _show_distance(self) -> None:
        if not self.isVisible():
            return
        signal, power_dbm = self._present()
        if not self.result:
            figure, note = "–", "It needs a fit."
        elif not isfinite(power_dbm):
            figure, note = "–", self._why_no_power()
        else:
            figure, note = self.result.implied_distance(
                signal, self._session.annotations.label, power_dbm
            )
        self.implied.setText(figure)
        self.implied_note.say(note)
