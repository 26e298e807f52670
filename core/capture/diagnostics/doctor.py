"""Listening to instruments for a few seconds, to say what is wrong with them."""

import json
import platform
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sightwalk.core import __version__
from sightwalk.core.capture.analyzers.driver import SLOW_SWEEP_S, rough_duration
from sightwalk.core.capture.diagnostics.preflight import run_checks
from sightwalk.core.capture.events import CaptureEvent
from sightwalk.core.capture.health import MIN_SWEEPS, Health, StreamState
from sightwalk.core.capture.recorder.recorder import TICK_S, Recorder
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.radios.radio import Check
from sightwalk.core.radios.registry import radio_named
from sightwalk.core.storage import written_whole
from sightwalk.core.system.clock import now
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.journal.sealing import seal

RADIO_WAIT_S = 15.0
ANALYZER_WAIT_S = 45.0  # to try every driver, or to set a unit that is found in a slow sweep
MAX_RAW_BYTES = 8 * 2**20
MAX_BLOCKS = 300


@dataclass(frozen=True)
class Examination:
    checks: list[Check]
    health: Health
    raw: dict[str, bytes]  # by direction; every frame's payload is zeroed

    def save(self, path: Path, *, force: bool) -> None:
        """Write a zip archive to attach to a bug report."""
        with (
            written_whole(path, force=force) as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.writestr("report.json", json.dumps(self._report(), indent=2))
            for direction, data in self.raw.items():
                archive.writestr(f"{direction}.bin", data)

    def _report(self) -> dict[str, Any]:
        """The findings name MAC addresses, so only the verdicts go in."""
        streams = {"csi": self.health.csi, "spectrum": self.health.spectrum}
        kept = ("state", "instrument", "details", "rate_hz", "received", "lost", "rejects")
        return {
            "version": __version__,
            "system": platform.platform(),
            "checks": {check.name: check.passed for check in self.checks},
            **{name: {key: asdict(each)[key] for key in kept} for name, each in streams.items()},
        }


def examine(
    setup: Setup, seconds: float, folder: Path | None, tell: Callable[[str], None]
) -> Examination:
    """Listen for this long, and longer for an instrument that is slow to start or to sweep."""
    packets: list[Packets] = []
    sweeps: list[Sweeps] = []
    raw: defaultdict[str, bytearray] = defaultdict(bytearray)

    def keep(event: CaptureEvent) -> None:
        if isinstance(event, Packets):
            packets[:] = [*packets[-MAX_BLOCKS:], event]
        elif isinstance(event, Sweeps):
            sweeps[:] = [*(old for old in sweeps[-MAX_BLOCKS:] if old.same_range(event)), event]

    def tap(direction: str, data: bytes) -> None:
        raw[direction] += data[: MAX_RAW_BYTES - len(raw[direction])]

    recorder = Recorder(keep, seal, tap, patient=True)
    try:
        recorder.connect(setup)
        began, latest_start, told = now(), now() + RADIO_WAIT_S, False
        while not _heard_enough(health := recorder.health(), now() - began, seconds):
            if health.csi.state is StreamState.CONNECTING and now() < latest_start:
                began = now() + TICK_S  # a board takes a while to boot, and to be found
            if not told and (sweep_s := health.spectrum.sweep_s) > SLOW_SWEEP_S:
                told = True
                tell(f"A sweep takes {rough_duration(sweep_s)} at these settings. Waiting for one.")
            time.sleep(TICK_S)
            recorder.tick()
    finally:
        recorder.close()
    channel = Campaign.of(folder).plan.channel if folder and folder.is_dir() else None
    checks = run_checks(health, Packets.join(packets), Sweeps.join(sweeps), folder, channel)
    saved = {direction: bytes(data) for direction, data in raw.items()}
    if "csi" in saved:
        saved["csi"] = radio_named(health.csi.radio).without_payloads(saved["csi"])
    return Examination(checks, health, saved)


def _heard_enough(health: Health, elapsed_s: float, seconds: float) -> bool:
    states = {health.csi.state, health.spectrum.state}
    spectrum = health.spectrum
    one_will_do = spectrum.sweep_s > SLOW_SWEEP_S and spectrum.details["calculator"] == "normal"
    wanted = 1 if one_will_do else MIN_SWEEPS
    if spectrum.state in (StreamState.CONNECTING, StreamState.LIVE) and spectrum.received < wanted:
        seconds += ANALYZER_WAIT_S + 2 * wanted * spectrum.sweep_s
    return states <= {StreamState.OFF, StreamState.FAILED} or elapsed_s > seconds
