"""Where the model disagreed with the technician, for Stop to point out. None of it is stored."""

import numpy as np
from PySide6.QtCore import QObject

from sightwalk.core.live.analyses.verdict import Indicator
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.live.session import LiveSession
from sightwalk.core.los.predictions import Predictions

_SURE = (Indicator.LOS, Indicator.NLOS)


class SecondOpinion(QObject):
    """Notes what the indicator says a few times a second, whether or not it is hidden."""

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session)
        self._session, self._capture = session, session.capture
        self._said: list[tuple[float, Indicator]] = []
        self._found: dict[int, list[tuple[float, float]]] = {}  # by walk, until it is sealed
        self._capture.origin_moved.connect(lambda: self._said.clear())
        self._capture.health_changed.connect(self._note)

    def compare(self) -> None:
        """End the walk in progress, by Review's rule. Where there was no verdict, none counts."""
        said, self._said = self._said, []
        los = np.array([state is Indicator.LOS for _, state in said], np.bool_)
        predictions = Predictions(
            time_s=np.array([time_s for time_s, _ in said], np.float64),
            p_los=los.astype(np.float32),
            los=los,
            confidence=np.array([state in _SURE for _, state in said], np.float32),
            doubt=np.zeros(len(said), np.uint8),
        )
        self._found[self._capture.walk] = predictions.disagreements(
            self._session.annotations.labels()
        )

    def take_disagreements(self, walk: int) -> list[tuple[float, float]]:
        return self._found.pop(walk, [])

    def _note(self) -> None:
        if self._capture.phase is WalkPhase.RECORDING:
            now_s = self._capture.now_s
            self._said.append((now_s, self._session.line_of_sight.verdict_at(now_s).state))
