"""The studies of whether the right devices are named: accuracy, noise and concurrent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Heatmap, Study, Table
from sightwalk.core.interference.detecting import Method
from sightwalk.core.interference.results import MethodOutput
from sightwalk.core.interference.studies.context import (
    MOST_CLIPS,
    Clip,
    StudyContext,
    curves_chart,
    curves_table,
)
from sightwalk.core.measurements import to_dbm

NONE = "none"
NOISE_DB = (0, 2, 5, 10, 15, 20)


def named(method: Method, found: MethodOutput) -> frozenset[str]:
    return frozenset(compress(method.names, found.present))


def first_choice(method: Method, found: MethodOutput) -> str:
    """Give the one answer that the thesis scores: the strongest device named, or none."""
    if not found.present.any():
        return NONE
    return method.names[int(np.where(found.present, found.output, -1).argmax())]


def accuracy(method: Method, clips: Iterable[Clip]) -> float:
    """Give the percentage of clips, each of one device or none, whose first choice is right."""
    right = [
        first_choice(method, method.classify(c.sweeps)) in (c.devices or {NONE}) for c in clips
    ]
    return 100 * float(np.mean(right))


@dataclass(frozen=True)
class NamingScores:
    """Each is from 0 to 1, or NaN where there are no such clips."""

    exact: float  # on clips with one device or none
    f1: float  # over the devices of clips with several
    false_alarms: float  # on empty clips

    @classmethod
    def of(cls, answers: Sequence[frozenset[str]], truths: Sequence[frozenset[str]]) -> Self:
        pairs = list(zip(answers, truths, strict=True))
        single = [answer == truth for answer, truth in pairs if len(truth) < 2]
        several = [(answer, truth) for answer, truth in pairs if len(truth) > 1]
        empty = [bool(answer) for answer, truth in pairs if not truth]
        found = sum(len(answer & truth) for answer, truth in several)
        return cls(
            _share(sum(single), len(single)),
            _share(2 * found, sum(len(answer) + len(truth) for answer, truth in several)),
            _share(sum(empty), len(empty)),
        )


def _share(part: int, whole: int) -> float:
    return part / whole if whole else np.nan


def study_accuracy(context: StudyContext) -> Study:
    clips, library = context.labelled.clips(), context.labelled.library
    classes = [*library.names, NONE]
    truths = [min(clip.devices, default=NONE) for clip in clips if len(clip.devices) < 2]
    rows: list[list[str | float]] = []
    figures, right = [], {}

    def score(title: str, method: Method) -> None:
        outputs = [method.classify(clip.sweeps) for clip in clips]
        scores = NamingScores.of(
            [named(method, one) for one in outputs], [c.devices for c in clips]
        )
        single = (one for one, clip in zip(outputs, clips, strict=True) if len(clip.devices) < 2)
        choices = [first_choice(method, one) for one in single]
        right[title] = np.equal(choices, truths)
        shares = [right[title].mean() if truths else np.nan, scores.exact, scores.false_alarms]
        rows.append([title, *(round(100 * share, 1) for share in shares), round(scores.f1, 3)])
        pairs = Counter(zip(truths, choices, strict=True))
        counts = [[pairs[truth, choice] for choice in classes] for truth in classes]
        figures.append(
            Heatmap(title, "Named first", "On the air", "Clips", counts, classes, classes)
        )

    for name in context.each_method():
        score(name, context.trained(name))
        if name == "cnn-softmax":
            score(f"{name}, last layer", context.trained(name, last_layer=library.names[-1]))
    several = len(clips) - len(truths)
    notes = [f"{len(truths)} clips hold one device or none. F1 is over the other {several}."]
    if "cnn-softmax" in right:
        notes.append(f"Last layer: {library.names[-1]} was added by retraining that layer alone.")
    if truths and {"nnls", "cnn-softmax"} <= set(right):
        apart = np.mean(right["nnls"] != right["cnn-softmax"])
        notes.append(f"In {apart:.0%} of the clips only one of nnls and cnn-softmax was right.")
    columns = ["Method", "First choice (%)", "Exact (%)", "False alarms (%)", "F1"]
    return Study("Accuracy", Table(columns, rows), figures, notes)


def study_noise(context: StudyContext) -> Study:
    clips = context.labelled.clips([0, 1], MOST_CLIPS)
    rng = np.random.default_rng(context.seed)
    noises = [rng.standard_normal(clip.sweeps.power_dbm.shape, np.float32) for clip in clips]

    def noisy(noise_db: float) -> list[Clip]:
        return [
            replace(c, sweeps=replace(c.sweeps, power_dbm=c.sweeps.power_dbm + noise_db * noise))
            for c, noise in zip(clips, noises, strict=True)
        ]

    curves = {}
    for name in context.each_method():
        method = context.trained(name)
        curves[name] = [accuracy(method, noisy(noise_db)) for noise_db in NOISE_DB]
    chart = curves_chart("Noise", "Added noise (dB)", "First choice right (%)", NOISE_DB, curves)
    chance = 100 / (len(context.labelled.library.signatures) + 1)
    note = (
        f"First choice right (%) on {len(clips)} clips, with normal noise added in dB to each "
        f"level. Chance is {chance:.0f}%."
    )
    return Study("Noise", curves_table("Noise (dB)", NOISE_DB, curves), [chart], [note])


def study_concurrent(context: StudyContext) -> Study:
    pairs, singles = context.labelled.clips([2]), context.labelled.clips()
    first, second = sorted(pairs[0].devices)
    # Nothing, one device, both, the other, nothing: as far as the set has such clips.
    sequence = [set(), {first}, {first, second}, {second}, set()]
    scenes = [scene for on in sequence for scene in [c for c in singles if c.devices == on][:2]]
    on_air = [" + ".join(sorted(scene.devices)) or NONE for scene in scenes]
    columns = [str(number) for number in range(1, len(scenes) + 1)]
    rows: list[list[str | float]] = []
    figures = []
    for name in context.each_method():
        method = context.trained(name)
        answers = [named(method, method.classify(clip.sweeps)) for clip in pairs]
        found = [len(answer & clip.devices) for answer, clip in zip(answers, pairs, strict=True)]
        rows.append([name, *(round(100 * found.count(n) / len(found), 1) for n in (2, 1, 0))])
        scale, values = _shown(name, [method.classify(scene.sweeps) for scene in scenes])
        figures.append(Heatmap(name, "Clip", "Device", scale, values, method.names, columns))
    notes = [
        f"{len(pairs)} clips with two devices.",
        "The figures' clips hold, in turn: " + "; ".join(on_air) + ".",
    ]
    table = Table(["Method", "Both named (%)", "One (%)", "Neither (%)"], rows)
    return Study("Two devices at once", table, figures, notes)


def _shown(name: str, outputs: list[MethodOutput]) -> tuple[str, NDArray[np.float64]]:
    values = np.array([one.output for one in outputs]).T
    if name.startswith(("cnn", "cosine")):
        return "Output", values.round(2)
    return "Power (dBm)", np.maximum(to_dbm(values), -110).round()
