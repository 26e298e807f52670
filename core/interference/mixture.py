"""Explains a window's hits as a sparse sum of templates, each at any level.

An atom is one template at one level, and its weight is its activity: 1 is as busy as the template.
Hits are Poisson in the summed rates, so EM fits the weights. Each transmitter that a fit calls on
has a price. Without one, enough Wi-Fi channels at enough levels would explain anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sightwalk.core.interference.hits import Hits, Rates
from sightwalk.core.interference.template import LEVELS, TOP, Template

STRAY_RATE = 1e-4  # of hits that nothing need explain
NOISE_RATE = 2e-3  # of noise that reaches the first level over the gate
MAX_SAMPLES = 64  # a cell's worth of independent looks: past this, the model's own errors rule
FIRST_HITS = 0.2  # the smaller, the more of an atom's price falls on its first hit
STEPS_PER_ROUND = 8  # after each round, the atoms that have died are dropped
PRUNE_HITS = 0.02

Weights = NDArray[np.float32]  # [..., template, level of its top]


class Role(Enum):
    DEVICE = auto()
    BACKGROUND = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, eq=False)
class Source:
    """Something that may be on the air. Prices are in nats for each e-fold of its hits."""

    name: str
    role: Role
    templates: Sequence[Template]  # the forms that it may take
    price: float = 0.0  # of being there at all
    level_price: float = 0.0  # of each form and level that it uses
    rigidity: float = 0.0  # how sure its activity is: the shape of a gamma prior
    doubt: float = 0.0  # the nats by which it must beat a learned signature


class Bank:
    """Sources, with their templates in one stack."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.templates = [template for source in sources for template in source.templates]
        self.rates = np.array([template.rates for template in self.templates])
        self.owner = np.repeat(np.arange(len(sources)), [len(s.templates) for s in sources])
        self.price = np.array([source.price for source in sources], np.float32)
        self.level_price = np.array([s.level_price for s in sources], np.float32)[self.owner]
        self.rigidity = np.array([s.rigidity for s in sources], np.float32)[self.owner]

    def having(self, role: Role) -> list[int]:
        return [index for index, source in enumerate(self.sources) if source.role is role]

    def mask(self, sources: Sequence[int]) -> Weights:
        """Give a factor that keeps only the weights of these sources."""
        chosen = np.zeros(len(self.sources), np.float32)
        chosen[list(sources)] = 1
        return chosen[self.owner, None]


@dataclass(frozen=True, eq=False)
class Evidence:
    """A window's hits, each counted for as much as it is trusted."""

    counts: Rates  # [cell that was hit]
    chances: Rates  # [cell, level]
    exposure: Weights  # the hits that each atom would make at activity 1


