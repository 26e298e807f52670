"""Rebuild the starter model, from simulation alone: python -m sightwalk.core.los.starter"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray

from sightwalk.core.los.card import STARTER_PATH, ModelCard
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.data.training_range import TrainingRange
from sightwalk.core.los.data.windows import USUAL_RATE_HZ, WindowRule
from sightwalk.core.los.default.fitting import HT_LAYOUTS
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.default.train_loop import Batch, Sequences, train_loop
from sightwalk.core.los.default.trainable import TrainableLayers
from sightwalk.core.los.evaluation.evaluate import WindowScores
from sightwalk.core.los.evaluation.metrics import best_threshold
from sightwalk.core.los.model import Model
from sightwalk.core.los.network import one_thread
from sightwalk.core.los.options import DEFAULT, DEFAULT_OPTIONS, GUARD_S
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.los.training import calibrated
from sightwalk.core.measurements.cleaning import ToneLayout, cleaner_for, power
from sightwalk.core.radios.registry import DEFAULT_RADIO
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.rooms import SimulatedLinks, draw_links
from sightwalk.core.walks.opening import open_walks

# These are judgements. Changing any of them changes the starter that is built.
_SEED = 0
_STEPS = 6000
_BATCH = 96
_POOL = 4096  # sequences simulated at once
_STEPS_PER_POOL = 300
_REGULARISATION = 0.01  # slight: simulated labels are right, and there is no end of them
_FILTERED_SHARE = 0.7  # the rest stand for a receiver whose ripple is known, as after training
_WEAK_SHARE, _WEAKEST_DB = 0.2, 45
_ROUGHEST = 0.2  # noise 6 dB under the signal
_TEST_WALKS = 60


def make_starter(effort: float = 1.0) -> Model:
    """Train on simulated rooms, and score on simulated walks, which are made another way."""
    rng = np.random.default_rng(_SEED)
    rule = WindowRule(DEFAULT_OPTIONS.window, USUAL_RATE_HZ)
    rooms = _on_any_radio(draw_links(rng, _POOL, np.zeros(1), np.zeros(1, np.int16)), rng)
    with torch.random.fork_rng(), one_thread():
        torch.manual_seed(_SEED)
        network = DefaultNetwork(rule.packets, HT_LAYOUTS)
        network.rssi_centre_dbm = np.float32(rooms.power_dbm.mean())
        network.rssi_spread_db = np.float32(rooms.power_dbm.std())
        batches = _batches(network, ceil(_POOL * min(1, 10 * effort)), rng)
        layers, steps = TrainableLayers(), ceil(_STEPS * effort)
        train_loop(network, layers, batches, steps, _REGULARISATION, ProgressScope())
    weakest_dbm, strongest_dbm = np.quantile(rooms.power_dbm, [0.01, 0.99]).tolist()
    card = ModelCard(
        architecture=DEFAULT,
        rule=rule,
        layouts=network.layouts,
        threshold=0.0,
        confidence_scale=1.0,
        rssi_threshold_dbm=best_threshold(rooms.power_dbm, rooms.los),
        familiar=TrainingRange(weakest_dbm, strongest_dbm, _ROUGHEST),
        walks=(),
        created_utc=datetime.now(UTC).replace(microsecond=0),
        seed=_SEED,
    )
    return _scored(Model(card, network), ceil(_TEST_WALKS * effort))


def _scored(model: Model, count: int) -> Model:
    """Score and calibrate on one antenna, where a verdict is least sure."""
    walks = [
        simulate_walk(20, seed=seed, tones=(56, 114)[seed % 2], rx=1, streams=1)
        for seed in range(count)
    ]
    selection = open_walks(walks)
    data = LabelledWalks.for_model(selection, model.card, model.network.takes, GUARD_S)
    scored = WindowScores.of(model, data.segments, ProgressScope())
    evaluation = scored.evaluation(f"{count} simulated walks", selection.inputs)
    card = calibrated(model, scored, evaluation).card
    # The rooms, which are harder than these walks, call for a scale of 1. With no real building
    # to choose between them, it takes the middle.
    return Model(replace(card, confidence_scale=card.confidence_scale**0.5), model.network)


def _batches(network: DefaultNetwork, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Take the bandwidths by turns, and draw new rooms before the old can be learned by heart."""
    while True:
        pools = [_pool(network, layout, size, rng) for layout in network.layouts]
        for pool in pools * (_STEPS_PER_POOL // len(pools)):
            yield [pool.draw(_BATCH)]


def _pool(
    network: DefaultNetwork, layout: ToneLayout, size: int, rng: np.random.Generator
) -> Sequences:
    subcarriers = np.array(layout)
    time_s = np.arange(network.steps) * network.stride / USUAL_RATE_HZ
    rooms = _on_any_radio(draw_links(rng, size, time_s, subcarriers), rng)
    rssi_dbm = rooms.power_dbm[:, None] + 10 * np.log10(power(rooms.channel).mean(axis=2))
    noise_db = np.maximum(
        rng.uniform(-35, -15, size), DEFAULT_RADIO.noise_floor_dbm - rooms.power_dbm
    )
    filtered = rooms.channel * _filters(subcarriers / subcarriers[-1], size, rng)[:, None]
    return Sequences.with_noise(cleaner_for(layout), filtered, noise_db, rssi_dbm, rooms.los)


def _on_any_radio(rooms: SimulatedLinks, rng: np.random.Generator) -> SimulatedLinks:
    """Some radios send far less, or have poor antennas: a weak signal alone proves nothing."""
    count = len(rooms.los)
    loss_db = (rng.random(count) < _WEAK_SHARE) * rng.uniform(0, _WEAKEST_DB, count)
    return replace(rooms, power_dbm=rooms.power_dbm - loss_db)


def _filters(x: NDArray[np.float64], size: int, rng: np.random.Generator) -> NDArray[np.complex64]:
    """Draw radios' low-pass filters, over a band from -1 to 1: they droop and bend the phase."""
    one = (size, 1)
    droop = rng.uniform(0, 0.9, one) * np.abs(x) ** rng.uniform(2, 6, one)
    level = rng.normal(0, 0.1, one) * x - droop
    phase = rng.normal(0, 1, one) * x**3 + rng.normal(0, 0.15, one) * x**2
    return np.exp((rng.random(one) < _FILTERED_SHARE) * (level + 1j * phase)).astype(np.complex64)


if __name__ == "__main__":
    starter = make_starter()
    starter.save(STARTER_PATH, force=True)
    print(f"Wrote {STARTER_PATH}: {starter.card.summary}.")
