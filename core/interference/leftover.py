"""All that is left in a window once the named devices are taken out: Wi-Fi, and the unknowns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, maximum_filter1d, uniform_filter1d

from sightwalk.core.interference import channel_use
from sightwalk.core.interference.channel_use import ChannelUse
from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.nnls import NnlsSolver
from sightwalk.core.interference.search.carriers import VALLEY_DB
from sightwalk.core.interference.search.emissions import WELL_OVER_DB, Emission, joined
from sightwalk.core.interference.search.window import Search
from sightwalk.core.interference.signature import MHZ, WIFI, mean_mw, step_hz
from sightwalk.core.interference.unknowns import Heard, Kind, Unknown, band_of
from sightwalk.core.measurements import Sweeps, Unit, to_dbm, to_mw

# These are judgements.
UNEVEN_DB = 7.0  # a broad rise of up to this much is the analyzer's own floor
DRIFT_HZ = 2 * MHZ  # by which a device may stand off its signature
FIT_DB = 13.0  # by which fading and luck may lift a bin over a device's fitted spectrum
USUAL_DB = 10.0  # by which a source of the background may be louder, and still be that
HIGHEST_FLOOR_DBM = -70.0  # of an analyzer with 30 dB of attenuation

Spectrum = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Leftover:
    unknowns: list[Unknown]  # strongest first
    channels: list[ChannelUse]
    background_mw: Spectrum  # the floor, Wi-Fi, and what the library's background also holds


class LeftoverFinder:
    """Made once for a library and a sweep range. It keeps no state, so threads may share it."""

    def __init__(
        self, library: Library, frequency_hz: NDArray[np.float64], unit: Unit = Unit.DB
    ) -> None:
        self._library, self._hz = library, frequency_hz
        self._highest_floor_dbm = HIGHEST_FLOOR_DBM if unit is Unit.DBM else inf
        self._channels = channel_use.covered(frequency_hz)
        self._wifi = {each.name for each in library.signatures if each.standard in WIFI}
        # On a narrow span the drift is in proportion, or one device would cover it all.
        drift = min(DRIFT_HZ / (step_hz(frequency_hz) or inf), len(frequency_hz) / 40)
        self._drift = 2 * max(round(drift), 1) + 1

    def find(
        self,
        sweeps: Sweeps,
        floor: NoiseFloor,
        shares_mw: Mapping[str, Spectrum] | None = None,
        named: NDArray[np.float32] | None = None,
        unlearned: NDArray[np.float32] | None = None,
    ) -> Leftover:
        """Account for a window.

        `shares_mw` has the fitted spectrum of each named device. `named` has the chance [sweep,
        bin] that a sample is one of theirs, and `unlearned` that it is neither theirs nor Wi-Fi's.
        None of them can hide energy that the fitted spectra fall well short of.
        """
        window = _Window(sweeps, self._believable(sweeps, floor))
        shares = (mw for name, mw in (shares_mw or {}).items() if name not in self._wifi)
        named_mw = sum(shares, np.zeros(len(self._hz)))
        no_samples = np.zeros(window.over_db.shape, np.bool_)
        theirs = no_samples if named is None else (named > 0.5) & (window.over_db > 0)
        claimed_mw = window.mean_mw(np.where(theirs, window.over_db, np.float32(np.nan)))
        fits = claimed_mw <= self._widened(named_mw) * to_mw(FIT_DB)
        theirs, own_mw = theirs & fits, np.maximum(named_mw, claimed_mw * fits)

        search = Search(self._hz, window.over_db, theirs, window.floor.noise_db)
        emissions = search.emissions(no_samples if unlearned is None else unlearned > 0.5)
        emissions = self._less_strays(window, emissions, own_mw, theirs.mean(axis=0))
        found = [window.unknown(each) for each in self._with_fringes(window, emissions)]
        found.sort(key=lambda pair: -pair[0].power_dbm)
        new = [(unknown, mw) for unknown, mw in found if not self._is_usual(unknown)]

        rest_mw = mean_mw(sweeps) - claimed_mw * fits - sum(mw for _, mw in new)
        interference_mw = sum((mw for _, mw in found), named_mw)
        return Leftover(
            [replace(unknown, number=n + 1) for n, (unknown, _) in enumerate(new)],
            channel_use.measure(self._channels, sweeps, window.floor, interference_mw),
            np.maximum(rest_mw, window.floor_mw),
        )

    def _widened(self, spectrum_mw: Spectrum) -> Spectrum:
        return np.asarray(maximum_filter1d(spectrum_mw, self._drift))

    def _less_strays(
        self,
        window: "_Window",
        emissions: list[Emission],
        named_mw: Spectrum,
        duty: NDArray[np.float64],
    ) -> list[Emission]:
        """Drop what lies under the named devices' spectrum, since that is their own stray samples.

        But a device cannot leave behind what is far busier than itself, nor a line apart from it.
        """
        held_mw = named_mw * (duty > 0.3)
        near_mw, near_held_mw = self._widened(named_mw), self._widened(held_mw)

        near_duty = self._widened(duty)

        def is_stray(each: Emission) -> bool:
            if each.kind is not Kind.STEADY:
                return window.is_under(each, near_mw * (4 * near_duty >= each.duty))
            touching = held_mw[max(each.bins.start - 1, 0) : each.bins.stop + 1].any()
            return bool(touching) and window.is_under(each, near_held_mw)

        return [each for each in emissions if not is_stray(each)]

    def _with_fringes(self, window: "_Window", emissions: list[Emission]) -> list[Emission]:
        """Give a strong source what lies at its edges, which is its own modulation or fading."""
        kept: list[Emission] = []
        owner = np.full(len(self._hz), -1)  # the place in `kept` of the strongest near each bin
        for each in sorted(emissions, key=lambda each: -window.spectrum_mw(each).max()):
            reach = self._drift // 2 + 1
            near = owner[max(each.bins.start - reach, 0) : each.bins.stop + reach]
            rivals = np.unique(near[near >= 0]).tolist()
            place = next((n for n in rivals if self._is_fringe(window, each, kept[n])), len(kept))
            kept[place : place + 1] = [
                joined(kept[place].kind, [kept[place], each]) if place < len(kept) else each
            ]
            if each.kind is not Kind.HOPPER:
                owner[each.bins][owner[each.bins] < 0] = place
        return kept

    def _is_fringe(self, window: "_Window", weak: Emission, strong: Emission) -> bool:
        weak_mw, strong_mw = window.spectrum_mw(weak), window.spectrum_mw(strong)
        if weak.kind is Kind.HOPPER or (
            strong.kind is Kind.STEADY and weak.kind is not Kind.STEADY
        ):
            return window.is_under(weak, self._widened(strong_mw))
        if weak.kind is Kind.STEADY and strong.duty < 0.5:
            return False
        # Two sources have a deep valley between their peaks. A faint skirt may dip into the floor.
        first, last = sorted([weak_mw.argmax(), strong_mw.argmax()])
        valley_mw = np.maximum(weak_mw + strong_mw, 3 * window.floor_mw)[first : last + 1].min()
        return bool(weak_mw.max() < valley_mw * to_mw(VALLEY_DB - 3))

    def _believable(self, sweeps: Sweeps, floor: NoiseFloor) -> NoiseFloor:
        """Do not take for the floor a jammer that fills nearly all of the sweep, or all of it."""
        peak_dbm = np.fmax.reduce(sweeps.power_dbm) - floor.spur_db
        quiet = peak_dbm < floor.level_dbm - max(WELL_OVER_DB - 8, 5 * floor.noise_db)
        if np.count_nonzero(quiet) >= 3:
            part = Sweeps(sweeps.time_s, self._hz[quiet], sweeps.power_dbm[:, quiet])
            return replace(NoiseFloor.under(part, floor.spur_db[quiet]), spur_db=floor.spur_db)
        if floor.level_dbm > self._usual_floor_dbm + WELL_OVER_DB - 2:
            return replace(floor, level_dbm=self._usual_floor_dbm)
        return floor

    @cached_property
    def _backgrounds(self) -> list[tuple[Sweeps, NoiseFloor]]:
        return [
            (sweeps, NoiseFloor.under(sweeps, np.zeros(len(sweeps.frequency_hz))))
            for sweeps in (each.sweeps for each in self._library.backgrounds)
            if sweeps.frequency_hz[0] < self._hz[-1] and sweeps.frequency_hz[-1] > self._hz[0]
        ]

    @cached_property
    def _usual_floor_dbm(self) -> float:
        same = (
            f for sweeps, f in self._backgrounds if np.array_equal(sweeps.frequency_hz, self._hz)
        )
        return max((floor.level_dbm for floor in same), default=self._highest_floor_dbm)

    @cached_property
    def _usual(self) -> list[Unknown]:
        return [
            replace(unknown, heard=())
            for sweeps, floor in self._backgrounds
            for unknown in LeftoverFinder(Library(), sweeps.frequency_hz)
            .find(sweeps, floor)
            .unknowns
        ]

    def _is_usual(self, unknown: Unknown) -> bool:
        return any(
            unknown.likeness(usual) > 1.3 and unknown.power_dbm < usual.power_dbm + USUAL_DB
            for usual in self._usual
        )


class _Window:
    """A window's samples over the floor, which follows the analyzer's tilts and steps."""

    def __init__(self, sweeps: Sweeps, floor: NoiseFloor) -> None:
        self.sweeps, self.floor = sweeps, floor
        over_db = sweeps.power_dbm - (floor.level_dbm + floor.spur_db).astype(np.float32)
        over_db[np.isinf(over_db)] = np.nan
        self.looks = np.isfinite(over_db).sum(axis=0)
        lower_db = np.sort(over_db, axis=0)[self.looks // 3, np.arange(len(self.looks))]
        lower_db = np.nan_to_num(lower_db + 0.4 * floor.noise_db, nan=UNEVEN_DB)
        broad = max(len(lower_db) // 10, 9)
        rise_db = grey_opening(uniform_filter1d(np.minimum(lower_db, UNEVEN_DB), 3), broad)
        rise_db = np.maximum(rise_db, 0)
        self.over_db = over_db - rise_db
        self._floor_dbm = (floor.level_dbm + floor.spur_db + rise_db).astype(np.float32)
        self.floor_mw = floor.mean_mw * to_mw(rise_db)
        self._spectra: dict[Emission, Spectrum] = {}

    def mean_mw(self, over_db: NDArray[np.float32], bins: slice = slice(None)) -> Spectrum:
        """Give the mean power of some samples, less the floor. The rest, NaN, count as silent."""
        excess = np.fmax(to_mw(over_db) - 1, 0).sum(axis=0) / np.maximum(self.looks[bins], 1)
        return np.asarray(excess * to_mw(self._floor_dbm[bins]))

    def spectrum_mw(self, emission: Emission) -> Spectrum:
        if emission not in self._spectra:
            self._spectra[emission] = np.zeros(len(self.looks))
            self._spectra[emission][emission.bins] = self.mean_mw(emission.over_db, emission.bins)
        return self._spectra[emission]

    def is_under(self, emission: Emission, other_mw: Spectrum) -> bool:
        """Tell whether nearly all of a source's power lies under another spectrum."""
        spectrum_mw = self.spectrum_mw(emission)
        return bool(np.maximum(spectrum_mw - 2 * other_mw, 0).max() < spectrum_mw.max() / 3)

    def unknown(self, emission: Emission) -> tuple[Unknown, Spectrum]:
        """Measure a source by NNLS on its own outline, and give its fitted spectrum too."""
        bins, measured_mw = emission.bins, self.spectrum_mw(emission)
        shape = measured_mw.copy()
        loud = emission.over_db > emission.burst_db - FIT_DB
        if emission.kind in {Kind.HOPPER, Kind.OVEN}:
            # A bin holds few of its bursts, so the strongest is mostly luck: smooth the outline.
            hits = loud.sum(axis=0)
            crowding = max(np.sum(hits * (hits - 1)) / hits.sum(), 0.5)
            size = max(ceil(20 / crowding**2), 4 * (emission.kind is Kind.OVEN)) // 2 * 2 + 1
            shape[bins] = np.maximum(uniform_filter1d(shape[bins], size), 0)
        shape /= shape.max()
        (power_mw,) = NnlsSolver(shape[bins, None]).solve(measured_mw[bins])
        sending = np.isfinite(emission.over_db) if emission.kind is Kind.STEADY else loud
        looked = np.isfinite(self.over_db[:, bins]).any(axis=1)
        time_s, frequency_hz = self.sweeps.time_s, self.sweeps.frequency_hz
        own_dbm = emission.over_db + self._floor_dbm[bins]
        unknown = Unknown(
            emission.kind,
            *band_of(frequency_hz, shape),
            float(to_dbm(power_mw)),
            float(sending.any(axis=1).sum() / looked.sum()),
            emission.evidence,
            heard=(
                Heard(time_s, frequency_hz, self._floor_dbm, self.floor.noise_db, bins, own_dbm),
            ),
        )
        return unknown, power_mw * shape
