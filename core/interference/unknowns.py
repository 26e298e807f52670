"""A source that is neither Wi-Fi nor in the library, and how it is known again in later windows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import ceil, inf, log, log10

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.interference.signature import MAX_REFERENCE_SAMPLES, MHZ
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw

BAND_DB = 13.0  # a source's band is where its mean spectrum is within this of its top
SURE_NATS = 10.0  # the evidence that lists an unknown in one window
KEPT_SWEEPS = 160  # for a signature: 30 s of an RF Explorer
MAX_REMEMBERED = 200
ABOUT_AS_STRONG_DB = 3.0  # a judgement


class Kind(StrEnum):
    STEADY = "steady carrier"
    HOPPER = "hopper"
    OVEN = "oven-like"
    BURSTY = "bursty"


@dataclass(frozen=True, eq=False)
class Heard:
    """One source's samples, kept apart from the floor so that a wide sweep costs little."""

    time_s: NDArray[np.float64]
    frequency_hz: NDArray[np.float64]
    floor_dbm: NDArray[np.float32]  # [bin]
    noise_db: float
    bins: slice
    power_dbm: NDArray[np.float32]  # [sweep, bin of `bins`]; NaN where a sample is not its own

    def sweeps(self) -> Sweeps:
        """Give the window as it would have been with only this source on, and made-up noise."""
        rng = np.random.default_rng(abs(hash(self.time_s[0])))
        noise_db = rng.normal(0, self.noise_db, (len(self.time_s), len(self.floor_dbm)))
        power_dbm = (self.floor_dbm + noise_db).astype(np.float32)
        np.copyto(power_dbm[:, self.bins], self.power_dbm, where=np.isfinite(self.power_dbm))
        return Sweeps(self.time_s, self.frequency_hz, power_dbm)


@dataclass(frozen=True, eq=False)
class Unknown:
    """Energy that is not Wi-Fi, and that no signature and no background explains."""

    kind: Kind
    low_hz: float
    high_hz: float
    power_dbm: float  # NNLS: the mean at its strongest bin, over the windows that hold it
    share_of_time: float  # of the sweeps, in which it was heard
    evidence: float = inf  # in nats, against Wi-Fi and noise
    number: int = 1
    heard: tuple[Heard, ...] = field(default=(), repr=False)

    @property
    def name(self) -> str:
        return f"Unknown {self.number}"

    @property
    def title(self) -> str:
        return f"{self.name}: {self.kind}, {self.where}"

    @property
    def description(self) -> str:
        """Name it across walks, where its number means nothing."""
        return f"Unknown {self.kind}, {self.where}"

    @property
    def band_hz(self) -> tuple[float, float]:
        return self.low_hz, self.high_hz

    @property
    def where(self) -> str:
        """Give its band, in as many digits as tell the two ends apart."""
        low, high = self.low_hz / MHZ, self.high_hz / MHZ
        digits = max(ceil(log10(2 / max(high - low, 1e-5))), 0)
        return f"{low:.{digits}f} to {high:.{digits}f} MHz"

    @property
    def sweeps(self) -> Sweeps:
        """What was heard of it, with all else taken out, for `Library.with_device`."""
        parts = [each.sweeps() for each in self.heard]
        for n in range(1, len(parts)):  # the newest live window overlaps the one before it
            if parts[n - 1].time_s[0] < parts[n].time_s[0] <= parts[n - 1].time_s[-1]:
                parts[n - 1] = parts[n - 1].read(parts[n - 1].time_s < parts[n].time_s[0])
        return Sweeps.join(parts)

    def likeness(self, other: "Unknown") -> float:
        """Give 0 if the two cannot be one source, and up to 2 as they are more alike."""
        widths_hz = self.high_hz - self.low_hz, other.high_hz - other.low_hz
        shared_hz = min(self.high_hz, other.high_hz) - max(self.low_hz, other.low_hz)
        overlap = max(shared_hz, 0) / max(*widths_hz, 1)
        if self.kind is other.kind:
            return 1 + overlap if shared_hz >= min(widths_hz) / 3 else 0
        # As a source fades, starts or stops, one window may give it another kind.
        return overlap if overlap > 0.4 else 0


def best_heard(so_far: Unknown, new: Unknown) -> Unknown:
    """Keep the sighting that makes the better signature, with the highest power of any.

    Of two about as strong that is the later, which holds more sweeps.
    """
    if new.power_dbm <= so_far.power_dbm - ABOUT_AS_STRONG_DB:
        return so_far
    return replace(new, power_dbm=max(new.power_dbm, so_far.power_dbm))


def band_of(
    frequency_hz: NDArray[np.float64], spectrum_mw: NDArray[np.float64]
) -> tuple[float, float]:
    """Give the outer edges of the bins that hold a source's power."""
    first, last = np.flatnonzero(spectrum_mw >= spectrum_mw.max() * to_mw(-BAND_DB))[[0, -1]]
    # The smaller step, since a bin may lie beside a hole in the range.
    steps_hz = np.diff(frequency_hz[max(first - 1, 0) : last + 2])
    half_hz = steps_hz.min() / 2 if len(steps_hz) else 0.5
    return float(frequency_hz[first] - half_hz), float(frequency_hz[last] + half_hz)


