"""The PDF, as a reader's program takes it apart."""

import ctypes
from contextlib import closing
from dataclasses import replace

import pypdfium2
import pypdfium2.raw as pdfium
import pytest

import sightwalk as sw
from sightwalk.core.charts import Chart, Line, Table
from sightwalk.core.report.content import ReportContent
from sightwalk.core.report.parts import Anchor, Answer, CrossReference, Heading
from sightwalk.core.simulate.emitters import MHZ, Emitter
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.gui.report.pdf import as_pdf
from tests.gui.technician import office_walk


def pages_of(pdf):
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        return [lines_of(page.get_textpage()) for page in document]


def lines_of(text):
    """Go by where the letters stand, and drop spaces: PDFium takes short lines for columns."""
    lines, x, y = {}, ctypes.c_double(), ctypes.c_double()
    for index in range(text.count_chars()):
        if letter := chr(pdfium.FPDFText_GetUnicode(text, index)).strip():
            pdfium.FPDFText_GetCharOrigin(text, index, x, y)
            lines[-round(y.value)] = lines.get(-round(y.value), "") + letter
    return [lines[top] for top in sorted(lines)]


def link_pages(pdf):
    """Give the number of the page that each link on the first leads to."""
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        page, at, link, found = document[0], ctypes.c_int(), pdfium.FPDF_LINK(), []
        while pdfium.FPDFLink_Enumerate(page, at, link):
            place = pdfium.FPDFLink_GetDest(document, link)
            found.append(1 + pdfium.FPDFDest_GetDestPageIndex(document, place))
        return found


def rows(count):
    return Table(["Column", "Other"], [[f"row {n}", "cell"] for n in range(count)])


@pytest.mark.parametrize(
    ("follower", "first_words"),
    [
        ([rows(30)], "row1"),
        (["An introduction.", rows(5)], "row4"),
        ([Heading("Sub", 3), "Words " * 60 + "end.", Heading("Next")], "end."),
        ([Chart("Caption", "x", "y", [Line([0, 1], [0, 1])]), "After"], None),
    ],
)
def test_no_heading_is_stranded_wherever_a_page_ends(qapp, follower, first_words):
    sections = []
    for filler in range(25, 52):  # so that the heading meets each line near the foot of a page
        sections += [Heading(f"Filler {filler}"), *["line"] * filler, Heading("Kept", 3), *follower]
    pdf = as_pdf(ReportContent("Site", [], sections))
    pages = pages_of(pdf)
    assert sum(page.count("Kept") for page in pages) == 27
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        for page, lines in list(zip(document, pages, strict=True))[1:]:
            assert not lines[-2:][0].startswith("Filler")
            if first_words and "Kept" in lines:
                assert first_words in "".join(lines).rpartition("Kept")[2]
            elif not first_words:
                pictures = list(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
                assert lines.count("Kept") == lines.count("Caption") == len(pictures)
                assert lines.count("After") == len(pictures)


def test_pages_are_numbered_and_links_lead_to_the_page_that_they_name(qapp):
    sections = [Heading("First"), rows(70), Anchor("far"), Heading("Far", 3), rows(50)]
    findings = [Answer("Yes.", "Because.", CrossReference("Proof", "far"))]
    pdf = as_pdf(ReportContent("Site", findings, [*sections, Heading("Last"), "Words."]))
    pages = pages_of(pdf)
    for number, lines in enumerate(pages, 1):
        assert lines[-1] == f"SitePage{number}of{len(pages)}"
    far, first, last = (
        next(n for n, lines in enumerate(pages, 1) if title in lines)
        for title in ("Far", "First", "Last")
    )
    assert first == 2 < far < last
    assert list(dict.fromkeys(link_pages(pdf))) == [far, first, last]
    assert f"Proof,page{far}" in "".join(pages[0])


def test_findings_too_long_for_a_page_are_set_smaller_and_none_is_lost(qapp):
    findings = [
        Answer(f"Number {n}.", "WWW " * 60, CrossReference("Proof", "First")) for n in range(30)
    ]
    first, second = pages_of(as_pdf(ReportContent("Site", findings, [Heading("First"), "Words."])))
    assert "Number29." in "".join(first)
    assert second[0] == "First"


def test_the_findings_of_many_walks_sites_and_sources_are_legible_on_one_page(qapp, tmp_path):
    carriers = [Placed(Emitter((hz * MHZ,), 2 * MHZ, 20), -50) for hz in range(2405, 2480, 12)]
    for seed in range(6):
        walk = replace(office_walk(8, seed), sweeps=simulate_sweeps(carriers, 8, seed=seed))
        info = replace(walk.info, site=f"{seed % 3} {'A very long name of a site ' * 4}")
        sw.write_walk(tmp_path / f"{'a long name ' * 8}{seed}.h5", replace(walk, info=info))
    sw.report(tmp_path, out := tmp_path / "report.pdf")
    first = "".join(pages_of(out)[0])
    assert "weakersources" in first
    assert "Theevidence:" in first
    with closing(pypdfium2.PdfDocument(out)) as document:
        texts = document[0].get_objects([pdfium.FPDF_PAGEOBJ_TEXT])
        scales = [each.get_matrix().a for each in texts]
    assert min(scales) > 0.8 * max(scales)  # the foot is never shrunk
