"""The signatures of known devices, and recordings of what is normally on the air."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Result, Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.interference.floor import shared_lines, spurs_of
from sightwalk.core.interference.references import new_hits
from sightwalk.core.interference.signature import (
    STANDARDS,
    Signature,
    describe_range,
    generic_signature,
    thinned,
)
from sightwalk.core.measurements import Sweeps, SweepSeries
from sightwalk.core.wording import count

REFERENCE_S = 30.0  # long enough for a hopper to visit each of its channels a few times
# These limits are judgements.
MIN_REFERENCE_SWEEPS = 5
MIN_BINS = 8
MIN_REFERENCE_HITS = 12
MAX_SIGNATURES = 2000
MAX_BACKGROUNDS = 200
MAX_NAME = 80
MAX_FIGURES = 4
RESERVED_NAMES = {"unknown", "background", "none"}


@dataclass(frozen=True, eq=False, repr=False)
class Library(Result):
    """Immutable, so that a detector can go on with one while the next is being made."""

    signatures: tuple[Signature, ...] = ()
    backgrounds: tuple[Signature, ...] = ()

    def __post_init__(self) -> None:
        if len(self.signatures) > MAX_SIGNATURES:
            raise SightwalkError(f"A library holds at most {MAX_SIGNATURES} devices. Remove some.")
        if len(self.backgrounds) > MAX_BACKGROUNDS:
            raise SightwalkError(
                f"A library holds at most {MAX_BACKGROUNDS} background recordings. "
                "Give fewer, or forget its background first."
            )

    @classmethod
    def generic(cls) -> Self:
        """Give the Wi-Fi channels, the Zigbee channels and Bluetooth, from their standards."""
        return cls(tuple(map(generic_signature, STANDARDS)))

    @property
    def names(self) -> list[str]:
        return [signature.name for signature in self.signatures]

    @property
    def summary(self) -> str:
        devices = count(len(self.signatures), "device")
        return f"{devices} and {count(len(self.backgrounds), 'background recording')}"

    def parts(self) -> list[str | Table]:
        learned = [s for s in self.signatures if not s.generic]
        rows = [[s.name, s.origin, describe_range(s.sweeps.frequency_hz)] for s in learned]
        heading = f"A library of {self.summary}. Generic: {len(self.signatures) - len(learned)}."
        return [heading, Table(["Device", "Origin", "Sweep"], rows)] if rows else [heading]

    def figures(self) -> list[Chart]:
        return [signature.chart() for signature in self.signatures[-MAX_FIGURES:]]

    def __contains__(self, name: str) -> bool:
        return any(_key(own) == _key(name) for own in self.names)

    def __getitem__(self, name: str) -> Signature:
        for signature in self.signatures:
            if _key(signature.name) == _key(name):
                return signature
        known = ", ".join(self.names[:12]) + (", ..." if len(self.names) > 12 else "")
        raise MismatchError(f"The library has no device named {name!r}. It has: {known or 'none'}.")

    def with_device(
        self,
        name: str,
        recordings: SweepSeries | Sequence[SweepSeries],
        *,
        off: SweepSeries | Sequence[SweepSeries] | None = None,
        simulated: bool = False,
        source: str = "",
    ) -> "Library":
        """Learn a device. What is also in `off`, taken at the same spot, is left out of it."""
        name = self.free_name(name)
        reference = _reference(recordings if isinstance(recordings, Sequence) else [recordings])
        quiet = off if isinstance(off, Sequence) else [] if off is None else [off]
        before = _reference(quiet) if any(map(len, quiet)) else Sweeps.empty()
        if len(before) and not before.same_range(reference):
            raise _different_ranges(before, reference)
        signature = Signature(name, reference, before, simulated=simulated, source=source)
        spur_db = Library((signature,), self.backgrounds).spur_db(reference.frequency_hz)
        if new_hits(signature, spur_db) < MIN_REFERENCE_HITS:
            raise NotEnoughDataError(
                f"Nothing new stands clear of the floor in the recording of {name!r}. Check that "
                "it is on and inside the sweep range, move closer, and record again."
            )
        return replace(self, signatures=(*self.signatures, signature))

    def with_background(
        self, recording: SweepSeries, *, simulated: bool = False, source: str = ""
    ) -> "Library":
        """Learn what is normally on the air at one spot. Several spots are better than one."""
        new = Signature("Background", _reference([recording]), simulated=simulated, source=source)
        return self.merged(Library(backgrounds=(new,)))

    def renamed(self, name: str, new_name: str) -> "Library":
        old = self[name]
        new = replace(old, name=self.without(name).free_name(new_name))
        return replace(self, signatures=tuple(new if s is old else s for s in self.signatures))

    def without(self, name: str) -> "Library":
        old = self[name]
        return replace(self, signatures=tuple(s for s in self.signatures if s is not old))

    def without_background(self) -> "Library":
        return replace(self, backgrounds=())

    def merged(self, other: "Library") -> "Library":
        """Add what is new in another library. A different device of the same name is numbered."""
        signatures, backgrounds = list(self.signatures), list(self.backgrounds)
        taken = set(map(_key, self.names))
        for signature in other.signatures:
            if not any(signature.same_reference(own) for own in self.signatures):
                numbered = (f"{signature.name[: MAX_NAME - 7]} ({n})" for n in itertools.count(2))
                name = signature.name
                while _key(name) in taken:
                    name = next(numbered)
                taken.add(_key(name))
                signatures.append(replace(signature, name=name))
        for background in other.backgrounds:
            if not any(background.same_reference(own) for own in backgrounds):
                backgrounds.append(background)
        return Library(tuple(signatures), tuple(backgrounds))

    def check_not_empty(self) -> None:
        if not self.signatures:
            raise NotEnoughDataError("The library has no devices yet. Learn one first.")

    def free_name(self, name: str) -> str:
        """Tidy a name for a new device, or say why it will not do."""
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise SightwalkError(f"Give the device a name of 1 to {MAX_NAME} printable characters.")
        if _key(name) in RESERVED_NAMES:
            raise SightwalkError(f"Results use the word {name!r} already. Choose another name.")
        if name in self:
            raise SightwalkError(f"The library already has {name!r}. Choose another name.")
        return name

    def spur_db(self, frequency_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give what is known to stand over the floor of this range, with every device off."""

        def of_this_range(recordings: Iterable[Sweeps]) -> list[Sweeps]:
            return [r for r in recordings if np.array_equal(r.frequency_hz, frequency_hz)]

        quiet = [b.sweeps for b in self.backgrounds] + [s.off for s in self.signatures]
        if quiet := of_this_range(quiet):
            return spurs_of(quiet)
        if references := of_this_range(s.sweeps for s in self.signatures if not s.generic):
            return shared_lines(references)
        return np.zeros(len(frequency_hz))


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def _reference(recordings: Sequence[SweepSeries]) -> Sweeps:
    parts = [thinned(series, 1 / len(recordings)) for series in recordings if len(series)]
    for part in parts:
        if not part.same_range(parts[0]):
            raise _different_ranges(parts[0], part)
    reference = Sweeps.join(parts)
    reference = reference[np.flatnonzero(np.isfinite(reference.power_dbm).any(axis=1))]
    if len(reference) < MIN_REFERENCE_SWEEPS:
        raise NotEnoughDataError(
            f"{len(reference)} sweeps are too few to learn from. "
            f"Record about {REFERENCE_S:.0f} s with the analyzer."
        )
    if len(reference.frequency_hz) < MIN_BINS:
        raise NotEnoughDataError(f"A signature needs sweeps of {MIN_BINS} bins or more.")
    return reference


def _different_ranges(one: Sweeps, other: Sweeps) -> MismatchError:
    return MismatchError(
        f"One recording sweeps {describe_range(one.frequency_hz)} and another "
        f"{describe_range(other.frequency_hz)}. Learn a device from one range."
    )
