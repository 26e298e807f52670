"""Fitting the default network to recorded and simulated channels together.

A few dozen places are too few to learn propagation from, and enough to memorise. So the network
goes on from the starter model, and much of each batch stays simulated.
"""

from collections.abc import Iterator
from math import ceil, hypot
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.data.segments import LinkArrays, read_links, subsample
from sightwalk.core.los.data.windows import USUAL_RATE_HZ
from sightwalk.core.los.default.features import unit_amplitude
from sightwalk.core.los.default.network import DefaultNetwork, layer_weights
from sightwalk.core.los.default.receiver import Receiver
from sightwalk.core.los.default.train_loop import Batch, Sequences, train_loop
from sightwalk.core.los.default.trainable import TrainableLayers
from sightwalk.core.los.network import UNKNOWN_SPREAD_DB, FitInputs
from sightwalk.core.los.scorer import Floats
from sightwalk.core.measurements import HT_SUBCARRIERS
from sightwalk.core.measurements.cleaning import (
    Csi,
    ToneLayout,
    as_csi,
    cleaner_for,
    is_wide,
    power,
    slices,
)
from sightwalk.core.simulate.rooms import draw_links

HT_LAYOUTS = [tuple(subcarriers.tolist()) for subcarriers in HT_SUBCARRIERS.values()]
# These are judgements.
_HELD_LINK_PACKETS = 150_000  # in memory at once
_BATCH = 48  # sequences
_STEPS = 300  # at the least share of recorded sequences; more of them earn more steps
_LEAST_SHARE, _MOST_SHARE = 0.2, 0.6  # of a batch, that is recorded
_EVEN_LOOKS = 1000  # independent channels, at which half of a batch is recorded
_UNRECORDED_BANDWIDTH = 0.15  # of the steps, simulated, so that it is not forgotten
_REGULARISATION = 0.1
# However far apart a few walks put the labels' RSSI, other places will overlap.
_LEAST_SPREAD_DB = 3.0
_MOST_SEPARATION = 2.0  # in standard deviations

_Levels = NDArray[np.float64]


class RecordingStats:
    """How much the recordings hold, and their RSSI and noise, for simulated channels to copy."""

    def __init__(self, csi: Csi, rssi_dbm: Floats, los: NDArray[np.bool_], looks: float) -> None:
        # The third difference of white noise, squared, has a median of 4.55 times its power.
        ripple = np.quantile(np.diff(unit_amplitude(csi), 3) ** 2, 0.5, axis=1, method="lower")
        noise_db = 10 * np.log10(ripple / 4.55 + 1e-5)
        means = np.array([_known_mean(rssi_dbm[~los]), _known_mean(rssi_dbm[los])])
        centre_dbm, excess_db = np.nan_to_num([means.mean(), (means[1] - means[0]) / 2])
        spread_db = np.nan_to_num(_known_mean((rssi_dbm - means[los.astype(int)]) ** 2)) ** 0.5
        relative_db = np.nan_to_num(rssi_dbm - centre_dbm) * np.isfinite(means).all()
        slope = (relative_db * (noise_db - noise_db.mean())).mean() / (relative_db.var(ddof=1) + 1)
        self.looks = looks  # roughly how many independent channels
        self.centre_dbm = float(centre_dbm)
        self.los_excess_db = float(excess_db)  # over the centre; NLOS is as far under it
        least_db = max(abs(2 * self.los_excess_db) / _MOST_SEPARATION, _LEAST_SPREAD_DB)
        self.spread_db = max(float(spread_db), least_db)  # within a label
        self.noise_db = float(noise_db.mean())  # relative to the signal, at the centre
        self.noise_slope = float(slope)  # against RSSI
        self.noise_spread_db = float((noise_db - slope * relative_db).std(ddof=1))
        share = looks / (looks + _EVEN_LOOKS)
        self.recorded_share = min(max(share, _LEAST_SHARE), _MOST_SHARE)  # of a batch

    def imitate(self, power_dbm: _Levels, los: NDArray[np.bool_]) -> tuple[_Levels, _Levels]:
        """Give simulated links an RSSI and a noise level. Within a label, their order is kept."""
        relative_db = np.empty_like(power_dbm)
        for label, sign in [(los, 1), (~los, -1)]:
            standard = (power_dbm[label] - power_dbm[label].mean()) / power_dbm[label].std(ddof=1)
            relative_db[label] = sign * self.los_excess_db + self.spread_db * standard
        scatter_db = self.noise_spread_db * torch.randn(len(los)).numpy()
        noise_db = self.noise_db + self.noise_slope * relative_db + scatter_db
        return self.centre_dbm + relative_db, noise_db


