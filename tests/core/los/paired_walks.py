"""Two models of known accuracy on the same invented walks, whose mistakes come in stretches."""

import numpy as np
from scipy.special import ndtr, ndtri

from sightwalk.core.los.comparison import ModelComparison

# Standard deviations, on the probit scale, of what a walk and a stretch do to both and to each.
WALK, WALK_OWN, STRETCH, STRETCH_OWN = 0.5, 0.3, 1.0, 0.7
SPREAD = np.sqrt(1 + WALK**2 + WALK_OWN**2 + STRETCH**2 + STRETCH_OWN**2)


def draw_walks(rng, walks, new_accuracy, old_accuracy, *, one_label):
    """A walk is six to twelve stretches of uneven length, or else wholly LOS or NLOS."""
    stretches = np.ones(walks, int) if one_label else rng.integers(6, 13, walks)
    walk = np.repeat(np.arange(walks), stretches)
    stretch = np.repeat(np.arange(len(walk)), rng.integers(5, 40, len(walk)))

    def ease(of_walk, of_stretch):
        return rng.normal(0, of_walk, walks)[walk] + rng.normal(0, of_stretch, len(walk))

    shared = ease(WALK, STRETCH)
    new, old = (
        rng.random(len(stretch))
        < ndtr(SPREAD * ndtri(accuracy) + shared + ease(WALK_OWN, STRETCH_OWN))[stretch]
        for accuracy in (new_accuracy, old_accuracy)
    )
    return new, old, stretch % 2 == 0, walk[stretch]


def compared(windows, walks=None):
    kept = windows[3] < (walks or np.inf)
    return ModelComparison.of(*(each[kept] for each in windows))


def share_called(outcome, walks, *accuracies, one_label, trials, after_each=False):
    """With `after_each`, count a campaign in which that was said after any of its walks."""
    rng, looks = np.random.default_rng(walks), range(2 if after_each else walks, walks + 1)
    campaigns = (draw_walks(rng, walks, *accuracies, one_label=one_label) for _ in range(trials))
    return np.mean([any(compared(c, n).outcome is outcome for n in looks) for c in campaigns])
