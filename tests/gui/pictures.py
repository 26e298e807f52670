"""Retakes docs/pictures from the demo in the real window, when this file is named to pytest."""

import shutil
from math import dist
from pathlib import Path
from tempfile import gettempdir

import pypdfium2
import pytest
from PySide6.QtGui import QImage

from sightwalk.core.los.record.keeping import track_record
from sightwalk.core.measurements import Label
from sightwalk.core.simulate import demo_floor
from sightwalk.core.system.clock import now
from sightwalk.gui.api import report
from sightwalk.gui.window.demo import live_walk, make_campaign

PICTURES = Path(__file__).parents[2] / "docs" / "pictures"
PATIENCE_S = 300


def take(day, name, widget=None):
    day.wait(0.5)
    assert not day.banner("failure")
    assert (widget or day.window).grab().save(str(PICTURES / f"{name}.png"))


@pytest.fixture
def folder(qapp):
    """Pre-flight shows its path, so that is a plain one."""
    (folder := Path(gettempdir()) / "Demo office").mkdir()
    make_campaign(folder)
    track_record(folder, keep=True)
    yield folder
    shutil.rmtree(folder)


def test_picture_the_findings(folder, tmp_path):
    report(folder, tmp_path / "report.pdf")
    with pypdfium2.PdfDocument(tmp_path / "report.pdf") as pages:
        assert "Findings" in pages[0].get_textpage().get_text_range()
        page = pages[0].render(scale=1.6, rev_byteorder=True, prefer_bgrx=True).to_numpy()
        height, width, _ = page.shape
        picture = QImage(page.tobytes(), width, height, QImage.Format.Format_RGBX8888)
        assert picture.save(str(PICTURES / "findings.png"))


def test_picture_the_window(folder, technician):
    day, truth = technician, live_walk()
    day.learns = True
    window = day.start()
    learning = window.workspace.learning
    learning.set_enabled(False)
    window.resize(1366, 768)
    day.finish(window.begin_demo(folder), PATIENCE_S)
    began, said = now(), None
    window.banners.clear("notice")

    def walk_until(condition):
        """Label as the simulated walls come and go."""

        def has_arrived():
            nonlocal said
            lap_s = (now() - began) % truth.duration_s
            if (label := Label(int(truth.labels.at(lap_s)))) != said:
                day.press("PgUp" if (said := label) is Label.LOS else "PgDown")
            return condition(lap_s)

        day.until(has_arrived, PATIENCE_S)

    day.wait_for_data()
    day.click_button("Pre-flight…")
    dialog = day.dialog()
    day.press("PgUp")
    day.until(lambda: {"✓  Keys", "✓  Packet rate"} <= {name.text() for name, _ in dialog.rows})
    take(day, "pre-flight", dialog)
    day.click(dialog.cancel_button)

    day.record()
    walk_until(lambda _: True)
    screen = day.go_to("Path loss")
    screen.until_lost.setChecked(False)
    screen.coverage.setValue(90)
    walk_until(lambda lap_s: screen.result and lap_s > 24)
    take(day, "path-loss")

    day.go_to("Live")
    walk_until(lambda lap_s: lap_s > 38)
    take(day, "live")

    screen = day.go_to("Interference")
    screen.heard.list.choose("Microwave oven")
    day.click(screen.heard.hunt)
    walk_until(lambda lap_s: lap_s > 48)
    assert screen.heard.list.chosen.heard
    take(day, "interference")

    screen = day.go_to("Map")
    walk_until(lambda _: screen.layer.findText("Video sender") >= 0)
    day.pick(screen.layer, "Video sender")
    screen.locate.setChecked(True)
    walk_until(lambda lap_s: screen.shown.location and lap_s > 60)
    found = screen.shown.location
    assert dist((found.x_m, found.y_m), demo_floor.HIDDEN.place) < 4
    take(day, "map")
    day.stop()
    window.banners.clear("notice")

    day.choose_walk("walk 001")
    day.go_to("Review")
    day.wait(8)
    take(day, "review")

    screen = day.go_to("Train")
    learning.set_enabled(True)
    day.until(lambda: learning.learned, PATIENCE_S)
    day.click(screen.plot)
    day.until(screen.done.trend.text, PATIENCE_S)
    take(day, "train")
