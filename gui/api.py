"""The calls that draw: `plot`, `report`, and `export`, whose hand-over holds a report.

Each imports what it needs when it is called, so that Qt is loaded only to draw.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sightwalk.core.charts import Figure, Result, picture_suffix
from sightwalk.core.errors import SightwalkError, option
from sightwalk.core.measurements import Walk
from sightwalk.core.progress import advance, watched
from sightwalk.core.radios.radio import BYTE_ORDERS, ByteOrder
from sightwalk.core.storage import check_not_input, check_writable, remove_drafts, written_whole
from sightwalk.core.walks.catalogue.inputs import Inputs, Skipped
from sightwalk.core.wording import count

if TYPE_CHECKING:
    from sightwalk.core.interference.library import Library
    from sightwalk.core.los.model import Model


@dataclass(frozen=True, repr=False)
class Written(Result):
    files: list[Path]  # of a hand-over, its walks
    inputs: Inputs
    folder: Path | None = None  # of a hand-over

    def parts(self) -> list[str]:
        if not self.folder:
            return [f"Wrote {file}" for file in self.files]
        walks = count(len(self.files), "walk")
        return [f"Wrote {self.folder}: {walks}, with tables and checksums."]


@dataclass(frozen=True)
class Picture:
    png: bytes

    def __repr__(self) -> str:
        return f"<Picture: {len(self.png):,} bytes of PNG>"

    def _repr_png_(self) -> tuple[bytes, dict[str, bool]]:
        return self.png, {"retina": True}  # it has two pixels to a point


def plot(
    subject: Result | Walk | Figure | Sequence[Figure],
    output: Path | str | None = None,
    *,
    force: bool = False,
) -> Picture | None:
    """Draw a result, figures, or a walk's timeline: to a .png or .svg file, or for a notebook."""
    from sightwalk.gui.plots.pictures import figures_picture
    from sightwalk.gui.report.drawing import walk_picture

    svg = output is not None and picture_suffix(Path(output)) == ".svg"
    if isinstance(subject, Walk):
        picture = walk_picture(subject, svg=svg)
    else:
        given = subject.figures() if isinstance(subject, Result) else subject
        figures: Any = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(figure, Figure) for figure in figures):
            raise SightwalkError("Give plot a result, its figures, or one walk from open_walk.")
        if not figures:
            raise SightwalkError("This result has nothing to draw.")
        picture = figures_picture(figures, svg=svg)
    if output is None:
        return Picture(picture)
    with written_whole(Path(output), force=force) as draft:
        draft.write_bytes(picture)
    return None


def report(
    source: Path | str,
    output: Path | str,
    *,
    model: "Model | Path | str | None" = None,
    library: "Library | Path | str | None" = None,
    missing: Sequence[Skipped] = (),
    force: bool = False,
) -> Written:
    """Report on a folder or one walk, by default with the model and library of its campaign.

    `missing` are files of the campaign that are not there, as in a hand-over.
    """
    from sightwalk.core.report.materials import read_materials
    from sightwalk.gui.report.writing import write_report

    suffix = (output := Path(output)).suffix.lower()
    if suffix not in {".html", ".htm", ".pdf"}:
        raise SightwalkError(f"Cannot write a report as {output}. End its name with .html or .pdf.")
    check_writable(output, force=force)
    materials = read_materials(_saved(source), model, library, missing)
    write_report(materials, output, force=force)
    return Written([output], materials.selection.inputs)


def export(
    source: Path | str | Walk,
    output: Path | str,
    *,
    mask: bool = False,
    format: str | None = None,  # noqa: A002
    byte_order: ByteOrder = "little",
    progress: Callable[[int, int], object] = lambda done, total: None,
    force: bool = False,
) -> Written:
    """Write one walk as .csv, .npz, .mat or .dat, or hand a campaign over in a new folder.

    `mask` replaces every MAC address. `format` is what a hand-over holds beside each walk.
    """
    from sightwalk.core.walks.campaign.masking import Mask
    from sightwalk.core.walks.export import FORMATS, export_walk
    from sightwalk.core.walks.opening import open_walks
    from sightwalk.core.walks.paths import SUFFIX

    if format and f".{format}" not in FORMATS:
        raise SightwalkError(f"There is no format {format!r}. Give csv, npz, mat or dat.")
    if byte_order not in BYTE_ORDERS:
        raise SightwalkError(f"There is no byte order {byte_order!r}. Give little or big.")
    suffix = (output := Path(output)).suffix.lower()
    # "Plant 2.1" is a folder, and "walk.xlsx" or "walk.h5" a mistake.
    if output.is_dir() or not (suffix[1:].isalpha() or suffix == SUFFIX):
        options = {"suffix": f".{format or 'csv'}", "byte_order": byte_order, "progress": progress}
        return hand_over(_saved(source), output, mask_addresses=mask, force=force, **options)
    selection, flag = open_walks(source), option("format=", "--format")
    check_not_input(output, selection.inputs.used)
    if len(selection) > 1:
        raise SightwalkError(
            f"{source} has {len(selection)} walks, and a file holds one. "
            f"Give one walk, or a new folder as {option('output', 'OUT')} with {flag}."
        )
    if format and suffix != f".{format}":
        raise SightwalkError(f"{output} is not a .{format} file. Leave out {flag}.")
    walk = selection[0]
    if mask:
        (addresses := Mask()).learn(walk)
        walk = addresses.walk(walk)
    return Written(export_walk(walk, output, force=force, byte_order=byte_order), selection.inputs)


def _saved(source: Path | str | Walk) -> Path:
    if not isinstance(source, str | PathLike):
        raise SightwalkError("Give the path of one folder or file. write_walk saves a walk as one.")
    return Path(source)


def hand_over(source: Path, output: Path, **options: Any) -> Written:
    from sightwalk.core.walks.campaign import handover
    from sightwalk.gui.report.results import add_results

    done = handover.hand_over(source, output, add_files=add_results, **options)
    return Written(done.walks, done.inputs, output)


async def in_child(
    job: str, write: Callable[..., Written], source: Path, output: Path, **options: object
) -> Inputs:
    """Run `report` or `hand_over` while the window stays live. Cancelling leaves no file."""
    from sightwalk.core.system.child import Child

    try:
        child = Child(job, _sending_progress, partial(write, source, output, **options))
        return (await child.wait(lambda step: advance(*step))).inputs
    finally:
        remove_drafts(output.resolve())


def _sending_progress(write: Callable[[], Written]) -> Written:
    from sightwalk.core.system.child import send

    with watched(lambda *step: send(step)):
        return write()
