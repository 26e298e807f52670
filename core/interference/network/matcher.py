"""Runs the network on one sweep range, however fine or wide, for one library's devices."""

from collections.abc import Sequence
from functools import cached_property
from math import ceil, inf

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sightwalk.core.interference.network.features import (
    FEATURES,
    HIT_DB,
    MAX_CELLS,
    Floats,
    cell_features,
    over_floor,
    site_features,
)
from sightwalk.core.interference.network.model import KEY, NAMED, shipped_network
from sightwalk.core.interference.signature import MHZ, step_hz

MAX_CELL_HZ = 1 * MHZ  # bins are taken together only up to this width
STRANGER_LOG_ODDS = 4.0  # passed by about 4% of simulated windows of crowded Wi-Fi
STRANGER_SWEEPS, MIN_STRANGER_SWEEPS = 0.25, 4  # the share, and count, that must catch it
MAX_SPUR_DB = 18.0  # over the floor, of those that it was trained on
SECTION_STEP = MAX_CELLS // 4  # in cells, between the starts of the sections that devices use


class Matcher:
    """A sweep of over `MAX_CELLS` cells is judged in sections, each known by its first cell.

    Levels are [sweep, bin] in dBm on the whole range, NaN where missing.
    """

    def __init__(
        self,
        frequency_hz: NDArray[np.float64],
        backgrounds: Sequence[Floats],
        spur_db: NDArray[np.float64],
    ) -> None:
        self.network, self.bins = shipped_network(), len(frequency_hz)
        bin_hz = step_hz(frequency_hz)
        most = max(int(MAX_CELL_HZ // (bin_hz or inf)), 1)
        self.per_cell = min(ceil(self.bins / MAX_CELLS), most)
        self.cells = ceil(self.bins / self.per_cell)
        self.width = min(self.cells, MAX_CELLS)
        self.tiles = [min(n, self.cells - self.width) for n in range(0, self.cells, self.width)]
        self._cell_mhz, self._backgrounds = self.per_cell * bin_hz / MHZ, backgrounds
        self._spur_db = np.maximum.reduceat(spur_db, np.arange(0, self.bins, self.per_cell))
        self._sites: dict[int, Floats] = {}
        self.starts: list[int] = []  # of each device's section
        self.codes: list[Floats] = []
        self.offsets: list[float] = []

    def add(self, reference: "Match", centre: int, foreign: bool) -> int:
        """Add a device that sends round bin `centre`, and give its number."""
        start = round((centre / self.per_cell - self.width / 2) / SECTION_STEP) * SECTION_STEP
        start = min(max(start, 0), self.cells - self.width)
        codes, offsets = self.network.encode_references(
            reference.section(start).features, self.site(start), np.array([foreign], np.float32)
        )
        self.starts.append(start)
        self.codes.append(codes[0])
        self.offsets.append(float(offsets[0]))
        return len(self.codes) - 1

    def levels_db(self, power_dbm: Floats, start: int) -> Floats:
        """Cut out a section, in whole cells, and take its own floor off it."""
        part = power_dbm[:, start * self.per_cell : (start + self.width) * self.per_cell]
        if short := self.width * self.per_cell - part.shape[1]:
            part = np.pad(part, ((0, 0), (0, short)), constant_values=np.nan)
        return _with_skirts(over_floor(part))

    def site(self, start: int) -> Floats:
        if start not in self._sites:
            each = [
                cell_features(self.levels_db(b, start), self.per_cell) for b in self._backgrounds
            ]
            background = (
                np.mean(each, axis=0) if each else np.zeros((self.width, FEATURES), np.float32)
            )
            spur_db = self._spur_db[start : start + self.width]
            self._sites[start] = site_features(background, spur_db, self._cell_mhz)[None]
        return self._sites[start]


def _with_skirts(level_db: Floats) -> Floats:
    """Widen a strong carrier that fills only one bin. The network takes such lines for spurs."""
    mean_db = np.zeros(level_db.shape[1] + 2, np.float32)
    mean_db[1:-1] = np.where(np.isnan(level_db), 0, level_db).mean(axis=0)
    bare = mean_db[1:-1] > np.maximum(mean_db[:-2], mean_db[2:]).clip(0) + MAX_SPUR_DB
    for line in np.flatnonzero(bare):
        beside = level_db[:, max(line - 1, 0) : line + 2]
        np.fmax(beside, level_db[:, [line]] - MAX_SPUR_DB * 2 / 3, out=beside)
    return level_db


class Section:
    def __init__(self, matcher: Matcher, power_dbm: Floats, start: int) -> None:
        self.bins = slice(start * matcher.per_cell, (start + matcher.width) * matcher.per_cell)
        self.level_db = matcher.levels_db(power_dbm, start)
        self.features = cell_features(self.level_db, matcher.per_cell)[None]
        self.code = matcher.network.encode_windows(self.features, matcher.site(start))[0]


class Comparison:
    """The log-odds that each of some devices is on, and which samples are then its own."""

    def __init__(self, match: "Match", starts: Sequence[int], codes: Floats, named: Floats) -> None:
        self._match, self._sections = match, [match.section(start) for start in starts]
        windows = np.array([section.code for section in self._sections])
        self.log_odds, self._bells = match.matcher.network.compare(windows, codes, named)

    def share(self, row: int, least_db: float = HIT_DB / 2) -> Floats:
        """Give the chance [sweep, bin] that each sample is one device's."""
        matcher, section = self._match.matcher, self._sections[row]
        bells = self._bells[row : row + 1].repeat(matcher.per_cell, axis=1)
        chance = expit(matcher.network.ownership(bells, section.level_db))[0]
        share = np.zeros((len(chance), matcher.cells * matcher.per_cell), np.float32)
        share[:, section.bins] = np.where(section.level_db > least_db, chance, 0)
        return share[:, : matcher.bins]


class Match:
    """One window, ready to be compared with devices."""

    def __init__(self, matcher: Matcher, power_dbm: Floats) -> None:
        self.matcher, self._power_dbm = matcher, power_dbm
        self._sections: dict[int, Section] = {}

    def section(self, start: int) -> Section:
        if start not in self._sections:
            self._sections[start] = Section(self.matcher, self._power_dbm, start)
        return self._sections[start]

    @cached_property
    def screened(self) -> Floats:
        """Rough log-odds for every device, at little cost."""
        matcher = self.matcher
        starts, offsets = np.array(matcher.starts), np.array(matcher.offsets, np.float32)
        log_odds = np.empty_like(offsets)
        for start in set(matcher.starts):
            devices = np.flatnonzero(starts == start)
            keys = np.array([matcher.codes[device][:, KEY] for device in devices])
            code = self.section(start).code[None]
            log_odds[devices] = matcher.network.screen(code, keys, offsets[devices])[0]
        return log_odds

    def ranked(self) -> list[int]:
        return [int(device) for device in np.argsort(-self.screened)]

    def share(self, device: int) -> Floats:
        """Give the chance [sweep, bin] that each sample is a device's, if it is on."""
        return self.compare([device], []).share(0)

    def compare(self, devices: Sequence[int], named: Sequence[int]) -> Comparison:
        """Judge each device, given that the other `named` ones are on."""
        starts = [self.matcher.starts[device] for device in devices]
        codes = np.array([self.matcher.codes[device] for device in devices])
        context = self._context(starts, named)
        own = [device in named for device in devices]
        context[own] -= codes[own, :, NAMED]
        return Comparison(self, starts, codes, context)

    def strangers(self, named: Sequence[int]) -> Floats:
        """Give the chance [sweep, bin] that each sample is a device's that is not `named`.

        Wi-Fi, and what the backgrounds hold, do not count.
        """
        tiles = self.matcher.tiles
        found = Comparison(
            self, tiles, self.matcher.network.stranger(), self._context(tiles, named)
        )
        share = np.zeros(self._power_dbm.shape, np.float32)
        for tile in np.flatnonzero(found.log_odds > STRANGER_LOG_ODDS).tolist():
            share = np.maximum(share, found.share(tile, 2 * HIT_DB))
        # A few bursts of one level show no more than light Wi-Fi does.
        level = np.floor(self._power_dbm / HIT_DB)
        for each in np.unique(level[share > 0.5]):
            sweeps = ((share > 0.5) & (np.abs(level - each) <= 1)).any(axis=1)
            if sweeps.sum() < max(STRANGER_SWEEPS * len(sweeps), MIN_STRANGER_SWEEPS):
                share = np.where(level == each, np.minimum(share, 0.5), share)
        return share

    def _context(self, starts: Sequence[int], named: Sequence[int]) -> Floats:
        matcher = self.matcher
        whole = np.zeros((matcher.cells, -NAMED.start), np.float32)
        for device in named:
            whole[matcher.starts[device] :][: matcher.width] += matcher.codes[device][:, NAMED]
        return np.array([whole[start : start + matcher.width] for start in starts])
