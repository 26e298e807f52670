"""Whether a new model is better than the model in use. Nothing here needs torch."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.evaluation.metrics import Truth
from sightwalk.core.wording import count

_FEWEST_WALKS = 2  # with each label: one walk says nothing of how walks differ
_CONFIDENCE = 0.95  # of the interval


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    TOO_CLOSE = "too close to call"
    NOT_COMPARED = "not compared"


@dataclass(frozen=True)
class ModelComparison:
    """A new model against the model in use, on the same windows of walks that neither has seen."""

    walks: int = 0
    gain: float | None = None  # in balanced accuracy, from -1 to 1
    interval: tuple[float, float] | None = None  # of the gain; None with too few walks
    obstacle: str = ""  # why there is no gain

    @classmethod
    def of(cls, new_right: Truth, old_right: Truth, los: Truth, walk: NDArray[np.intp]) -> Self:
        """Compare windows of both labels, whose walks are numbered from 0.

        Each walk gives one pair of scores, so that one which is hard for both adds no doubt.
        """
        won = new_right.astype(np.int8) - old_right
        windows = np.array([np.bincount(walk, label) for label in (los, ~los)], np.float64)
        gained = np.array([np.bincount(walk, won * label) for label in (los, ~los)], np.float64)
        gain = float(np.mean(gained.sum(axis=1) / windows.sum(axis=1)))
        enough = np.count_nonzero(windows, axis=1).min() >= _FEWEST_WALKS
        return cls(windows.shape[1], gain, _interval(gained, windows) if enough else None)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        gain = None if stored["gain"] is None else float(stored["gain"])
        low, high = map(float, stored["interval"] or (0, 0))
        interval = (low, high) if stored["interval"] else None
        return cls(int(stored["walks"]), gain, interval, str(stored["obstacle"]))

    @property
    def outcome(self) -> Outcome:
        if self.gain is None:
            return Outcome.NOT_COMPARED
        low, high = self.interval or (-1, 1)
        return Outcome.BETTER if low > 0 else Outcome.WORSE if high < 0 else Outcome.TOO_CLOSE

    @property
    def is_better(self) -> bool:
        return self.outcome is Outcome.BETTER

    @property
    def headline(self) -> str:
        return {
            Outcome.BETTER: "Better than the model in use",
            Outcome.WORSE: "Worse than the model in use",
            Outcome.TOO_CLOSE: "Too close to call",
            Outcome.NOT_COMPARED: "Not compared with the model in use",
        }[self.outcome]

    @property
    def detail(self) -> str:
        if self.gain is None:
            return self.obstacle
        points = f"{100 * abs(self.gain):.1f} points {'behind' if self.gain < 0 else 'ahead'}"
        walks = f"on {count(self.walks, 'walk')} that neither has seen"
        if not self.interval:
            return f"The new model is {points} {walks}, which is too few to tell. Label more walks."
        low, high = (f"{100 * end:+.1f}" for end in self.interval)
        more = " More walks may tell them apart." if self.outcome is Outcome.TOO_CLOSE else ""
        return f"The new model is {points} ({low} to {high}) {walks}.{more}"

    def __str__(self) -> str:
        return f"{self.headline}. {self.detail}"


TOO_FEW_WALKS = ModelComparison(
    obstacle="Too few walks are new to both models. Label more, with LOS and NLOS in each."
)


def _interval(gained: NDArray[np.float64], windows: NDArray[np.float64]) -> tuple[float, float]:
    """Give Student's interval, with a jackknife over the walks of these counts [label, walk].

    One tied walk is added. Without it, two walks that happened to agree would settle the matter.
    """
    from scipy.special import stdtrit

    gained, windows = np.c_[gained, [0, 0]], np.c_[windows, windows.mean(axis=1)]
    all_gained, all_windows = gained.sum(axis=1)[:, None], windows.sum(axis=1)[:, None]
    without_each = ((all_gained - gained) / (all_windows - windows)).mean(axis=0)
    error = np.sqrt((len(without_each) - 1) * without_each.var())
    # Satterthwaite's count: a few long walks, or the few with a scarce label, are all there is.
    shares = (windows / all_windows).mean(axis=0) ** 2
    freedom = max(1.0, shares.sum() ** 2 / (shares**2).sum() - 1)
    centre = (all_gained / all_windows).mean()
    reach = stdtrit(freedom, 0.5 + _CONFIDENCE / 2) * error
    return float(max(-1, centre - reach)), float(min(1, centre + reach))
