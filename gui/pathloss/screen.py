"""Power against distance over the chosen walks, and what follows from the fit."""

import asyncio
from math import isfinite, nan

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from sightwalk.core.charts import Table
from sightwalk.core.errors import NotEnoughDataError, SightwalkError, explain
from sightwalk.core.pathloss.figures import fit_chart, readings_chart, residual_chart
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.gathering import path_readings
from sightwalk.core.pathloss.law import PathLoss
from sightwalk.core.pathloss.link import LinkMeter
from sightwalk.core.wording import LINK, count, metres
from sightwalk.gui.live.bench import Bench
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.tasks import Tasks
from sightwalk.gui.widgets.basics import (
    STRETCH,
    OrAdvice,
    button,
    card,
    column,
    holding,
    label,
    row,
)
from sightwalk.gui.widgets.source_choice import SourceChoice
from sightwalk.gui.widgets.table import TextTable
from sightwalk.gui.workspace import Workspace


class PathLossScreen(QWidget):
    def __init__(self, bench: Bench, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._bench, self._workspace, self._tasks = bench, workspace, tasks
        self.result: PathLoss | None = None
        self.source = SourceChoice(workspace)
        self.source.setMinimumWidth(220)
        self.source.currentTextChanged.connect(self._refit)
        self.apart = QCheckBox("LOS and NLOS apart")
        self.apart.setChecked(True)
        self.apart.toggled.connect(self._draw)
        self.scope = label("", "muted")
        self.all_walks = button("Use every walk", lambda: workspace.select([]))
        self.fit, self.residuals = FigureView(), FigureView()
        self.charts = OrAdvice(holding(row((self.fit, 3), (self.residuals, 2))), "")
        self.fits = TextTable()
        self.fits.setFixedHeight(106)
        self.advice = label("", "warning", wrap=True)
        self.implied, self._implied_note = label("", "figure"), label("", "muted", wrap=True)
        distance = card("Distance now", self.implied, self._implied_note, STRETCH)
        distance.setFixedWidth(240)
        top = row(label("Power of"), self.source, self.apart, STRETCH, self.scope, self.all_walks)
        bottom = row((card("", self.fits, self.advice), 1), distance)
        self.setLayout(column((card("", top, (self.charts, 1)), 1), bottom))
        workspace.entries_changed.connect(self._refit)
        workspace.selection_changed.connect(self._refit)
        workspace.library_changed.connect(self._refit)
        bench.station.health_changed.connect(self._show_distance)

    def showEvent(self, event: QShowEvent) -> None:
        self._refit()

    def _refit(self) -> None:
        if self.isVisible():
            self._tasks.start(self._fit_walks(), replaces="path loss")

    async def _fit_walks(self) -> None:
        workspace, name = self._workspace, self.source.currentText()
        marked = [e for e in workspace.entries if e.summary and e.summary.distance_m]
        paths = workspace.selected or [entry.path for entry in marked if not entry.excluded]
        whose = "chosen in the list" if workspace.selected else "with marks"
        self.scope.setText(f"{count(len(paths), 'walk')} {whose}")
        self.all_walks.setVisible(bool(workspace.selected))
        self._show(None, [])
        if not paths:
            self.charts.advise("Record a walk with distance points, or mark distances in Review.")
            return
        entries = [workspace.entry(path) for path in paths]
        if name == LINK and all(e and e.summary and not e.summary.packets for e in entries):
            self.charts.advise("There are no Wi-Fi packets here. Choose a device under Power of.")
            return
        self.charts.advise("Fitting…")
        notes: list[str] = []
        library = None if name == LINK else workspace.library
        try:
            readings = await asyncio.to_thread(path_readings, paths, library, name, notes.append)
        except (SightwalkError, OSError) as error:
            self.charts.advise(explain(error))
            return
        try:
            result = await asyncio.to_thread(fit_path_loss, readings)
        except NotEnoughDataError as lack:
            self._show(None, [explain(lack)])
            self.charts.advise(explain(lack))
            if len(readings):
                self.charts.show_content()
                self.fit.show_figure(readings_chart(readings, name))
        else:
            self._show(result, [*result.advice.values(), *notes[:2]])

    def _show(self, result: PathLoss | None, advice: list[str]) -> None:
        self.result = result
        self.fits.show_table(result.table() if result else Table(["No fit"], []))
        self.advice.setText(" ".join(advice))
        self.advice.setVisible(bool(advice))
        self.residuals.setVisible(result is not None)
        self._draw()
        self._show_distance()

    def _draw(self) -> None:
        if self.result:
            apart = self.apart.isChecked()
            self.charts.show_content()
            self.fit.show_figure(fit_chart(self.result, self.source.currentText(), apart=apart))
            self.residuals.show_figure(residual_chart(self.result, apart=apart))

    def _present_dbm(self) -> float:
        name = self.source.currentText()
        if name == LINK:
            meter = LinkMeter()
            meter.add(self._bench.station.recent_packets(1.0))
            return meter.latest_dbm
        detection = self._bench.interferers.on_air.detection
        return (
            next((d.recent_dbm for d in detection.devices if d.name == name), nan)
            if detection
            else nan
        )

    def _show_distance(self) -> None:
        if not self.isVisible():
            return
        power_dbm = self._present_dbm()
        if not self.result or not isfinite(power_dbm):
            self.implied.setText("–")
            self._implied_note.setText(
                "It is not being heard." if self.result else "It needs a fit."
            )
            return
        label = self._bench.labeller.label
        fit = self.result.apart.get(label, self.result.together)
        distance_m, (near_m, far_m) = fit.distance_m(power_dbm), fit.distances_m(power_dbm)
        whose = label.word if label in self.result.apart else "common"
        known = isfinite(distance_m)
        self.implied.setText(f"about {metres(distance_m)}" if known else "–")
        self._implied_note.setText(
            f"Likely {metres(near_m)} to {metres(far_m)}, "
            f"from {power_dbm:.0f} dBm and the {whose} fit."
            if known
            else "Power hardly falls with distance in this fit."
        )
