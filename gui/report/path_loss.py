"""The report's section on path loss."""

from collections.abc import Iterator, Sequence

from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Walk
from sightwalk.core.pathloss.figures import fit_chart
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.pathloss.law import MIN_EXPONENT
from sightwalk.core.wording import LINK
from sightwalk.gui.report.analysed import Surveys
from sightwalk.gui.report.parts import Heading, Part

_CANNOT = (NotEnoughDataError, MismatchError)


def path_loss(library: Library, walks: Sequence[Walk], surveys: Surveys) -> Iterator[Part]:
    yield Heading("Path loss")
    marked = [walk for walk in walks if len(walk.marks)]
    if not marked:
        yield "No walk has distance marks."
        return
    if any(len(walk.packets) for walk in marked):
        yield from _fit(LINK, marked, None, "")
    heard: dict[str, list[Walk]] = {}
    for walk, history in surveys:
        for device in history.present if walk in marked and not isinstance(history, str) else ():
            if not device.generic:
                heard.setdefault(device.name, []).append(walk)
    if heard:
        yield "A device's fit holds only if the marks are distances from that device."
    for name, its_walks in heard.items():
        yield from _fit(name, its_walks, library, name)


def _fit(title: str, walks: Sequence[Walk], library: Library | None, device: str) -> Iterator[Part]:
    yield Heading(title, level=3)
    try:
        result = fit_path_loss(walk_readings(walks, library, device))
    except _CANNOT as lack:
        yield f"No fit. {explain(lack)}"
        return
    if device and result.together.exponent_ci[0] < MIN_EXPONENT:
        yield "Its power does not fall clearly with the marked distance, so no fit is given."
        return
    yield result.table()
    yield from result.advice.values()
    yield fit_chart(result, title)
