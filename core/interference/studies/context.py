"""What every study is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sightwalk.core.charts import Chart, Line, Points, Table
from sightwalk.core.interference.detecting import METHODS, Method, make_method
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.studies.labelled import LabelledSet

MOST_CLIPS = 90  # for a study that scores them again and again


@dataclass(frozen=True)
class StudyContext:
    labelled: LabelledSet
    methods: Sequence[str] = tuple(METHODS)
    seed: int = 0
    tell: Callable[[str], None] = lambda _: None  # of progress

    def each_method(self) -> Iterator[str]:
        for number, name in enumerate(self.methods, 1):
            self.tell(f"{name} ({number} of {len(self.methods)})")
            yield name

    def trained(self, name: str, library: Library | None = None, last_layer: str = "") -> Method:
        library = library or self.labelled.library
        return make_method(
            name, library, self.labelled.frequency_hz, seed=self.seed, last_layer=last_layer
        )


def curves_table(heading: str, x: Sequence[float], curves: Mapping[str, Sequence[float]]) -> Table:
    rows = [[at, *(round(curve[n], 1) for curve in curves.values())] for n, at in enumerate(x)]
    return Table([heading, *curves], rows)


def curves_chart(
    title: str, x_name: str, y_name: str, x: Sequence[float], curves: Mapping[str, Sequence[float]]
) -> Chart:
    layers: list[Line | Points] = []
    for ink, (name, y) in enumerate(curves.items()):
        layers += [Line(x, y, name, ink), Points(x, y, ink=ink)]
    return Chart(title, x_name, y_name, layers)
