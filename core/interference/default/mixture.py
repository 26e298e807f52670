"""Explains a window's hits as a sparse sum of templates, each at any level.

An atom is one template at one level, and its weight is its activity: 1 is as busy as the template.
Hits are Poisson in the summed rates, so EM fits the weights. Each transmitter that a fit calls on
has a penalty. Without one, enough Wi-Fi channels at enough levels would explain anything.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.default.components import ComponentBank, Weights
from sightwalk.core.interference.default.template import LEVELS, TOP
from sightwalk.core.interference.hits import STEP_DB, Hits, Rates

STRAY_RATE = 1e-4  # of hits that nothing need explain
NOISE_RATE = 2e-3  # of noise that reaches the first level over the gate
MAX_SAMPLES = 64  # a cell's worth of independent looks: past this, the model's own errors rule
LOG_OFFSET = 0.08  # the smaller, the more of an atom's penalty falls on its first hit
STEPS_PER_ROUND = 8  # after each round, the atoms that have died are dropped
PRUNE_HITS = 0.02


@dataclass(frozen=True, eq=False)
class WeightedHits:
    """A window's hits, each counted for as much as it is trusted."""

    counts: Rates  # [hit]: one for each cell and level that was hit
    exposure: Weights  # the hits that each atom would make at activity 1


class HitMixture:
    def __init__(self, bank: ComponentBank, hits: Hits) -> None:
        self.bank, self.hits = bank, hits
        self.sample_weight = np.float32(min(MAX_SAMPLES / hits.samples.max(), 1 / hits.clumping()))
        levels = hits.counts.shape[1]
        self.top_dbm = hits.floor.gate_dbm + STEP_DB * (np.arange(levels + 1) + 0.5)
        self.allowed = (bank.span_dbm[:, :1] < self.top_dbm) & (
            self.top_dbm <= bank.span_dbm[:, 1:]
        )
        self.stray = np.full(levels, STRAY_RATE, np.float32)
        self.stray[0] += NOISE_RATE
        # An atom with its top at `top` has, at `level`, its template's rate at `_own[level, top]`.
        own = np.arange(levels)[:, None] - np.arange(levels + 1) + TOP
        self._own = np.where((own >= 0) & (own < LEVELS), own, LEVELS)
        self._cell, self._level = np.nonzero(hits.counts)
        self._at_hits = bank.rates[self._cell[:, None], self._own[self._level]]
        self.whole = self.weighed(np.ones_like(hits.counts))

    def weighed(self, trust: Rates) -> WeightedHits:
        sample_weight = self.sample_weight * trust
        tops = np.arange(len(self.top_dbm))
        at_risk = np.zeros((len(tops), *self.bank.rates.shape[:2]), np.float32)
        at_risk[tops, :, self._own] = (sample_weight * self.hits.at_risk).T[:, None]
        exposure = np.tensordot(at_risk, self.bank.rates, 2).T
        return WeightedHits((sample_weight * self.hits.counts)[self._cell, self._level], exposure)

    def rates(self, weights: Weights) -> Rates:
        """Give the summed rates [cell, level] of one set of weights."""
        template, top = np.nonzero(weights)
        return self.bank.rates[:, self._own[:, top], template] @ weights[template, top]

    def made(self, weights: Weights) -> NDArray[np.float64]:
        """Give the hits that each component is expected to make."""
        by_template = (weights * self.whole.exposure).sum(axis=1)
        return np.asarray(np.bincount(self.bank.owner, by_template), np.float64)

    def expected_nats(self, template: int, rest: Rates, at_risk: Rates) -> NDArray[np.float32]:
        """Give the evidence that a template would add to `rest`, with its top at each level."""
        rates = self.bank.templates[template].rates
        cells = rates.sum(axis=1) > rates.sum() / 1000
        added = self.bank.rates[cells, :, template][:, self._own]
        rest = rest[cells, :, None]
        gain = (rest + added) * np.log1p(added / rest) - added
        return np.tensordot(at_risk[cells], gain, 2)

    def fit(
        self,
        weighted: WeightedHits,
        starts: Weights,
        rounds: int,
        rigid: NDArray[np.bool_] | None = None,
        *,
        grace: bool = False,
    ) -> tuple[Weights, NDArray[np.float64]]:
        """Improve several sets of weights at once, and give their log-likelihoods less penalties.

        A weight of zero stays zero. One that is `rigid` is drawn towards an activity of 1. With
        `grace`, nothing is charged in the first round, so that a penalised atom can take hold.
        """
        template, top = np.nonzero(starts.any(axis=0))
        weights = np.asarray(starts[:, template, top], np.float32)
        pull = np.zeros_like(weights)
        if rigid is not None:
            pull += rigid[:, template, top] * self.bank.rigidity[template]
        rates = self._at_hits[:, top, template].T
        for done in range(rounds):
            if done:
                weights *= (weights * weighted.exposure[template, top] > PRUNE_HITS) | (pull > 0)
                alive = weights.any(axis=0)
                template, top, rates = template[alive], top[alive], rates[alive]
                weights, pull = weights[:, alive], pull[:, alive]
            components, owner = np.unique(self.bank.owner[template], return_inverse=True)
            charged = np.float32(done > 0 or not grace)
            problem = _Problem(
                weighted.counts,
                self.stray[self._level],
                rates,
                weighted.exposure[template, top] + np.float32(1e-3),
                pull,
                np.eye(len(components), dtype=np.float32)[owner],
                self.bank.penalty[components] * charged,
                self.bank.max_activity[components],
                self.bank.level_penalty[template] * charged,
            )
            weights = problem.improve(weights)
        fitted = np.zeros(starts.shape, np.float32)
        fitted[:, template, top] = weights
        return fitted, problem.score(weights)


@dataclass(frozen=True, eq=False)
class _Problem:
    """The atoms that are still in use, as flat arrays."""

    counts: Rates  # [hit]
    stray: Rates  # [hit]
    rates: Rates  # [atom, hit]
    exposure: Rates  # [atom]
    pull: Rates  # [set, atom]
    member: Rates  # [atom, component]
    penalty: Rates  # [component]
    max_activity: Rates  # [component]
    level_penalty: Rates  # [atom]

    def improve(self, weights: Weights) -> Weights:
        least = np.float32(1e-7) * (weights > 0)  # clear of slow subnormal numbers
        for step in range(STEPS_PER_ROUND):
            made = weights * self.exposure
            penalty_slope = self.level_penalty / (LOG_OFFSET + made)
            penalty_slope += (self.penalty / (2 + made @ self.member)) @ self.member.T
            claimed = (self.counts / (weights @ self.rates + self.stray)) @ self.rates.T
            better = (weights * claimed + self.pull) / (
                self.exposure * (1 + penalty_slope) + self.pull
            )
            if step % 3 == 1:  # overshooting now and then makes EM converge about twice as fast
                better *= np.clip(better / (weights + 1e-9), 0.2, 2)
            better /= np.maximum(better @ self.member / self.max_activity, 1) @ self.member.T
            weights = np.maximum(better, least)
        return weights

    def score(self, weights: Weights) -> NDArray[np.float64]:
        made = weights * self.exposure
        likelihood = np.log(weights @ self.rates + self.stray) @ self.counts - made.sum(axis=1)
        prior = (self.pull * (np.log(weights + 1e-9) - weights + 1)).sum(axis=1)
        paid = (
            np.log1p(made / LOG_OFFSET) @ self.level_penalty
            + np.log1p(made @ self.member / 2) @ self.penalty
        )
        return np.asarray(likelihood + prior - paid, np.float64)
