"""The studies of what a method needs to learn: overfitting, samples and scaling."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sightwalk.core.charts import Study, Table
from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signature import Signature
from sightwalk.core.interference.studies.context import (
    MOST_CLIPS,
    Clip,
    StudyContext,
    curves_chart,
    curves_table,
)
from sightwalk.core.interference.studies.naming import accuracy
from sightwalk.core.interference.windows import SAMPLE_SWEEPS
from sightwalk.core.measurements import Sweeps

WRONG_LABELS = (0, 1, 5, 10, 15)
SAMPLE_COUNTS = (1, 2, 4, 8, 16)
MOST_SAMPLES = 32
CLASSES = (2, 12, 32, 62, 102)
Samples = Mapping[str, Sequence[Sweeps]]


def study_overfitting(context: StudyContext) -> Study:
    samples = _samples(context.labelled.library)
    each = min(map(len, samples.values()))
    wrong = [count for count in WRONG_LABELS if count <= max(each // 2, 1)]
    spoiled = [_mislabelled(samples, count, context.seed) for count in wrong]
    curves: dict[str, list[float]] = {}
    for name in context.each_method():
        curves[name] = []
        for given in spoiled:
            clips = [Clip(one, frozenset([label])) for label, some in given.items() for one in some]
            curves[name].append(_score(context, name, given, clips))
    share = 100 * np.array(wrong) / np.mean([len(some) for some in samples.values()])
    slopes = {name: -float(np.polyfit(share, curve, 1)[0]) for name, curve in curves.items()}
    rows: list[list[str | float]] = [
        [name, round(slopes[name], 2), *(round(value, 1) for value in curve)]
        for name, curve in curves.items()
    ]
    table = Table(["Method", "Slope", *(f"{count} wrong (%)" for count in wrong)], rows)
    chart = curves_chart(
        "Overfitting", "Wrong labels a device", "Training accuracy (%)", wrong, curves
    )
    note = (
        f"Training accuracy against the labels given, on samples of {SAMPLE_SWEEPS} sweeps. "
        "A method that memorises them has a slope near 0; over 0.5 counts as not overfitting."
    )
    return Study("Overfitting", table, [chart], [note])


def study_samples(context: StudyContext) -> Study:
    samples, clips = _samples(context.labelled.library), context.labelled.clips([0, 1], MOST_CLIPS)
    most = max(map(len, samples.values()))
    counts = [*(count for count in SAMPLE_COUNTS if count < most), most]
    fewer = [{label: some[:count] for label, some in samples.items()} for count in counts]
    curves = {
        name: [_score(context, name, given, clips) for given in fewer]
        for name in context.each_method()
    }
    chart = curves_chart("Samples", "Samples a device", "First choice right (%)", counts, curves)
    note = f"First choice right (%) on {len(clips)} clips. A sample is {SAMPLE_SWEEPS} sweeps."
    return Study(
        "Samples", curves_table("Samples", counts, curves), [replace(chart, log_x=True)], [note]
    )


def study_scaling(context: StudyContext) -> Study:
    clips, library = context.labelled.clips(most=10), context.labelled.library
    training_ms: dict[str, list[float]] = {}
    detection_ms: dict[str, list[float]] = {}
    for name in context.each_method():
        context.trained(name, _grown(library, 2))  # so that imports are not timed
        training_ms[name], detection_ms[name] = [], []
        for classes in CLASSES:
            grown, began = _grown(library, classes), time.perf_counter()
            method, trained = context.trained(name, grown), time.perf_counter()
            for clip in clips:
                method.classify(clip.sweeps)
            training_ms[name].append(1e3 * (trained - began))
            detection_ms[name].append(1e3 * (time.perf_counter() - trained) / len(clips))
    rows: list[list[str | float]] = [
        [name, classes, round(training_ms[name][n]), round(detection_ms[name][n], 2)]
        for name in context.methods
        for n, classes in enumerate(CLASSES)
    ]
    figures = [
        curves_chart("Training", "Devices", "Time (ms)", CLASSES, training_ms),
        curves_chart("Detection", "Devices", "Time for one clip (ms)", CLASSES, detection_ms),
    ]
    table = Table(["Method", "Devices", "Training (ms)", "One clip (ms)"], rows)
    return Study(
        "Scaling", table, figures, ["Further devices are the set's own, moved in frequency."]
    )


def _samples(library: Library) -> dict[str, list[Sweeps]]:
    return {
        signature.name: [
            signature.sweeps[first : first + SAMPLE_SWEEPS]
            for first in range(0, len(signature.sweeps) - SAMPLE_SWEEPS + 1, SAMPLE_SWEEPS)
        ][:MOST_SAMPLES]
        for signature in library.signatures
    }


def _mislabelled(samples: Samples, count: int, seed: int) -> Samples:
    """Pass each device's first samples on to other devices, a different one each time."""
    rng, names = np.random.default_rng(seed), list(samples)
    given = {name: list(some) for name, some in samples.items()}
    for sample, shift in enumerate(rng.integers(1, len(names), count)):
        for n, name in enumerate(names):
            given[name][sample] = samples[names[(n + shift) % len(names)]][sample]
    return given


def _score(context: StudyContext, name: str, samples: Samples, clips: Sequence[Clip]) -> float:
    signatures = tuple(Signature(label, Sweeps.join(some)) for label, some in samples.items())
    try:
        method = context.trained(name, replace(context.labelled.library, signatures=signatures))
    except MismatchError:  # so little was shown that no device could be learned
        return 0.0
    return accuracy(method, clips)


def _grown(library: Library, classes: int) -> Library:
    signatures = []
    for n in range(classes):
        turn, index = divmod(n, len(library.signatures))
        reference = library.signatures[index].sweeps
        moved = np.roll(reference.power_dbm, 7 * turn, axis=1)
        signatures.append(Signature(f"device {n}", replace(reference, power_dbm=moved)))
    return replace(library, signatures=tuple(signatures))