class Mixture:
    def __init__(self, bank: Bank, hits: Hits) -> None:
        self.bank, self.hits = bank, hits
        self.worth = min(MAX_SAMPLES / hits.samples.max(), 1 / hits.clumping())
        self._hit = np.nonzero(hits.counts)
        levels = hits.counts.shape[1]
        self.shape = (len(bank.rates), levels + 1)
        # An atom whose top is at level `top` reads its rate for `level` at `_index[level, top]`.
        self._index = np.arange(levels)[:, None] + levels - np.arange(levels + 1)
        self._rates = np.zeros((*bank.rates.shape[:2], 2 * levels), np.float32)
        low, high = max(TOP - levels, 0), min(TOP + levels, LEVELS)
        self._rates[:, :, low + levels - TOP : high + levels - TOP] = bank.rates[:, :, low:high]
        windows = sliding_window_view(self._rates, levels + 1, axis=2)
        self._at_hits = windows[:, self._hit[0], self._hit[1], ::-1]  # [template, hit, top]
        self.stray = np.full(levels, STRAY_RATE, np.float32)
        self.stray[0] += NOISE_RATE
        self.whole = self.weighed(np.ones_like(hits.counts))

    def weighed(self, trust: Rates) -> Evidence:
        worth = np.float32(self.worth) * trust
        chances = worth * self.hits.chances
        by_level = chances.T @ self._rates
        exposure = by_level[:, np.arange(len(self._index))[:, None], self._index].sum(axis=1)
        return Evidence((worth * self.hits.counts)[self._hit], chances, exposure)

    def rates(self, weights: Weights) -> Rates:
        """Give the summed rates [cell, level] of one set of weights."""
        used = np.flatnonzero(weights.any(axis=1))
        spread = np.zeros((len(used), self._rates.shape[2], len(self._index)), np.float32)
        spread[:, self._index, np.arange(len(self._index))[:, None]] = weights[used, None, :]
        return np.asarray((self._rates[used] @ spread).sum(axis=0))

    def made(self, weights: Weights) -> NDArray[np.float64]:
        """Give the hits that each source is expected to make."""
        return np.bincount(self.bank.owner, (weights * self.whole.exposure).sum(axis=1))

    def expected_nats(self, template: int, rest: Rates, chances: Rates) -> NDArray[np.float32]:
        """Give the evidence that a template would add to `rest`, with its top at each level."""
        cells = self.bank.rates[template].any(axis=1)
        added = self._rates[template, cells][:, self._index]
        rest = rest[cells, :, None]
        gain = (rest + added) * np.log1p(added / rest) - added
        return np.asarray(np.tensordot(chances[cells], gain, 2))

    def fit(
        self,
        evidence: Evidence,
        starts: Weights,
        rounds: int,
        rigid: NDArray[np.bool_] | None = None,
    ) -> tuple[Weights, NDArray[np.float64]]:
        """Improve several sets of weights at once, and give their log-likelihoods less prices.

        A weight of zero stays zero. One that is `rigid` is drawn towards an activity of 1.
        """
        weights = np.array(starts, np.float32)
        pull = np.zeros_like(weights) if rigid is None else rigid * self.bank.rigidity[:, None]
        for done in range(rounds):
            weights[(weights * evidence.exposure < PRUNE_HITS) & (pull == 0) & (done > 0)] = 0
            template, top = np.nonzero(weights.any(axis=0))
            sources, owner = np.unique(self.bank.owner[template], return_inverse=True)
            problem = _Problem(
                evidence.counts,
                self.stray[self._hit[1]],
                self._at_hits[template, :, top],
                evidence.exposure[template, top] + np.float32(1e-3),
                pull[:, template, top],
                np.eye(len(sources), dtype=np.float32)[owner],
                self.bank.price[sources],
                self.bank.level_price[template],
            )
            weights[:, template, top] = problem.improve(weights[:, template, top])
        return weights, problem.score(weights[:, template, top])


@dataclass(frozen=True, eq=False)
class _Problem:
    """The atoms that are still in use, as flat arrays."""

    counts: Rates  # [hit]
    stray: Rates  # [hit]
    rates: Rates  # [atom, hit]
    exposure: Rates  # [atom]
    pull: Rates  # [set, atom]
    member: Rates  # [atom, source]
    price: Rates  # [source]
    level_price: Rates  # [atom]

    def improve(self, weights: Weights) -> Weights:
        least = np.float32(1e-7) * (weights > 0)  # clear of slow subnormal numbers
        for step in range(STEPS_PER_ROUND):
            made = weights * self.exposure
            dearness = self.level_price / (FIRST_HITS + made)
            dearness += (self.price / (2 + made @ self.member)) @ self.member.T
            claimed = (self.counts / (weights @ self.rates + self.stray)) @ self.rates.T
            better = (weights * claimed + self.pull) / (self.exposure * (1 + dearness) + self.pull)
            if step % 3 == 1:  # overshooting now and then makes EM converge about twice as fast
                better *= np.clip(better / (weights + 1e-9), 0.2, 2)
            weights = np.maximum(better, least)
        return weights

    def score(self, weights: Weights) -> NDArray[np.float64]:
        made = weights * self.exposure
        likelihood = np.log(weights @ self.rates + self.stray) @ self.counts - made.sum(axis=1)
        prior = (self.pull * (np.log(weights + 1e-9) - weights + 1)).sum(axis=1)
        paid = (
            np.log1p(made / FIRST_HITS) @ self.level_price
            + np.log1p(made @ self.member / 2) @ self.price
        )
        return np.asarray(likelihood + prior - paid, np.float64)
