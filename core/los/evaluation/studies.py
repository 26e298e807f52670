"""The two published comparisons, on any labelled walks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sightwalk.core.charts import Band, Chart, Figure, Line, Points, Study, Table
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.splits import Fold, hold_out
from sightwalk.core.los.evaluation.metrics import Scores
from sightwalk.core.los.evaluation.results import SCORE_COLUMNS, Evaluation, roc_chart, score_cells
from sightwalk.core.los.evaluation.window_scores import state_map
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import ARCHITECTURES, DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import ProgressCallback, ProgressScope, ignore
from sightwalk.core.los.training import TEST_SHARE, Fitter
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources

PUBLISHED_WINDOWS = (10, 20, 50, 100)


@dataclass(frozen=True)
class StudyOfWalks(Study):
    inputs: Inputs = field(default_factory=Inputs)


def compare_architectures(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    report: ProgressCallback = ignore,
) -> StudyOfWalks:
    """Train every network on one split, and score each on the same held-out windows."""
    published = replace(options, architecture="cnn-lstm")
    material = LabelledWalks.for_training(sources, published)
    split = hold_out(material.stretches, TEST_SHARE, options.seed)
    rows: list[list[str | float]] = []
    lines, figures = [], []
    meters = ProgressScope.reporting_to(report).split(list(ARCHITECTURES))
    for ink, (name, meter) in enumerate(zip(ARCHITECTURES, meters, strict=True)):
        fitter = Fitter(material, replace(options, architecture=name))
        result, model = _try(fitter, split.folds[0], split.description, meter)
        rows.append([name, *score_cells(result.scores), model.network.parameter_count()])
        lines.append(result.curve.line(name, result.scores, ink))
        if name == published.architecture:
            _, confusion = result.figures()
            charts = [*meter.curves, confusion, state_map(model, split.folds[0].test)]
            figures = [replace(chart, title=f"{name}: {chart.title}") for chart in charts if chart]
    if (baseline := _baseline(result)) and result.baseline_curve:
        rows.append(["RSSI threshold", *score_cells(baseline), 1])
        lines.append(result.baseline_curve.line("RSSI threshold", baseline, len(lines)))
    table = Table(["Network", *SCORE_COLUMNS, "Parameters"], rows)
    return _study("Architectures", table, [roc_chart(lines), *figures], result)


def compare_windows(
    sources: WalkSources,
    options: TrainingOptions = DEFAULT_OPTIONS,
    windows: Sequence[int] = PUBLISHED_WINDOWS,
    report: ProgressCallback = ignore,
) -> StudyOfWalks:
    """Train one architecture at each window length, on one split."""
    lengths = sorted({replace(options, window=length).window for length in windows})
    longest = LabelledWalks.for_training(sources, replace(options, window=lengths[-1]))
    split = hold_out(longest.stretches, TEST_SHARE, options.seed)
    meters = ProgressScope.reporting_to(report).split([f"{length} packets" for length in lengths])
    results = []
    for length, meter in zip(lengths, meters, strict=True):
        material = replace(longest, rule=replace(longest.rule, packets=length))
        parts = (split.folds[0].train, split.folds[0].test)
        fold = Fold(*([replace(stretch, window=length) for stretch in part] for part in parts))
        fitter = Fitter(material, replace(options, window=length))
        results.append(_try(fitter, fold, split.description, meter)[0])
    rows: list[list[str | float]] = [
        [
            length,
            length / longest.rule.rate_hz,
            *score_cells(result.scores),
            str(_baseline(result) or ""),
        ]
        for length, result in zip(lengths, results, strict=True)
    ]
    table = Table(["Packets", "Seconds", *SCORE_COLUMNS, "RSSI threshold"], rows)
    chart = _window_chart(options.architecture, lengths, results)
    return _study("Window length", table, [chart], results[-1])


def _try(fitter: Fitter, fold: Fold, split: str, meter: ProgressScope) -> tuple[Evaluation, Model]:
    judged, model = fitter.cross_validate([fold], meter)
    return judged.evaluation(split, fitter.material.selection.inputs), model


def _window_chart(name: str, lengths: Sequence[int], results: Sequence[Evaluation]) -> Chart:
    accuracy = [100 * result.scores.balanced_accuracy for result in results]
    low, high = ([100 * result.scores.interval[end] for result in results] for end in (0, 1))
    layers: list[Band | Line | Points] = [
        Band(lengths, low, high),
        Line(lengths, accuracy, name),
        Points(lengths, accuracy),
    ]
    baseline = [100 * scores.balanced_accuracy for scores in map(_baseline, results) if scores]
    if len(baseline) == len(lengths):
        layers.append(Line(lengths, baseline, "RSSI threshold", 1, dashed=True))
    return Chart("Accuracy against window", "Window (packets)", "Balanced accuracy (%)", layers)


def _baseline(result: Evaluation) -> Scores | None:
    """A study compares methods only on all of its windows."""
    return None if result.beside_baseline else result.baseline


def _study(title: str, table: Table, figures: Sequence[Figure], result: Evaluation) -> StudyOfWalks:
    notes = [f"Held out: {result.split}.", *result.notes]
    if result.beside_baseline:
        notes.append("A threshold on RSSI was not scored: some of the windows have no RSSI.")
    return StudyOfWalks(title, table, figures, notes, result.inputs)
