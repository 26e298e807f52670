import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QImage, QTextDocument

from sightwalk.core.charts import Table
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.measurements import Label, Labels, Marks, Note, Sweeps, Walk, WalkInfo
from sightwalk.core.progress import watched
from sightwalk.core.report.content import ReportContent
from sightwalk.core.report.parts import WalkOverview
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import continuous
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.floor_plans import FloorPlan, save_floor_plan
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.api import report
from sightwalk.gui.report import WIDTH
from sightwalk.gui.report.page import as_html
from sightwalk.gui.report.pictures import picture_of
from tests.gui.technician import office_walk

MARKUP = '<script src="x">a & b</script>'
CAMERA = EMITTERS["analog camera"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts, self.values = set(), [], [], {"href": [], "name": []}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name == "src"]
        for name, value in attributes:
            self.values.get(name, []).append(value)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def campaign(tmp_path):
    (folder := tmp_path / "site").mkdir()
    for seed in (1, 2):
        walk = office_walk(40, seed)
        sweeps = simulate_sweeps([Placed(CAMERA, -35, walk.marks)], 40, seed=seed)
        write_walk(folder / f"walk {seed}.h5", replace(walk, sweeps=sweeps))
    lesson = simulate_sweeps([Placed(CAMERA, -45)], 30, seed=0)
    save_library(folder / "devices.library", Library().with_device(MARKUP, lesson))
    campaign = Campaign(folder)
    campaign.update(site=MARKUP, operator=MARKUP, nlos_rule=MARKUP)
    campaign.annotate(folder / "walk 1.h5", MARKUP)
    return folder


def test_the_page_is_offline_whole_and_agrees_with_the_commands(sightwalk, campaign, tmp_path):
    (campaign / "walk 3.h5").write_bytes((campaign / "walk 1.h5").read_bytes()[:4000])
    assert sightwalk("report", campaign, "-o", tmp_path / "report.html").status == 0
    (campaign / "walk 3.h5").unlink()
    page = Page(tmp_path / "report.html")

    order = ["Which channel should be used?", "Interferers", "Path loss", "Line of sight"]
    order += ["The walks", "Set-up", "Data quality", "Class balance"]
    assert [
        text for text in reversed(dict.fromkeys(reversed(page.texts))) if text in order
    ] == order
    assert len(page.values["href"]) > len(order)
    assert {*page.values["href"]} <= {f"#{name}" for name in page.values["name"]}
    assert {MARKUP, f"Note: {MARKUP}", "Not read"} <= set(page.texts)
    assert "script" not in page.tags
    assert len(page.sources) >= 8
    assert all(source.startswith("data:image/png") for source in page.sources)
    assert "Simulated, not measured: 2 of 2 walks." in page.texts
    device = "--library", campaign / "devices.library", "--device", MARKUP
    for options in ((), device):
        assert (
            f"{sightwalk('pathloss', campaign, *options, '--json').json['exponent']:.2f}"
            in page.texts
        )


def test_a_report_saved_in_its_campaign_is_no_input(sightwalk, campaign):
    (campaign / "old.html").write_text("<!DOCTYPE html>\n<p>It falls with\ndistance, power\n</p>")
    for name in ("report.html", "report.pdf", "again.html"):
        done = sightwalk("report", campaign, "-o", campaign / name, "--json").json
        assert [Path(file).name for file in done["used"]] == ["walk 1.h5", "walk 2.h5"]
        assert not done["skipped"]


