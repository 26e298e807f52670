"""Drawing sequences from the training walks, and measuring what simulation has to copy of them."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sightwalk.core.los.data.arrays import LinkArrays
from sightwalk.core.los.default.features import power, transforms_for, unit_power
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.default.train_loop import Sequences

# Judgements: however far apart a few walks put the labels' RSSI, other places will overlap.
_LEAST_SPREAD_DB = 3.0
_MOST_SEPARATION = 2.0  # in standard deviations


def sample_recorded(
    network: DefaultNetwork, arrays: LinkArrays, count: int, rng: np.random.Generator
) -> tuple[Sequences, "RecordingStats"]:
    """Draw sequences, half of each label. The network's receiver learns from and corrects them."""
    by_label = (arrays.windows * (arrays.los == los) for los in (False, True))
    run = np.concatenate([rng.choice(len(w), count // 2, p=w / w.sum()) for w in by_label])
    first = arrays.first_row[run] + rng.integers(arrays.windows[run])
    rows = first[:, None] + np.arange(network.steps) * network.stride
    transforms = transforms_for(arrays.layout, network.device)
    csi = transforms.csi(network.tensor(arrays.iq[rows]))
    rssi_dbm, los = network.tensor(arrays.rssi_dbm[rows]), network.tensor(arrays.los[run])
    looks = _looks(network, arrays, first, arrays.los[run])
    receiver = network.receiver(arrays.layout)
    receiver.learn(transforms, csi, rssi_dbm, looks)
    csi, rssi_dbm = receiver.correct(csi, rssi_dbm)
    stats = RecordingStats.of(csi[:, 0], rssi_dbm[:, 0], los == 1, looks)
    return Sequences.of(transforms, csi, rssi_dbm, los), stats


def _looks(
    network: DefaultNetwork, arrays: LinkArrays, first: NDArray[np.intp], los: NDArray[np.bool_]
) -> float:
    """Count a look for each link, and for each window's time in which the channel wholly changed.

    A receiver that stands still gets one however long it records. Noise makes a packet as unlike
    the next as one a window later, so only the change beyond that counts.
    """
    transforms, last = transforms_for(arrays.layout, network.device), network.window - 1
    start, soon, later = (
        transforms.smooth(transforms.csi(network.tensor(arrays.iq[first + lag])))
        for lag in (0, min(1, last), last)
    )
    alike_soon, alike_later = (power((start * then.conj()).mean(dim=1)) for then in (soon, later))
    looks = float(arrays.links)
    for label in (False, True):
        drawn = torch.from_numpy(los == label)
        kept = float(alike_later[drawn].sum() / (alike_soon[drawn].sum() + 1e-9))
        looks += arrays.sample_weight[arrays.los == label].sum() / network.window * max(0, 1 - kept)
    return looks


@dataclass(frozen=True)
class RecordingStats:
    """How much the recordings hold, and their RSSI and noise, for simulated channels to copy."""

    looks: float  # roughly how many independent channels
    centre_dbm: float
    los_excess_db: float  # over the centre; NLOS is as far under it
    spread_db: float  # within a label
    noise_db: float  # relative to the signal, at the centre
    noise_slope: float  # against RSSI
    noise_spread_db: float

    @classmethod
    def of(cls, csi: Tensor, rssi_dbm: Tensor, los: Tensor, looks: float) -> "RecordingStats":
        # The third difference of white noise, squared, has a median of 4.55 times its power.
        ripple = power(unit_power(csi)).sqrt().diff(n=3).square().median(dim=1)[0]
        noise_db = 10 * torch.log10(ripple / 4.55 + 1e-5)
        means = torch.stack([rssi_dbm[~los].nanmean(), rssi_dbm[los].nanmean()])
        centre_dbm, excess_db = means.mean().nan_to_num(), (means.diff()[0] / 2).nan_to_num()
        spread_db = (rssi_dbm - means[los.long()]).square().nanmean().nan_to_num().sqrt()
        relative_db = (rssi_dbm - centre_dbm).nan_to_num() * means.isfinite().all()
        slope = (relative_db * (noise_db - noise_db.mean())).mean() / (relative_db.var() + 1)
        return cls(
            looks,
            float(centre_dbm),
            float(excess_db),
            max(float(spread_db), abs(2 * float(excess_db)) / _MOST_SEPARATION, _LEAST_SPREAD_DB),
            float(noise_db.mean()),
            float(slope),
            float((noise_db - slope * relative_db).std()),
        )

    def imitate(self, power_dbm: Tensor, los: Tensor) -> tuple[Tensor, Tensor]:
        """Give simulated links an RSSI and a noise level. Within a label, their order is kept."""
        relative_db = torch.empty_like(power_dbm)
        for label, sign in [(los == 1, 1), (los == 0, -1)]:
            standard = (power_dbm[label] - power_dbm[label].mean()) / power_dbm[label].std()
            relative_db[label] = sign * self.los_excess_db + self.spread_db * standard
        scatter_db = self.noise_spread_db * torch.randn_like(power_dbm)
        noise_db = self.noise_db + self.noise_slope * relative_db + scatter_db
        return self.centre_dbm + relative_db, noise_db
