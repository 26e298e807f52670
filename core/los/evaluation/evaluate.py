"""Scoring a model on labelled walks that it has not seen, window by window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Points
from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import (
    Segment,
    in_blocks,
    los_by_window,
    subsample,
    walks_of,
)
from sightwalk.core.los.data.training_range import Doubt, doubt_notes, window_rssi_dbm
from sightwalk.core.los.evaluation.leakage import has_seen
from sightwalk.core.los.evaluation.metrics import (
    Scores,
    Truth,
    Values,
    balancing_weights,
    best_threshold,
    score,
)
from sightwalk.core.los.evaluation.results import Evaluation, SubsetScores, Unscored, roc_line
from sightwalk.core.los.model import Model, ModelSource, confidence_of, load_model
from sightwalk.core.los.options import GUARD_S
from sightwalk.core.los.progress import ProgressCallback, ProgressScope
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources, open_walks
from sightwalk.core.wording import count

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
            doubts.append(model.doubts(packets, was_mirrored=piece.mirrored, radio=piece.radio))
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
            baseline_curve = roc_line(self.rssi_margin_db[kept], los)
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
            curve=roc_line(self.margin, self.los),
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


def evaluate(
    model: ModelSource,
    sources: WalkSources,
    *,
    guard_s: float = GUARD_S,
    with_state_map: bool = False,
    on_progress: ProgressCallback | None = None,
) -> Evaluation | Unscored:
    """Score every labelled window of the walks that the model was not trained on."""
    model = load_model(model)
    card, selection = model.card, open_walks(sources)
    seen = [walk for walk, seen in selection.each(lambda walk: has_seen(card, walk)) if seen]
    for walk in seen:
        selection.skip(walk, "The model was trained on it.")
    if seen and not selection.inputs.used:
        why = "The model was trained on all of these walks. Record new ones to score it."
        return Unscored(why, card, selection.inputs)
    try:
        segments = LabelledWalks.for_model(selection, card, model.network.takes, guard_s).segments
    except (NotEnoughDataError, MismatchError) as lack:
        if not seen:
            raise
        for file in selection.inputs.used:
            selection.skip(file, "The walks that are new to the model do not hold both labels.")
        why = f"The model was trained on {len(seen):,} of these walks, and the rest give no score."
        return Unscored(f"{why} {explain(lack)}", card, selection.inputs)

    scored = WindowScores.of(model, segments, ProgressScope(on_progress).part(0, 1, "scoring"))
    walks, notes = walks_of(segments), []
    if (why := _why_threshold_is_unfit(card, walks)) and scored.has_baseline:
        # A threshold that does not fit these walks would be too easy to beat.
        scored = scored.with_best_rssi_threshold()
        notes.append(
            f"{why} The RSSI threshold is the best for these very walks, which flatters it."
        )
    split = count(len(walks), "walk") + " that the model was not trained on" * bool(seen)
    return replace(
        scored.evaluation(split, selection.inputs, notes),
        calibration_error=scored.calibration_error(card.confidence_scale),
        state_map=state_map(model, segments) if with_state_map else None,
    )


def _why_threshold_is_unfit(card: ModelCard, walks: list[Walk]) -> str:
    if card.simulated and not all(walk.info.simulated for walk in walks):
        return "The model has seen only simulation."
    if any(card.is_new(walk.info.radio) for walk in walks):
        return "The model's own threshold is for another radio."
    if card.summed_rssi:
        return "The model's own threshold is for the sum of its antennas, not their mean."
    if card.rssi_threshold_dbm is None:
        return "The model was trained with no RSSI."
    if any(walk.info.rssi_unit is not Unit.DBM for walk in walks):
        return "The RSSI here is not calibrated."
    return ""
