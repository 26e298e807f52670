"""The analyzer's noise floor, and the steady lines that stand over it with every device off."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

# These are judgements.
MIN_NOISE_DB = 0.8  # keeps the gate clear of the 0.5 dB steps of a smoothed trace
MAX_NOISE_DB = 15.0
GATE_SIGMAS = 3.0
LINE_DB = 3.0  # a steady level this far over the floor is more than an uneven floor
SAME_LINE_DB = 2.0
OWN_SIGNAL_DB = 20.0  # over the floor: more than a line's skirt, and less than a device close by
SAMPLES_FOR_FLOOR = 20_000


@dataclass(frozen=True, eq=False)
class NoiseFloor:
    level_dbm: float
    noise_db: float
    spur_db: NDArray[np.float64]  # [bin]: spurs, and whatever else is always there

    @classmethod
    def under(cls, sweeps: Sweeps, spur_db: NDArray[np.float64]) -> Self:
        """Find the lowest cluster of levels. Its lower side is pure noise, and gives the spread."""
        levels = sweeps.power_dbm - spur_db
        levels = levels[:: ceil(levels.size / SAMPLES_FOR_FLOOR)]
        levels = np.sort(levels[np.isfinite(levels)])
        count = len(levels) // 4 + 1
        for _ in range(6):
            centre = levels[count // 2]
            noise_db = max((centre - levels[int(count * 0.16)]), MIN_NOISE_DB)
            count = int(np.searchsorted(levels, centre + 2.5 * noise_db, side="right"))
        lower = levels[: count // 2 + 1]
        noise_db = float(np.sqrt(np.mean((lower - centre) ** 2)))
        return cls(
            float(levels[:count].mean()), min(max(noise_db, MIN_NOISE_DB), MAX_NOISE_DB), spur_db
        )

    @property
    def flat_mw(self) -> float:
        """The mean linear power of the noise, which lies a little over its mean in dB."""
        return float(to_mw(self.level_dbm + np.log(10) / 20 * self.noise_db**2))

    @property
    def mean_mw(self) -> NDArray[np.float64]:
        return self.flat_mw * to_mw(self.spur_db)

    @property
    def hit_dbm(self) -> NDArray[np.float64]:
        """The level in each bin over which a sample is a hit, and not noise."""
        return self.level_dbm + self.spur_db + GATE_SIGMAS * self.noise_db

    @property
    def gate_dbm(self) -> float:
        """The weakest signal that lifts a single sample clear of the noise."""
        return float(to_dbm(to_mw(self.level_dbm + GATE_SIGMAS * self.noise_db) - self.flat_mw))


def steady_db(sweeps: Sweeps) -> NDArray[np.float64]:
    """Give each bin's median over the flat floor; 0 where it was never measured."""
    ordered = np.sort(sweeps.power_dbm, axis=0)
    middle = np.isfinite(ordered).sum(axis=0) // 2
    median_dbm = ordered[middle, np.arange(len(middle))].astype(np.float64)
    floor = NoiseFloor.under(sweeps, np.zeros(len(middle)))
    return np.asarray(np.nan_to_num(median_dbm - floor.level_dbm))


def spurs_of(backgrounds: Sequence[Sweeps]) -> NDArray[np.float64]:
    """Give what stands over the floor in every one of some recordings of one range."""
    spur_db = np.min([steady_db(sweeps) for sweeps in backgrounds], axis=0)
    return np.where(spur_db > MIN_NOISE_DB, spur_db, 0.0)


def shared_lines(references: Sequence[Sweeps]) -> NDArray[np.float64]:
    """Give the steady lines that stand at one level in the references of several devices.

    Those belong to the analyzer or the room, though no background says so. But where a reference
    holds little else, they are its device's, and the others are of its twins.
    """
    steady = np.array([steady_db(sweeps) for sweeps in references])
    lowest = steady.min(axis=0)
    alike = (steady < lowest + SAME_LINE_DB).sum(axis=0) > max(len(references) // 2, 1)
    lines = alike & (lowest > LINE_DB)
    if not all(_stands_out(sweeps, ~lines) for sweeps in references):
        return np.zeros(len(lines))
    return np.where(lines, lowest, 0.0)


def _stands_out(sweeps: Sweeps, bins: NDArray[np.bool_]) -> bool:
    floor = NoiseFloor.under(sweeps, np.zeros(len(bins)))
    return bool(np.any(sweeps.power_dbm[:, bins] > floor.level_dbm + OWN_SIGNAL_DB))
