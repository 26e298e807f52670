"""The report's section on the devices on the air."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.detecting import surveyor
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import History, devices_table
from sightwalk.core.measurements import Walk
from sightwalk.core.report.parts import Caution, Heading, Part

MOST_PICTURED_WALKS = 12


class Surveys(NamedTuple):
    found: list[tuple[Walk, History]]
    left_out: list[Caution]


def survey(library: Library, walks: Sequence[Walk]) -> Surveys:
    history_of, surveys = surveyor(library), Surveys([], [])
    for walk in (walk for walk in walks if len(walk.sweeps)):
        try:
            surveys.found.append((walk, history_of(walk)))
        except SightwalkError as lack:
            surveys.left_out.append(Caution(f"{walk.name} is left out. {explain(lack)}"))
    return surveys


def interferers(library: Library, surveys: Surveys) -> Iterator[Part]:
    yield Heading("Interferers")
    if not (surveys.found or surveys.left_out):
        yield "No walk has sweeps from an analyzer."
        return
    found = [(walk.name, history) for walk, history in surveys.found]
    if found:
        yield devices_table(found)
    yield from surveys.left_out
    # A device that a sweep's range leaves out must not pass for absent.
    sought = [(name, {device.name for device in history.devices}) for name, history in found]
    for device in (each.name for each in library.signatures if not each.generic):
        if names := [name for name, devices in sought if device not in devices]:
            yield Caution(f"{device} could not be looked for in the sweeps of {', '.join(names)}.")
    yield (
        "Each power is from NNLS: the mean over the walk, at the device's strongest bin. Unknown "
        "is energy that no signature explains. A generic signature is computed from a standard."
    )
    for name, history in found[:MOST_PICTURED_WALKS]:
        if history.present or history.unknown:
            yield replace(history.chart(), title=f"Power per device in {name}")
