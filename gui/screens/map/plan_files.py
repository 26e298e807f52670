"""Turns a PNG, a JPEG, an SVG or a page of a PDF into a plain picture of a handy size."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from PySide6.QtCore import QSize, Qt, qInstallMessageHandler
from PySide6.QtGui import QImage, QImageReader, QPainter, QTransform
from PySide6.QtSvg import QSvgRenderer

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.system.child import Child
from sightwalk.gui.plots.maps.ground import on_paper
from sightwalk.gui.plots.pictures import start_qt_without_display

LONGEST_SIDE_PX = 5000  # A1 at 150 dpi, on which the smallest lettering can still be read
MOST_PIXELS = 150_000_000  # A0 at 300 dpi has 140 million
MOST_BYTES, MOST_SVG_BYTES = 500_000_000, 50_000_000
PATIENCE_S = 120
_SHORTEST_SIDE_PX = 16
_JPEG_QUALITY = 92
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
# A part of the drawing itself, or a PNG or JPEG that is held in it.
_INSIDE = re.compile(r"\s*(#|data:[\w/+.=;-]*;base64,\s*(iVBORw0KGgo|/9j/))")
_CURE = "Export or scan the plan again."


@dataclass(frozen=True)
class ReadPlan:
    picture: Path
    size_px: tuple[int, int]
    pages: int = 1
    warning: str = ""


async def read_plan_in_child(source: Path, page: int, folder: Path) -> ReadPlan:
    """A bad file may crash or hang the libraries that read it, so they get their own process."""
    try:
        async with asyncio.timeout(PATIENCE_S):
            return await Child(f"Reading {source.name}", read_plan, source, page, folder).wait()
    except TimeoutError:
        raise FormatError(
            f"{source.name} took over {PATIENCE_S} s to draw. Export it as a PNG, and load that."
        ) from None


def read_plan(source: Path, page: int, folder: Path) -> ReadPlan:
    """Draw a page, counted from 1, into the folder. The content tells the format, not the name."""
    start_qt_without_display()
    QImageReader.setAllocationLimit(8 * MOST_PIXELS // 2**20 + 1)  # 8 bytes a pixel at 16 bits
    _check_bytes(source, MOST_BYTES)
    with source.open("rb") as file:
        head = file.read(4096)
    pages, warning, is_jpeg = 1, "", head.startswith(b"\xff\xd8\xff")
    if is_jpeg or head.startswith(b"\x89PNG"):
        image = _read_raster(source, b"jpeg" if is_jpeg else b"png")
    elif b"%PDF-" in head[:1024]:
        image, pages = _read_pdf(source, page)
    elif re.search(rb"<(\?xml|!DOCTYPE svg|!--|(\w+:)?svg)", head.replace(b"\0", b"")):
        image, warning = _read_svg(source)
    else:
        raise _other_kind(source)
    if min(image.width(), image.height()) < _SHORTEST_SIDE_PX:
        raise FormatError(f"{source.name} is too small or too narrow to be a plan. {_CURE}")
    image = on_paper(image)
    (blank := QImage(image.size(), image.format())).fill(image.pixel(0, 0))
    if image == blank:
        warning = f"This {'page' if pages > 1 else 'picture'} is blank. {warning}".strip()
    picture = _save(image, folder / f"page {page}{'.jpg' if is_jpeg else '.png'}")
    return ReadPlan(picture, (image.width(), image.height()), pages, warning)


def turned(plan: ReadPlan, quarters: int) -> ReadPlan:
    """Make a copy that is turned clockwise."""
    if not (quarters := quarters % 4):
        return plan
    image = QImage(str(plan.picture)).transformed(QTransform().rotate(90 * quarters))
    picture = _save(image, plan.picture.with_stem(f"{plan.picture.stem} turned {quarters}"))
    return ReadPlan(picture, (image.width(), image.height()), plan.pages, plan.warning)


def _read_raster(source: Path, kind: bytes) -> QImage:
    reader = QImageReader(str(source), kind)
    reader.setAutoTransform(True)  # a phone stores its picture unturned, and says so in EXIF
    with _complaints() as complaints:
        size = reader.size()
        if size.width() * size.height() > MOST_PIXELS:
            raise FormatError(
                f"{source.name} has {size.width():,} by {size.height():,} pixels, over the limit "
                f"of {MOST_PIXELS // 10**6} million. Save it at 300 dpi or less."
            )
        if max(size.width(), size.height()) > LONGEST_SIDE_PX:
            reader.setScaledSize(_fitted(size.width(), size.height()))
        image = reader.read()
    # Of a JPEG that is cut short, Qt gives what there is and fills the rest with grey.
    if image.isNull() or any("premature end" in each.lower() for each in complaints):
        raise _damaged(source)
    return image


def _read_pdf(source: Path, number: int) -> tuple[QImage, int]:
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(source)) as document:
            if not 1 <= number <= len(document):
                raise FormatError(f"{source.name} has no page {number}. Choose another.")
            page = document[number - 1]
            scale = (LONGEST_SIDE_PX - 0.5) / max(*page.get_size(), 1)  # pdfium rounds up
            pixels = page.render(scale, rev_byteorder=True, prefer_bgrx=True).to_numpy()
            rows, columns, _ = pixels.shape
            image = QImage(pixels.data, columns, rows, QImage.Format.Format_RGBX8888)
            return image.copy(), len(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise FormatError(
                f"{source.name} is encrypted. Open it with its password in a PDF viewer, print "
                "the page to a new PDF, and load that."
            ) from None
        raise _damaged(source) from None


def _read_svg(source: Path) -> tuple[QImage, str]:
    """Qt would open any file that the drawing names, so it gets a copy without such links."""
    _check_bytes(source, MOST_SVG_BYTES)
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", _XLINK)
    try:
        root = ElementTree.fromstring(source.read_bytes())  # which drops linked style sheets
        if _local(root.tag) != "svg":
            raise _other_kind(source)
        links = [
            (element, name)
            for element in root.iter()
            for name, value in element.items()
            if _local(name) == "href" and not _INSIDE.match(value)
        ]
        for element, name in links:
            del element.attrib[name]
        with _complaints():
            renderer = QSvgRenderer(ElementTree.tostring(root, "utf-8"))
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError):
        raise _damaged(source) from None
    box = renderer.viewBoxF()
    if not renderer.isValid() or box.isEmpty():
        raise _damaged(source)
    image = QImage(_fitted(box.width(), box.height()), QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter, _complaints():
        renderer.render(painter)
    left_out = any(_local(element.tag) != "a" for element, _ in links)
    warning = "What it takes from other files is left out. Embed that, or export the plan as a PDF."
    return image, warning if left_out else ""


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _fitted(width: float, height: float) -> QSize:
    scale = LONGEST_SIDE_PX / max(width, height)
    return QSize(max(1, round(scale * width)), max(1, round(scale * height)))


def _save(image: QImage, path: Path) -> Path:
    if not image.save(str(path), quality=_JPEG_QUALITY if path.suffix == ".jpg" else -1):
        raise StorageError(f"The plan cannot be written in {path.parent}. Free some space there.")
    return path


@contextmanager
def _complaints() -> Iterator[list[str]]:
    """Collect what Qt would print."""
    said: list[str] = []
    before = qInstallMessageHandler(lambda _kind, _context, text: said.append(text))
    try:
        yield said
    finally:
        qInstallMessageHandler(before)


def _check_bytes(source: Path, most: int) -> None:
    if (size := source.stat().st_size) > most:
        raise FormatError(
            f"{source.name} has {size / 1e6:,.0f} MB, over the limit of {most / 1e6:.0f} MB. "
            "Export just this floor, as a PNG."
        )
    if not size:
        raise FormatError(f"{source.name} is empty. {_CURE}")


def _damaged(source: Path) -> FormatError:
    return FormatError(f"{source.name} is damaged or cut short. {_CURE}")


def _other_kind(source: Path) -> FormatError:
    return FormatError(f"{source.name} is not a PNG, JPEG, SVG or PDF. Export it as one of those.")
