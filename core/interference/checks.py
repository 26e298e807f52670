"""How far to believe a fit, where fading and faint lessons make the model only roughly right."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from sightwalk.core.interference.hits import Rates, top_level
from sightwalk.core.interference.mixture import Mixture
from sightwalk.core.interference.sources import Weights

TRUSTED_HITS = 8.0
HIDDEN_TRUST = 0.01
SPARSE_DUTY = 0.15  # a hopper's, at most
SPREAD_PRICE = 4.0
MAX_SCATTER = 1.5


def trust(mixture: Mixture, weights: Weights) -> Rates:
    """Discount the levels at and under some devices, where fading may have put their hits."""
    rates = mixture.rates(weights)
    near = convolve1d(rates, np.ones(5), axis=1, mode="constant")
    above = np.cumsum(rates[:, ::-1], axis=1)[:, ::-1]
    crowd = -np.expm1(-near - above / 2) * mixture.worth * mixture.hits.samples[:, None]
    trusted = np.asarray(1 / (1 + crowd / TRUSTED_HITS), np.float32)
    # A device that is louder than in its lesson shows skirts that the lesson's floor hid.
    for form, top in zip(*np.nonzero(weights * mixture.whole.exposure > 10), strict=True):
        template = mixture.bank.templates[form]
        if top > template.depth + 1:
            trusted[template.reach, : top - template.depth + 1] = HIDDEN_TRUST
    return trusted


def spread_price(mixture: Mixture, fits: Weights, devices: Iterable[int]) -> NDArray[np.float64]:
    """Charge each fit for the hits that a hopper takes far from its level, as if it were two."""
    price = np.zeros(len(fits))
    for device in devices:
        if _is_sparse(mixture, device):
            forms = mixture.bank.owner == device
            made = (fits[:, forms] * mixture.whole.exposure[forms]).sum(axis=1)
            near = convolve1d(made, np.ones(4), axis=1, mode="constant").max(axis=1)
            price += SPREAD_PRICE * np.log1p(np.maximum(made.sum(axis=1) - near, 0) / 4)
    return price


def hops_otherwise(mixture: Mixture, weights: Weights, device: int) -> bool:
    """Tell whether the hits of a hopper that covers the band fall less evenly than chance allows.

    Fading moves hits in level but not in frequency, so this shows another hopper's few channels.
    """
    if not _is_sparse(mixture, device) or mixture.bank.sources[device].templates[0].breadth < 0.5:
        return False
    chances = mixture.hits.chances
    own = mixture.rates(weights * mixture.bank.mask([device])) * chances
    loud = np.arange(own.shape[1]) > top_level(own) - 4
    expected = ((mixture.rates(weights) + mixture.stray) * chances)[:, loud].sum(axis=1)
    seen = mixture.hits.counts[:, loud].sum(axis=1)
    # Chance, then the lesson's own error; the ten spare cells keep a few odd ones from deciding.
    scatter = (seen - expected) ** 2 / (expected + 0.15 * expected**2 + 0.2)
    mine = own[:, loud].sum(axis=1) > expected / 4
    return bool(scatter[mine].sum() > MAX_SCATTER * (mine.sum() + 10))


def has_gaps(mixture: Mixture, weights: Weights, source: int) -> bool:
    """Tell whether a source's band falls quiet between its hits, as a sideband never does."""
    hits, own = mixture.hits, mixture.rates(weights * mixture.bank.mask([source]))
    level = int(own.sum(axis=0).argmax())
    band = own[:, level] > own[:, level].max() / 4
    filled = hits.counts[band, max(level - 3, 0) :].sum(axis=1) > 0.88 * hits.samples[band]
    claims_them = own[band].sum(axis=1).mean() > 0.5
    return bool(filled.mean() < (0.2 if claims_them else 0.5))


def _is_sparse(mixture: Mixture, device: int) -> bool:
    return mixture.bank.sources[device].templates[0].duty < SPARSE_DUTY
