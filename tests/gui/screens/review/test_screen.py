import math
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from sightwalk.core.errors import FormatError
from sightwalk.core.los.card import STARTER_PATH
from sightwalk.core.measurements import Gap, Label, Labels, Packets, Stream, Walk
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.journal.sealing import seal
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import read_walk
from sightwalk.gui.services.theme import DARK, SUNLIGHT, apply_theme
from tests.core.walks.helpers import (
    INFO,
    NEIGHBOUR,
    assert_same,
    disk_refusing_past,
    names_in,
    record,
    some_walk,
    write_log,
)

LOS, NLOS = Label.LOS, Label.NLOS


def near(*values):
    """Equal to within two pixels of a ten-second view."""
    return pytest.approx(values, abs=0.03, nan_ok=True)


def spans(path):
    return tuple(value for span in open_walk(path).labels for value in span)


def test_a_boundary_is_dragged_undone_and_redone(reviewer):
    path = reviewer.open(some_walk())
    assert names_in(path.parent) == ["walk.h5"]
    reviewer.drag(5, 6.5)
    assert spans(path) == near(1, 6.5, LOS, 6.5, 10, NLOS)
    assert "LOS 0:05" in reviewer.page.header.details.text()
    reviewer.press("Ctrl+Z")
    assert spans(path) == (1, 5, LOS, 5, 10, NLOS)
    assert reviewer.page.timeline.label_strip.bars[0][:2] == (1, 5)
    reviewer.press("Ctrl+Y")
    reviewer.close()
    assert names_in(path.parent) == ["walk.h5"]
    assert read_walk(path).labels.end_s[0] == pytest.approx(6.5, abs=0.03)
    assert_same(read_walk(path).presses, some_walk().presses)
    assert reviewer.edits == [path] * 3
    assert reviewer.screen.path is None


def test_a_span_or_any_stretch_is_relabelled_and_the_presses_bring_it_back(reviewer):
    path = reviewer.open(some_walk())
    reviewer.press("L")
    assert not reviewer.edits
    reviewer.click(7)
    reviewer.press("U")
    reviewer.drag(3, 2)
    reviewer.press("N")
    assert spans(path) == near(1, 2, LOS, 2, 3, NLOS, 3, 5, LOS)
    reviewer.page.header.restore.click()
    reviewer.settle()
    assert spans(path) == (1, 5, LOS, 5, 10, NLOS)
    assert not reviewer.page.header.restore.isEnabled()


def test_marks_are_corrected_moved_added_and_removed(reviewer):
    def distances(*times_s):
        return tuple(open_walk(path).marks.distance_at(times_s))

    path = reviewer.open(some_walk())
    reviewer.click(1.02, "marks")
    assert "mark at 2 m" in reviewer.page.edit_bar.reading.text()
    reviewer.type_distance("6,0 m")
    reviewer.drag(8, 3, "marks")
    assert distances(1, 2, 4) == pytest.approx((6, 13, math.nan), abs=0.2, nan_ok=True)
    reviewer.drag(6, 7, "marks")
    reviewer.type_distance("30")
    assert distances(5, 6.5) == near(math.nan, 30)
    reviewer.press("Del")
    assert distances(1, 6.5) == near(6, math.nan)
    reviewer.type_distance("-3")
    assert "cannot be at -3 m" in reviewer.failures[0]


def test_the_view_zooms_pans_and_jumps(reviewer, qapp, qtbot):
    reviewer.open(some_walk())
    navigator, timeline = reviewer.page.navigator, reviewer.page.timeline
    at = QPointF(reviewer.point(8, "rssi"))
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    qapp.sendEvent(timeline.viewport(), QWheelEvent(at, at, QPoint(), QPoint(0, 600), *nothing, 0))
    assert navigator.width_s < 3
    assert (timeline.time_at(at.x()),) == near(8)
    start_s = navigator.view[0]
    reviewer.drag(7, 8, "rssi")
    assert (timeline.view_s[0],) == near(start_s - 1)

    for key, time_s in [("]", 1), ("]", 5), ("]", 1), ("[", 5), ("[", 1)]:
        reviewer.press(key)
        assert navigator.cursor_s == time_s
        assert navigator.view[0] <= time_s <= navigator.view[1]
        assert timeline.excerpt.suits(navigator.view)
    overview = reviewer.page.overview
    qtbot.mouseClick(overview, Qt.MouseButton.LeftButton, pos=overview.rect().center())
    assert (sum(navigator.view) / 2,) == near(5)
    reviewer.press("0")
    assert navigator.view == (0, 10)


def test_playback_scrolls_to_the_end_and_stops_when_hidden(reviewer, qtbot):
    reviewer.open(some_walk())
    navigator = reviewer.page.navigator
    reviewer.press("+")
    reviewer.page.playback.speed.setCurrentIndex(3)
    reviewer.page.playback.play.click()
    assert navigator.playing
    qtbot.waitUntil(lambda: not navigator.playing)
    assert (navigator.cursor_s, navigator.view) == (10, (5, 10))
    reviewer.page.playback.speed.setCurrentIndex(0)
    reviewer.press("Space")
    assert navigator.playing
    reviewer.screen.hide()
    assert not navigator.playing


def test_a_missed_press_is_found_by_the_model_and_put_right(reviewer):
    walk = simulate_walk(30, seed=3)
    start_s, end_s, _ = list(walk.labels)[3]
    reviewer.screen.set_model(STARTER_PATH)
    path = reviewer.open(replace(walk, labels=walk.labels.relabelled(start_s, end_s, LOS)))
    for _ in reviewer.page.predictor.disagreements:
        reviewer.press("D")
        if start_s <= reviewer.page.navigator.cursor_s < end_s:
            reviewer.press("N")
    middle_s = np.linspace(start_s + 1, end_s - 1)
    assert (open_walk(path).labels.at(middle_s) == NLOS).mean() > 0.7
    assert not any(start_s < at < end_s for at, _ in reviewer.page.predictor.disagreements)


