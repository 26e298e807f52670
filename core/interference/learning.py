"""Adds recordings to a library, and warns of signatures that cannot be told apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from pathlib import Path

from sightwalk.core.charts import Chart, Result, Table
from sightwalk.core.errors import StorageError, option
from sightwalk.core.interference.bank import Bank, Device
from sightwalk.core.interference.detector import threshold_for
from sightwalk.core.interference.library import MAX_FIGURES, Library
from sightwalk.core.interference.library_file import as_library
from sightwalk.core.interference.signature import Signature
from sightwalk.core.interference.windows import sweeps_of, with_sweeps
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks


@dataclass(frozen=True, eq=False, repr=False)
class Learned(Result):
    library: Library  # a new one: the library that was given, and its file, are as they were
    added: Sequence[Signature]
    inputs: Inputs
    unit: Unit = Unit.DBM

    @cached_property
    def warnings(self) -> list[str]:
        """Those of the added device or, since a background bears on all, those of every device."""
        names = [each.name for each in self.added if each in self.library.signatures]
        found = confusable(self.library)
        return [warning for name in names or found for warning in found.get(name, [])]

    def parts(self) -> list[str | Table]:
        return [*self.library.parts(), *self.warnings]

    def figures(self) -> list[Chart]:
        return [each.chart(self.unit) for each in self.added[-MAX_FIGURES:]]


def learn(
    name: str,
    sources: WalkSources,
    library: Library | str | Path | None = None,
    *,
    off: WalkSources = (),
    force: bool = False,
) -> Learned:
    """Learn a device from about 30 s of it alone. `off` is the same spot with the device off."""
    library, on, off = as_library(library or Library()), open_walks(sources), open_walks(off)
    if name in library and not force:
        raise StorageError(
            f"The library already has {name!r}. Choose another name, or pass "
            f"{option('force=True', '--force')} to replace it."
        )
    walks = list(with_sweeps(on))
    library = (library.without(name) if name in library else library).with_device(
        name,
        [walk.sweeps for walk in walks],
        off=[walk.sweeps for walk in with_sweeps(off)],
        simulated=any(walk.info.simulated for walk in walks),
        source=", ".join(walk.name for walk in walks),
    )
    return Learned(library, [library[name]], on.inputs + off.inputs, _unit(on))


def learn_background(sources: WalkSources, library: Library | str | Path | None = None) -> Learned:
    """Learn what is normally on the air, from a recording at each of a few spots."""

    def background(walk: Walk) -> Library:
        simulated = walk.info.simulated
        return Library().with_background(sweeps_of(walk), simulated=simulated, source=walk.name)

    library, selection = as_library(library or Library()), open_walks(sources)
    added: list[Signature] = []
    for _, new in selection.each(background):
        library = library.merged(new)
        added += new.backgrounds
    return Learned(library, added, selection.inputs, _unit(selection))


def _unit(walks: Selection) -> Unit:
    return Unit.DBM if all(walk.info.spectrum_unit == Unit.DBM for walk in walks) else Unit.DB


def confusable(library: Library) -> dict[str, list[str]]:
    """Give, by the name of each learned device that has any, its warnings in plain words."""
    learned = replace(library, signatures=tuple(s for s in library.signatures if not s.generic))
    found: dict[str, list[str]] = {}
    for first in {s.sweeps.frequency_hz.tobytes(): s for s in learned.signatures}.values():
        bank = Bank(learned, first.sweeps.frequency_hz)
        names = [device.signature.name for device in bank.devices]
        taken = [bank.taken_for(n, threshold_for(len(names))) for n in range(len(names))]
        warnings = {name: [reason] for name, reason in bank.left_out.items()}
        for n, device in enumerate(bank.devices):
            twins = [names[other] for other in sorted(taken[n]) if n in taken[other]]
            warnings[names[n]] = list(_warnings(device, twins))
        here = (s.name for s in learned.signatures if s.sweeps.same_range(first.sweeps))
        found |= {name: warnings[name] for name in here if warnings[name]}
    return found


def _warnings(device: Device, twins: list[str]) -> Iterator[str]:
    name = device.signature.name
    if twins:
        yield (
            f"{name} cannot be told apart from {' or '.join(twins)}: one may be named for another. "
            "Keep only one, or move one to another channel and learn it again."
        )
    if not device.wifi_channel:
        return
    channel = f"Wi-Fi channel {device.wifi_channel.number}"
    if isfinite(device.least_dbm):
        yield (
            f"{name} looks like {channel}, where the background has traffic too, and may be "
            "missed. Learn the background with it off, or move it to a free channel."
        )
    else:
        yield f"{name} looks like {channel}: other Wi-Fi on that channel will be given its name."
