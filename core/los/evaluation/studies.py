"""The two published comparisons, on any labelled walks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, groupby

from sightwalk.core.charts import Figure, Table
from sightwalk.core.los.data.splits import Fold, Split, split_by_walk
from sightwalk.core.los.evaluation.evaluate import WindowScores, state_map
from sightwalk.core.los.evaluation.results import (
    SCORE_COLUMNS,
    Evaluation,
    StudyOfWalks,
    accuracy_chart,
    named_roc,
    roc_chart,
    score_cells,
)
from sightwalk.core.los.options import ARCHITECTURES, DEFAULT_OPTIONS, TEST_SHARE, TrainingOptions
from sightwalk.core.los.progress import ProgressCallback, ProgressScope
from sightwalk.core.los.training import read_for_training, score_folds
from sightwalk.core.walks.opening import WalkSources

PUBLISHED_WINDOWS = (10, 20, 50, 100)
_FOLDS = round(1 / TEST_SHARE)  # so that each tests on the published share


def compare_architectures(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    on_progress: ProgressCallback | None = None,
) -> StudyOfWalks:
    """Train every network on the same folds, so that each is scored on every window."""
    published = replace(options, architecture="cnn-lstm")
    data = read_for_training(sources, published)
    split = split_by_walk(data.segments, _FOLDS, options.seed)
    rows: list[list[str | float]] = []
    lines, figures, scored = [], [], {}
    scopes = ProgressScope(on_progress).split(list(ARCHITECTURES))
    for ink, (name, progress) in enumerate(zip(ARCHITECTURES, scopes, strict=True)):
        own = replace(options, architecture=name)
        scored[name], model = score_folds(data, split.folds, own, progress)
        result = scored[name].evaluation(split.description, data.inputs)
        rows.append([name, *score_cells(result.scores), model.network.parameter_count()])
        lines.append(named_roc(result.curve, name, result.scores, ink))
        if name == published.architecture:
            _, confusion = result.figures()
            charts = [*progress.curves, confusion, state_map(model, split.folds[-1].test)]
            figures = [replace(chart, title=f"{name}: {chart.title}") for chart in charts if chart]
    if (baseline := result.whole_baseline) and result.baseline_curve:
        rows.append(["RSSI threshold", *score_cells(baseline), 1])
        lines.append(named_roc(result.baseline_curve, "RSSI threshold", baseline, len(lines)))
    table = Table(["Network", *SCORE_COLUMNS, "Parameters"], rows)
    figures.insert(0, roc_chart(lines))
    return _study("Architectures", table, figures, result, _order(scored, split))


def compare_windows(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    windows: Sequence[int] = PUBLISHED_WINDOWS,
    on_progress: ProgressCallback | None = None,
) -> StudyOfWalks:
    """Train one architecture at each window length, on the same folds."""
    lengths = sorted({replace(options, window=length).window for length in windows})
    longest = read_for_training(sources, replace(options, window=lengths[-1]))
    split = split_by_walk(longest.segments, _FOLDS, options.seed)
    scopes = ProgressScope(on_progress).split([f"{length} packets" for length in lengths])
    rows: list[list[str | float]] = []
    results, scored = {}, {}
    common = [segment.windows for fold in split.folds for segment in fold.test]
    for length, progress in zip(lengths, scopes, strict=True):
        data = replace(longest, rule=replace(longest.rule, packets=length))
        folds = [_with_window(fold, length) for fold in split.folds]
        held_out, _ = score_folds(data, folds, replace(options, window=length), progress)
        results[length] = result = held_out.evaluation(split.description, data.inputs)
        scored[f"{length} packets"] = held_out.last_windows(common)
        baseline = str(result.whole_baseline or "")
        rows.append([length, data.rule.seconds, *score_cells(result.scores), baseline])
    table = Table(["Packets", "Seconds", *SCORE_COLUMNS, "RSSI threshold"], rows)
    title = "Accuracy against window"
    chart = accuracy_chart(title, "Window (packets)", options.architecture, results)
    return _study("Window length", table, [chart], result, _order(scored, split))


def _with_window(fold: Fold, window: int) -> Fold:
    return Fold(*([replace(s, window=window) for s in part] for part in (fold.train, fold.test)))


def _order(scored: Mapping[str, WindowScores], split: Split) -> list[str]:
    """Say which methods, scored on the same windows, can be told apart walk by walk."""
    ranked = sorted(scored, key=lambda name: -scored[name].scores().balanced_accuracy)
    pairs = list(combinations(ranked, 2))
    told = [(a, b) for a, b in pairs if scored[a].against(scored[b].margin).is_better]
    if not (told and split.keeps_walks_whole):
        return ["The order cannot be told on these walks: the differences could be chance."]
    notes = [
        f"Walk by walk, {name} is ahead of {', '.join(behind for _, behind in its_pairs)}."
        for name, its_pairs in groupby(told, key=lambda pair: pair[0])
    ]
    return notes if told == pairs else [*notes, "Any other order cannot be told on these walks."]


def _study(
    title: str, table: Table, figures: Sequence[Figure], result: Evaluation, order: list[str]
) -> StudyOfWalks:
    notes = [f"Held out: {result.split}.", *order, *result.notes]
    if result.beside_baseline:
        notes.append("A threshold on RSSI was not scored: some of the windows have no RSSI.")
    return StudyOfWalks(title, table, figures, notes, inputs=result.inputs)