def overlap(one_hz: tuple[float, float], other_hz: tuple[float, float]) -> bool:
    return one_hz[0] < other_hz[1] and other_hz[0] < one_hz[1]


class Roster:
    """Numbers the unknowns of one window after another, so that each keeps its number."""

    def __init__(self) -> None:
        self.known: dict[int, Unknown] = {}  # as each was last heard, the longest ago first
        self._count = 0

    def identify(self, unknowns: Sequence[Unknown]) -> list[Unknown]:
        pairs = [
            (likeness, place, number)
            for place, unknown in enumerate(unknowns)
            for number, known in self.known.items()
            if (likeness := unknown.likeness(known))
        ]
        earlier: dict[int, Unknown] = {}
        for _, place, number in sorted(pairs, reverse=True):
            if place not in earlier and number in self.known:
                earlier[place] = self.known.pop(number)
        numbered = [self._numbered(new, earlier.get(n)) for n, new in enumerate(unknowns)]
        self.known |= {unknown.number: unknown for unknown in numbered}
        self.known = dict(list(self.known.items())[-MAX_REMEMBERED:])
        return numbered

    def _numbered(self, new: Unknown, old: Unknown | None) -> Unknown:
        if old is None:
            self._count += 1
            return replace(new, number=self._count)
        return replace(new, number=old.number, heard=_continued(old.heard, new.heard))


def _continued(old: tuple[Heard, ...], new: tuple[Heard, ...]) -> tuple[Heard, ...]:
    """Add a window to those heard before, in place of the last if that was only part new."""
    if len(old) > 1 and old[-1].time_s[0] <= old[-2].time_s[-1]:
        old = old[:-1]
    kept = (*old, *new)
    while len(kept) > 1 and _is_plenty(kept[1:]):
        kept = kept[1:]
    return kept


def _is_plenty(heard: Sequence[Heard]) -> bool:
    sweeps = sum(len(each.time_s) for each in heard)
    return sweeps >= KEPT_SWEEPS or sweeps * len(heard[0].frequency_hz) > MAX_REFERENCE_SAMPLES


class Sightings:
    """Merges the unknowns of a recording's windows into one entry for each source."""

    def __init__(self) -> None:
        self._roster = Roster()
        self._sweeps: list[int] = []  # in each window
        self._seen: dict[int, dict[int, Unknown]] = {}  # by number, then by window
        self._loudest: dict[int, Unknown] = {}  # these alone keep their samples

    def add(self, unknowns: Sequence[Unknown], sweeps: int) -> None:
        for unknown in self._roster.identify(unknowns):
            number = unknown.number
            self._seen.setdefault(number, {})[len(self._sweeps)] = replace(unknown, heard=())
            self._loudest[number] = best_heard(self._loudest.get(number, unknown), unknown)
        self._sweeps.append(sweeps)

    def merged(self) -> tuple[list[Unknown], NDArray[np.float64]]:
        """Give the unknowns, strongest first, and their powers [window, unknown]."""
        windows = len(self._sweeps)
        # Many windows are many chances of a false alarm: ask for one strong sighting, or many.
        found = [
            (self._merged(number), seen)
            for number, seen in self._seen.items()
            if max(each.evidence for each in seen.values()) >= SURE_NATS + 3 * log(windows)
            or len(seen) >= max(windows / 5, 2)
        ]
        found.sort(key=lambda pair: -pair[0].power_dbm)
        power_dbm = np.full((windows, len(found)), -inf)
        for column, (_, seen) in enumerate(found):
            power_dbm[list(seen), column] = [each.power_dbm for each in seen.values()]
        return [replace(each, number=n + 1) for n, (each, _) in enumerate(found)], power_dbm

    def _merged(self, number: int) -> Unknown:
        seen = self._seen[number]
        heard = {window: each.share_of_time * self._sweeps[window] for window, each in seen.items()}
        kind = max(Kind, key=lambda kind: sum(heard[w] for w in seen if seen[w].kind is kind))
        typical = [each for each in seen.values() if each.kind is kind] or list(seen.values())
        top_dbm = max(each.power_dbm for each in typical)  # its band shows best where it is loud
        typical = [each for each in typical if each.power_dbm > top_dbm - BAND_DB]
        return Unknown(
            kind,
            float(np.quantile([each.low_hz for each in typical], 0.1)),
            float(np.quantile([each.high_hz for each in typical], 0.9)),
            float(to_dbm(to_mw([each.power_dbm for each in seen.values()]).mean())),
            sum(heard.values()) / sum(self._sweeps),
            evidence=max(each.evidence for each in seen.values()),
            heard=self._loudest[number].heard,
        )
