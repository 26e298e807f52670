"""The report's section on the devices on the air."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.detecting import surveyor
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import History, devices_table
from sightwalk.core.measurements import Walk
from sightwalk.core.report.parts import Caution, Heading, Part

MOST_PICTURED_WALKS = 12
Surveys = list[tuple[Walk, History | str]]  # or why there is none


def survey(library: Library, walks: Sequence[Walk]) -> Surveys:
    history_of = surveyor(library)

    def history(walk: Walk) -> History | str:
        try:
            return history_of(walk)
        except SightwalkError as lack:
            return explain(lack)

    return [(walk, history(walk)) for walk in walks if len(walk.sweeps)]


def interferers(library: Library, surveys: Surveys) -> Iterator[Part]:
    yield Heading("Interferers")
    if not surveys:
        yield "No walk has sweeps from an analyzer."
        return
    found = [(w.name, h) for w, h in surveys if not isinstance(h, str)]
    if found:
        yield devices_table(found)
    yield from (
        Caution(f"{w.name} is left out. {why}") for w, why in surveys if isinstance(why, str)
    )
    yield from _not_looked_for(library, surveys)
    yield (
        "Each power is from NNLS: the mean over the walk, at the device's strongest bin. Unknown "
        "is energy that no signature explains. A generic signature is computed from a standard."
    )
    for name, history in found[:MOST_PICTURED_WALKS]:
        if history.present or history.unknown:
            yield replace(history.chart(), title=f"Power per device in {name}")


def _not_looked_for(library: Library, surveys: Surveys) -> Iterator[Part]:
    """A device that a sweep's range leaves out must not pass for absent."""
    walks: dict[str, list[str]] = {each.name: [] for each in library.signatures if not each.generic}
    for walk, history in surveys:
        if not isinstance(history, str):
            for name in walks.keys() - {device.name for device in history.devices}:
                walks[name].append(walk.name)
    for name, names in walks.items():
        if names:
            yield Caution(f"{name} could not be looked for in the sweeps of {', '.join(names)}.")
