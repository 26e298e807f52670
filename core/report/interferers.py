"""The report's section on interferers and Wi-Fi channels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sightwalk.core.charts import Table
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.channel_use import (
    EXPLANATION,
    MAX_ROWS,
    MeanUse,
    advice,
    channels_table,
)
from sightwalk.core.interference.detecting import FEW_SWEEPS, surveyor
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import SHARE_OF_TIME_HELP, History, devices_table
from sightwalk.core.interference.spectrum import SpectrumStatistics
from sightwalk.core.interference.windows import MIN_SWEEPS
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.report.parts import Caution, Heading, Part
from sightwalk.core.wording import count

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
    if surveys.found:
        yield devices_table((walk.name, history) for walk, history in surveys.found)
        yield (
            "Each power is from NNLS: the mean over time at the strongest bin, for an unknown "
            "only while it was there. An unknown is energy that is not Wi-Fi and that no signature "
            f"explains. {SHARE_OF_TIME_HELP} A generic signature is computed from a standard."
        )
    yield from surveys.left_out
    yield from _doubts(library, surveys)
    yield from _channels(surveys)
    for walk, history in surveys.found[:MOST_PICTURED_WALKS]:
        spectrum = SpectrumStatistics.of(walk.sweeps).chart(history.unit)
        yield replace(spectrum, title=f"Spectrum in {walk.name}")
        if (history.present or history.unknown) and len(history.time_s) > 1:
            yield replace(history.chart(), title=f"Power per device in {walk.name}")
    if (more := len(surveys.found) - MOST_PICTURED_WALKS) > 0:
        yield f"The spectrum of {count(more, 'more walk')} is not pictured."


def _channels(surveys: Surveys) -> Iterator[Part]:
    """Give each walk's advice, then rank the channels once for each site and unit."""
    advised = [[walk.name, history.advice] for walk, history in surveys.found if history.advice]
    if not advised:
        return
    yield Heading("Wi-Fi channels", 3)
    yield Table(["Recording", "Advice"], advised)
    alike: dict[tuple[str, Unit], list[History]] = {}
    for walk, history in surveys.found:
        if history.channels:
            alike.setdefault((walk.info.site, history.unit), []).append(history)
    for (site, unit), histories in alike.items():
        mean = MeanUse()
        for history in histories:
            mean.add(history.channels, len(history.time_s))
        walks = count(len(histories), "walk") + (f" at {site}" if site else "")
        yield f"The mean over {walks}, with levels in {unit}. {advice(mean.uses())}".strip()
        yield channels_table(mean.uses(), unit, MAX_ROWS)
    yield EXPLANATION


def _doubts(library: Library, surveys: Surveys) -> Iterator[Caution]:
    # A device that a sweep's range leaves out must not pass for absent.
    for device in (each.name for each in library.signatures if not each.generic):
        missed = [history for _, history in surveys.found if device in history.left_out]
        if missed:
            walks, reason = ", ".join(each.name for each in missed), missed[0].left_out[device]
            yield Caution(f"{device} could not be looked for in the sweeps of {walks}. {reason}")
    for walk, history in surveys.found:
        if history.unknowns and len(walk.sweeps) < MIN_SWEEPS:
            yield Caution(f"{walk.name}: {FEW_SWEEPS}")
