"""Fitting the default network to recorded and simulated channels together.

A few dozen places are too few to learn propagation from, and enough to memorise. So the network
goes on from the starter model, and much of each batch stays simulated.
"""

from collections.abc import Iterator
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
from sightwalk.core.los.default.sampling import RecordingStats, sample_recorded
from sightwalk.core.los.default.train_loop import Batch, Sequences, train_loop
from sightwalk.core.los.network import UNKNOWN_SPREAD_DB, FitInputs, training_device
from sightwalk.core.measurements import HT_SUBCARRIERS
from sightwalk.core.simulate.rooms import draw_links

HT_LAYOUTS = [tuple(subcarriers.tolist()) for subcarriers in HT_SUBCARRIERS.values()]
# These are judgements.
_HELD_LINK_PACKETS = 150_000  # in memory at once
_BATCH = 48  # sequences
_STEPS = 300  # at the least share of recorded sequences; more of them earn more steps
_LEAST_SHARE, _MOST_SHARE = 0.2, 0.6  # of a batch, that is recorded
_EVEN_LOOKS = 1000  # independent channels, at which half of a batch is recorded
_UNRECORDED_BANDWIDTH = 0.15  # of the steps, simulated, so that it is not forgotten
_LABEL_SMOOTHING = _LOGIT_PENALTY = 0.1


def fit(inputs: FitInputs) -> tuple[DefaultNetwork, float]:
    """Batches are balanced, so the threshold is a logit of 0."""
    options = inputs.options
    rng = np.random.default_rng(options.seed)
    found = _read(inputs)
    network = _start(inputs, [arrays.layout for arrays in found])
    size = int(np.clip(4096 * options.effort, 256, 4096))
    samples = [sample_recorded(network, arrays, size // 2, rng) for arrays in found]
    commonest, stats = samples[0]
    network.rssi_centre_dbm.fill_(stats.centre_dbm)
    spread_db = hypot(stats.spread_db, stats.los_excess_db)
    no_rssi = commonest.rssi_dbm.isnan().all()
    network.rssi_spread_db.fill_(UNKNOWN_SPREAD_DB if no_rssi else spread_db)

    # A batch is of one layout. For each: the sequences to draw from and how many, and how often.
    mixes, weights = [], []
    for arrays, (recorded, own_stats) in zip(found, samples, strict=True):
        taken = round(_BATCH * _recorded_share(own_stats))
        simulated = _simulated(network, arrays.layout, stats, size, rng)
        mixes.append([(simulated, _BATCH - taken), (recorded, taken)])
        weights.append(len(arrays.iq) / sum(len(each.iq) for each in found))
    for layout in HT_LAYOUTS:
        if is_wide(layout) not in map(is_wide, network.layouts):
            mixes.append([(_simulated(network, layout, stats, size // 4, rng), _BATCH)])
            weights.append(_UNRECORDED_BANDWIDTH)

    def batches() -> Iterator[Batch]:
        while True:
            mix = mixes[rng.choice(len(mixes), p=np.array(weights) / sum(weights))]
            yield [sequences.draw(count) for sequences, count in mix]

    train_loop(
        network,
        batches(),
        max(10, ceil(options.effort * _STEPS * _recorded_share(stats) / _LEAST_SHARE)),
        inputs.progress,
        label_smoothing=_LABEL_SMOOTHING,
        logit_penalty=_LOGIT_PENALTY,
    )
    return network, 0.0


def _read(inputs: FitInputs) -> list[LinkArrays]:
    """Read each layout that has both labels, the commonest first."""
    sample = subsample(inputs.segments, _HELD_LINK_PACKETS, inputs.options.window)
    by_layout = read_links(sample, sample_of=inputs.segments)
    found = [each for each in by_layout.values() if 0 < each.los.mean() < 1]
    if not found:
        raise NotEnoughDataError(
            "No bandwidth has both LOS and NLOS in these walks. Record both at one bandwidth."
        )
    return sorted(found, key=lambda arrays: -len(arrays.iq))


def _start(inputs: FitInputs, layouts: list[ToneLayout]) -> DefaultNetwork:
    state = inputs.start.state_dict() if inputs.start else read_model(STARTER_PATH)[1]
    learned = {name: torch.asarray(w, copy=True) for name, w in state.items() if "layers." in name}
    network = DefaultNetwork(inputs.options.window, layouts)
    network.load_state_dict(learned, strict=False)
    return network.to(training_device())


def _recorded_share(stats: RecordingStats) -> float:
    return min(max(stats.looks / (stats.looks + _EVEN_LOOKS), _LEAST_SHARE), _MOST_SHARE)


def _simulated(
    network: DefaultNetwork,
    layout: ToneLayout,
    stats: RecordingStats,
    size: int,
    rng: np.random.Generator,
) -> Sequences:
    time_s = np.arange(network.steps) * network.stride / USUAL_RATE_HZ
    rooms = draw_links(rng, size, time_s, np.array(layout))
    los = network.tensor(rooms.los)
    rssi_dbm, noise_db = stats.imitate(network.tensor(rooms.power_dbm), los)
    by_step_dbm = rssi_dbm[:, None] + network.tensor(rng.normal(0, 0.5, (size, network.steps)))
    channel = torch.from_numpy(rooms.channel).to(network.device)
    return Sequences.with_noise(
        transforms_for(layout, network.device), channel, noise_db, by_step_dbm, los
    )
