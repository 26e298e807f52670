"""The checks before a walk, and the dialog that shows each failure with its fix."""

import asyncio
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from sightwalk.core.live.analyses.verdict import Indicator
from sightwalk.core.live.session import LiveSession
from sightwalk.core.radios.radio import Check
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import can_keep_awake, read_battery
from sightwalk.gui.services.sounds import Sound, Sounds
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import STRETCH, button, label, row, say
from sightwalk.gui.widgets.choices import MarksFromChoice
from sightwalk.gui.widgets.dialogs import Dialog, accepted


class Preflight:
    def __init__(
        self,
        session: LiveSession,
        workspace: Workspace,
        sounds: Sounds,
        new_marks_from_choice: Callable[[], MarksFromChoice],
    ) -> None:
        self._new_marks_from_choice = new_marks_from_choice
        self._session, self._workspace, self._sounds = session, workspace, sounds

    async def required_checks(self) -> list[Check]:
        """Check what the recording itself depends on. A failure here has to be overridden."""
        from sightwalk.core.capture.diagnostics.preflight import run_checks

        campaign, capture = await self._workspace.some_campaign(), self._session.capture
        recent = capture.health, capture.recent_packets(), capture.recent_sweeps()
        checks = await asyncio.to_thread(
            run_checks, *recent, campaign.folder, campaign.plan.channel
        )
        if battery := read_battery():
            checks.append(Check("Battery", not battery.low, battery.charge, "Plug the laptop in."))
        return checks

    def advisory_checks(self) -> list[Check]:
        """Check what helps the technician, but is no reason to hold up a walk."""
        verdict = self._session.line_of_sight.verdict_at(now())
        fits = verdict.state not in (Indicator.NO_MODEL, Indicator.NO_SIGNAL) and not verdict.note
        pressed, audible = self._session.annotations.ever_pressed, self._sounds.available
        awake = can_keep_awake()
        return [
            self._check_marks_from(),
            Check(
                "Model",
                fits,
                "It fits this input." if fits else _sentence(verdict.note or verdict.state.value),
                "Recording is unaffected. Label a few walks here, and train on them.",
            ),
            Check(
                "Keys",
                pressed,
                "A label key works." if pressed else "No label key has been pressed yet.",
                "Press one now, on the clicker if you use one.",
            ),
            Check(
                "Sound",
                audible and not self._sounds.muted,
                "Muted." if self._sounds.muted else "On." if audible else "No player was found.",
                "Untick View ▸ Mute." if audible else "Install pulseaudio-utils or alsa-utils.",
            ),
            Check(
                "Sleep",
                awake,
                "Held off during a walk." if awake else "It cannot be held off on this system.",
                "Turn off automatic suspend in the power settings.",
            ),
        ]

    def _check_marks_from(self) -> Check:
        if not (marks_from := self._session.marks_from):
            fix = "If you will mark any, choose the device below."
            return Check("Distances", False, "What they are from is not stated.", fix)
        if marks_from.device and marks_from.device not in self._workspace.library:
            fix = "Learn it under that name, before or after the walk."
            return Check("Distances", False, f"From {marks_from}, which is not learned.", fix)
        return Check("Distances", True, f"From {marks_from}.")

    async def clear_to_record(self, parent: QWidget, *, always_show: bool) -> list[str] | None:
        """Give the names of the failures that were overridden, or None to go no further."""
        checks = await self.required_checks()
        if not always_show and all(check.passed for check in checks):
            return []
        dialog = PreflightDialog(parent, self._sounds, self._new_marks_from_choice())
        dialog.show_checks(checks, self.advisory_checks())
        answer = asyncio.ensure_future(accepted(dialog))
        try:
            while not (await asyncio.wait([answer], timeout=1))[0]:
                newer = await self.required_checks()
                if not answer.done():
                    dialog.show_checks(checks := newer, self.advisory_checks())
        finally:
            answer.cancel()
        return [check.name for check in checks if not check.passed] if answer.result() else None


class PreflightDialog(Dialog):
    def __init__(self, parent: QWidget, sounds: Sounds, marks_from: MarksFromChoice) -> None:
        self.marks_from = marks_from
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(5)
        self.rows: list[tuple[QLabel, QLabel]] = []
        test = button("Test the alarm", lambda: sounds.play(Sound.ALARM))
        about = label("Checked again every second.", "muted")
        super().__init__(parent, "Pre-flight", "Record", self._grid, STRETCH, about)
        self.buttons.insertLayout(0, row(label("Distances from"), (marks_from, 1), test))
        self.setMinimumWidth(880)
        self.setProperty("walk_keys", True)
        self.cancel_button.setText("Close")

    def show_checks(self, required: Sequence[Check], advisory: Sequence[Check]) -> None:
        checks = [*required, *advisory]
        while len(self.rows) < len(checks):
            self.rows.append((label(), label(wrap=True)))
            for position, cell in enumerate(self.rows[-1]):
                self._grid.addWidget(cell, len(self.rows), position)
        for index, (name, finding) in enumerate(self.rows):
            name.setVisible(index < len(checks))
            finding.setVisible(index < len(checks))
        for index, (check, (name, finding)) in enumerate(zip(checks, self.rows, strict=False)):
            failed = ("✕", "alarm") if index < len(required) else ("!", "warning")
            sign, role = ("✓", "good") if check.passed else failed
            say(name, f"{sign}  {check.name}", role)
            if check.passed:
                say(finding, check.finding, "muted")
            else:
                say(finding, f"{check.finding} {check.fix}")
        ready = all(check.passed for check in required)
        say(self.accept_button, "Record" if ready else "Record anyway", "primary" if ready else "")


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].removesuffix('.')}."
