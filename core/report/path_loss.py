"""The report's section on path loss."""

from collections.abc import Iterator
from dataclasses import replace

from sightwalk.core.charts import Table
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.gathering import not_heard
from sightwalk.core.pathloss.law import MAX_EXTRAPOLATION, MIN_EXPONENT
from sightwalk.core.pathloss.results import PathLoss, fit_chart
from sightwalk.core.report.interferers import Surveys
from sightwalk.core.report.parts import Caution, Heading, Part
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks
from sightwalk.core.wording import LINK

COVERAGES = (0.5, 0.9, 0.95)


def path_loss(library: Library, walks: WalkSources, surveys: Surveys) -> Iterator[Part]:
    yield Heading("Path loss")
    selection = open_walks(walks, tables=True)
    marked = [(walk.info.marks_from, len(walk.packets)) for walk in selection if len(walk.marks)]
    if not marked and not selection.tables:
        yield "No walk has distance marks."
        return
    yield (
        "Reach is the distance at which a share of places still has the level at which the signal "
        f"is lost, with its 95% interval. Past {MAX_EXTRAPOLATION:.0f} times the farthest reading "
        "there is no figure. Readings are fitted together only if they are of one transmitter, "
        "band, receiver and site."
    )
    of_link = any(packets and not (stated and stated.device) for stated, packets in marked)
    if of_link or selection.tables:
        yield from _section(LINK if of_link else "Tables", selection)
    stated_devices = {stated.device for stated, _ in marked if stated and stated.device}
    named = {library[name].name if name in library else name for name in stated_devices}
    for name in sorted(named | _heard_unasked(surveys)):
        heard = _where_heard(name, selection, surveys)
        yield from _section(name, heard, library, assumed=name not in named)


def _heard_unasked(surveys: Surveys) -> set[str]:
    """Name the learned devices in walks that do not say what their marks are measured from."""
    return {
        device.name
        for walk, history in surveys.found
        if len(walk.marks) and walk.info.marks_from is None
        for device in history.present
        if not device.generic
    }


def _where_heard(name: str, selection: Selection, surveys: Surveys) -> Selection:
    """Spare the time of measuring a device through walks that are known not to hold it."""
    selection = open_walks(selection, tables=True)
    for walk, history in surveys.found:
        if not walk.info.marks_from and all(device.name != name for device in history.present):
            selection.skip(walk, not_heard(name))
    return selection


def _section(
    title: str, selection: Selection, library: Library | None = None, *, assumed: bool = False
) -> Iterator[Part]:
    """Fit the link or, given a library, the device of the title, which marks may not be from."""
    yield Heading(title, level=3)
    try:
        result = fit_path_loss(selection, library, "" if library is None else title)
    except SightwalkError as lack:
        yield f"No fit. {explain(lack)}"
        return
    if assumed and all(group.together.exponent_ci[0] < MIN_EXPONENT for group in result.groups):
        yield "Its power does not fall clearly with the marked distance, so no fit is given."
    else:
        yield from _fits(title, result)
    yield _files_table(result.inputs)


def _fits(title: str, result: PathLoss) -> Iterator[Part]:
    yield result.table(reach=False)
    yield result.reach_table(COVERAGES)
    yield from map(Caution, result.advice)
    yield fit_chart(result, title)
    if len(result.groups) > 1:
        for group in result.groups:
            if group.apart:
                yield fit_chart(replace(result, groups=[group]), group.name)


def _files_table(inputs: Inputs) -> Table:
    """List the files, with those that have the same thing said of them in one row."""
    names = {"Fitted": list(map(str, inputs.used))}
    for file, reason in inputs.skipped:
        names.setdefault(f"Skipped: {reason}", []).append(str(file))
    for file, warning in inputs.warnings:
        names.setdefault(warning, []).append(str(file))
    return Table(["Files", "Use"], [[", ".join(some), said] for said, some in names.items()])
