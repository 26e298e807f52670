"""Adds recordings to a library, and warns of signatures that cannot be told apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sightwalk.core.charts import Chart, Result, Table
from sightwalk.core.errors import StorageError, option
from sightwalk.core.interference.default.bank_builder import BankBuilder
from sightwalk.core.interference.default.components import Role
from sightwalk.core.interference.default.template import likeness
from sightwalk.core.interference.library import MAX_FIGURES, Library
from sightwalk.core.interference.library_file import as_library
from sightwalk.core.interference.signature import Signature, channels_near
from sightwalk.core.interference.windows import sweeps_of, with_sweeps
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks

# Two signatures this alike cannot be told apart. Both limits are judgements.
SAME_LIKENESS = 0.93
SAME_DUTY_RATIO = 1.7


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
    by_range: dict[bytes, list[Signature]] = {}
    for signature in library.signatures:
        if not signature.generic:
            by_range.setdefault(signature.sweeps.frequency_hz.tobytes(), []).append(signature)
    found: dict[str, list[str]] = {}
    for signatures in by_range.values():
        builder = BankBuilder(library, signatures[0].sweeps.frequency_hz)
        twins = _twins(builder)
        found |= {s.name: list(_warnings(s, builder, twins.get(s.name, []))) for s in signatures}
    return {name: warnings for name, warnings in found.items() if warnings}


def _warnings(signature: Signature, builder: BankBuilder, twins: list[str]) -> Iterator[str]:
    name = signature.name
    if name in builder.left_out:
        yield builder.left_out[name]
    if twins:
        yield (
            f"{name} cannot be told apart from {' or '.join(twins)}: one may be named for another. "
            "Keep only one, or move one to another channel and learn it again."
        )
    if not (channel := builder.channels.get(name)):
        return
    if builder.seen.isdisjoint(channels_near(channel, 10)):
        yield f"{name} looks like {channel}: other Wi-Fi on that channel will be given its name."
    else:
        yield (
            f"{name} looks like {channel}, where the background has traffic too, and may be "
            "missed. Learn the background with it off, or move it to a free channel."
        )


def _twins(builder: BankBuilder) -> dict[str, list[str]]:
    if not builder.devices:
        return {}
    templates = [device.templates[0] for device in builder.devices]
    duty = np.array([template.duty for template in templates])
    any_duty = np.array([d.margin_nats > 0 or d.role is Role.CHANNEL for d in builder.devices])
    as_busy = (np.abs(np.log(duty[:, None] / duty)) < np.log(SAME_DUTY_RATIO)) | any_duty
    alike = (likeness(templates, templates) > SAME_LIKENESS) & as_busy
    np.fill_diagonal(alike, False)
    names = [device.name for device in builder.devices]
    return {
        name: [names[n] for n in np.flatnonzero(row)]
        for name, row in zip(names, alike, strict=True)
    }
