"""The labelled walks that a model is trained or scored on, checked for being enough."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.los.card import MAX_LAYOUTS, MAX_TONES
from sightwalk.core.los.data.segments import Segment, count_windows, find_segments, labelled
from sightwalk.core.los.data.splits import CLASSES
from sightwalk.core.los.data.windows import (
    THINNED_ABOVE,
    USUAL_RATE_HZ,
    Fits,
    ToneLayout,
    WindowRule,
    layout_at,
)
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.measurements import Label, Walk
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks
from sightwalk.core.wording import count

_SAMPLE = 8192  # packets in a row
_SLOWEST_RATE_HZ = 1.0


@dataclass(frozen=True)
class StreamSummary:
    """What a walk's stream is like, from headers taken all along it."""

    layouts: dict[ToneLayout, int]  # packets with CSI, by their subcarriers
    rate_hz: float

    @classmethod
    def of(cls, walk: Walk) -> "StreamSummary":
        layouts: dict[ToneLayout, int] = {}
        steps_s = [np.empty(0)]
        for start in range(0, len(walk.packets), max(_SAMPLE, len(walk.packets) // 8)):
            headers = walk.packets.without_csi(slice(start, start + _SAMPLE))
            headers = headers[headers.usable & headers.has_csi]
            steps_s.append(np.diff(headers.time_s))
            for tones, number in enumerate(np.bincount(headers.shape[:, 0])):
                if number:
                    layout = layout_at(headers, tones)
                    layouts[layout] = layouts.get(layout, 0) + int(number)
        step_s = np.concatenate(steps_s)
        usual_s = step_s[step_s <= max(0.5, 3 * np.median(step_s))] if len(step_s) else step_s
        return cls(layouts, len(usual_s) / usual_s.sum() if usual_s.sum() else 0.0)

    @classmethod
    def with_csi(cls, walk: Walk) -> "StreamSummary":
        if not (survey := cls.of(walk)).layouts:
            raise NotEnoughDataError(
                f"{walk.name} has no packets with CSI. Check that the card is connected, and that "
                "the transmitter has the CSI driver."
            )
        return survey


def why_no_window(
    walk: Walk, rule: WindowRule, fits: Fits, mismatch: Callable[[ToneLayout, str], SightwalkError]
) -> SightwalkError:
    layouts = StreamSummary.with_csi(walk).layouts
    if not any(map(fits, layouts)):
        return mismatch(max(layouts, key=layouts.__getitem__), walk.name)
    return NotEnoughDataError(
        f"{walk.name} never has {rule.packets} packets with CSI in a row, which one window takes. "
        f"Record for longer, at about {rule.rate_hz:.0f} packets a second."
    )


def training_rate_hz(surveys: Sequence[StreamSummary]) -> float:
    """Take the walks' own rate, unless it is so fast that a window would see no movement."""
    rate_hz = float(np.median([survey.rate_hz for survey in surveys]))
    if rate_hz < _SLOWEST_RATE_HZ:
        raise NotEnoughDataError(
            f"These walks have only {rate_hz:.1f} packets with CSI a second. "
            f"Record with the transmitter sending about {USUAL_RATE_HZ:.0f}."
        )
    return USUAL_RATE_HZ if rate_hz > THINNED_ABOVE * USUAL_RATE_HZ else round(rate_hz, 1)


LEAST_SECONDS = 5  # of each label, to train on
_LABEL_IT = "Press LOS and NLOS while recording, or label a walk in Review."


@dataclass(frozen=True)
class LabelledWalks:
    rule: WindowRule
    layouts: tuple[ToneLayout, ...]  # the commonest first
    stretches: list[Segment]
    selection: Selection  # in which each walk that gave no stretch is skipped, with its reason

    @classmethod
    def for_model(cls, selection: Selection, model: Model, guard_s: float) -> "LabelledWalks":
        """Take what an existing model can score."""
        card = model.card
        _survey(selection)
        stretches = _gather(selection, card.rule, model.network.fits, card.mismatch, guard_s)
        material = cls(card.rule, card.layouts, stretches, selection)
        material._require(0, "A score")
        return material

    @classmethod
    def for_training(
        cls, sources: WalkSources, options: TrainingOptions, start: Model | None = None
    ) -> "LabelledWalks":
        selection = open_walks(sources)
        surveys = _survey(selection)
        fitting = _fitting_layouts(list(surveys.values()), options, start)
        rule = WindowRule(options.window, training_rate_hz(list(surveys.values())))
        stretches = _gather(selection, rule, fitting.__contains__, _unlike_most, options.guard_s)
        material = cls(rule, fitting, stretches, selection)
        material._require(LEAST_SECONDS, "Training")
        return material

    def _require(self, least_s: float, subject: str) -> None:
        def seconds(label: Label) -> float:
            return count_windows(self.stretches, label) / self.rule.rate_hz

        if scarce := [label for label in CLASSES if not seconds(label) > least_s]:
            have = " and ".join(f"{seconds(label):.0f} s of {label.name}" for label in CLASSES)
            wanted = " and of ".join(label.name for label in scarce)
            skipped = self.selection.inputs.skipped
            others = f" ({count(len(skipped) - 1, 'other')} too.)" * (len(skipped) > 1)
            raise NotEnoughDataError(
                f"{subject} needs both labels, and these walks have {have} in whole windows, away "
                f"from label changes. Record a minute or more of {wanted}, in several places."
                + (f" {skipped[0]}{others}" if skipped else "")
            )


def _survey(selection: Selection) -> dict[Walk, StreamSummary]:
    """Skip the walks that have no labels or no CSI."""
    any_labels = False

    def survey(walk: Walk) -> StreamSummary:
        nonlocal any_labels
        if not len(walk.labels):
            raise NotEnoughDataError(f"{walk.name} has no labels. {_LABEL_IT}")
        any_labels = True
        return StreamSummary.with_csi(walk)

    try:
        return dict(selection.each(survey))
    except NotEnoughDataError:
        if any_labels:
            raise
        raise NotEnoughDataError(f"No walk here has labels. {_LABEL_IT}") from None


def _fitting_layouts(
    surveys: list[StreamSummary], options: TrainingOptions, start: Model | None
) -> tuple[ToneLayout, ...]:
    counts: Counter[ToneLayout] = sum((Counter(s.layouts) for s in surveys), Counter())
    layouts = [layout for layout, _ in counts.most_common() if len(layout) <= MAX_TONES]
    if not layouts:
        raise MismatchError(f"A model takes at most {MAX_TONES} tones. Record at 40 MHz.")
    recipe = RECIPES[options.architecture]
    network = start.network if start else recipe.build(options.window, layouts[:MAX_LAYOUTS])
    if fitting := tuple(filter(network.fits, layouts)):
        return fitting[:MAX_LAYOUTS]
    if start:
        raise start.card.mismatch(layouts[0], "this campaign")
    raise MismatchError(
        f"The {len(layouts[0])} tones of these walks do not cover 20 or 40 MHz, as the "
        "default network needs. Check their subcarrier numbers, or choose --arch cnn-lstm."
    )


def _unlike_most(layout: ToneLayout, name: str) -> MismatchError:
    return MismatchError(
        f"The {len(layout)} tones of {name} do not fit the network that the other walks are "
        "training. Train on it apart."
    )


def _gather(
    selection: Selection,
    rule: WindowRule,
    fits: Fits,
    mismatch: Callable[[ToneLayout, str], SightwalkError],
    guard_s: float,
) -> list[Segment]:
    def stretches_of(walk: Walk) -> list[Segment]:
        if not (found := find_segments(walk, rule, fits, partial(selection.warn, walk))):
            raise why_no_window(walk, rule, fits, mismatch)
        if not (found := labelled(found, guard_s)):
            raise NotEnoughDataError(
                f"{walk.name} has no whole window under one label, {guard_s:g} s from a change of "
                "it. Hold each label for several seconds."
            )
        return found

    return [stretch for _, found in selection.each(stretches_of) for stretch in found]
