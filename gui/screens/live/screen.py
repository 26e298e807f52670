"""What the technician watches while walking."""

from collections.abc import Sequence
from functools import cached_property
from math import inf

from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from sightwalk.core.capture.health import StreamHealth, StreamState
from sightwalk.core.live import HISTORY_S
from sightwalk.core.live.analyses.interferers import OnAir
from sightwalk.core.live.analyses.line_of_sight import STALE_S
from sightwalk.core.live.analyses.path_loss import FitSoFar
from sightwalk.core.live.analyses.verdict import Indicator, Verdict
from sightwalk.core.live.session import LiveSession
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.system.clock import now
from sightwalk.gui.plots.figure_view import FigureView
from sightwalk.gui.plots.items import Bar
from sightwalk.gui.plots.spectrum import SpectrumView
from sightwalk.gui.plots.timeline import CsiViewChoice, LiveTimeline
from sightwalk.gui.screens.live.recording import RecordingController
from sightwalk.gui.screens.live.walk_bar import LOOKS, WalkBar
from sightwalk.gui.services.keys import Keys
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import ElidedLabel, OrAdvice, card, column, holding, label, row
from sightwalk.gui.widgets.power_bars import PowerBars

_SPECTRUM_EVERY_S = 0.2
_BATTERY_FRAME_S = 0.045  # over one tick and under two, so that every other tick is drawn
_TALL_PX, _FIT_STRETCH = 540, 9
_NO_FIT = "No fit yet"
_NO_MARKS = (
    "Choose what the distances are from. While recording, press Next point at each known "
    "distance, and the fit grows here."
)


