"""What every study is given: a labelled set of sweeps whose truth is known, and the methods."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Line, Points, Table
from sightwalk.core.errors import FormatError, MismatchError, NotEnoughDataError
from sightwalk.core.formats.file_access import reading
from sightwalk.core.formats.text.tables import TableFile
from sightwalk.core.interference.detecting import Method, make_method
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.windows import open_sweeps, read_window
from sightwalk.core.measurements import Sweeps, Walk

MOST_CLIPS = 90  # for a study that scores them again and again


@dataclass(frozen=True, eq=False)
class Clip:
    sweeps: Sweeps
    devices: frozenset[str]


@dataclass(frozen=True, eq=False)
class KnownWalk:
    walk: Walk
    device: str
    exponent: float


class LabelledSet:
    """Its library is made from learn/ and background/ alone."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "learn").is_dir():
            raise FormatError(
                f"{folder} is not a labelled set of sweeps. It needs learn/, background/, clips/ "
                "with clips.csv, and walks/ with walks.csv."
            )
        library = Library()
        if (folder / "background").is_dir():
            for walk in open_sweeps(folder / "background"):
                library = library.with_background(walk.sweeps, source=walk.name)
        for walk in open_sweeps(folder / "learn"):
            library = library.with_device(walk.name, walk.sweeps, simulated=walk.info.simulated)
        if len(library.signatures) < 2:
            raise NotEnoughDataError(f"A study needs two or more devices in {folder / 'learn'}.")
        self.folder, self.library = folder, library
        self.frequency_hz = library.signatures[0].sweeps.frequency_hz
        for signature in library.signatures:
            self._check_range(signature.sweeps.frequency_hz, signature.name)

    def clips(self, sizes: Sequence[int] | None = None, most: int | None = None) -> list[Clip]:
        """Read the clips that hold one of these numbers of devices, evenly thinned to `most`."""
        path = self.folder / "clips.csv"
        with reading(path):
            rows = [row.cells for row in TableFile(path).columns("file", "devices")]
            named = [(file, self._devices(devices.split())) for file, devices in rows]
        named = [(file, devices) for file, devices in named if not sizes or len(devices) in sizes]
        if not named:
            wanted = f" with {' or '.join(map(str, sizes))} devices" if sizes else ""
            raise NotEnoughDataError(f"{path} lists no clips{wanted}. This study needs some.")
        clips = []
        for file, devices in named[:: ceil(len(named) / (most or len(named)))]:
            series = self._walk("clips", file).sweeps
            clips.append(Clip(read_window(series, 0, len(series)), devices))
        return clips

    def routes(self) -> list[KnownWalk]:
        path = self.folder / "walks.csv"
        with reading(path):
            table = TableFile(path)
            rows = [
                (row.cells[0], self.library[row.cells[1]].name, table.numbers(row, slice(2, 3))[0])
                for row in table.columns("file", "device", "exponent")
            ]
        if not rows:
            raise NotEnoughDataError(f"{path} lists no walks. This study needs some.")
        return [KnownWalk(self._walk("walks", file), device, n) for file, device, n in rows]

    def _devices(self, names: Iterable[str]) -> frozenset[str]:
        return frozenset(self.library[name].name for name in names if name.casefold() != "none")

    def _walk(self, kind: str, file: str) -> Walk:
        walk = open_sweeps(self.folder / kind / file.strip())[0]
        self._check_range(walk.sweeps.frequency_hz, walk.name)
        return walk

    def _check_range(self, frequency_hz: NDArray[np.float64], name: str) -> None:
        if not np.array_equal(frequency_hz, self.frequency_hz):
            raise MismatchError(f"{name} is not on the set's sweep range. A study needs one range.")


@dataclass(frozen=True)
class StudyContext:
    labelled: LabelledSet
    methods: Sequence[str]
    seed: int
    tell: Callable[[str], None]  # of progress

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
