"""Decides which devices are on the air, by likelihood-ratio tests on a window's hits."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from sightwalk.core.interference.default.components import Component, Role, Weights
from sightwalk.core.interference.default.mixture import HitMixture, WeightedHits
from sightwalk.core.interference.hits import Rates, top_level

ROUNDS = 3
SEED = np.float32(0.003)  # the activity from which an atom may grow back
MOVING_NATS = 12.0  # the penalty of a level that swings within the window, as on walking past
UNKNOWN_NATS = 8.0
MAX_PRESENT = 12
NORMAL = (Role.BACKGROUND, Role.CHANNEL)
TRUSTED_HITS = 8.0
HIDDEN_TRUST = 0.01
SPARSE_DUTY = 0.15  # a hopper's, at most
SPREAD_PENALTY = 4.0
MAX_SCATTER = 1.5


@dataclass(frozen=True, eq=False)
class Presence:
    present: list[int]  # components
    nats: dict[int, float]  # the evidence for each device that was worth a test
    weights: Weights  # of the final fit
    unknown: bool


class PresenceTest:
    """Admits devices one at a time, each only if the others and the background cannot stand in."""

    def __init__(self, mixture: HitMixture, threshold: float) -> None:
        self._mixture, self._bank, self._threshold = mixture, mixture.bank, threshold
        self._nats: dict[int, float] = {}
        self._best: dict[int, Weights] = {}  # each device's best fit in its latest test
        # Fits start from a little of everything, and from less of what has a penalty.
        penalised = self._bank.penalty[self._bank.owner, None] > 0
        self._cheap = np.where(penalised, np.float32(0.1), np.float32(1))
        self._start = mixture.allowed * self._cheap * np.float32(0.4)
        normal = self._start * self._role(*NORMAL)
        usual = self._fit(mixture.whole, normal)[0]
        anywhere = mixture.fit(mixture.whole, (normal / self._cheap)[None], ROUNDS + 1, grace=True)
        self._alone = np.array([usual, anywhere[0][0]])
        alone = self._alone.mean(axis=0)
        devices = self._start * self._role(Role.DEVICE) / 8
        self._joint = self._fit(mixture.whole, 0.3 * alone + normal + devices, ROUNDS + 1)[0]
        self._rest = (0.3 * alone + 0.7 * self._joint) * self._role(*NORMAL)

    def presence(self) -> Presence:
        present = self._admit(self._candidates(), self._threshold)
        weights = self._settle(present)
        if misfits := [n for n in present if hops_otherwise(self._mixture, weights, n)]:
            present = [device for device in present if device not in misfits]
            weights = self._settle(present)
        if unknown := self._seek_unknown(present, weights):
            # A device that was only the nearest thing to the unknown one now has nothing to add.
            present = self._admit(present, self._threshold + UNKNOWN_NATS)
            weights = self._settle(present)
        made = self._mixture.made(weights)
        present = [device for device in present if made[device] > 1]
        return Presence(
            present + self._name_channels(present, weights), self._nats, weights, unknown
        )

    def presence_given(self, device: int) -> Presence:
        """Fit with a device that is known to be on, however little of it shows."""
        present = self._admit(self._candidates(), self._threshold)
        weights = self._settle({*present, device})
        self._name_channels(present, weights)
        return Presence(list({*present, device}), self._nats, weights, unknown=False)

    def _candidates(self) -> list[int]:
        made = self._mixture.made(self._joint)
        devices = sorted(self._bank.having(Role.DEVICE), key=lambda device: -made[device])
        return [device for device in devices[: 2 * MAX_PRESENT] if made[device] > 0.5]

    def _admit(self, waiting: list[int], threshold: float) -> list[int]:
        present: list[int] = []
        while waiting and len(present) < MAX_PRESENT:
            nats = self._test(waiting, present)
            if nats.max() < threshold:
                break
            present.append(waiting.pop(int(nats.argmax())))
            for earlier in present[:-1]:
                others = [device for device in present if device != earlier]
                if self._test([earlier], others)[0] < threshold:
                    present = others
        return present

    def _test(self, devices: Sequence[int], present: Sequence[int]) -> NDArray[np.float64]:
        """Give the nats that each device adds, if it is about as busy as in its reference."""
        weighted, free = self._beside(present), self._free(present)
        rigid = np.array([self._likely_levels(device) for device in devices])
        added = rigid.astype(np.float32)
        added[:, -1] = self._own(*devices) * rigid.max(axis=(1, 3))[:, :, None]
        flat = (-1, *free.shape)
        fits, scores = self._mixture.fit(
            weighted, (free + added).reshape(flat), ROUNDS, rigid.reshape(flat)
        )
        scores -= spread_penalty(self._mixture, fits, present)
        fits, scores = fits.reshape(added.shape), scores.reshape(added.shape[:2])
        tested = [self._bank.components[device] for device in devices]
        for component, score, moved in zip(tested, scores, fits[:, -1] * (free == 0), strict=True):
            activity = float(moved[moved * weighted.exposure > 2].sum())
            score[-1] -= _moving_penalty(component, activity)

        # Penalties make local optima, so the fit without the device also starts from these.
        best = fits[range(len(devices)), scores.argmax(axis=1)]
        self._best.update(zip(devices, best, strict=True))
        starts = np.concatenate([(best + SEED) * (free > 0), (free + self._alone) / 2])
        fits, null_scores = self._mixture.fit(weighted, starts, ROUNDS)
        null = (null_scores - spread_penalty(self._mixture, fits, present)).max()
        nats = scores.max(axis=1) - null - [c.margin_nats + log(len(c.templates)) for c in tested]
        self._nats.update(zip(devices, nats.tolist(), strict=True))
        return np.asarray(nats)

    def _likely_levels(self, device: int) -> NDArray[np.bool_]:
        """Mark one atom in each of three rows. A fourth is left for a level that moves."""
        made = self._joint * self._mixture.whole.exposure * self._bank.mask([device])
        made = convolve1d(made, [1, 2, 1], axis=1, mode="constant")
        template, top = np.unravel_index(made.argmax(), made.shape)
        rows = np.zeros((4, *made.shape), np.bool_)
        rows[range(3), template, np.clip(top + np.arange(-1, 2), 0, made.shape[1] - 1)] = True
        return rows

    def _seek_unknown(self, present: Sequence[int], weights: Weights) -> bool:
        """Tell whether shapes that no signature has explain much more. If so, they stay in play."""
        weighted = self._beside(present)
        unknown_shapes = self._start * self._role(Role.UNKNOWN)
        unknown_shapes[:, 0] = unknown_shapes[:, 1::2] = (
            0  # clear of the noise; every other level will do
        )
        known = weights + SEED * (self._rest > 0)
        # Unusual channels may have shared out an oven between them, so they start from little.
        opened, score = self._fit(
            weighted, 0.3 * known * self._cheap + 2 * unknown_shapes, ROUNDS + 1
        )
        idle = np.bincount(self._bank.owner, opened.sum(axis=1)) < self._bank.min_activity
        unknown_shapes *= self._bank.mask(np.flatnonzero(~idle))
        if opened[idle[self._bank.owner]].any():
            opened, score = self._fit(weighted, opened * (unknown_shapes > 0) + known / 2)
        closed = np.array([weights, (opened + SEED) * (known > 0)])
        if score - self._mixture.fit(weighted, closed, ROUNDS)[1].max() < UNKNOWN_NATS:
            return False
        self._rest += opened * (unknown_shapes > 0) + unknown_shapes / 10
        return True

    def _name_channels(self, present: Sequence[int], weights: Weights) -> list[int]:
        """Give the named Wi-Fi channels that the final fit cannot do without."""
        made = self._mixture.made(weights)
        channels = [channel for channel in self._bank.having(Role.CHANNEL) if made[channel] > 0.5]
        channels = [channel for channel in channels if has_gaps(self._mixture, weights, channel)]
        if not channels:
            return []
        starts = [weights * (1 - self._bank.mask([channel])) for channel in channels]
        scores = self._mixture.fit(self._beside(present), np.array([*starts, weights]), ROUNDS)[1]
        for channel, score in zip(channels, scores.tolist(), strict=False):
            self._nats[channel] = scores[-1] - score - self._bank.components[channel].margin_nats
        return [channel for channel in channels if self._nats[channel] >= self._threshold]

    def _role(self, *roles: Role) -> Weights:
        return self._bank.mask(self._bank.having(*roles))

    def _own(self, *devices: int) -> Weights:
        return np.asarray((self._joint + SEED) * self._bank.mask(devices) * self._mixture.allowed)

    def _free(self, present: Collection[int]) -> Weights:
        """Give starting weights in which these devices may take any levels and any activity."""
        return np.asarray(self._rest + self._own(*present))

    def _settle(self, present: Collection[int]) -> Weights:
        """Go on from the fits that admitted these devices, in which Wi-Fi gave their hits up."""
        free = self._free(present)
        tested = [self._best[device] for device in present if device in self._best] or [free]
        start = (np.mean(tested, axis=0) + free / 20) * (free > 0)
        return self._fit(self._mixture.whole, start)[0]

    def _beside(self, present: Sequence[int]) -> WeightedHits:
        if not present:
            return self._mixture.whole
        return self._mixture.weighed(trust(self._mixture, self._joint * self._bank.mask(present)))

    def _fit(
        self, weighted: WeightedHits, start: Weights, rounds: int = ROUNDS
    ) -> tuple[Weights, float]:
        weights, scores = self._mixture.fit(weighted, start[None], rounds)
        return weights[0], float(scores[0])


def _moving_penalty(component: Component, activity: float) -> float:
    """Charge a device for taking any levels, and for being less busy in all than its reference."""
    activity = min(max(activity, 1e-6), 1)
    idleness = component.rigidity * (activity - 1 - log(activity))
    return MOVING_NATS * (1 + component.templates[0].breadth) + idleness


def trust(mixture: HitMixture, weights: Weights) -> Rates:
    """Discount the levels at and under some devices, where fading may have put their hits."""
    rates = mixture.rates(weights)
    near = convolve1d(rates, np.ones(5), axis=1, mode="constant")
    above = np.cumsum(rates[:, ::-1], axis=1)[:, ::-1]
    crowd = -np.expm1(-near - above / 2) * mixture.sample_weight * mixture.hits.samples[:, None]
    trusted = np.asarray(1 / (1 + crowd / TRUSTED_HITS), np.float32)
    # A device that is louder than in its reference shows skirts that the reference's floor hid.
    for form, top in zip(*np.nonzero(weights * mixture.whole.exposure > 10), strict=True):
        template = mixture.bank.templates[form]
        if top > template.depth + 1:
            trusted[template.reach, : top - template.depth + 1] = HIDDEN_TRUST
    return trusted


def spread_penalty(
    mixture: HitMixture, fits: Weights, devices: Iterable[int]
) -> NDArray[np.float64]:
    """Charge each fit for the hits that a hopper takes far from its level, as if it were two."""
    penalty = np.zeros(len(fits))
    for device in devices:
        if _is_sparse(mixture, device):
            forms = mixture.bank.owner == device
            made = (fits[:, forms] * mixture.whole.exposure[forms]).sum(axis=1)
            near = convolve1d(made, np.ones(4), axis=1, mode="constant").max(axis=1)
            penalty += SPREAD_PENALTY * np.log1p(np.maximum(made.sum(axis=1) - near, 0) / 4)
    return penalty


def hops_otherwise(mixture: HitMixture, weights: Weights, device: int) -> bool:
    """Tell whether the hits of a hopper that covers the band fall less evenly than chance allows.

    Fading moves hits in level but not in frequency, so this shows another hopper's few channels.
    """
    if (
        not _is_sparse(mixture, device)
        or mixture.bank.components[device].templates[0].breadth < 0.5
    ):
        return False
    at_risk = mixture.hits.at_risk
    own = mixture.rates(weights * mixture.bank.mask([device])) * at_risk
    loud = np.arange(own.shape[1]) > top_level(own) - 4
    expected = ((mixture.rates(weights) + mixture.stray) * at_risk)[:, loud].sum(axis=1)
    seen = mixture.hits.counts[:, loud].sum(axis=1)
    # Chance, then the reference's own error; the ten spare cells keep a few odd ones from deciding.
    scatter = (seen - expected) ** 2 / (expected + 0.15 * expected**2 + 0.2)
    mine = own[:, loud].sum(axis=1) > expected / 4
    return bool(scatter[mine].sum() > MAX_SCATTER * (mine.sum() + 10))


def has_gaps(mixture: HitMixture, weights: Weights, component: int) -> bool:
    """Tell whether a component's band falls quiet between its hits, as a sideband never does."""
    hits, own = mixture.hits, mixture.rates(weights * mixture.bank.mask([component]))
    level = int(own.sum(axis=0).argmax())
    band = own[:, level] > own[:, level].max() / 4
    filled = hits.counts[band, max(level - 3, 0) :].sum(axis=1) > 0.88 * hits.samples[band]
    claims_them = own[band].sum(axis=1).mean() > 0.5
    return bool(filled.mean() < (0.2 if claims_them else 0.5))


def _is_sparse(mixture: HitMixture, device: int) -> bool:
    return mixture.bank.components[device].templates[0].duty < SPARSE_DUTY
