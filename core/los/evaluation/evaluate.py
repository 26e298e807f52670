"""Scoring a model on labelled walks that it has not seen, window by window."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Points
from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.segments import (
    Segment,
    grouped,
    in_blocks,
    los_by_window,
    subsample,
    walks_of,
)
from sightwalk.core.los.data.training_range import Doubt, doubt_notes, window_rssi_dbm
from sightwalk.core.los.evaluation.breakdown import PartScores, wrong_stretches
from sightwalk.core.los.evaluation.intervals import Numbers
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
from sightwalk.core.los.scoring import scored_pieces
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources, open_walks
from sightwalk.core.wording import count

_FEW_WALKS = 5  # a judgement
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
    def picked(
        cls, model: Model, segments: Sequence[Segment], progress: ProgressScope
    ) -> "WindowScores":
        """Do as `of` for segments in time order, from the stored scores of their whole walks."""
        by_walk, blocks = grouped(segments, _walk), []
        for own, part in zip(by_walk, progress.split([""] * len(by_walk)), strict=True):
            walk = own[0].walk
            begins_one = np.zeros(len(walk.packets), np.bool_)
            for segment in own:
                begins_one[segment.rows[: segment.windows]] = True
            for piece, found in scored_pieces(model, walk):
                part.update(piece.rows[0] / len(walk.packets))
                kept = begins_one[piece.rows[: piece.windows]]
                rssi_dbm = window_rssi_dbm(piece.read(csi=False), piece.window).astype(np.float32)
                blocks.append((found.margin[kept], rssi_dbm[kept], found.doubt[kept]))
        margin, rssi_dbm, doubt = map(np.concatenate, zip(*blocks, strict=True))
        rssi_margin_db = rssi_dbm - np.float32(model.card.rssi_threshold_dbm or 0)
        return cls(list(segments), margin, rssi_margin_db, doubt)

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

    def scores(self, *, across_sites: bool = False) -> Scores:
        return score(self.margin, self.los, *self._clusters(across_sites))

    def against(self, other_margin: Values) -> ModelComparison:
        """Compare, walk by walk, with another method's margins for the same windows."""
        kept = np.isfinite(other_margin)
        walk = np.unique(self._numbered(_walk)[kept], return_inverse=True)[1]
        los = self.los[kept]
        right, other_right = ((each[kept] >= 0) == los for each in (self.margin, other_margin))
        return ModelComparison.of(right, other_right, los, walk)

    def by_walk(self) -> list[PartScores]:
        return [
            replace(part._scores_of_part(walk.name), file=walk.path)
            for part in self._parts(_walk)
            for walk in [part.segments[0].walk]
        ]

    def by_site(self) -> list[PartScores]:
        return [part._scores_of_part(part.segments[0].walk.site) for part in self._parts(_site)]

    def _parts(self, key: Callable[[Segment], Hashable]) -> Iterator["WindowScores"]:
        ends = np.cumsum([segment.windows for segment in self.segments])
        end_of = dict(zip(self.segments, ends, strict=True))
        for segments in grouped(self.segments, key):
            rows = np.concatenate([np.arange(end_of[s] - s.windows, end_of[s]) for s in segments])
            columns = self.margin[rows], self.rssi_margin_db[rows], self.doubt[rows]
            yield WindowScores(segments, *columns)

    def _scores_of_part(self, name: str) -> PartScores:
        los = self.los
        right = (self.margin >= 0) == los
        recalls = (float(right[each].mean()) if each.any() else None for each in (los, ~los))
        return PartScores(
            name,
            self.segments[0].walk.site,
            len(los),
            float(right.mean()),
            next(recalls),
            next(recalls),
            self.scores() if 0 < los.mean() < 1 else None,
            wrong_stretches(self.segments, right),
        )

    def _clusters(self, across_sites: bool) -> list[Numbers]:
        keys = (_walk, _stretch, _site) if across_sites else (_walk, _stretch)
        return [self._numbered(key) for key in keys]

    def _numbered(self, key: Callable[[Segment], Hashable]) -> Numbers:
        """Give each window the number of its segment's key."""
        numbers: dict[Hashable, int] = {}
        each = [numbers.setdefault(key(segment), len(numbers)) for segment in self.segments]
        return np.repeat(each, [segment.windows for segment in self.segments])

    def evaluation(
        self, split: str, inputs: Inputs, notes: Sequence[str] = (), *, across_sites: bool = False
    ) -> Evaluation:
        notes = [*notes, *doubt_notes(np.bincount(self.doubt, minlength=len(Doubt)))]
        if len(walks_of(self.segments)) < _FEW_WALKS:
            notes.append(
                f"With under {_FEW_WALKS} walks scored, the interval mostly assumes how much walks "
                "differ. Label more to be sure."
            )
        baseline = baseline_curve = beside_baseline = None
        if self.has_baseline:
            kept = self.has_rssi
            los, clusters = self.los[kept], [each[kept] for each in self._clusters(across_sites)]
            baseline = score(self.rssi_margin_db[kept], los, *clusters)
            baseline_curve = roc_line(self.rssi_margin_db[kept], los)
            if not kept.all():
                own = score(self.margin[kept], los, *clusters)
                beside_baseline = SubsetScores("with RSSI", own)
        else:
            notes.append("A threshold on RSSI was not scored: it needs RSSI under both labels.")
        return Evaluation(
            scores=self.scores(across_sites=across_sites),
            baseline=baseline,
            split=split,
            notes=tuple(notes),
            inputs=inputs,
            curve=roc_line(self.margin, self.los),
            baseline_curve=baseline_curve,
            beside_baseline=beside_baseline,
            by_walk=self.by_walk(),
            by_site=self.by_site(),
        )

    def calibration_error(self, confidence_scale: float) -> float:
        """Give the mean gap between confidence and being right, over five bins of confidence."""
        los = self.los
        confidence = confidence_of(self.margin, confidence_scale)
        excess = (confidence - ((self.margin >= 0) == los)) * balancing_weights(los)
        bins = np.digitize(confidence, [0.6, 0.7, 0.8, 0.9])
        return float(np.abs(np.bincount(bins, excess)).sum())


def _walk(segment: Segment) -> Walk:
    return segment.walk


def _site(segment: Segment) -> str:
    return segment.walk.site


def _stretch(segment: Segment) -> tuple[Walk, int]:
    """Gaps, folds and sampling may cut the time under one label into several segments."""
    walk = segment.walk
    return walk, int(walk.labels.start_s.searchsorted(segment.time_s[0], side="right"))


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

    scored = WindowScores.picked(model, segments, ProgressScope(on_progress).part(0, 1, "scoring"))
    walks, notes = walks_of(segments), []
    if (why := _why_threshold_is_unfit(card, walks)) and scored.has_baseline:
        # A threshold that does not fit these walks would be too easy to beat.
        scored = scored.with_best_rssi_threshold()
        notes.append(
            f"{why} The RSSI threshold is the best for these very walks, which flatters it."
        )
    split = count(len(walks), "walk") + (" that the model was not trained on" if seen else "")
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
