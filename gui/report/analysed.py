"""The report's sections on what the walks show: line of sight, interferers and path loss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sightwalk.core.charts import Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.interference.detection import History
from sightwalk.core.interference.detector import detectors_of
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Labels, Walk
from sightwalk.core.pathloss.figures import fit_chart
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.pathloss.law import MIN_EXPONENT
from sightwalk.core.wording import LINK, count
from sightwalk.gui.report.parts import Caution, Heading, Overview, Part

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model

MOST_PICTURED_WALKS = 12
_CANNOT = (NotEnoughDataError, MismatchError)
Surveys = list[tuple[Walk, History | str]]  # or why there is none


def line_of_sight(model: "Model", walks: Sequence[Walk]) -> Iterator[Part]:
    from sightwalk.core.los.evaluation import evaluate
    from sightwalk.core.los.results import SCORE_COLUMNS, score_cells

    card = model.card
    yield Heading("Line of sight")
    yield f"The model: {card.summary}."
    if card.simulated:
        yield Caution("This model was trained on simulation only.")
    if card.scores and card.baseline:
        yield Heading("When it was trained", level=3)
        scores = {"This model": card.scores, "RSSI threshold": card.baseline}
        yield Table(["Method", *SCORE_COLUMNS], [[n, *score_cells(s)] for n, s in scores.items()])
        yield f"{card.scores.windows:,} windows: {card.split}."
    yield Heading("On these walks", level=3)
    try:
        evaluation = evaluate(model, [walk for walk in walks if len(walk.packets)])
    except _CANNOT as lack:
        yield f"No score. {explain(lack)}"
        return
    yield evaluation.table()
    yield f"{evaluation.scores.windows:,} windows: {evaluation.split}."
    yield from map(Caution, evaluation.notes)
    yield from evaluation.figures()


def survey(library: Library, walks: Sequence[Walk]) -> Surveys:
    detector_for = detectors_of(library)

    def history(walk: Walk) -> History | str:
        try:
            return detector_for(walk.sweeps.frequency_hz).survey(walk.sweeps)
        except _CANNOT as lack:
            return explain(lack)

    return [(walk, history(walk)) for walk in walks if len(walk.sweeps)]


def interferers(surveys: Surveys) -> Iterator[Part]:
    yield Heading("Interferers")
    if not surveys:
        yield "No walk has sweeps from an analyzer."
        return
    rows: list[list[str]] = []
    for walk, history in surveys:
        found = [[history, "", ""]] if isinstance(history, str) else history.table().cells()[1:]
        rows += [[walk.name, *cells] for cells in found or [["None found", "", ""]]]
    yield Table(["Walk", "Device", "Power (dBm)", "On the air"], rows)
    yield (
        "Each power is from NNLS: the mean over the walk, at the device's strongest bin. Unknown "
        "is energy that no signature explains. A generic signature is computed from a standard."
    )
    for walk, history in surveys[:MOST_PICTURED_WALKS]:
        if not isinstance(history, str) and (history.present or history.unknown):
            yield replace(history.chart(), title=f"Power per device in {walk.name}")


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


def overviews(model: "Model | None", walks: Sequence[Walk]) -> Iterator[Part]:
    yield Heading("The walks")
    if len(walks) > MOST_PICTURED_WALKS:
        yield f"The first {MOST_PICTURED_WALKS} of {count(len(walks), 'walk')} are pictured."
    for walk in walks[:MOST_PICTURED_WALKS]:
        yield Overview(walk, _verdicts(model, walk) if model and len(walk.packets) else Labels())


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


def _verdicts(model: "Model", walk: Walk) -> Labels:
    from sightwalk.core.los.scoring import predict

    try:
        return predict(model, walk, hop=10).as_labels()
    except _CANNOT:
        return Labels()
