import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sightwalk.core.live.annotations import Action
from sightwalk.core.measurements import Label
from sightwalk.core.system.clock import now
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.gui.services.keys import DECIMAL_WAIT_MS

LOS, NLOS, UNLABELLED = Label.LOS, Label.NLOS, Label.UNLABELLED


def test_keys_work_whatever_has_focus_and_none_stops_the_walk(technician, speaker):
    technician.start_with_card()
    technician.press("PgUp")  # practice, which must not carry into the walk
    technician.record()
    window = technician.window
    assert technician.live.my_label.face.word == "Unlabelled"

    for focused, key in [
        (technician.live.controls.distance, "Space"),
        (window.panel.walks, "PgDown"),
        (window.screens.tabBar(), "PgUp"),
        (technician.live.controls.distance, "U"),
    ]:
        focused.setFocus()
        technician.press(key)
    technician.go_to("Path loss").apart.setFocus()
    technician.press("Space")
    assert "LOS" in window.status.walk.text()
    held = QKeyEvent(
        QEvent.Type.KeyPress, Qt.Key.Key_Space, Qt.KeyboardModifier.NoModifier, " ", True
    )
    QApplication.sendEvent(window.windowHandle(), held)
    technician.go_to("Live")
    for stray in ("Esc", "F5", "Return", "Del", "F1", "Ctrl+N", "Ctrl+K", "Ctrl+F"):
        technician.press(stray)
    technician.settle()

    assert technician.capture.walking
    assert not QApplication.activeModalWidget()
    assert technician.stop().presses.los.tolist() == [LOS, NLOS, LOS, UNLABELLED, LOS]
    technician.until(lambda: {"STARTED", "LOS", "NLOS", "UNLABELLED", "STOPPED"} <= set(speaker()))


def test_undo_takes_back_the_label_and_keeps_the_press(technician, speaker):
    technician.start_with_card()
    technician.record()
    technician.press("Backspace")
    for key in ("PgUp", "PgDown", "Backspace"):
        technician.press(key)

    assert technician.live.my_label.face.word == "LOS"
    walk = technician.stop()
    assert walk.labels.los.tolist() == [LOS]
    assert walk.presses.los.tolist() == [LOS, NLOS]
    assert "REFUSED" in speaker()


def test_undo_takes_back_a_stray_point_and_leaves_the_label(technician):
    technician.folder.mkdir()
    Campaign(technician.folder).update(points_m=[2.0, 5.0], dwell_s=60)
    technician.start_with_card()
    technician.record()
    for key in ("PgUp", "PgDown", "B", "Backspace"):
        technician.press(key)

    assert technician.live.controls.distance.value() == 2
    walk = technician.stop()
    assert walk.labels.los.tolist() == [LOS, NLOS]
    assert not len(walk.marks)


def test_typing_a_distance_swallows_no_label_and_no_slow_decimal(technician):
    technician.start_with_card()
    technician.record()
    technician.live.controls.distance.setFocus()
    for key in ("Ctrl+A", "3", "9", "Backspace", ".", "5", "Space", "."):
        technician.press(key)
    technician.live.controls.distance.setFocus()
    for key in ("Ctrl+A", "7"):
        technician.press(key)
    technician.window.session.annotations.end_stretch(now())

    assert technician.window.session.annotations.next_m == 7
    walk = technician.stop()
    assert walk.presses.los.tolist() == [LOS]
    assert walk.marks.distance_m[0] == 3.5


def test_a_full_stop_after_a_distance_takes_the_point_unless_a_digit_follows(technician):
    technician.start_with_card()
    technician.record()
    points, box = technician.window.session.annotations, technician.live.controls.distance
    pressed_s = []
    for keys in ("4.", "2.5.", "12..", "7B"):
        box.setFocus()
        *_, at = map(technician.press, ["Ctrl+A", *keys])
        technician.until(lambda: points.dwell_m)
        pressed_s.append(at - technician.capture.origin)
        assert not box.hasFocus()
        points.end_stretch(now())

    marks = technician.stop().marks
    assert marks.distance_m[::3].tolist() == [4, 2.5, 12, 7]
    assert marks.time_s[0] < pressed_s[0] + DECIMAL_WAIT_MS / 1000  # the press's own time


def test_the_box_shows_the_present_distance_in_a_dwell_and_takes_the_next(technician):
    technician.folder.mkdir()
    Campaign(technician.folder).update(points_m=[2.0, 5.0], dwell_s=600)
    technician.start_with_card()
    technician.record()
    points, box = technician.window.session.annotations, technician.live.controls.distance

    technician.press(".")
    assert box.value() == 2
    points.end_stretch(now())
    assert box.value() == 5
    technician.press(".")
    box.setFocus()
    for key in ("Ctrl+A", "8", "Return"):
        technician.press(key)
    assert box.value() == 5
    points.end_stretch(now())
    assert box.value() == 8


