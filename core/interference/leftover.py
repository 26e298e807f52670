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
from sightwalk.core.interference.hits import Floor
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.nnls import NnlsSolver
from sightwalk.core.interference.results import RECENT_S
from sightwalk.core.interference.search import VALLEY_DB, WELL_OVER_DB, Emission, Search, joined
from sightwalk.core.interference.signature import MHZ, WIFI, step_hz
from sightwalk.core.interference.unknowns import Heard, Kind, Unknown, band_of
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

# These are judgements.
UNEVEN_DB = 7.0  # a broad rise of up to this much is the analyzer's own floor
DRIFT_HZ = 2 * MHZ  # by which a device may stand off its signature
FIT_DB = 13.0  # by which fading and luck may lift a bin over a device's fitted spectrum
USUAL_DB = 10.0  # by which a source of the background may be louder, and still be that
BURSTS_TO_MEASURE = 6

Spectrum = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Leftover:
    unknowns: list[Unknown]  # strongest first
    channels: list[ChannelUse]
    background_mw: Spectrum  # the floor, Wi-Fi, and what the library's background also holds


class LeftoverFinder:
    """Made once for a library and a sweep range. It keeps no state, so threads may share it."""

    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        self._library, self._hz = library, frequency_hz
        self._channels = channel_use.covered(frequency_hz)
        self._wifi = {each.name for each in library.signatures if each.standard in WIFI}
        # On a narrow span the drift is in proportion, or one device would cover it all.
        drift = min(DRIFT_HZ / (step_hz(frequency_hz) or inf), len(frequency_hz) / 40)
        self._drift = 2 * max(round(drift), 1) + 1

    def find(
        self,
        sweeps: Sweeps,
        floor: Floor,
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
        shares = [mw for name, mw in (shares_mw or {}).items() if name not in self._wifi]
        named_mw = sum(shares, np.zeros(len(self._hz)))
        reach_mw = maximum_filter1d(named_mw, self._drift)
        theirs, own_mw = np.zeros(window.over_db.shape, np.bool_), named_mw
        if named is not None and shares:
            theirs = (named > 0.5) & (window.over_db > 0)
            claimed_mw = window.mean_mw(np.where(theirs, window.over_db, np.float32(np.nan)))
            fits = claimed_mw <= reach_mw * to_mw(FIT_DB)
            theirs &= fits
            own_mw = np.maximum(named_mw, claimed_mw * fits)
        suspect = np.zeros_like(theirs) if unlearned is None else unlearned > 0.5
        sources = Search(self._hz, window.over_db, theirs, window.floor.noise_db).emissions(suspect)

        # A named device's stray samples are still its own, but bursts cannot leave a steady line.
        reach_mw = maximum_filter1d(own_mw, self._drift)
        held_mw = maximum_filter1d(own_mw * (theirs.mean(axis=0) > 0.3), self._drift)
        sources = [
            source
            for source in sources
            if not window.is_under(source, held_mw if source.kind is Kind.STEADY else reach_mw)
        ]
        found = [window.unknown(source) for source in self._with_fringes(window, sources)]
        found.sort(key=lambda pair: -pair[0].power_dbm)
        new = [(unknown, mw) for unknown, mw in found if not self._is_usual(unknown)]
        new_mw = sum((mw for _, mw in new), np.zeros(len(self._hz)))
        others_db = np.where(theirs, np.float32(np.nan), window.over_db)
        return Leftover(
            [replace(unknown, number=n + 1) for n, (unknown, _) in enumerate(new)],
            channel_use.measure(
                self._channels, sweeps, window.floor, sum((mw for _, mw in found), named_mw)
            ),
            window.floor_mw + np.maximum(window.mean_mw(others_db) - new_mw, 0),
        )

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
            weak.kind is Kind.BURSTY and strong.kind is not Kind.BURSTY
        ):
            return window.is_under(weak, maximum_filter1d(strong_mw, self._drift))
        # Two sources have a deep valley between their peaks, or are parted by the floor.
        first, last = sorted([weak_mw.argmax(), strong_mw.argmax()])
        between_mw = (weak_mw + strong_mw)[first : last + 1]
        shallow = weak_mw.max() < between_mw[between_mw > 0].min() * to_mw(VALLEY_DB - 3)
        return bool(shallow and (between_mw.all() or weak_mw.max() < strong_mw.max() / 10))

    def _believable(self, sweeps: Sweeps, floor: Floor) -> Floor:
        """Do not take for the floor a jammer that fills nearly all of the sweep, or all of it."""
        lowest_dbm = np.fmax.reduce(sweeps.power_dbm) - floor.spur_db
        quiet = lowest_dbm < floor.level_dbm - max(WELL_OVER_DB - 8, 5 * floor.noise_db)
        if np.count_nonzero(quiet) >= 3:
            part = Sweeps(sweeps.time_s, self._hz[quiet], sweeps.power_dbm[:, quiet])
            return replace(Floor.under(part, floor.spur_db[quiet]), spur_db=floor.spur_db)
        if floor.level_dbm > self._usual_floor_dbm + WELL_OVER_DB - 2:
            return replace(floor, level_dbm=self._usual_floor_dbm)
        return floor

    @cached_property
    def _backgrounds(self) -> list[tuple[Sweeps, Floor]]:
        return [
            (sweeps, Floor.under(sweeps, np.zeros(len(sweeps.frequency_hz))))
            for sweeps in (each.sweeps for each in self._library.backgrounds)
            if sweeps.frequency_hz[0] < self._hz[-1] and sweeps.frequency_hz[-1] > self._hz[0]
        ]

    @cached_property
    def _usual_floor_dbm(self) -> float:
        same = (
            f for sweeps, f in self._backgrounds if np.array_equal(sweeps.frequency_hz, self._hz)
        )
        return max((floor.level_dbm for floor in same), default=inf)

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

    def __init__(self, sweeps: Sweeps, floor: Floor) -> None:
        self.sweeps, self.floor = sweeps, floor
        over_db = sweeps.power_dbm - (floor.level_dbm + floor.spur_db).astype(np.float32)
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
        return np.asarray(
            self._excess_mw(over_db, bins).sum(axis=0) / np.maximum(self.looks[bins], 1)
        )

    def _excess_mw(self, over_db: NDArray[np.float32], bins: slice) -> Spectrum:
        return np.fmax(to_mw(over_db + self._floor_dbm[bins]) - to_mw(self._floor_dbm[bins]), 0)

    def spectrum_mw(self, source: Emission) -> Spectrum:
        if source not in self._spectra:
            self._spectra[source] = np.zeros(len(self.looks))
            self._spectra[source][source.bins] = self.mean_mw(source.over_db, source.bins)
        return self._spectra[source]

    def is_under(self, source: Emission, other_mw: Spectrum) -> bool:
        """Tell whether nearly all of a source's power lies under another spectrum."""
        spectrum_mw = self.spectrum_mw(source)
        return bool(np.maximum(spectrum_mw - 2 * other_mw, 0).max() < spectrum_mw.max() / 3)

    def unknown(self, source: Emission) -> tuple[Unknown, Spectrum]:
        """Measure a source by NNLS on its own outline, and give its fitted spectrum too."""
        bins, time_s = source.bins, self.sweeps.time_s
        shape = self.spectrum_mw(source).copy()
        loud = source.over_db > source.burst_db - FIT_DB
        if source.kind in {Kind.HOPPER, Kind.OVEN}:
            # A bin holds few of its bursts, so the strongest is mostly luck: smooth the outline.
            hits = loud.sum(axis=0)
            crowding = max(np.sum(hits * (hits - 1)) / hits.sum(), 0.5)
            shape[bins] = uniform_filter1d(shape[bins], ceil(20 / crowding**2) // 2 * 2 + 1)
        shape = np.maximum(shape / shape.max(), 0)
        solver, excess_mw = NnlsSolver(shape[bins, None]), self._excess_mw(source.over_db, bins)
        seen = np.isfinite(self.over_db[:, bins])

        def power_mw(rows: slice) -> float:
            spectrum_mw = excess_mw[rows].sum(axis=0) / np.maximum(seen[rows].sum(axis=0), 1)
            return float(solver.solve(spectrum_mw)[0])

        heard = (np.isfinite(source.over_db) if source.kind is Kind.STEADY else loud).any(axis=1)
        share = float(heard.sum() / seen.any(axis=1).sum())
        newest = max(np.sum(time_s > time_s[-1] - RECENT_S), ceil(BURSTS_TO_MEASURE / share))
        own = np.isfinite(source.over_db)
        own_dbm = np.where(
            own, source.over_db + self._floor_dbm[bins], self.quiet.power_dbm[:, bins]
        )
        whole_mw = power_mw(slice(None))
        unknown = Unknown(
            source.kind,
            *band_of(self.sweeps.frequency_hz, shape),
            float(to_dbm(whole_mw)),
            share,
            float(to_dbm(power_mw(slice(-newest, None)))),
            source.evidence,
            heard=(Heard(self.quiet, bins, own_dbm),),
        )
        return unknown, whole_mw * shape

    @cached_property
    def quiet(self) -> Sweeps:
        """The window with noise like its own in place of every hit."""
        noise_db = self.floor.noise_db
        drawn_db = (
            np.random.default_rng(0).standard_normal(self.over_db.shape, np.float32) * noise_db
        )
        over_db = np.where(self.over_db > 2 * noise_db, drawn_db, self.over_db)
        return replace(self.sweeps, power_dbm=over_db + self._floor_dbm)
