"""Accuracy against the number of walks that were trained on: whether more would help."""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import chain

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.comparison import ModelComparison, Outcome
from sightwalk.core.los.data.segments import (
    CLASSES,
    Segment,
    count_windows,
    grouped,
    has_both_labels,
    subsample,
    walks_of,
)
from sightwalk.core.los.data.splits import Fold, split_by_walk
from sightwalk.core.los.evaluation.advice import LabellingAdvice, WalkSample
from sightwalk.core.los.evaluation.evaluate import WindowScores
from sightwalk.core.los.evaluation.results import (
    SCORE_COLUMNS,
    StudyOfWalks,
    accuracy_chart,
    score_cells,
)
from sightwalk.core.los.options import DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import ProgressCallback, ProgressScope
from sightwalk.core.los.training import read_for_training, score_folds
from sightwalk.core.measurements import Label
from sightwalk.core.walks.opening import WalkSources
from sightwalk.core.wording import count

# These are judgements. They bound the cost at twelve fits, however large the campaign.
_FOLDS, _SIZES = 3, 4
_SCORED_LINK_PACKETS, _SAMPLED_WINDOWS = 60_000, 100  # in each fold, and in each piece of that
_WORTH_WALKING = 0.03  # of balanced accuracy, for twice the walks


def learning_curve(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    on_progress: ProgressCallback | None = None,
) -> StudyOfWalks:
    """Train on more and more of each fold's walks, and score each size on the same windows.

    The first note says whether to go on, and the last ones what to record.
    """
    data = read_for_training(sources, options)
    split = split_by_walk(data.segments, _FOLDS, options.seed)
    rng = np.random.default_rng(options.seed)
    orders = [_balanced_order(fold.train, rng) for fold in split.folds]
    sizes = _sizes(orders)
    if len(sizes) < 2 or not split.keeps_walks_whole:
        raise NotEnoughDataError(
            "There are too few walks to see whether more would help. It takes 3 with both labels, "
            "or else 3 of each label."
        )
    tests = [subsample(fold.test, _SCORED_LINK_PACKETS, _SAMPLED_WINDOWS) for fold in split.folds]
    scopes = ProgressScope(on_progress).split([count(size, "walk") for size in sizes])
    scored = {}
    for size, scope in zip(sizes, scopes, strict=True):
        pairs = zip(orders, tests, strict=True)
        folds = [Fold(list(chain(*walks[:size])), test) for walks, test in pairs]
        scored[size], _ = score_folds(data, folds, options, scope, brief=True)

    results = {n: each.evaluation(split.description, data.inputs) for n, each in scored.items()}
    rows: list[list[str | float]] = [
        [n, *score_cells(r.scores), str(r.whole_baseline or "")] for n, r in results.items()
    ]
    fewer, most = sizes[-2:]
    advice = LabellingAdvice.of([WalkSample.of(walk) for walk in walks_of(data.segments)])
    notes = [
        trend(scored[most].against(scored[fewer].margin), fewer, most) + _beside_rssi(scored[most]),
        f"Held out: {split.description}, so the curve ends at about two thirds of them.",
        *advice.parts(),
    ]
    chart = accuracy_chart("Accuracy against walks", "Walks trained on", "Model", results)
    table = Table(["Walks", *SCORE_COLUMNS, "RSSI threshold"], rows)
    return StudyOfWalks("Number of walks", table, [chart], notes, inputs=data.inputs)


def trend(step: ModelComparison, fewer: int, most: int) -> str:
    """Put in words what the curve's last step gained."""
    points = 100 * (step.gain or 0)
    change = f"from {fewer:,} to {most:,} walks the score moved {points:+z.1f} points"
    if not step.interval:
        return f"Too early to tell: {change}, on few walks. Keep labelling."
    low, high = step.interval
    change += f" ({100 * low:+z.1f} to {100 * high:+z.1f})"
    if high < _WORTH_WALKING:
        return f"Levelled off: {change}. More walks like these will add little."
    if step.is_better:
        return f"Still improving: {change}. Keep labelling."
    return f"Too early to tell: {change}. Keep labelling."


def _beside_rssi(scored: WindowScores) -> str:
    if not scored.has_baseline:
        return ""
    words = {Outcome.BETTER: "beats", Outcome.WORSE: "is behind"}
    outcome = scored.against(scored.rssi_margin_db).outcome
    return f" The model {words.get(outcome, 'cannot yet be told from')} the RSSI threshold."


def _balanced_order(segments: Sequence[Segment], rng: np.random.Generator) -> list[list[Segment]]:
    """Shuffle the walks, so that the first few hold as much of each label as they can."""
    walks = grouped(segments, lambda segment: segment.walk)
    waiting = {label: deque[list[Segment]]() for label in CLASSES}
    for index in rng.permutation(len(walks)):
        walk = walks[index]
        waiting[max(CLASSES, key=lambda label: count_windows(walk, label))].append(walk)
    order, taken = [], Counter[Label]()
    while labels := [label for label in CLASSES if waiting[label]]:
        order.append(walk := waiting[min(labels, key=taken.__getitem__)].popleft())
        taken.update({label: count_windows(walk, label) for label in CLASSES})
    return order


def _sizes(orders: Sequence[list[list[Segment]]]) -> list[int]:
    """Choose sizes at which every fold has both labels. The last step doubles, if it can."""
    most = min(map(len, orders))
    enough = (
        size
        for size in range(1, most)
        if all(has_both_labels(list(chain(*walks[:size]))) for walks in orders)
    )
    least = next(enough, most)
    smaller = np.geomspace(least, max(least, most // 2), _SIZES - 1).round()
    return sorted({*map(int, smaller), most})
