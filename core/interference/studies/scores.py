"""How often a method names the right devices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from sightwalk.core.interference.methods import Judgement, Method
from sightwalk.core.interference.studies.labelled import Clip

NONE = "none"


def named(method: Method, judgement: Judgement) -> frozenset[str]:
    return frozenset(compress(method.names, judgement.present))


def first_choice(method: Method, judgement: Judgement) -> str:
    """Give the one answer that the thesis scores: the strongest device named, or none."""
    if not judgement.present.any():
        return NONE
    return method.names[int(np.where(judgement.present, judgement.output, -1).argmax())]


def accuracy(method: Method, clips: Iterable[Clip]) -> float:
    """Give the percentage of clips, each of one device or none, whose first choice is right."""
    right = [first_choice(method, method.judge(c.sweeps)) in (c.devices or {NONE}) for c in clips]
    return 100 * float(np.mean(right))


@dataclass(frozen=True)
class Scores:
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
