"""Gives any signature as sweeps of one range: cleared of what its `off` holds, and resampled."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.signature import (
    MHZ,
    STANDARDS,
    Signature,
    describe_range,
    mean_mw,
    step_hz,
)
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

# These are judgements.
CLEAR_DB = 3.0  # over the gate, where noise alone all but never reaches
NEAR_BINS, NEAR_DB = 3, 3.0  # hits this close together may be one source's
NEW_RATIO = 4.0  # a device's hits come this many times as often as any like them with it off
MIN_POWER_INSIDE = 0.5
MAX_STEP_RATIO = 2.0  # within this, two sweeps see even a bare carrier much alike
MIN_RESOLVED_BINS = 2.5
MAX_GENERIC_STEP_HZ = 2.5 * MHZ
# A generic signature is drawn as a reference recording of this many sweeps, over this floor.
GENERIC_SWEEPS, GENERIC_DB = 160, 50.0
GENERIC_FLOOR = NoiseFloor(-100.0, 1.5, np.zeros(1))


def new_hits(signature: Signature, spur_db: NDArray[np.float64]) -> int:
    """Count the samples that stand clear of the floor, and of what is there with it off."""
    floor = NoiseFloor.under(signature.sweeps, spur_db)
    return int(np.sum(_without_off(signature, floor).power_dbm > floor.hit_dbm + CLEAR_DB))


def learned_on(
    signature: Signature, spur_db: NDArray[np.float64], frequency_hz: NDArray[np.float64]
) -> tuple[Sweeps, NoiseFloor]:
    """`spur_db` is that of the signature's own range. A refusal reads on from the device's name."""
    floor = NoiseFloor.under(signature.sweeps, spur_db)
    sweeps = _without_off(signature, floor)
    if not np.any(sweeps.power_dbm > floor.hit_dbm + CLEAR_DB):
        raise MismatchError("shows nothing that the background lacks. Learn it again, closer.")
    if np.array_equal(sweeps.frequency_hz, frequency_hz):
        return sweeps, floor
    _check_carries(sweeps.frequency_hz, np.fmax(mean_mw(sweeps) - floor.mean_mw, 0), frequency_hz)
    nearest = _nearest(sweeps.frequency_hz, frequency_hz)
    floor = replace(floor, spur_db=np.where(nearest < 0, 0, spur_db[nearest]))
    return resampled(sweeps, floor, frequency_hz), floor


def generic_on(
    signature: Signature, frequency_hz: NDArray[np.float64]
) -> tuple[Sweeps, NoiseFloor]:
    """Draw the sweeps that a standard would give. A refusal reads on from the signature's name."""
    standard = STANDARDS[signature.standard]
    if not standard.fits(frequency_hz):
        raise MismatchError(
            f"lies outside this sweep of {describe_range(frequency_hz)}. "
            "Sweep the 2.4 GHz band, or learn the devices of this one."
        )
    if step_hz(frequency_hz) > MAX_GENERIC_STEP_HZ:
        raise MismatchError("needs finer bins than this sweep has. Narrow the range.")
    rng, size = np.random.default_rng(0), (GENERIC_SWEEPS, len(frequency_hz))
    bursts_mw = to_mw(standard.levels_db(frequency_hz) + GENERIC_FLOOR.level_dbm + GENERIC_DB)
    sent_mw = bursts_mw[rng.integers(len(bursts_mw), size=size), np.arange(size[1])]
    sent_mw *= rng.random(size) < standard.duty
    floor = replace(GENERIC_FLOOR, spur_db=np.zeros(size[1]))
    power_dbm = to_dbm(sent_mw + to_mw(_noise_dbm(floor, GENERIC_SWEEPS))).astype(np.float32)
    return Sweeps(np.arange(GENERIC_SWEEPS, dtype=np.float64), frequency_hz, power_dbm), floor


