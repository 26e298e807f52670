import struct
import zlib
from base64 import b64encode

import pytest
from PySide6.QtGui import QColor, QImage

from sightwalk.core.errors import FormatError
from sightwalk.gui.screens.map import plan_files
from sightwalk.gui.screens.map.plan_files import read_plan, read_plan_in_child, turned
from tests.gui import plans
from tests.gui.plans import colour_at

RED, GREEN, WHITE, BLACK = map(QColor, ("red", "lime", "white", "black"))
ROOM, MIDDLE, WALL = (0.15, 0.2), (0.5, 0.5), (0.5, 0.92)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(plan_files, "LONGEST_SIDE_PX", 1000)
    (out := tmp_path / "out").mkdir()

    def read(content, name="plan", page=1):
        (source := tmp_path / name).write_bytes(content)
        return read_plan(source, page, out)

    return read


def png_chunk(kind, body):
    return struct.pack(f">I4s{len(body)}sI", len(body), kind, body, zlib.crc32(kind + body))


def colour_png(width, height, rows=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", rows) + png_chunk(b"IEND", b"")


def test_each_format_gives_the_same_upright_plan_whatever_its_name(read, tmp_path):
    for source in plans.write_each(tmp_path):
        plan = read(source.read_bytes(), "scan.JPG")
        assert plan.size_px[0] / plan.size_px[1] == pytest.approx(1.6, abs=0.005), source
        assert QImage(str(plan.picture)).size().toTuple() == plan.size_px
        assert [colour_at(plan.picture, *at) for at in (ROOM, MIDDLE, WALL)] == [RED, WHITE, BLACK]
        assert not plan.warning


def test_a_plan_turns_clockwise(read):
    plan = read(plans.encoded(plans.picture(), "png"))
    assert turned(plan, 1).size_px == (500, 800)
    assert colour_at(turned(plan, 1).picture, 0.8, 0.15) == RED
    assert turned(plan, 4) == plan


def test_a_page_of_a_pdf_is_chosen(read, tmp_path):
    content = plans.write_pdf(tmp_path / "set.pdf", [None, "red", "lime"]).read_bytes()
    assert read(content).warning == "This page is blank."
    third = read(content, page=3)
    assert (third.pages, colour_at(third.picture, *ROOM)) == (3, GREEN)
    with pytest.raises(FormatError, match="has no page 4"):
        read(content, page=4)


@pytest.mark.parametrize(("ink", "paper"), [("black", WHITE), ("white", BLACK)])
def test_lines_on_a_transparent_background_stay_readable(read, ink, paper):
    plan = read(plans.encoded(plans.picture("transparent", ink=ink, room=ink), "png"))
    assert [colour_at(plan.picture, *at) for at in (MIDDLE, WALL)] == [paper, QColor(ink)]


@pytest.mark.slow
def test_an_a1_colour_scan_at_300_dpi_is_scaled_down(tmp_path, finish):
    width, height, packer = 9933, 7016, zlib.compressobj(1)
    white, black = (b"\0" + shade * 3 * width for shade in (b"\xff", b"\0"))
    rows = [packer.compress(black if 3500 <= y < 3516 else white) for y in range(height)]
    (scan := tmp_path / "A1.png").write_bytes(
        colour_png(width, height, b"".join(rows) + packer.flush())
    )
    plan = finish(read_plan_in_child(scan, 1, tmp_path), timeout_s=150)
    assert plan.size_px == (5000, 3532)
    assert [colour_at(plan.picture, 0.5, y) for y in (0.25, 0.5)] == [WHITE, BLACK]


def test_a_huge_plan_is_refused_from_its_header(read, monkeypatch):
    with pytest.raises(FormatError, match="40,000 by 30,000 pixels, over the limit"):
        read(colour_png(40_000, 30_000))
    monkeypatch.setattr(plan_files, "MOST_SVG_BYTES", 100)
    with pytest.raises(FormatError, match="over the limit"):
        read(plans.SVG.encode())


def test_a_file_that_is_cut_short_is_refused(read, tmp_path):
    for source in plans.write_each(tmp_path):
        content = source.read_bytes()
        for share in (0.1, 0.5, 0.8):
            with pytest.raises(FormatError, match="is damaged or cut short"):
                read(content[: int(share * len(content))])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"AC1032\0\0\0", "is not a PNG, JPEG, SVG or PDF"),
        (b'<?xml version="1.0"?><kml/>', "is not a PNG, JPEG, SVG or PDF"),
        (b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 1"/>', "too narrow"),
    ],
)
def test_what_is_no_plan_is_named(read, content, cause):
    with pytest.raises(FormatError, match=cause):
        read(content)


def test_an_encrypted_pdf_is_named(read):
    keys = b"/O <%s> /U <%s>" % (b"11" * 32, b"22" * 32)
    content = b"""%%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 800 500]>> endobj
4 0 obj <</Filter /Standard /V 1 /R 2 /P -4 %s>> endobj
trailer <</Root 1 0 R /Encrypt 4 0 R /ID [<00> <00>]>>"""
    with pytest.raises(FormatError, match="is encrypted"):
        read(content % keys)


def test_an_svg_draws_what_it_holds_and_nothing_from_outside(read, tmp_path):
    green = plans.encoded(plans.picture("lime"), "png")
    (other := tmp_path / "other.png").write_bytes(green)
    (sheet := tmp_path / "other.css").write_text("rect { fill: lime }")
    image = '<image x="300" y="150" width="200" height="200" {}="{}"/>'

    def drawn(body, before=""):
        plan = read((before + plans.SVG.format(body)).encode())
        return colour_at(plan.picture, *MIDDLE), "left out" in plan.warning

    held = f"data:image/png;base64,{b64encode(green).decode()}"
    assert drawn(image.format("xlink:href", held)) == (GREEN, False)
    inner = plans.SVG.format(image.format("href", other)).encode()
    for link in (other, other.as_uri(), f"data:image/png;base64,{b64encode(inner).decode()}"):
        for name in ("href", "xlink:href"):
            assert drawn(image.format(name, link)) == (WHITE, True)
    square = '<rect x="300" y="150" width="200" height="200"/>'
    assert drawn(square, f'<?xml-stylesheet type="text/css" href="{sheet}"?>')[0] == BLACK


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_an_svg_is_read_as_drawing_programs_save_it(read, encoding):
    text = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n<!-- Büro -->'
    text += '<!DOCTYPE svg [<!ENTITY ns_svg "http://www.w3.org/2000/svg">]>'
    text += plans.SVG.format("<text>Büro</text>").replace("http://www.w3.org/2000/svg", "&ns_svg;")
    assert colour_at(read(text.encode(encoding)).picture, *ROOM) == RED


@pytest.mark.slow
def test_a_reading_that_takes_too_long_is_ended(tmp_path, finish, monkeypatch):
    monkeypatch.setattr(plan_files, "PATIENCE_S", 0)
    with pytest.raises(FormatError, match="took over 0 s to draw"):
        finish(read_plan_in_child(plans.write_pdf(tmp_path / "plan.pdf"), 1, tmp_path))
