"""The spectrum and what is heard in it, live or in a stretch of a recording."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QTabWidget, QWidget

from sightwalk.core.capture.health import StreamHealth, StreamState
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.channel_use import (
    ChannelUse,
    link_advice,
    link_channel,
    recommended,
)
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.interference.sources import Findings, Sources
from sightwalk.core.interference.spectrum import SweepWaterfall
from sightwalk.core.interference.stretch import Stretch
from sightwalk.core.live import HISTORY_S
from sightwalk.core.live.analyses.hunt import Target
from sightwalk.core.live.analyses.interferers import OnAir
from sightwalk.core.live.session import LiveSession
from sightwalk.core.live.spectrum import LiveSpectrum
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.measurements.channels import Channel
from sightwalk.core.system.clock import now
from sightwalk.core.wording import clock, count
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.plots.spectrum import WATERFALL_ROWS
from sightwalk.gui.screens.interference.channels_page import ChannelsPage
from sightwalk.gui.screens.interference.learn_wizard import LearnWizard, Step
from sightwalk.gui.screens.interference.library_page import LibraryPage
from sightwalk.gui.screens.interference.meter import HotColdMeter
from sightwalk.gui.screens.interference.source_list import HeardPanel
from sightwalk.gui.screens.interference.spectrum_page import SpectrumPage
from sightwalk.gui.screens.interference.stretch_bar import StretchBar, StretchSurvey
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.services.stamps import stamp_of
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import (
    ElidedLabel,
    OrAdvice,
    button,
    card,
    column,
    holding,
    named,
    row,
)
from sightwalk.gui.widgets.dialogs import confirm

_REDRAW_S = 0.15
_CATCH_UP_S = HISTORY_S / 3  # while hidden: just often enough that the peak trace misses nothing
_SIDE_WIDTHS = 250, 460
_NO_ANALYZER = (
    "No spectrum analyzer is connected.\nPress Connect to choose one, or look at a chosen walk."
)

# An unknown's name holds only among the findings that numbered it: a survey, or None for live.
_Chosen = tuple[StretchSurvey | None, str]


class InterferenceScreen(QWidget):
    def __init__(
        self, session: LiveSession, workspace: Workspace, sounds: Sounds, tasks: Tasks
    ) -> None:
        super().__init__()
        self._session, self._workspace, self._tasks = session, workspace, tasks
        self._capture = session.capture
        self.live = LiveSpectrum()
        self._on_air: OnAir | None = None
        self._survey: StretchSurvey | None = None
        self._followed: object = None  # the stamp of the walk that is shown
        self._due_s = 0.0
        self._hunted: _Chosen | None = None
        self._kept: _Chosen | None = None
        self._link: Channel | None = None
        self.spectrum, self.channels = SpectrumPage(), ChannelsPage()
        self.unmixed, self.over_time = FigureView(), FigureView()
        self.learn = button("Learn a device", lambda: tasks.start(self._learn(Step.OFF)), "primary")
        self.learn_background = button(
            "Learn the background", lambda: tasks.start(self._learn(Step.BACKGROUND))
        )
        self.library = LibraryPage(workspace, tasks, self.learn, self.learn_background)
        self.wizard = LearnWizard(session.capture, workspace, sounds, tasks)
        self.source = named(QComboBox(), "Sweeps to show")
        self.source.addItems(["Live", "Chosen walk"])
        self.stretch_bar = StretchBar(self.spectrum, workspace, tasks)
        self.reset = button("Reset", self._reset)
        self.reset.setToolTip(
            "Start the traces, the share of time and the ranking of channels afresh"
        )
        self.heard = HeardPanel(tasks.starter(self._hunt), tasks.starter(self._keep))
        self.meter = HotColdMeter(session, sounds)
        self._lay_out()
        self._connect()
        if not session.capture.setup.analyzer and workspace.selected:
            self.source.setCurrentIndex(1)

    @property
    def found(self) -> Findings | None:
        if self._live:
            return self.live.sources.found
        return self._survey.history if self._survey else None

    @property
    def uses(self) -> Sequence[ChannelUse]:
        if self.found is None:
            return ()
        return self.live.channels.uses() if self._live else self.found.channels

    def show_stretch(self, path: Path, start_s: float, end_s: float) -> None:
        self._workspace.select([path])
        self.stretch_bar.remember(path, (start_s, end_s))
        self._followed = None
        self.source.setCurrentIndex(1)
        self.tabs.setCurrentWidget(self.spectrum_pane)
        self._follow_source()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_source()

    def hideEvent(self, event: QHideEvent) -> None:
        if not self._survey:  # nobody is waiting for it now
            self.stretch_bar.close_walk()
            self._followed = None

    def _lay_out(self) -> None:
        self.spectrum_pane = OrAdvice(self.spectrum, "")
        self.channels_pane = OrAdvice(self.channels, "")
        self.powers_pane = OrAdvice(holding(column((self.unmixed, 1), (self.over_time, 1))), "")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.spectrum_pane, "Spectrum")
        self.tabs.addTab(self.channels_pane, "Channels")
        self.tabs.addTab(self.powers_pane, "Powers")
        self.tabs.addTab(self.library, "Library")
        self.about, self.warnings = ElidedLabel("muted"), ElidedLabel("warning")
        bar = row(self.source, (self.about, 1), self.stretch_bar, self.reset, spacing=6)
        self.pages = QStackedWidget()
        self.pages.addWidget(holding(column((self.tabs, 1), self.warnings, bar, spacing=4)))
        self.pages.addWidget(self.wizard)

        self._meter_card = card("", self.meter, margin=8)
        self._meter_card.hide()
        side = holding(column((card("", self.heard, margin=8), 1), self._meter_card))
        side.setMinimumWidth(_SIDE_WIDTHS[0])
        side.setMaximumWidth(_SIDE_WIDTHS[1])
        self.setLayout(row((card("", self.pages, margin=6), 5), (side, 2)))

    def _connect(self) -> None:
        self._capture.ticked.connect(self._tick)
        self.source.currentIndexChanged.connect(lambda: self.heard.list.choose(None))
        self.source.currentIndexChanged.connect(self._follow_source)
        self._workspace.selection_changed.connect(self._follow_source)
        self._workspace.library_changed.connect(self._follow_library)
        self.tabs.currentChanged.connect(self._draw_page)
        self.stretch_bar.opened.connect(self._show_walk)
        self.stretch_bar.failed.connect(self._show_nothing)
        self.stretch_bar.surveyed.connect(self._show_survey)
        self.heard.list.chosen_changed.connect(self._follow_chosen)
        self.meter.target_changed.connect(
            lambda: self._meter_card.setVisible(bool(self.meter.target))
        )
        self.wizard.saved.connect(self._follow_saved)
        self.wizard.ended.connect(lambda: self.pages.setCurrentIndex(0))

    @property
    def _live(self) -> bool:
        return self.source.currentIndex() == 0

    @property
    def _info(self) -> WalkInfo:
        """Give the unit of what is shown, and whether it is simulated."""
        if not self._live and self.stretch_bar.walk:
            return self.stretch_bar.walk.info
        health = self._capture.health.spectrum
        return WalkInfo(simulated=health.simulated, spectrum_unit=health.unit)

    def _follow_library(self) -> None:
        self._followed = None
        self._follow_source()

    def _follow_source(self) -> None:
        if not self.isVisible():
            return
        before, chosen = self._followed, self._workspace.selected
        self._followed = None if self._live else stamp_of(chosen[:1])
        if before and before == self._followed:
            return
        self._on_air, self._survey, self._due_s = None, None, 0.0
        self.reset.setVisible(self._live)
        self.stretch_bar.setVisible(not self._live)
        self.stretch_bar.close_walk()
        self.spectrum.mouse.chooses_time = not self._live
        self.spectrum.plot.stale = False
        self.warnings.hide()
        self.heard.heading.setText(
            f"HEARD IN THE LAST {WINDOW_S:.0f} s" if self._live else "HEARD IN THIS STRETCH"
        )
        if self._live:
            self.spectrum.plot.trace_alone = False
            self.spectrum.plot.show_stretch(None)
            self._tick()
        elif chosen:
            self._show_nothing(f"Reading {chosen[0].stem}…")
            self.stretch_bar.open(chosen[0])
        else:
            self._show_nothing("Choose a walk in the list.")

    def _tick(self) -> None:
        if (now_s := now()) < self._due_s:
            return
        seen = self.isVisible() and not self.window().isMinimized()
        self._due_s = now_s + (_REDRAW_S if seen else _CATCH_UP_S)
        self.live.catch_up(self._capture.sweeps)
        on_air = self._session.interferers.on_air
        if changed := on_air is not self._on_air:
            self._on_air = on_air
            self.live.follow(on_air.detection, now_s)
        if not seen:
            return
        if self.meter.target:
            self.meter.refresh()
        if self._live:
            self._draw_live(now_s)
        if self._live and changed:
            health = self._capture.health.spectrum
            off = health.state is StreamState.OFF
            self._show_found(self.live.sources, _NO_ANALYZER if off else on_air.problem)

    def _draw_live(self, now_s: float) -> None:
        capture, statistics = self._capture, self.live.statistics
        health = capture.health.spectrum
        if statistics and health.state is not StreamState.OFF:
            self.spectrum_pane.show_content()
            lasted = clock(statistics.end_s - statistics.start_s)
            self.about.say(f"{count(statistics.sweep_count, 'sweep')} in {lasted}")
            if self.spectrum.isVisible():
                shown_s = now_s - HISTORY_S, now_s
                waterfall = SweepWaterfall.of(capture.sweeps, shown_s, WATERFALL_ROWS)
                self.spectrum.plot.stale = waterfall.ends_in_gap
                self.spectrum.plot.show_waterfall(waterfall, shown_s, now_s)
                self.spectrum.show_statistics(statistics, health.unit)
        else:
            self.spectrum_pane.advise(_waiting(health))
            self.about.say("")

    def _reset(self) -> None:
        self.live.reset(self._capture.sweeps)
        self._on_air, self._due_s = None, 0.0

    def _show_nothing(self, why: str) -> None:
        why = self._workspace.shortened(why)
        self.spectrum_pane.advise(why)
        self.about.say("")
        self._show_survey(None, why)

    def _show_walk(self) -> None:
        walk, statistics = self.stretch_bar.walk, self.spectrum.plot.statistics
        assert walk
        self.spectrum_pane.show_content()
        simulated = ", simulated" if walk.info.simulated else ""
        self.about.say(f"{count(statistics.sweep_count, 'sweep')} of {walk.name}{simulated}")
        self.warnings.say(" ".join(walk.info.warnings))
        self.warnings.setVisible(bool(walk.info.warnings))

    def _show_survey(self, survey: StretchSurvey | None, problem: str) -> None:
        self._survey, sources = survey, Sources()
        sources.follow(survey.history if survey else None)
        self._show_found(sources, problem)

    def _show_found(self, sources: Sources, problem: str) -> None:
        self._link = self.spectrum.plot.link = self._find_link()
        advice = [link_advice(self.found, self._link)] if self.found and self._link else []
        if best := recommended(self.uses):
            channel = f"{best.channel.number} at {best.channel.band}"
            advice.append(f"Best channel: {channel}, {best.condition}.")
        said = problem and problem == self.spectrum_pane.advice
        lack = "There is nothing to list yet." if said else problem
        self.heard.show_heard(sources.listed(self._info.spectrum_unit), lack, " ".join(advice))
        for pane in (self.channels_pane, self.powers_pane):
            if self.found:
                pane.show_content()
            else:
                pane.advise(problem)
        self._draw_page()

    def _find_link(self) -> Channel | None:
        if not self._live:
            return self._survey.history.link if self._survey else None
        campaign = self._workspace.campaign
        return link_channel(
            self._capture.recent_packets(1), campaign.plan.channel if campaign else None
        )

    def _draw_page(self) -> None:
        unit = self._info.spectrum_unit
        if self.spectrum.isVisible() and not self._live:
            self.spectrum.plot.redraw()
        elif self.channels.isVisible() and self.found:
            self.channels.show_uses(self.uses, self.found, self._link, unit)
        elif self.unmixed.isVisible():
            if self._survey:
                last = self._survey.last_window
                title = f"Spectrum by source, {last.start_s:.0f} to {last.end_s:.0f} s"
                self.unmixed.show_figure(replace(last.chart(unit), title=title))
                self.over_time.show_figure(self._survey.history.chart())
            elif self._on_air and self._on_air.detection:
                chart = self._on_air.detection.chart(unit)
                self.unmixed.show_figure(replace(chart, title="Spectrum by source"))
                self.over_time.show_figure(self._on_air.chart(unit))

    def _follow_chosen(self) -> None:
        chosen = self.heard.list.chosen
        self.spectrum.plot.highlight(chosen.band_hz if chosen else None)

    async def _hunt(self) -> None:
        """A source from a recording is hunted live too."""
        if chosen := self.heard.list.chosen:
            if not self._capture.setup.analyzer:
                raise NotEnoughDataError("Hot and cold needs live sweeps. Connect an analyzer.")
            self.heard.list.choose(chosen.name)
            self.meter.hunt(Target(*await asyncio.to_thread(chosen.among, self._workspace.library)))
            self._hunted = self._survey, chosen.name
            self.source.setCurrentIndex(0)

    async def _keep(self) -> None:
        if (chosen := self.heard.list.chosen) and chosen.unknown:
            info, title = self._info, f"Name and keep: {chosen.title}"
            await self.wizard.learn_from(
                chosen.unknown.sweeps, None, info.simulated, info.spectrum_unit, title
            )
            self._kept = self._survey, chosen.name
            self.pages.setCurrentIndex(1)

    def _follow_saved(self, name: str) -> None:
        """An unknown that was kept goes on as a device, in the list and in the hunt."""
        if self._kept and self._kept[0] is None:
            self.live.sources.forget(self._kept[1])
        if self._kept and self._kept == self._hunted and self.meter.target:
            self.meter.hunt(Target(name, self._workspace.library))
        self.heard.list.choose(name)

    async def _learn(self, step: Step) -> None:
        """Live, start the wizard. On a walk, take the stretch as the reference recording."""
        self._kept = None
        if self._live:
            if not len(self._capture.recent_sweeps()):
                raise NotEnoughDataError("No sweeps are coming in. Connect an analyzer first.")
            self.pages.setCurrentIndex(1)
            self.wizard.begin(step)
            return
        if not (walk := self.stretch_bar.walk):
            raise NotEnoughDataError("Choose a walk with sweeps in the list to learn from.")
        start_s, end_s = self.stretch_bar.span_s
        sweeps, info = Stretch(walk.sweeps, start_s, end_s), walk.info
        what = f"{walk.name}, {clock(start_s)} to {clock(end_s)}"
        question = f"Take {what}, as normal? A device that was on in it may be missed."
        if step is not Step.BACKGROUND:
            await self.wizard.learn_from(
                sweeps, None, info.simulated, info.spectrum_unit, f"Learn from {what}"
            )
            self.pages.setCurrentIndex(1)
        elif await confirm(self.window(), "Learn the background", question, "Learn"):
            await self._workspace.change_library(
                lambda library: library.with_background(sweeps, simulated=info.simulated)
            )


def _waiting(health: StreamHealth) -> str:
    if health.state is StreamState.OFF:
        return _NO_ANALYZER
    return health.message or "Waiting for the first sweep…"