def test_walking_keys_reach_past_a_number_an_empty_note_and_one_that_was_left(
    technician, monkeypatch
):
    technician.start_with_card()
    technician.record()
    points, note = technician.window.session.annotations, technician.live.bar.note
    technician.go_to("Path loss").coverage.setFocus()
    technician.press("Space")
    assert points.label is LOS
    technician.press("Ctrl+T")
    technician.press("Space")
    assert points.label is NLOS

    for key in ("B", ".", "Space", "2"):
        technician.press(key)
    assert note.text() == "b. 2"
    points.suggest(3)
    monkeypatch.setattr("sightwalk.gui.services.keys._LEFT_TYPING_S", 0)
    technician.press(".")
    assert (points.dwell_m, points.notes()[0].text) == (3, "b. 2")


def test_no_dialog_opens_in_a_walk_and_a_double_click_on_stop_starts_no_other(technician):
    technician.start_with_card()
    technician.record()
    technician.window.tasks.start(technician.live.timeline.save_as())
    technician.until(lambda: "Finish the walk first" in technician.banner("failure"))
    window, stop = technician.window, technician.live.controls.record
    at = stop.mapTo(window, stop.rect().center())
    QTest.mouseDClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=at)
    technician.until(lambda: "walk 001 is saved" in technician.banner("notice"))
    technician.settle()
    assert not technician.capture.walking


def test_keys_are_rebound_by_pressing_them_and_remembered(technician):
    window = technician.start_campaign()
    window.tasks.start(window.choose_keys())
    dialog = technician.dialog()
    field = dialog.fields[Action.LOS][0]
    field.setFocus()
    technician.press("PgDown")
    technician.click(dialog.accept_button)
    assert "PgDown is given twice" in dialog.problem.text()
    field.setFocus()
    technician.press("Shift+F5")
    technician.accept(dialog)
    technician.settle()
    technician.close()

    technician.start_campaign()
    technician.press("PgUp")
    assert technician.live.my_label.face.word == "Unlabelled"
    technician.press("F5")
    assert technician.live.my_label.face.word == "LOS"
    assert "F5 LOS" in technician.live.my_label.face.note


def test_a_dwell_marks_its_own_time_and_no_more(technician, speaker):
    technician.folder.mkdir()
    Campaign(technician.folder).update(points_m=[2.0, 5.0], dwell_s=0.6)
    technician.start_with_card()
    technician.record()
    points, origin = technician.window.session.annotations, technician.capture.origin

    first_s = technician.press(".") - origin
    technician.press("B")  # a slip
    technician.until(lambda: points.dwell_left_s(now()) is None)
    second_s = technician.press("B") - origin
    technician.until(lambda: points.dwell_left_s(now()) is None)
    technician.press("B")  # the plan has run out, and nothing was typed
    assert technician.live.controls.status.text() == "⚠ There is no next point."
    assert points.dwell_left_s(now()) is None
    technician.live.controls.distance.setFocus()
    for key in ("Ctrl+A", "7", ".", "5", "Return"):
        technician.press(key)
    third_s = technician.press(".") - origin
    marks = technician.stop().marks

    np.testing.assert_array_equal(marks.distance_m, [2, 2, np.nan, 5, 5, np.nan, 7.5, 7.5, np.nan])
    assert (marks.time_s[::3] >= [first_s, second_s, third_s]).all()
    assert marks.time_s[[1, 4]] - marks.time_s[[0, 3]] == pytest.approx(0.6)
    assert speaker().count("DWELL_DONE") == 2


def test_a_steady_walk_interpolates_and_the_fit_grows(technician):
    technician.folder.mkdir()
    Campaign(technician.folder).update(points_m=[2.0, 6.0, 18.0])
    technician.start_with_card()
    technician.live.controls.pace.activated.emit(1)
    technician.record()
    for _ in range(3):
        technician.press("B")
        technician.wait(1.6)  # the walk between two points, which the fit needs

    technician.until(lambda: technician.live.fit_words.text().startswith("n = "))
    marks = technician.stop().marks
    assert marks.distance_at(marks.time_s[:2].mean()) == pytest.approx(4)
    assert np.isnan(marks.distance_at(marks.time_s[2] + 0.3))


def test_the_indicator_is_marked_can_be_hidden_and_is_never_stale(technician):
    technician.start_with_card()
    tile, strip = technician.live.verdict, technician.live.timeline.model_strip
    technician.until(lambda: tile.face.word in {"LOS?", "NLOS?"} and strip.bars)
    assert "simulation only" in tile.face.note
    assert (tile.face.figure, tile.face.is_guess, strip.is_guess) == ("", True, True)

    technician.click(tile)
    technician.until(lambda: tile.face.word == "Hidden" and not strip.bars)
    technician.press("Ctrl+H")
    technician.card.mute()
    technician.until(lambda: tile.face.word == "No signal")
