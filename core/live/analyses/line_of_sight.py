"""The model's verdicts, as the worker thread gives them."""

import gc
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.live import HISTORY_S
from sightwalk.core.live.analyses.verdict import Indicator, Verdict
from sightwalk.core.live.analyses.worker import in_walk_time
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements import Packets, Sweeps

if TYPE_CHECKING:
    from sightwalk.core.live.analyses.los_detector import LiveDetector

STALE_S = 1.0  # ten missed updates
_LOADING = Verdict(Indicator.NO_MODEL, note="Loading the model…")


class LineOfSight:
    def __init__(self) -> None:
        self.verdicts: tuple[tuple[float, Verdict], ...] = ()  # each with the time it was given
        # The session keeps these up to date: where the packets come from, and the track record.
        self.radio, self.simulated, self.record = "", False, CampaignRecord()
        self._detector: LiveDetector | None = None
        self._no_model = _LOADING
        self._origin = 0.0
        self._has_new_packets = False

    @property
    def interval_s(self) -> float:
        """Packets come ten times a second, and are scored as they come rather than on a timer."""
        return 0.08 if self._has_new_packets else 0.15

    def verdict_at(self, at: float) -> Verdict:
        """Give the newest verdict, unless the worker has fallen behind. Any thread may ask."""
        verdicts = self.verdicts
        if self._detector is None:
            return self._no_model
        if verdicts and abs(at - verdicts[-1][0]) < STALE_S:
            return verdicts[-1][1]
        return Verdict(Indicator.NO_SIGNAL)

    def use_model(self, path: Path) -> None:
        from sightwalk.core.live.analyses.los_detector import LiveDetector
        from sightwalk.core.los.model import load_model

        self._detector, self._no_model = None, _LOADING
        try:
            self._detector = LiveDetector(load_model(path))
        except (SightwalkError, OSError) as error:
            self._no_model = Verdict(Indicator.NO_MODEL, note=explain(error))
        if not gc.get_freeze_count():
            gc.freeze()  # or each full collection would go through every import, and skip frames

    def begin_walk(self, origin: float) -> None:
        self._origin = origin
        if self._detector:
            self._detector.reset()

    def add(self, block: Packets | Sweeps) -> None:
        if self._detector and isinstance(block, Packets):
            self._detector.feed(in_walk_time(block, self._origin), self.radio)
            self._has_new_packets = True

    def update(self, at: float) -> None:
        self._has_new_packets = False
        if self._detector:
            self._detector.record, self._detector.simulated = self.record, self.simulated
            kept = dropwhile(lambda each: each[0] < at - HISTORY_S - 1, self.verdicts)
            self.verdicts = (*kept, (at, self._detector.verdict(at - self._origin)))
