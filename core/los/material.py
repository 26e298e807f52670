"""The labelled walks that a model is trained or scored on, checked for being enough."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.card import MAX_LAYOUTS, MAX_TONES
from sightwalk.core.los.model import Model
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.los.scoring import why_no_window
from sightwalk.core.los.splits import CLASSES
from sightwalk.core.los.stretches import (
    Stretch,
    count_windows,
    find_stretches,
    labelled,
    walks_of,
)
from sightwalk.core.los.survey import Survey, fingerprint, training_rate_hz
from sightwalk.core.los.windows import Fits, Layout, WindowRule
from sightwalk.core.measurements import Label, Walk
from sightwalk.core.wording import count

LEAST_SECONDS = 5  # of each label, to train on


@dataclass(frozen=True)
class Material:
    rule: WindowRule
    layouts: tuple[Layout, ...]  # the commonest first
    stretches: list[Stretch]
    fingerprints: dict[Walk, str]
    notes: tuple[str, ...]  # on what was left out

    @classmethod
    def for_model(cls, walks: Sequence[Walk], model: Model, guard_s: float) -> "Material":
        """Take what an existing model can score."""
        card, fits = model.card, model.network.fits
        material = cls._gather(walks, card.rule, card.layouts, fits, guard_s)
        first = _with_labels(walks)[0]
        if not material.stretches and not find_stretches(first, card.rule, fits):
            raise why_no_window(model, first)
        material._require(0, "A score")
        return material

    @classmethod
    def for_training(
        cls, walks: Sequence[Walk], options: TrainingOptions, start: Model | None = None
    ) -> "Material":
        surveys = [s for s in map(Survey.of, _with_labels(walks)) if s.layouts]
        if not surveys:
            raise NotEnoughDataError(
                "The labelled walks have no packets with CSI. Record with the CSI card connected."
            )
        counts: Counter[Layout] = sum((Counter(s.layouts) for s in surveys), Counter())
        layouts = [layout for layout, _ in counts.most_common(MAX_LAYOUTS)]
        if len(layouts[0]) > MAX_TONES:
            raise MismatchError(f"A model takes at most {MAX_TONES} tones. Record at 40 MHz.")
        layouts = [layout for layout in layouts if len(layout) <= MAX_TONES]
        recipe = RECIPES[options.architecture]
        network = start.network if start else recipe.build(options.window, layouts)
        fitting = tuple(layout for layout in layouts if network.fits(layout))
        if start and not fitting:
            raise start.mismatch(layouts[0], "this campaign")
        if not fitting:
            raise MismatchError(
                f"The {len(layouts[0])} tones of these walks do not cover 20 or 40 MHz, as the "
                "default network needs. Check their subcarrier numbers, or choose --arch cnn-lstm."
            )
        rule = WindowRule(options.window, training_rate_hz(surveys))
        material = cls._gather(walks, rule, fitting, fitting.__contains__, options.guard_s)
        material._require(LEAST_SECONDS, "Training")
        return material

    @classmethod
    def _gather(
        cls,
        walks: Sequence[Walk],
        rule: WindowRule,
        layouts: tuple[Layout, ...],
        fits: Fits,
        guard_s: float,
    ) -> "Material":
        stretches: list[Stretch] = []
        used: dict[str, Walk] = {}
        copies = 0
        for walk in _with_labels(walks):
            # A log and the walk that was imported from it must not land on two sides of a split.
            if (identity := fingerprint(walk)) in used:
                copies += 1
            elif found := labelled(find_stretches(walk, rule, fits), guard_s):
                stretches += found
                used[identity] = walk
        left_out = {
            "the same recording as another": copies,
            "no labelled window that the model can take": len(walks) - len(used) - copies,
        }
        notes = tuple(f"Left out {count(n, 'walk')}: {why}." for why, n in left_out.items() if n)
        return cls(rule, layouts, stretches, {walk: key for key, walk in used.items()}, notes)

    def seen_by(self, model: Model) -> int:
        """Count the walks here that a model was trained on."""
        known = {walk.fingerprint for walk in model.card.walks}
        return sum(self.fingerprints[walk] in known for walk in walks_of(self.stretches))

    def _require(self, least_s: float, subject: str) -> None:
        def seconds(label: Label) -> float:
            return count_windows(self.stretches, label) / self.rule.rate_hz

        if scarce := [label for label in CLASSES if not seconds(label) > least_s]:
            have = " and ".join(f"{seconds(label):.0f} s of {label.name}" for label in CLASSES)
            wanted = " and of ".join(label.name for label in scarce)
            raise NotEnoughDataError(
                f"{subject} needs both labels, and these walks have {have} in whole windows, away "
                f"from label changes. Record a minute or more of {wanted}, in several places."
            )


def _with_labels(walks: Sequence[Walk]) -> list[Walk]:
    if found := [walk for walk in walks if len(walk.labels)]:
        return found
    raise NotEnoughDataError(
        "No walk here has labels. Press LOS and NLOS while recording, or label a walk in Review."
    )
