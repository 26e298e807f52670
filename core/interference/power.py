"""Measures named devices by weighted NNLS, and says how weak a device could have been seen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.nnls import nnls
from sightwalk.core.interference.profile import Profile, Share
from sightwalk.core.measurements import Sweeps, to_mw

# These are judgements.
RIPPLE = 0.5  # by which echoes may leave a bin off its signature, as a fraction
FLOOR_ERROR = 0.05
ALIKE_DB, ALIKE_BINS = 9.0, 3.0  # within which another source's hit may be taken for a device's
LEVELS_DB = np.arange(0.0, 120.0)  # over the gate, at which a device's chances are worked out
MARGIN_DB = 3.0  # by which a burst must stand over another source's, to be told from it
NATS_PER_THRESHOLD = 2.0  # that a device must be expected to earn, since its level is not known


class Unmixing:
    """A window as it would have looked with only some devices on.

    One burst of Wi-Fi can outweigh a weak device in a bin's mean. So another source's sample is
    left out if it could have hidden these devices, and is taken for the floor if it could not.
    """

    def __init__(
        self, sweeps: Sweeps, floor: NoiseFloor, profiles: Sequence[Profile], share: Share
    ) -> None:
        shapes = np.array([profile.shape for profile in profiles])
        bins = np.flatnonzero(shapes.max(axis=0) > 1e-5)
        self._shapes, self._floor_mw = shapes[:, bins], floor.mean_mw[bins]
        # A device may have drifted, so a bin on its steep side is as unsure as the one above.
        self._reach = maximum_filter1d(self._shapes, 3)
        self._burstiness = np.array([2 * max(1 / p.top_duty - 1, 0) for p in profiles])
        self._noise = floor.noise_db * np.log(10) / 10

        seen = np.isfinite(sweeps.power_dbm[:, bins])
        power_dbm = np.where(seen, sweeps.power_dbm[:, bins], floor.level_dbm)
        hit = power_dbm > floor.hit_dbm[bins]
        own = hit * np.minimum(share[:, bins], 1)
        # Their level in each bin, leaning on that of all bins where one has few of their samples.
        usual_dbm = np.sum(own * power_dbm) / own.sum() if own.any() else floor.level_dbm
        their_dbm = (np.sum(own * power_dbm, axis=0) + 0.1 * usual_dbm) / (own.sum(axis=0) + 0.1)
        other: NDArray[np.float64] = hit - own
        self._counted = seen - other * (power_dbm > their_dbm - MARGIN_DB)
        self._excess_mw = (seen - other) * (to_mw(power_dbm) - self._floor_mw)
        # Where the hits at their level are as often another source's, a bin says little of them.
        alike = hit & (np.abs(power_dbm - their_dbm) < ALIKE_DB)
        theirs, every = gaussian_filter1d(
            [(own * alike).sum(axis=0), alike.sum(axis=0)], ALIKE_BINS
        )
        self._clear = ((theirs + 0.02) / (every + 0.02)) ** 2

    def power_mw(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        """Give each device's mean power at its strongest bin, over some of the sweeps."""
        counted = self._counted[rows].sum(axis=0)
        looks = np.maximum(counted, 1e-3)
        excess_mw = self._excess_mw[rows].sum(axis=0) / looks
        scale_mw = max(excess_mw.max(), self._floor_mw.max())
        excess, floor = excess_mw / scale_mw, self._floor_mw / scale_mw
        floor_variance = floor**2 * (FLOOR_ERROR**2 + self._noise**2 / looks)
        variance = np.maximum(excess, 0) + floor
        for _ in range(3):
            weight = np.sqrt(self._clear * np.minimum(counted, 1) / (variance + floor_variance))
            power = nnls((self._shapes * weight).T, excess * weight)
            variance = (RIPPLE * power @ self._reach) ** 2
            variance += self._burstiness * power**2 @ self._shapes / looks
        return np.asarray(power * scale_mw)


class Sensitivity:
    """The least power at which each of some devices would be named, beside what else is heard."""

    def __init__(self, profiles: Sequence[Profile], threshold: float) -> None:
        self._duty = np.array([profile.duty for profile in profiles], np.float32)
        self._crest_db = np.array([profile.crest_db for profile in profiles])
        self._needed = NATS_PER_THRESHOLD * threshold

    def weakest_dbm(
        self,
        sweeps: Sweeps,
        floor: NoiseFloor,
        devices: slice = slice(None),
        own: Share | None = None,
    ) -> NDArray[np.float64]:
        """Find the level from which a device's bursts outnumber chance; infinite if none does.

        `own` marks the samples that are its own, if it is on the air.
        """
        duty, bins = self._duty[devices], len(floor.spur_db)
        over_db = sweeps.power_dbm - floor.gate_dbm + MARGIN_DB
        others = sweeps.power_dbm > floor.hit_dbm
        others &= True if own is None else own < 0.5
        hits = np.flatnonzero(others)
        level = over_db.take(hits).clip(0, len(LEVELS_DB) - 1).astype(np.intp)
        places = hits % bins * len(LEVELS_DB) + level
        counts = np.bincount(places, minlength=bins * len(LEVELS_DB)).reshape(bins, -1)
        looks = np.isfinite(sweeps.power_dbm).sum(axis=0, dtype=np.float32)
        louder = counts[:, ::-1].cumsum(axis=1, dtype=np.float32)[:, ::-1]
        louder = np.where(floor.spur_db[:, None] > LEVELS_DB, looks[:, None], louder)

        # Poisson's log-likelihood ratio, for bursts at each level among others that are as loud.
        bursts = (duty @ looks)[:, None] + 1e-9
        own_rate = (duty**2 @ looks)[:, None] / bursts + 1e-9
        other_rate = np.minimum((duty @ louder + 0.5 * own_rate) / bursts, 1)
        ratio = own_rate / other_rate
        enough = bursts * (1 - other_rate) * ((1 + 1 / ratio) * np.log1p(ratio) - 1) > self._needed
        level_db = np.where(enough.any(axis=1), LEVELS_DB[enough.argmax(axis=1)], np.inf)
        return np.asarray(floor.gate_dbm + MARGIN_DB + level_db - self._crest_db[devices])