def _known_mean(values: NDArray[Any]) -> float:
    """A radio with no RSSI gives NaN, and no warning."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def fit(inputs: FitInputs) -> tuple[DefaultNetwork, float]:
    """Batches are balanced, so the threshold is a logit of 0."""
    options = inputs.options
    rng = np.random.default_rng(options.seed)
    found = _read(inputs)
    network = DefaultNetwork(options.window, [arrays.layout for arrays in found])
    layers = TrainableLayers(layer_weights((inputs.start or network).weights()))
    size = int(np.clip(4096 * options.effort, 256, 4096))
    # The layouts share two layouts' worth of sequences, so that many cost no more than that.
    shares = [len(arrays.iq) / sum(len(each.iq) for each in found) for arrays in found]
    sizes = [int(np.clip(2 * share * size, 256, size)) for share in shares]
    samples = [sample_recorded(network, a, n // 2, rng) for a, n in zip(found, sizes, strict=True)]
    commonest, stats = samples[0]
    network.rssi_centre_dbm = np.float32(stats.centre_dbm)
    spread_db = hypot(stats.spread_db, stats.los_excess_db)
    no_rssi = np.isnan(commonest.rssi_dbm).all()
    network.rssi_spread_db = np.float32(UNKNOWN_SPREAD_DB if no_rssi else spread_db)

    # A batch is of one layout. For each: the sequences to draw from and how many, and how often.
    mixes, weights = [], shares
    for arrays, own_size, (recorded, own_stats) in zip(found, sizes, samples, strict=True):
        taken = round(_BATCH * own_stats.recorded_share)
        simulated = _simulated(network, arrays.layout, stats, own_size, rng)
        mixes.append([(simulated, _BATCH - taken), (recorded, taken)])
    for layout in HT_LAYOUTS:
        if is_wide(layout) not in map(is_wide, network.layouts):
            mixes.append([(_simulated(network, layout, stats, size // 4, rng), _BATCH)])
            weights.append(_UNRECORDED_BANDWIDTH)

    def batches() -> Iterator[Batch]:
        while True:
            mix = mixes[rng.choice(len(mixes), p=np.array(weights) / sum(weights))]
            yield [sequences.draw(count) for sequences, count in mix]

    steps = max(10, ceil(options.effort * _STEPS * stats.recorded_share / _LEAST_SHARE))
    train_loop(network, layers, batches(), steps, _REGULARISATION, inputs.progress)
    return network, 0.0


def _read(inputs: FitInputs) -> list[LinkArrays]:
    """Read each layout that has both labels, the commonest first."""
    # Where layouts take turns, a piece must be longer to hold a window of any one of them.
    windows = inputs.options.window * len(inputs.layouts)
    sample = subsample(inputs.segments, _HELD_LINK_PACKETS, windows)
    by_layout = read_links(sample, sample_of=inputs.segments, cut=slices)
    recorded = (each for each in by_layout.values() if each.layout in inputs.layouts)
    found = [each for each in recorded if 0 < each.los.mean() < 1]
    if not found:
        raise NotEnoughDataError(
            "No bandwidth has both LOS and NLOS in these walks. Record both at one bandwidth."
        )
    return sorted(found, key=lambda arrays: -len(arrays.iq))


def _simulated(
    network: DefaultNetwork,
    layout: ToneLayout,
    stats: RecordingStats,
    size: int,
    rng: np.random.Generator,
) -> Sequences:
    time_s = np.arange(network.steps) * network.stride / USUAL_RATE_HZ
    rooms = draw_links(rng, size, time_s, np.array(layout))
    rssi_dbm, noise_db = stats.imitate(rooms.power_dbm, rooms.los)
    by_step_dbm = rssi_dbm[:, None] + rng.normal(0, 0.5, (size, network.steps))
    return Sequences.with_noise(
        cleaner_for(layout), rooms.channel, noise_db, by_step_dbm, rooms.los
    )


def sample_recorded(
    network: DefaultNetwork, arrays: LinkArrays, count: int, rng: np.random.Generator
) -> tuple[Sequences, RecordingStats]:
    """Draw sequences, half of each label. The network's receiver learns from and corrects them."""
    by_label = (arrays.windows * (arrays.los == los) for los in (False, True))
    run = np.concatenate([rng.choice(len(w), count // 2, p=w / w.sum()) for w in by_label])
    first = arrays.first_row[run] + rng.integers(arrays.windows[run])
    rows = first[:, None] + np.arange(network.steps) * network.stride
    cleaner, los = cleaner_for(arrays.layout), arrays.los[run]
    csi, rssi_dbm = np.ascontiguousarray(as_csi(arrays.iq[rows])), arrays.rssi_dbm[rows]
    looks = _looks(network, arrays, first, los)
    receiver = network.receivers[arrays.layout] = Receiver.learn(cleaner, csi, rssi_dbm, looks)
    csi, rssi_dbm = receiver.correct(csi, rssi_dbm)
    stats = RecordingStats(csi[:, 0], rssi_dbm[:, 0], los, looks)
    return Sequences.of(cleaner, csi, rssi_dbm, los), stats


def _looks(
    network: DefaultNetwork, arrays: LinkArrays, first: NDArray[np.intp], los: NDArray[np.bool_]
) -> float:
    """Count a look for each link, and for each window's time in which the channel wholly changed.

    A receiver that stands still gets one however long it records. Noise makes a packet as unlike
    the next as one a window later, so only the change beyond that counts.
    """
    cleaner, last = cleaner_for(arrays.layout), network.window - 1
    start, soon, later = (
        cleaner.smooth(as_csi(arrays.iq[first + lag])) for lag in (0, min(1, last), last)
    )
    alike_soon, alike_later = (power((start * then.conj()).mean(axis=1)) for then in (soon, later))
    looks = float(arrays.links)
    for label in (False, True):
        drawn = los == label
        kept = float(alike_later[drawn].sum() / (alike_soon[drawn].sum() + 1e-9))
        looks += arrays.sample_weight[arrays.los == label].sum() / network.window * max(0, 1 - kept)
    return looks