def test_a_pdf_of_one_walk(sightwalk, campaign, tmp_path):
    assert sightwalk("report", campaign / "walk 1.h5", "-o", tmp_path / "one.pdf").status == 0
    pdf = (tmp_path / "one.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) >= 2
    assert pdf.count(b"/Subtype /Image") >= 4


def test_a_log_with_no_labels_or_marks_says_what_is_missing(sightwalk, data, tmp_path):
    assert not sightwalk(
        "report", data / "atheros" / "hangx_a.dat", "-o", tmp_path / "r.html"
    ).status
    texts = Page(tmp_path / "r.html").texts
    assert any("no distance from its transmitter was marked" in text for text in texts)
    assert any(text.startswith("No score.") for text in texts)


def test_refusals(sightwalk, campaign, tmp_path):
    (kept := tmp_path / "kept.html").write_text("mine")
    assert "already exists" in sightwalk("report", campaign, "-o", kept).refusal
    assert kept.read_text() == "mine"
    assert ".html or .pdf" in sightwalk("report", campaign, "-o", tmp_path / "r.doc").refusal
    assert "kept.html" in sightwalk("report", kept, "-o", tmp_path / "r.html").refusal
    assert not (tmp_path / "r.html").exists()


def test_a_device_outside_the_sweeps_range_does_not_pass_for_absent(sightwalk, tmp_path):
    library = Library()
    for name, hz in [("low camera", 2410e6), ("high camera", 2470e6)]:
        camera = Placed(replace(CAMERA, channels_hz=(hz,)), -45)
        library = library.with_device(name, simulate_sweeps([camera], 10, seed=0))
    save_library(tmp_path / "devices.library", library)
    wide = simulate_sweeps([], 10, seed=1)
    upper = Sweeps(wide.time_s, wide.frequency_hz[56:], wide.power_dbm[:, 56:])
    write_walk(tmp_path / "upper.h5", Walk(10, sweeps=upper))
    assert not sightwalk("report", tmp_path, "-o", tmp_path / "r.html").status
    said = [text for text in Page(tmp_path / "r.html").texts if "could not be looked for" in text]
    assert len(said) == 1
    assert said[0].startswith("low camera could not be looked for in the sweeps of upper.")
    assert "2411 MHz" in said[0]


def test_a_walks_picture_shows_its_distances_and_where_its_notes_are(qapp):
    def pixels(**changes):
        picture = picture_of(WalkOverview(replace(Walk(20), **changes), Labels()))
        image = QImage.fromData(picture).convertToFormat(QImage.Format.Format_RGB32)
        return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), -1).copy()

    def moved(one, other):
        """Give where two pictures differ, in tenths of the width."""
        return set(10 * np.flatnonzero((one != other).any(axis=0)) // one.shape[1])

    early, late = (pixels(notes=(Note(at_s, "rack"),)) for at_s in (3.5, 16))
    assert moved(early, late) == {2, 7}
    far, near = (pixels(marks=Marks.from_rows([(0, 1), (10, 30), (20, m)])) for m in (30, 1))
    assert moved(far, near) >= {5, 6, 7, 8}
    assert not moved(far, near) & {0, 1, 2, 3}


def test_a_report_is_made_again_only_when_something_in_it_has_changed(qapp, tmp_path):
    def is_made():
        stages = []
        with watched(lambda stage, _: stages.append(stage)):
            report(folder, tmp_path / "report.html", force=True)
        pages.append((tmp_path / "report.html").read_bytes())
        assert ("Drawing the report" in stages) == (pages[-1] not in pages[:-1])
        return "Drawing the report" in stages

    def draw_plan(colour):
        (picture := QImage(240, 140, QImage.Format.Format_RGB32)).fill(colour)
        picture.save(str(folder / "plan.png"))

    (folder := tmp_path / "site").mkdir()
    pages, campaign, plan = (
        [],
        Campaign(folder),
        FloorPlan("Up", folder / "plan.png", (240, 140), 0.1),
    )
    info = WalkInfo(floor="Up", floor_width_m=24.0)
    walk = Walk(9, route=continuous([(2, 2), (11, 2)]), info=info)
    labels = Labels.from_spans([(0, 9, Label.LOS)])
    write_walk(
        folder / "a.h5", walk := replace(walk, sweeps=simulate_sweeps([], 9, seed=1), labels=labels)
    )
    draw_plan(0xFFFFFF)
    save_floor_plan(folder, plan)
    assert is_made()
    assert not is_made()
    library = Library().with_device("camera", simulate_sweeps([Placed(CAMERA, -45)], 10, seed=0))
    for change in (
        lambda: draw_plan(0x808080),
        lambda: save_floor_plan(folder, replace(plan, transmitter=(20, 10))),
        lambda: campaign.update(channel=11),
        lambda: campaign.annotate(folder / "a.h5", "A note"),
        lambda: save_library(folder / "devices.library", library),
        lambda: write_walk(folder / "a.h5", replace(walk, labels=Labels()), force=True),
        lambda: (folder / "broken.h5").write_bytes(b"broken"),
    ):
        change()
        assert is_made()


def test_progress_is_told_and_a_cancelled_report_leaves_no_file(qapp, campaign, tmp_path):
    def cancel_at_the_second_picture(stage, fraction):
        drawn.extend([fraction] * (stage == "Drawing the report"))
        if len(drawn) == 2:
            raise KeyboardInterrupt

    drawn = []
    with watched(cancel_at_the_second_picture), pytest.raises(KeyboardInterrupt):
        report(campaign, tmp_path / "report.pdf")
    assert 0 <= drawn[0] < drawn[1] < 1
    assert list(tmp_path.iterdir()) == [campaign]


def test_an_address_stays_whole_in_a_crowded_table(qapp):
    name, far = "04:f0:21:0a:1b:2c, 2.4 GHz: LOS", "123 m (101 m to beyond 150 m)"
    table = Table(["Reach", "50%", "90%", "95%"], [[name, far, far, far]])
    document = QTextDocument()
    document.setHtml(as_html(ReportContent("", [], [table])).decode())
    document.setTextWidth(WIDTH)
    assert document.size().width() == WIDTH
    assert document.find(name).block().layout().lineCount() == 1
