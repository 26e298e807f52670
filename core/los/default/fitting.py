"""Fitting the default network to recorded and simulated channels together.

A few dozen places are too few to learn propagation from, and enough to memorise. So the network
goes on from the starter model, and much of each batch stays simulated.
"""

from itertools import count
from math import ceil, hypot

import numpy as np
import torch

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.card import STARTER_PATH, read_model
from sightwalk.core.los.data.arrays import LinkArrays, read_links
from sightwalk.core.los.data.segments import subsample
from sightwalk.core.los.data.windows import USUAL_RATE_HZ, ToneLayout
from sightwalk.core.los.default.features import is_wide, transforms_for
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.default.sampling import Levels, RecordedSample
from sightwalk.core.los.default.train_loop import Mixture, Sequences, train_loop
from sightwalk.core.los.network import UNKNOWN_SPREAD_DB, FitInputs, training_device
from sightwalk.core.measurements import HT_SUBCARRIERS
from sightwalk.core.simulate.rooms import draw_links

HT_LAYOUTS = [tuple(subcarriers.tolist()) for subcarriers in HT_SUBCARRIERS.values()]
_HELD_LINK_PACKETS = 150_000
_BATCH = 48
_STEPS = 300  # at the least share of recorded sequences; more of them earn more steps
_LEAST_SHARE, _MOST_SHARE = 0.2, 0.6
_EVEN_LOOKS = 1000  # at which half of a batch is recorded
_UNRECORDED_BANDWIDTH = 0.15  # of the steps, simulated, so that it is not forgotten
_CAUTION = 0.1


def fit(lesson: FitInputs) -> tuple[DefaultNetwork, float]:
    """Batches are balanced, so the threshold is a logit of 0."""
    options = lesson.options
    rng = np.random.default_rng(options.seed)
    found = _examples(lesson)
    network = _start(lesson, [examples.layout for examples in found])
    size = int(np.clip(4096 * options.effort, 256, 4096))
    samples = [RecordedSample.sample(network, examples, size // 2, rng) for examples in found]
    levels = Levels.of(samples[0])
    network.rssi_centre_dbm.fill_(levels.centre_dbm)
    spread_db = hypot(levels.spread_db, levels.los_excess_db)
    network.rssi_spread_db.fill_(
        UNKNOWN_SPREAD_DB if samples[0].rssi_dbm.isnan().all() else spread_db
    )

    mixtures, weights = [], []
    for examples, sample in zip(found, samples, strict=True):
        band = transforms_for(examples.layout, network.device)
        recorded = Sequences.of(band, sample.csi, sample.rssi_dbm, sample.los)
        taken = round(_BATCH * _share(sample))
        simulated = _simulated(network, examples.layout, levels, size, rng)
        mixtures.append(Mixture(simulated, _BATCH - taken, recorded, taken))
        weights.append(len(examples.iq) / sum(len(each.iq) for each in found))
    for layout in HT_LAYOUTS:
        if is_wide(layout) not in map(is_wide, network.layouts):
            mixtures.append(Mixture(_simulated(network, layout, levels, size // 4, rng), _BATCH))
            weights.append(_UNRECORDED_BANDWIDTH)

    chances = np.array(weights) / sum(weights)
    drawn = (mixtures[rng.choice(len(mixtures), p=chances)] for _ in count())
    steps = max(10, ceil(options.effort * _STEPS * _share(samples[0]) / _LEAST_SHARE))
    train_loop(network, drawn, steps, _CAUTION, lesson.meter)
    return network, 0.0


def _examples(lesson: FitInputs) -> list[LinkArrays]:
    """Read each layout that has both labels, the commonest first."""
    sample = subsample(lesson.stretches, _HELD_LINK_PACKETS, lesson.options.window)
    by_layout = read_links(sample, sample_of=lesson.stretches)
    found = [each for each in by_layout.values() if 0 < each.los.mean() < 1]
    if not found:
        raise NotEnoughDataError(
            "No bandwidth has both LOS and NLOS in these walks. Record both at one bandwidth."
        )
    return sorted(found, key=lambda examples: -len(examples.iq))


def _start(lesson: FitInputs, layouts: list[ToneLayout]) -> DefaultNetwork:
    state = lesson.start.state_dict() if lesson.start else read_model(STARTER_PATH)[1]
    learned = {name: torch.asarray(w, copy=True) for name, w in state.items() if "layers." in name}
    network = DefaultNetwork(lesson.options.window, layouts)
    network.load_state_dict(learned, strict=False)
    return network.to(training_device())


def _share(recorded: RecordedSample) -> float:
    return min(max(recorded.looks / (recorded.looks + _EVEN_LOOKS), _LEAST_SHARE), _MOST_SHARE)


def _simulated(
    network: DefaultNetwork, layout: ToneLayout, levels: Levels, size: int, rng: np.random.Generator
) -> Sequences:
    time_s = np.arange(network.steps) * network.stride / USUAL_RATE_HZ
    rooms = draw_links(rng, size, time_s, np.array(layout))
    los = network.tensor(rooms.los)
    rssi_dbm, noise_db = levels.imitate(network.tensor(rooms.power_dbm), los)
    by_step_dbm = rssi_dbm[:, None] + network.tensor(rng.normal(0, 0.5, (size, network.steps)))
    channel = torch.from_numpy(rooms.channel).to(network.device)
    return Sequences.heard(
        transforms_for(layout, network.device), channel, noise_db, by_step_dbm, los
    )
