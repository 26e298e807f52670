"""The two published comparisons, on any labelled walks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sightwalk.core.charts import Band, Chart, Figure, Line, Points, Study, Table
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.splits import Fold, Split, hold_out
from sightwalk.core.los.evaluation.evaluate import state_map
from sightwalk.core.los.evaluation.results import (
    SCORE_COLUMNS,
    Evaluation,
    named_roc,
    roc_chart,
    score_cells,
)
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import ARCHITECTURES, DEFAULT_OPTIONS, TEST_SHARE, TrainingOptions
from sightwalk.core.los.progress import ProgressCallback, ProgressScope
from sightwalk.core.los.training import read_for_training, score_folds
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources

PUBLISHED_WINDOWS = (10, 20, 50, 100)


@dataclass(frozen=True, repr=False)
class StudyOfWalks(Study):
    inputs: Inputs = field(kw_only=True)


def compare_architectures(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    on_progress: ProgressCallback | None = None,
) -> StudyOfWalks:
    """Train every network on one split, and score each on the same held-out windows."""
    published = replace(options, architecture="cnn-lstm")
    data = read_for_training(sources, published)
    split = hold_out(data.segments, TEST_SHARE, options.seed)
    rows: list[list[str | float]] = []
    lines, figures = [], []
    scopes = ProgressScope(on_progress).split(list(ARCHITECTURES))
    for ink, (name, progress) in enumerate(zip(ARCHITECTURES, scopes, strict=True)):
        result, model = _try(data, split, replace(options, architecture=name), progress)
        rows.append([name, *score_cells(result.scores), model.network.parameter_count()])
        lines.append(named_roc(result.curve, name, result.scores, ink))
        if name == published.architecture:
            _, confusion = result.figures()
            charts = [*progress.curves, confusion, state_map(model, split.folds[0].test)]
            figures = [replace(chart, title=f"{name}: {chart.title}") for chart in charts if chart]
    if (baseline := result.whole_baseline) and result.baseline_curve:
        rows.append(["RSSI threshold", *score_cells(baseline), 1])
        lines.append(named_roc(result.baseline_curve, "RSSI threshold", baseline, len(lines)))
    table = Table(["Network", *SCORE_COLUMNS, "Parameters"], rows)
    return _study("Architectures", table, [roc_chart(lines), *figures], result)


def compare_windows(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    windows: Sequence[int] = PUBLISHED_WINDOWS,
    on_progress: ProgressCallback | None = None,
) -> StudyOfWalks:
    """Train one architecture at each window length, on one split."""
    lengths = sorted({replace(options, window=length).window for length in windows})
    longest = read_for_training(sources, replace(options, window=lengths[-1]))
    split = hold_out(longest.segments, TEST_SHARE, options.seed)
    scopes = ProgressScope(on_progress).split([f"{length} packets" for length in lengths])
    rows: list[list[str | float]] = []
    results = []
    for length, progress in zip(lengths, scopes, strict=True):
        data = replace(longest, rule=replace(longest.rule, packets=length))
        parts = (split.folds[0].train, split.folds[0].test)
        fold = Fold(*([replace(segment, window=length) for segment in part] for part in parts))
        shorter = replace(split, folds=[fold])
        result, _ = _try(data, shorter, replace(options, window=length), progress)
        baseline = str(result.whole_baseline or "")
        rows.append([length, data.rule.seconds, *score_cells(result.scores), baseline])
        results.append(result)
    table = Table(["Packets", "Seconds", *SCORE_COLUMNS, "RSSI threshold"], rows)
    chart = _window_chart(options.architecture, lengths, results)
    return _study("Window length", table, [chart], results[-1])


def _try(
    data: LabelledWalks, split: Split, options: TrainingOptions, progress: ProgressScope
) -> tuple[Evaluation, Model]:
    held_out, model = score_folds(data, split.folds, options, progress)
    return held_out.evaluation(split.description, data.inputs), model


def _window_chart(name: str, lengths: Sequence[int], results: Sequence[Evaluation]) -> Chart:
    accuracy = [100 * result.scores.balanced_accuracy for result in results]
    low, high = ([100 * result.scores.interval[end] for result in results] for end in (0, 1))
    layers: list[Band | Line | Points] = [
        Band(lengths, low, high),
        Line(lengths, accuracy, name),
        Points(lengths, accuracy),
    ]
    baseline = [100 * scores.balanced_accuracy for r in results if (scores := r.whole_baseline)]
    if len(baseline) == len(lengths):
        layers.append(Line(lengths, baseline, "RSSI threshold", 1, dashed=True))
    return Chart("Accuracy against window", "Window (packets)", "Balanced accuracy (%)", layers)


def _study(title: str, table: Table, figures: Sequence[Figure], result: Evaluation) -> StudyOfWalks:
    notes = [f"Held out: {result.split}.", *result.notes]
    if result.beside_baseline:
        notes.append("A threshold on RSSI was not scored: some of the windows have no RSSI.")
    return StudyOfWalks(title, table, figures, notes, inputs=result.inputs)