class LiveScreen(QWidget):
    def __init__(
        self, session: LiveSession, workspace: Workspace, keys: Keys, recording: RecordingController
    ) -> None:
        super().__init__()
        self._session = session
        self._capture = session.capture
        self.on_battery = False  # the window keeps it up to date
        self._frame_due = self._spectrum_due = self._timeline_due = 0.0
        self._trace: CsiTrace | None = None
        self._verdicts: Sequence[tuple[float, Verdict]] = ()
        self._on_air: OnAir | None = None
        self._fit: FitSoFar | None = None
        self.bar = bar = WalkBar(session, workspace, keys, recording)
        self.my_label, self.verdict, self.controls = bar.my_label, bar.verdict, bar.controls

        self.csi_views = CsiViewChoice()
        self.powers = PowerBars()
        self.fit_words, self.fit_source = ElidedLabel(), ElidedLabel("muted", asks_for_room=True)
        self.fit_source.setMaximumWidth(140)
        self.csi_pane, self.spectrum_pane = OrAdvice(None, ""), OrAdvice(None, "")
        self.powers_pane, self.fit_pane = OrAdvice(self.powers, ""), OrAdvice(None, _NO_MARKS)

        fit_heading = row(label("PATH LOSS", "heading"), (self.fit_words, 1), self.fit_source)
        self._fit_card = card("", fit_heading, (self.fit_pane, 1), margin=8, spacing=2)
        self._right = right = column(
            (card("", self.spectrum_pane, margin=4), 10),
            (card("Heard now", (self.powers_pane, 1), margin=8, spacing=2), 4),
            (self._fit_card, _FIT_STRETCH),
        )
        plots = row((card("", self.csi_pane, margin=4), 3), (right, 2))
        self._column = column((bar, 1), (plots, 6))
        self.setLayout(self._column)
        session.capture.ticked.connect(self._draw)
        session.annotations.label_changed.connect(self._outdate)

    def showEvent(self, event: QShowEvent) -> None:
        self._column.insertWidget(0, self.bar, 1)  # the map may have had it
        self.bar.show()
        self._session.fit.hidden = False

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.fit.hidden = True
        self._capture.trace.forget_views()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A short screen keeps the fit's words, and gives its chart's room to the spectrum."""
        self.fit_pane.setVisible(tall := self.height() >= _TALL_PX)
        self.fit_source.setVisible(tall)
        self._right.setStretchFactor(self._fit_card, _FIT_STRETCH * tall)

    # Plots are slow to build, and there is nothing to draw in them when the window comes up.

    @cached_property
    def timeline(self) -> LiveTimeline:
        timeline = LiveTimeline(HISTORY_S)
        self.csi_views.chosen.connect(timeline.set_csi_view)
        self.csi_pane.addWidget(holding(column(self.csi_views, (timeline, 1), spacing=0)))
        return timeline

    @cached_property
    def spectrum(self) -> SpectrumView:
        self.spectrum_pane.addWidget(view := SpectrumView(HISTORY_S))
        return view

    @cached_property
    def fit(self) -> FigureView:
        self.fit_pane.addWidget(view := FigureView(titled=False, keyed=False))
        return view

    def _outdate(self) -> None:
        self._timeline_due = 0.0

    def _draw(self) -> None:
        now_s = now()
        if now_s < self._frame_due or not self.isVisible() or self.window().isMinimized():
            return
        self._frame_due = now_s + _BATTERY_FRAME_S * self.on_battery
        self._draw_timeline(now_s)
        # The slower plots take turns, so that no one frame has to draw them all.
        if now_s >= self._spectrum_due:
            self._spectrum_due = now_s + _SPECTRUM_EVERY_S
            self._draw_spectrum(now_s)
        elif self._session.interferers.on_air is not self._on_air:
            self._draw_powers()
        elif self._session.fit.so_far is not self._fit:
            self._draw_fit()

    def _draw_timeline(self, now_s: float) -> None:
        session, capture = self._session, self._capture
        if not len(capture.trace.time_s) or capture.health.csi.state is StreamState.OFF:
            self.csi_pane.advise(_advice("radio", capture.health.csi))
            return
        timeline = self.timeline
        timeline.scroll_to(now_s)
        if capture.trace is not self._trace or now_s >= self._timeline_due:
            self._trace, self._timeline_due = capture.trace, now_s + timeline.AHEAD_S / 2
            self.csi_pane.show_content()
            timeline.show_csi(capture.trace, capture.health.csi.unit)
            labels = session.annotations.labels(now_s + timeline.AHEAD_S)
            timeline.show_labels(labels, capture.csi_gaps())
        verdicts = () if self.verdict.isChecked() else session.line_of_sight.verdicts
        if verdicts is not self._verdicts:
            self._verdicts = verdicts
            timeline.show_verdicts(_bars_of(verdicts))
            if verdicts and (record := verdicts[-1][1].record):
                timeline.set_guess(record.is_guess)

    def _draw_spectrum(self, now_s: float) -> None:
        capture = self._capture
        if len(capture.sweeps) and capture.health.spectrum.state is not StreamState.OFF:
            self.spectrum.show_sweeps(capture.sweeps, now_s, capture.health.spectrum.unit)
            self.spectrum_pane.show_content()
        else:
            self.spectrum_pane.advise(_advice("spectrum analyzer", capture.health.spectrum))

    def _draw_powers(self) -> None:
        self._on_air = on_air = self._session.interferers.on_air
        if on_air.detection:
            self.powers_pane.show_content()
            self.powers.show_detection(on_air.detection, self._capture.health.spectrum.unit)
        else:
            self.powers_pane.advise(on_air.problem)

    def _draw_fit(self) -> None:
        self._fit = fit = self._session.fit.so_far
        self.fit_words.say(fit.words if fit.chart else _NO_FIT, "" if fit.chart else _NO_MARKS)
        self.fit_source.say(fit.source if fit.chart else "")
        if fit.chart:
            self.fit.show_figure(fit.chart)
            self.fit_pane.show_content()
        else:
            self.fit_pane.advise(fit.words or _NO_MARKS)


def _advice(instrument: str, health: StreamHealth) -> str:
    if health.state is StreamState.OFF:
        return f"No {instrument} is connected.\nPress Connect to choose one, or a file to replay."
    pace = f", which takes {health.pace}" if health.pace else ""
    return health.message or f"Waiting for the {instrument}{pace}…"


def _bars_of(verdicts: Sequence[tuple[float, Verdict]]) -> list[Bar]:
    """Hold each verdict until the next, or until it goes stale."""
    bars: list[Bar] = []
    state, start_s, end_s = Indicator.NO_SIGNAL, -inf, -inf
    for time_s, verdict in verdicts:
        if verdict.state is not state or time_s > end_s:
            if state in LOOKS:
                bars.append((start_s, min(end_s, time_s), LOOKS[state][1]))
            state, start_s = verdict.state, time_s
        end_s = time_s + STALE_S
    return [*bars, (start_s, end_s, LOOKS[state][1])] if state in LOOKS else bars