def resampled(sweeps: Sweeps, floor: NoiseFloor, frequency_hz: NDArray[np.float64]) -> Sweeps:
    """Take the nearest bin for each new one, and noise like `floor` outside the old range."""
    nearest = _nearest(sweeps.frequency_hz, frequency_hz)
    noise_dbm = _noise_dbm(replace(floor, spur_db=np.zeros(len(nearest))), len(sweeps))
    power_dbm = np.where(nearest < 0, noise_dbm, sweeps.power_dbm[:, nearest])
    return Sweeps(sweeps.time_s, frequency_hz, power_dbm)


def _nearest(old_hz: NDArray[np.float64], new_hz: NDArray[np.float64]) -> NDArray[np.intp]:
    """Give the old bin for each new one, or -1 where there is none."""
    return np.asarray(np.rint(np.interp(new_hz, old_hz, np.arange(len(old_hz)), -1, -1)), np.intp)


def _noise_dbm(floor: NoiseFloor, sweeps: int) -> NDArray[np.float32]:
    noise = np.random.default_rng(1).standard_normal((sweeps, len(floor.spur_db)), np.float32)
    return np.asarray(floor.level_dbm + floor.spur_db + floor.noise_db * noise, np.float32)


def _without_off(signature: Signature, floor: NoiseFloor) -> Sweeps:
    """Put noise in place of the hits that came about as often with the device off."""
    sweeps = signature.sweeps
    if not len(signature.off):
        return sweeps

    def levels(power_dbm: NDArray[np.float32]) -> NDArray[np.intp]:
        over_db = np.nan_to_num(power_dbm - floor.level_dbm)
        return np.asarray(np.clip(over_db / NEAR_DB, 0, 63), np.intp)

    def rates(power_dbm: NDArray[np.float32]) -> NDArray[np.float64]:
        """Give how often [level, bin] there is a hit near each level and bin."""
        counts = np.zeros((64, power_dbm.shape[1]))
        np.add.at(counts, (levels(power_dbm), bins), power_dbm > floor.hit_dbm)
        padded = np.pad(counts / len(power_dbm), ((1, 1), (NEAR_BINS, NEAR_BINS)))
        near = np.lib.stride_tricks.sliding_window_view(padded, (3, 2 * NEAR_BINS + 1))
        return np.asarray(near.sum(axis=(2, 3)))

    bins = np.arange(len(sweeps.frequency_hz))
    old = NEW_RATIO * rates(signature.off.power_dbm) > rates(sweeps.power_dbm)
    dropped = old[levels(sweeps.power_dbm), bins] & (sweeps.power_dbm > floor.hit_dbm)
    power_dbm = np.where(dropped, _noise_dbm(floor, len(sweeps)), sweeps.power_dbm)
    return replace(sweeps, power_dbm=power_dbm)


def _check_carries(
    old_hz: NDArray[np.float64], power_mw: NDArray[np.float64], new_hz: NDArray[np.float64]
) -> None:
    shape = power_mw / power_mw.max()
    inside = (new_hz[0] <= old_hz) & (old_hz <= new_hz[-1])
    if shape[inside].sum() < MIN_POWER_INSIDE * shape.sum():
        raise MismatchError(
            f"is strongest at {old_hz[shape.argmax()] / MHZ:.0f} MHz and lies mostly outside this "
            f"sweep of {describe_range(new_hz)}. Sweep a range that holds it."
        )
    fine_hz, coarse_hz = sorted([step_hz(old_hz), step_hz(new_hz)])
    width_hz = _peak_bins(shape) * step_hz(old_hz)
    unresolved = coarse_hz > MAX_STEP_RATIO * fine_hz and width_hz < MIN_RESOLVED_BINS * coarse_hz
    if unresolved or np.append(shape, 0)[_nearest(old_hz, new_hz)].max() < 0.1:
        raise MismatchError(
            f"is too narrow to carry from bins of {step_hz(old_hz) / 1e3:.0f} kHz to bins of "
            f"{step_hz(new_hz) / 1e3:.0f} kHz. Learn it again with this sweep."
        )


def _peak_bins(shape: NDArray[np.float64]) -> int:
    """Count the bins of the strongest peak that lie within 6 dB of its top."""
    edges = np.flatnonzero(np.r_[True, shape < 0.25, True])
    after = np.searchsorted(edges, shape.argmax() + 1)
    return int(edges[after] - edges[after - 1] - 1)
