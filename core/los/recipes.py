"""How each architecture is built and fitted. Their names are in options.py, free of torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sightwalk.core.los.default import fitting as default_fitting
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.network import FitInputs
from sightwalk.core.los.options import DEFAULT
from sightwalk.core.los.published import fitting as published_fitting
from sightwalk.core.los.published.networks import PublishedNetwork
from sightwalk.core.los.scorer import Scorer
from sightwalk.core.measurements.cleaning import ToneLayout


@dataclass(frozen=True)
class Recipe:
    build: Callable[[int, Sequence[ToneLayout]], Scorer]  # from the window and the layouts
    fit: Callable[[FitInputs], tuple[Scorer, float]]  # gives the logit's threshold too
    quick: bool  # enough to be cross-validated, and then fitted again to every walk


RECIPES = {
    DEFAULT: Recipe(DefaultNetwork, default_fitting.fit, quick=True),
    **{
        name: Recipe(partial(PublishedNetwork, name), published_fitting.fit, quick=False)
        for name in ("cnn-lstm", "cnn-lstm-amplitude", "cnn", "lstm")
    },
}
