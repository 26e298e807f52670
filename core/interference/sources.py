"""The sources heard at a site, in a list that holds still enough to choose from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite

from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import Detection, DevicePower, History
from sightwalk.core.interference.unknowns import ABOUT_AS_STRONG_DB, Unknown
from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.channels import MHZ
from sightwalk.core.walks.paths import alternatives
from sightwalk.core.wording import clock

# These are judgements.
SETTLED_S = 12.0  # an unknown that was in little more than one window is forgotten when it stops
REMEMBERED_S = 600.0  # and any other after this long
MAX_REMEMBERED = 20

Findings = Detection | History


@dataclass(frozen=True, eq=False)
class SourceRow:
    """A device or an unknown, as a row of the list."""

    name: str
    title: str
    power: str
    detail: str
    heard: bool
    band_hz: tuple[float, float]
    unknown: Unknown | None = None  # as it was best heard, which makes the best signature

    def among(self, library: Library) -> tuple[str, Library]:
        """Give its name in a library that holds it. An unknown is added to a copy."""
        if self.unknown is None:
            return library[self.name].name, library
        name = next(name for name in alternatives(self.title) if name not in library)
        return name, library.with_device(name, self.unknown.sweeps)


@dataclass(frozen=True, eq=False)
class _Sighted:
    best: Unknown
    top_dbm: float
    first_s: float
    last_s: float


class Sources:
    """Follows one detection after another, and remembers the unknowns that fall silent."""

    def __init__(self) -> None:
        self.found: Findings | None = None
        self._sighted: dict[str, _Sighted] = {}
        self._at = 0.0

    def follow(self, found: Findings | None, at: float = 0.0) -> None:
        self.found, self._at = found, at
        heard = {}
        for unknown in found.unknowns if found else ():
            before = self._sighted.pop(unknown.name, _Sighted(unknown, unknown.power_dbm, at, at))
            as_strong = unknown.power_dbm > before.top_dbm - ABOUT_AS_STRONG_DB
            best = unknown if as_strong else before.best  # a later sighting holds more sweeps
            top_dbm = max(before.top_dbm, unknown.power_dbm)
            heard[unknown.name] = replace(before, best=best, top_dbm=top_dbm, last_s=at)
        silent = [
            (name, each)
            for name, each in self._sighted.items()
            if each.last_s - each.first_s >= SETTLED_S and at - each.last_s < REMEMBERED_S
        ]
        self._sighted = heard | dict(silent[:MAX_REMEMBERED])

    def forget(self, name: str) -> None:
        """Start an unknown afresh, so that it leaves the list once it is heard as a device."""
        self._sighted.pop(name, None)

    def forget_silent(self) -> None:
        self._sighted = {n: each for n, each in self._sighted.items() if each.last_s == self._at}

    def listed(self, unit: Unit) -> list[SourceRow]:
        """List the user's devices that are heard, the unknowns, generic devices, and the rest.

        Within each group the order does not follow the power of the moment, or rows would swap
        under the pointer. A generic device that is not heard is left out.
        """
        if not (found := self.found):
            return []
        own = [_device(each, found, unit) for each in found.devices if not each.generic]
        generic = [
            _device(each, found, unit) for each in found.devices if each.generic and each.present
        ]
        unknowns = list(self._unknowns(found, unit))
        heard = [source for source in (*own, *unknowns, *generic) if source.heard]
        return heard + [source for source in (*unknowns, *own) if not source.heard]

    def _unknowns(self, found: Findings, unit: Unit) -> Iterator[SourceRow]:
        heard = {unknown.name: unknown for unknown in found.unknowns}
        for name, each in sorted(self._sighted.items(), key=lambda item: item[1].best.number):
            shown = heard.get(name, each.best)
            power = f"{shown.power_dbm:.0f} {unit}"
            detail = f"{shown.where} · {_of_the_time(shown.share_of_time)}"
            if name not in heard:
                power, detail = (
                    f"{clock(self._at - each.last_s)} ago",
                    f"{shown.where} · was {power}",
                )
            title = f"{name}: {shown.kind}"
            yield SourceRow(name, title, power, detail, name in heard, shown.band_hz, each.best)


def under(weakest_dbm: float, unit: Unit) -> str:
    """Say what it means that a device was not heard."""
    if isfinite(weakest_dbm):
        return f"Off, or under {weakest_dbm:.0f} {unit}"
    return "Other signals would hide it"


def _device(device: DevicePower, found: Findings, unit: Unit) -> SourceRow:
    power, detail = "not heard", under(device.weakest_dbm, unit)
    if device.present:
        low_hz, high_hz = device.band_hz
        power, detail = (
            f"{device.power_dbm:.0f} {unit}",
            f"{low_hz / MHZ:.0f} to {high_hz / MHZ:.0f} MHz",
        )
        if isinstance(found, History):
            detail += f" · {_of_the_time(found.share_of_time(device.name))}"
    return SourceRow(device.name, device.title, power, detail, device.present, device.band_hz)


def _of_the_time(share: float) -> str:
    return f"{max(share, 0.01):.0%} of the time"
