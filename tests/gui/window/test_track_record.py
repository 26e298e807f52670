import pytest

from sightwalk.core.los.card import STARTER_PATH
from sightwalk.core.los.record.keeping import update_record
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import small_walk

pytestmark = pytest.mark.slow

SCORING_S = 300  # it runs at the lowest priority, so a busy machine makes it wait


def add_walks(folder, seeds):
    for seed in seeds:
        write_walk(folder / f"import {seed:02}.h5", small_walk(seed, 40, rx=2))


def test_a_guess_becomes_a_checked_confidence_as_walks_come_in(technician):
    technician.learns = True
    technician.start_with_card()
    window, tile = technician.window, technician.live.verdict
    window.workspace.learning.set_enabled(False)
    technician.until(lambda: tile.face.is_guess)
    assert (tile.face.word[-1], tile.face.figure) == ("?", "")
    assert tile.face.note.startswith("No record on this radio")

    technician.record()
    for key in ("PgUp", "PgDown"):
        technician.press(key)
        technician.wait(3)
    technician.stop()
    technician.until(lambda: "on your last walk" in tile.face.note, timeout_s=SCORING_S)
    assert not tile.face.figure

    add_walks(technician.folder, range(20))
    technician.finish(window.workspace.refresh())
    technician.until(lambda: "walks" in tile.face.note and tile.face.figure, timeout_s=SCORING_S)
    assert (tile.face.is_guess, "?" in tile.face.word) == (False, False)
    technician.until(lambda: not technician.live.timeline.model_strip.is_guess)


def test_review_gives_each_stretch_a_verdict_and_follows_the_record(technician):
    technician.folder.mkdir()
    add_walks(technician.folder, range(20))
    window = technician.start_campaign()
    review = technician.go_to("Review")
    technician.choose_walk("import 00")
    page = review.page
    technician.click(page.header.verdicts)
    rows, table = technician.until(lambda: page.verdicts.table.rows), page.verdicts.table
    assert [row[2].split()[0] for row in rows[:3]] == ["LOS?", "NLOS?", "LOS?"]
    assert page.timeline.model_strip.is_guess
    technician.settle()
    technician.click(table.viewport(), table.visualItemRect(table.topLevelItem(1)).center())
    start_s, end_s, _ = list(page.document.walk.labels)[1]
    assert page.navigator.selection == (start_s, end_s)
    assert f"model: {rows[1][2]}" in page.edit_bar.reading.text()
    assert page.predictor.words_at(start_s + 2) == "model guesses NLOS"

    update_record(technician.folder, STARTER_PATH)
    technician.finish(window.workspace.refresh())
    technician.until(lambda: table.rows[1][2].startswith("NLOS ("))
    assert page.predictor.words_at(start_s + 2).endswith("%")
    assert "calibrated on these walks" in page.verdicts.record.text()
