"""A model's output for each labelled window, and the evaluation that is made from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Points
from sightwalk.core.los.data.segments import Segment, in_blocks, los_by_window, subsample, walks_of
from sightwalk.core.los.data.training_range import Doubt, doubt_notes, window_rssi_dbm
from sightwalk.core.los.evaluation.metrics import (
    Scores,
    Truth,
    Values,
    balancing_weights,
    best_threshold,
    score,
)
from sightwalk.core.los.evaluation.results import Evaluation, RocCurve, SubsetScores
from sightwalk.core.los.model import Model, confidence_of
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.walks.catalogue.inputs import Inputs

# These are judgements.
_FEWEST_WALKS = 5  # that an interval is drawn from
_GROUP_S = 10  # with fewer walks, stretches of this length stand in for them
_MAPPED_WINDOWS = 800  # t-SNE takes a few seconds over so many


@dataclass(frozen=True)
class WindowScores:
    """A model's margins over its threshold, and the baseline's, for each window of `segments`."""

    segments: list[Segment]
    margin: Values
    rssi_margin_db: Values  # NaN where there is no RSSI
    doubt: NDArray[np.uint8]

    @classmethod
    def of(
        cls, model: Model, segments: Sequence[Segment], progress: ProgressScope
    ) -> "WindowScores":
        card, pieces = model.card, in_blocks(segments)
        logits, rssi_dbm, doubts = [], [], []
        for done, piece in enumerate(pieces):
            progress.update(done / len(pieces))
            packets = piece.read()
            logits.append(model.network.infer(packets)[0])
            rssi_dbm.append(window_rssi_dbm(packets, piece.window).astype(np.float32))
            doubts.append(model.doubts(packets, was_mirrored=piece.mirrored))
        return cls(
            list(segments),
            np.concatenate(logits) - np.float32(card.threshold),
            np.concatenate(rssi_dbm) - np.float32(card.rssi_threshold_dbm or 0),
            np.concatenate(doubts),
        )

    @classmethod
    def join(cls, parts: Sequence["WindowScores"]) -> "WindowScores":
        return cls(
            [segment for part in parts for segment in part.segments],
            np.concatenate([part.margin for part in parts]),
            np.concatenate([part.rssi_margin_db for part in parts]),
            np.concatenate([part.doubt for part in parts]),
        )

    def last_windows(self, counts: Sequence[int]) -> "WindowScores":
        """Keep so many windows at the end of each segment."""
        pairs = list(zip(self.segments, counts, strict=True))
        kept = np.concatenate([np.arange(s.windows) >= s.windows - count for s, count in pairs])
        segments = [s[s.windows - count :] for s, count in pairs if count]
        return WindowScores(
            segments, self.margin[kept], self.rssi_margin_db[kept], self.doubt[kept]
        )

    @property
    def has_rssi(self) -> Truth:
        return np.isfinite(self.rssi_margin_db)

    @property
    def has_baseline(self) -> bool:
        return len(np.unique(self.los[self.has_rssi])) == 2

    def with_best_rssi_threshold(self) -> "WindowScores":
        best_db = best_threshold(self.rssi_margin_db[self.has_rssi], self.los[self.has_rssi])
        return replace(self, rssi_margin_db=self.rssi_margin_db - best_db)

    @property
    def los(self) -> Truth:
        return los_by_window(self.segments)

    @property
    def few_walks(self) -> bool:
        return len(walks_of(self.segments)) < _FEWEST_WALKS

    def groups(self) -> NDArray[np.intp]:
        """Number the windows by what may be taken as independent."""
        numbers = {walk: number for number, walk in enumerate(walks_of(self.segments))}
        windows = [segment.windows for segment in self.segments]
        by_walk = np.repeat([numbers[segment.walk] for segment in self.segments], windows)
        if not self.few_walks:
            return by_walk
        start_s = np.concatenate([segment.time_s[: segment.windows] for segment in self.segments])
        return np.unique(start_s // _GROUP_S * _FEWEST_WALKS + by_walk, return_inverse=True)[1]

    def scores(self) -> Scores:
        return score(self.margin, self.los, self.groups())

    def evaluation(self, split: str, inputs: Inputs, notes: Sequence[str] = ()) -> Evaluation:
        notes = [*notes, *doubt_notes(np.bincount(self.doubt, minlength=len(Doubt)))]
        if self.few_walks:
            notes.append(
                f"With under {_FEWEST_WALKS} walks scored, the interval resamples stretches of "
                f"{_GROUP_S} s. Expect another walk to differ by more."
            )
        baseline = baseline_curve = beside_baseline = None
        if self.has_baseline:
            kept = self.has_rssi
            los, groups = self.los[kept], np.unique(self.groups()[kept], return_inverse=True)[1]
            baseline = score(self.rssi_margin_db[kept], los, groups)
            baseline_curve = RocCurve.of(self.rssi_margin_db[kept], los)
            if not kept.all():
                beside_baseline = SubsetScores("with RSSI", score(self.margin[kept], los, groups))
        else:
            notes.append("A threshold on RSSI was not scored: it needs RSSI under both labels.")
        return Evaluation(
            scores=self.scores(),
            baseline=baseline,
            split=split,
            notes=tuple(notes),
            inputs=inputs,
            curve=RocCurve.of(self.margin, self.los),
            baseline_curve=baseline_curve,
            beside_baseline=beside_baseline,
        )

    def calibration_error(self, confidence_scale: float) -> float:
        """Give the mean gap between confidence and being right, over five bins of confidence."""
        los = self.los
        confidence = confidence_of(self.margin, confidence_scale)
        excess = (confidence - ((self.margin >= 0) == los)) * balancing_weights(los)
        bins = np.digitize(confidence, [0.6, 0.7, 0.8, 0.9])
        return float(np.abs(np.bincount(bins, excess)).sum())


def state_map(model: Model, segments: Sequence[Segment]) -> Chart | None:
    """Draw the LSTM's states in two dimensions. A network with no LSTM has none."""
    from sklearn.manifold import TSNE  # slow to import, and needed for nothing else

    sample = subsample(segments, 100_000, 64)
    states = np.concatenate([model.network.infer(piece.read())[1] for piece in in_blocks(sample)])
    los = los_by_window(sample)
    every = slice(None, None, 1 + len(los) // _MAPPED_WINDOWS)
    states, los = states[every], los[every]
    if min(states.shape) < 4:
        return None
    x, y = TSNE(perplexity=min(30, len(los) / 4), random_state=0).fit_transform(states).T
    layers = [Points(x[los], y[los], "LOS", "los"), Points(x[~los], y[~los], "NLOS", "nlos")]
    return Chart("t-SNE of the LSTM state", "First axis", "Second axis", layers)
