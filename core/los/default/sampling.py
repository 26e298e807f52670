"""A sample of the training walks, and what it shows about the radio that made them."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sightwalk.core.los.data.arrays import LinkArrays
from sightwalk.core.los.default.features import power, transforms_for, unit_power
from sightwalk.core.los.default.network import DefaultNetwork

_LEAST_SPREAD_DB = 3.0
# However far apart a few walks put the labels' RSSI, other places will overlap.
_MOST_SEPARATION = 2.0  # in standard deviations


@dataclass(frozen=True)
class RecordedSample:
    """Sequences [sequence, step, ...], half of each label, with the receiver taken out."""

    csi: Tensor
    rssi_dbm: Tensor
    los: Tensor  # [sequence], 1 or 0
    looks: float  # roughly how many independent channels the walks hold

    @classmethod
    def sample(
        cls, network: DefaultNetwork, examples: LinkArrays, count: int, rng: np.random.Generator
    ) -> "RecordedSample":
        """Draw a sample, and let the network's receiver learn from it."""
        by_label = (examples.windows * (examples.los == los) for los in (False, True))
        run = np.concatenate([rng.choice(len(w), count // 2, p=w / w.sum()) for w in by_label])
        first = examples.first_row[run] + rng.integers(examples.windows[run])
        rows = first[:, None] + np.arange(network.steps) * network.stride
        band = transforms_for(examples.layout, network.device)
        csi = band.csi(network.tensor(examples.iq[rows]))
        rssi_dbm = network.tensor(examples.rssi_dbm[rows])
        looks = _looks(network, examples, first, examples.los[run])
        receiver = network.receiver(examples.layout)
        receiver.learn(band, csi, rssi_dbm, looks)
        return cls(*receiver.correct(csi, rssi_dbm), network.tensor(examples.los[run]), looks)


def _looks(
    network: DefaultNetwork, examples: LinkArrays, first: NDArray[np.intp], los: NDArray[np.bool_]
) -> float:
    """Count a look for each link, and for each window's time in which the channel wholly changed.

    A receiver that stands still gets one however long it records. Noise makes a packet as unlike
    the next as one a window later, so only the change beyond that counts.
    """
    band, last = transforms_for(examples.layout, network.device), network.window - 1
    start, soon, later = (
        band.smooth(band.csi(network.tensor(examples.iq[first + lag])))
        for lag in (0, min(1, last), last)
    )
    alike_soon, alike_later = (power((start * then.conj()).mean(dim=1)) for then in (soon, later))
    looks = float(examples.links)
    for label in (False, True):
        drawn = torch.from_numpy(los == label)
        kept = float(alike_later[drawn].sum() / (alike_soon[drawn].sum() + 1e-9))
        looks += (
            examples.stands_for[examples.los == label].sum() / network.window * max(0, 1 - kept)
        )
    return looks


@dataclass(frozen=True)
class Levels:
    """The RSSI and the noise of the recordings, for simulated channels to copy."""

    centre_dbm: float
    los_excess_db: float  # over the centre; NLOS is as far under it
    spread_db: float  # within a label
    noise_db: float  # relative to the signal, at the centre
    noise_slope: float  # against RSSI
    noise_spread_db: float

    @classmethod
    def of(cls, recorded: RecordedSample) -> "Levels":
        # The third difference of white noise, squared, has a median of 4.55 times its power.
        ripple = power(unit_power(recorded.csi[:, 0])).sqrt().diff(n=3).square().median(dim=1)[0]
        noise_db = 10 * torch.log10(ripple / 4.55 + 1e-5)
        rssi_dbm, los = recorded.rssi_dbm[:, 0], recorded.los == 1
        means = torch.stack([rssi_dbm[~los].nanmean(), rssi_dbm[los].nanmean()])
        centre_dbm, excess_db = means.mean().nan_to_num(), (means.diff()[0] / 2).nan_to_num()
        spread_db = (rssi_dbm - means[los.long()]).square().nanmean().nan_to_num().sqrt()
        relative_db = (rssi_dbm - centre_dbm).nan_to_num() * means.isfinite().all()
        slope = (relative_db * (noise_db - noise_db.mean())).mean() / (relative_db.var() + 1)
        return cls(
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
