"""The labelled walks that a model is trained or scored on, checked for being enough."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.los.card import MAX_LAYOUTS, MAX_TONES
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.los.splits import CLASSES
from sightwalk.core.los.stretches import Stretch, count_windows, find_stretches, labelled
from sightwalk.core.los.survey import Survey, training_rate_hz, why_no_window
from sightwalk.core.los.windows import Fits, Layout, WindowRule
from sightwalk.core.measurements import Label, Walk
from sightwalk.core.walks.selection import Selection, Sources, select
from sightwalk.core.wording import count

LEAST_SECONDS = 5  # of each label, to train on
_LABEL_IT = "Press LOS and NLOS while recording, or label a walk in Review."


@dataclass(frozen=True)
class Material:
    rule: WindowRule
    layouts: tuple[Layout, ...]  # the commonest first
    stretches: list[Stretch]
    selection: Selection  # in which each walk that gave no stretch is skipped, with its reason

    @classmethod
    def for_model(cls, selection: Selection, model: Model, guard_s: float) -> "Material":
        """Take what an existing model can score."""
        card = model.card
        _survey(selection)
        stretches = _gather(selection, card.rule, model.network.fits, card.mismatch, guard_s)
        material = cls(card.rule, card.layouts, stretches, selection)
        material._require(0, "A score")
        return material

    @classmethod
    def for_training(
        cls, sources: Sources, options: TrainingOptions, start: Model | None = None
    ) -> "Material":
        selection = select(sources)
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


def _survey(selection: Selection) -> dict[Walk, Survey]:
    """Skip the walks that have no labels or no CSI."""
    any_labels = False

    def survey(walk: Walk) -> Survey:
        nonlocal any_labels
        if not len(walk.labels):
            raise NotEnoughDataError(f"{walk.name} has no labels. {_LABEL_IT}")
        any_labels = True
        return Survey.with_csi(walk)

    try:
        return dict(selection.each(survey))
    except NotEnoughDataError:
        if any_labels:
            raise
        raise NotEnoughDataError(f"No walk here has labels. {_LABEL_IT}") from None


def _fitting_layouts(
    surveys: list[Survey], options: TrainingOptions, start: Model | None
) -> tuple[Layout, ...]:
    counts: Counter[Layout] = sum((Counter(s.layouts) for s in surveys), Counter())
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


def _unlike_most(layout: Layout, name: str) -> MismatchError:
    return MismatchError(
        f"The {len(layout)} tones of {name} do not fit the network that the other walks are "
        "training. Train on it apart."
    )


def _gather(
    selection: Selection,
    rule: WindowRule,
    fits: Fits,
    mismatch: Callable[[Layout, str], SightwalkError],
    guard_s: float,
) -> list[Stretch]:
    def stretches_of(walk: Walk) -> list[Stretch]:
        if not (found := find_stretches(walk, rule, fits, partial(selection.warn, walk))):
            raise why_no_window(walk, rule, fits, mismatch)
        if not (found := labelled(found, guard_s)):
            raise NotEnoughDataError(
                f"{walk.name} has no whole window under one label, {guard_s:g} s from a change of "
                "it. Hold each label for several seconds."
            )
        return found

    return [stretch for _, found in selection.each(stretches_of) for stretch in found]
