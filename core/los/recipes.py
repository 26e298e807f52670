"""How each architecture is built and fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sightwalk.core.los.default import fitting as default_fitting
from sightwalk.core.los.default.networks import Default
from sightwalk.core.los.network import Lesson, Network
from sightwalk.core.los.options import DEFAULT
from sightwalk.core.los.published import fitting as published_fitting
from sightwalk.core.los.published.networks import Published
from sightwalk.core.los.windows import Layout


@dataclass(frozen=True)
class Recipe:
    build: Callable[[int, Sequence[Layout]], Network]  # from the window and the layouts
    fit: Callable[[Lesson], tuple[Network, float]]  # gives the logit's threshold too
    quick: bool  # enough to be cross-validated, and then fitted again to every walk


RECIPES = {
    DEFAULT: Recipe(Default, default_fitting.fit, quick=True),
    **{
        name: Recipe(partial(Published, name), published_fitting.fit, quick=False)
        for name in ("cnn-lstm", "cnn-lstm-amplitude", "cnn", "lstm")
    },
}