def test_a_model_that_cannot_be_read_is_said_and_stops_nothing(reviewer, tmp_path):
    (tmp_path / "bad.model").write_text("nothing")
    reviewer.open(some_walk())
    reviewer.screen.set_model(tmp_path / "bad.model")
    reviewer.settle()
    assert "not a Sightwalk model" in reviewer.page.playback.status.text()
    assert not reviewer.failures


def test_another_transmitter_is_chosen_even_if_the_two_take_turns(reviewer, qtbot):
    walk = some_walk(80)
    walk.packets.header["transmitter"][1::4] = NEIGHBOUR
    walk.packets.rssi_dbm[1::4] = -91
    path = reviewer.open(walk)
    for _ in range(2):
        qtbot.keyClick(reviewer.page.header.transmitter, Qt.Key.Key_Down)
        reviewer.settle()
    assert open_walk(path).info.transmitter == NEIGHBOUR
    shown = reviewer.page.timeline.excerpt.csi
    assert len(shown.time_s) >= 900
    assert (shown.rssi_dbm == -91).all()


def test_a_log_and_a_walk_still_being_recorded_show_but_do_not_edit(reviewer, tmp_path):
    writer = JournalWriter(tmp_path / "live.h5", INFO)
    record(writer, some_walk())
    for path, reason in [
        (writer.path, "being recorded"),
        (write_log(tmp_path / "a.npz"), "Import"),
    ]:
        reviewer.open_file(path)
        reviewer.click(0.5)
        reviewer.press("N")
        assert reason in reviewer.page.edit_bar.reading.text()
        assert len(reviewer.page.timeline.excerpt.csi.time_s)
    writer.abandon()
    assert reviewer.edits == reviewer.failures == []


def test_a_walk_opened_before_it_was_sealed_becomes_editable(reviewer, tmp_path, qtbot):
    writer = JournalWriter(tmp_path / "live.h5", INFO)
    reviewer.open_file(writer.path)
    record(writer, some_walk())
    writer.close(10)
    seal(writer.path)
    qtbot.waitUntil(lambda: bool(reviewer.page and not reviewer.page.document.read_only))
    reviewer.settle()
    reviewer.drag(5, 7)
    assert spans(writer.path) == near(1, 7, LOS, 7, 10, NLOS)


def test_a_refused_edit_is_said_and_its_preview_taken_back(reviewer):
    path = reviewer.open(some_walk())
    with Editor(path):
        reviewer.drag(5, 7)
    assert "being edited in another window" in reviewer.failures[0]
    assert reviewer.page.timeline.label_strip.bars[0][:2] == (1, 5)


def test_edits_that_cannot_be_folded_in_are_kept_and_the_next_walk_opens(reviewer):
    second = reviewer.open(some_walk(2), "second.h5")
    path = reviewer.open(some_walk())
    reviewer.drag(5, 7)
    with disk_refusing_past(10_000):
        reviewer.open_file(second)
    assert reviewer.screen.path == second
    assert "edits are kept" in reviewer.failures[0]
    assert spans(path) == near(1, 7, LOS, 7, 10, NLOS)


@pytest.mark.parametrize("spans", [10, 1000])
def test_labels_show_in_their_colours_however_many_there_are(reviewer, spans):
    edges_s = np.linspace(0, 10, spans + 1)
    labels = Labels(edges_s[:-1], edges_s[1:], (edges_s[:-1] >= 5).astype(np.int8))
    reviewer.open(some_walk(labels=labels))
    picture = reviewer.page.timeline.grab().toImage()
    colours = [picture.pixelColor(reviewer.point(at)).name() for at in (2.1, 7.1)]
    assert colours == [DARK.nlos, DARK.los]


def test_the_spectrum_fills_the_screen_when_there_is_no_csi(reviewer):
    reviewer.open(some_walk(packets=Packets.empty()))
    timeline = reviewer.page.timeline
    assert max(timeline.box_of(plot).height() for plot in timeline.plots) > timeline.height() / 2


def test_a_damaged_walk_leaves_the_advice_showing(reviewer, tmp_path):
    (tmp_path / "cut.h5").write_bytes(reviewer.open(some_walk()).read_bytes()[:5000])
    with pytest.raises(FormatError, match="damaged"):
        reviewer.open_file(tmp_path / "cut.h5")
    assert reviewer.screen.path is None
    assert "Choose a walk" in reviewer.screen.advice.advice


@pytest.mark.parametrize(
    "walk",
    [
        Walk(0.0),
        some_walk(packets=Packets.empty()),
        some_walk(packets=some_walk().packets[:1], labels=Labels()),
        some_walk(gaps=(Gap(3, 9, Stream.CSI, "<b>" + "gone " * 200),), duration_s=1e6),
    ],
)
def test_odd_walks_draw_in_both_themes_and_fit_a_small_screen(reviewer, walk):
    reviewer.open(walk, "a long name " * 9 + ".h5")
    reviewer.click(0.4 * reviewer.page.navigator.duration_s, "rssi")
    dark = reviewer.screen.grab().toImage()
    apply_theme(SUNLIGHT)
    reviewer.press("+")
    corner = reviewer.page.timeline.mapTo(reviewer.screen, QPoint(1, 1))
    assert dark.pixelColor(corner).lightness() < 50
    assert reviewer.screen.grab().toImage().pixelColor(corner).lightness() > 200
    assert reviewer.screen.minimumSizeHint().width() <= 1000
    assert not reviewer.failures
