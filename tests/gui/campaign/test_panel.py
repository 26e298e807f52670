import hashlib

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QPlainTextEdit

from sightwalk.core.interference.library_file import library_of
from sightwalk.core.measurements import format_address
from sightwalk.core.simulate.card import TRANSMITTER
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.core.wording import clock
from sightwalk.gui.services.theme import SUNLIGHT, current_theme
from tests.gui.technician import office_walk


@pytest.fixture
def panel(technician):
    technician.folder.mkdir()
    for seed in (1, 2):
        write_walk(technician.folder / f"walk 00{seed}.h5", office_walk(seed=seed))
    panel = technician.start_campaign().panel
    technician.choose_walk("walk 001")
    return panel


def test_walks_are_renamed_annotated_excluded_and_trashed(technician, panel):
    assert panel.totals.text().startswith("2 walks, 0:40")
    technician.go_to("Review")
    panel.rename.trigger()
    technician.answer("../out")
    assert "A name cannot hold" in technician.banner("failure")
    panel.rename.trigger()
    technician.answer("Stairs & hall")
    panel.annotate.trigger()
    technician.answer("<img src=x> door shut")
    panel.exclude.trigger()
    technician.settle()

    stairs, _ = Campaign(technician.folder).listing().entries
    assert (stairs.name, stairs.note, stairs.excluded) == (
        "Stairs & hall",
        "<img src=x> door shut",
        True,
    )
    assert "<img" not in panel.walks.item(1).toolTip()
    assert technician.go_to("Train").form.ticked() == [technician.folder / "walk 002.h5"]

    panel.delete.trigger()
    technician.accept(technician.dialog())
    technician.settle()
    assert [entry.name for entry in panel.walks.entries] == ["walk 002"]
    # send2trash keeps to the home folder of whichever test imported it first.
    (trashed,) = technician.folder.parents[1].glob("home[0-9]*/data/Trash/files/Stairs & hall.h5")
    assert len(open_walk(trashed).packets) == 2000


def test_actions_follow_the_walk_that_is_shown(technician, panel):
    technician.window.screens.show_walk(technician.folder / "walk 002.h5")
    panel.exclude.trigger()
    technician.settle()
    assert [entry.excluded for entry in Campaign(technician.folder).listing().entries] == [
        False,
        True,
    ]


def test_a_missing_campaign_is_named_and_no_other_takes_its_place(technician, panel, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    technician.finish(technician.window.campaign_actions.open(stick))
    technician.close()
    stick.rmdir()
    assert technician.start().workspace.campaign is None
    assert str(stick) in technician.banner("failure")


def test_a_distance_table_opens_as_a_fit(technician, panel, tmp_path):
    (table := tmp_path / "hall.csv").write_text(
        "distance_m,power_dbm\n1,-40\n10,-71\n10,-69\n100,-100\n"
    )
    technician.finish(technician.window.campaign_actions.open(table))
    result = technician.until(lambda: technician.window.screens.path_loss.result)
    assert result.together.exponent == pytest.approx(3)


def test_a_dropped_file_opens_for_review(technician, panel, tmp_path):
    write_walk(loose := tmp_path / "loose.h5", office_walk(seed=3))
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(loose)])
    how = (
        Qt.DropAction.CopyAction,
        dropped,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    technician.window.dropEvent(QDropEvent(QPointF(), *how))
    technician.until(lambda: technician.window.screens.review.path == loose)
    assert len(panel.walks.entries) == 2


def test_a_log_is_imported_into_the_campaign_once(technician, panel, tmp_path):
    export_walk(office_walk(seed=3), log := tmp_path / "old.dat")
    for _ in range(2):
        technician.press("Ctrl+I")
        technician.choose_file(log)
        technician.settle()
    assert technician.banner("import").endswith("It has been imported already, as old.h5.")
    assert technician.window.screens.review.path == technician.folder / "old.h5"
    assert len(open_walk(technician.folder / "old.h5").labels) == len(office_walk(seed=3).labels)


def test_export_and_a_masked_hand_over_with_its_report(technician, panel, tmp_path):
    Campaign(technician.folder).update(transmitter=TRANSMITTER)
    technician.press("Ctrl+E")
    technician.choose_file(tmp_path / "one.npz")
    technician.until(lambda: "Saved" in technician.banner("the export"))
    np.testing.assert_array_equal(np.load(tmp_path / "one.npz")["iq"], office_walk().packets.iq)

    technician.finish(
        technician.window.workspace.change_library(lambda old: old.without("Bluetooth"))
    )
    technician.press("Ctrl+Shift+H")
    dialog = technician.dialog()
    dialog.masked.click()
    folder = dialog.target.path
    technician.accept(dialog)
    technician.until(lambda: "Saved" in technician.banner("the hand-over"), timeout_s=180)

    report = (folder / "report.html").read_bytes()
    assert (
        f"{hashlib.sha256(report).hexdigest()}  report.html" in (folder / "SHA256SUMS").read_text()
    )
    assert library_of(Campaign(folder)).names == technician.window.workspace.library.names
    assert b"<td>Transmitter</td>" in report
    assert format_address(TRANSMITTER).encode() not in report


def test_the_theme_and_layout_are_remembered(technician, panel):
    technician.press("Ctrl+L")
    assert technician.live.timeline.theme is SUNLIGHT
    panel.parent().setSizes([333, 1000])
    width = panel.width()
    technician.close()

    window = technician.start()
    assert current_theme() is SUNLIGHT
    assert window.panel.width() == pytest.approx(width, abs=4)
    assert len(window.panel.walks.entries) == 2


def test_every_screen_fits_a_small_laptop(technician, panel):
    for name in ("Review", "Train", "Interference", "Path loss"):
        technician.go_to(name)
    without = technician.window.minimumSizeHint().height()
    technician.window.complain("A banner takes room too.")
    technician.until(lambda: technician.window.minimumSizeHint().height() > without)
    needed = technician.window.minimumSizeHint()
    assert needed.width() <= 1366
    assert needed.height() <= 768 - 60  # for the desktop's own bars


def test_help_has_the_keys_versions_and_licences(technician):
    technician.start()
    technician.press("F1")
    dialog = technician.dialog()
    assert ("Set LOS", "PgUp") in dialog.keys.rows
    assert ("numpy", np.__version__) in dialog.versions.rows
    dialog.names.setCurrentItem(*dialog.names.findItems("numpy", Qt.MatchFlag.MatchExactly))
    assert "Redistribution and use" in dialog.licence.toPlainText()
    technician.accept(dialog)


def test_the_class_balance_leaves_out_an_excluded_walk(technician, panel):
    panel.exclude.trigger()
    technician.settle()
    kept = technician.window.workspace.entry(technician.folder / "walk 002.h5").summary
    assert panel.totals.text().splitlines() == [
        "2 walks, 0:40",
        f"● LOS {clock(kept.los_s)}  ■ NLOS {clock(kept.nlos_s)}",
    ]


def test_skipped_files_are_counted_on_a_button_that_fits_and_named(technician, panel):
    folder = technician.folder
    for name in ("cut.h5", "cut too.h5"):
        (folder / name).write_bytes((folder / "walk 001.h5").read_bytes()[:9000])
    (folder / CAMPAIGN_FILE).write_text('[walks."gone.h5"]\nexcluded = true\n')
    technician.finish(technician.window.workspace.refresh())
    technician.settle()
    assert panel.skipped.text().split() == ["2", "files", "skipped,", "1", "warning…"]
    assert panel.skipped.width() >= panel.skipped.sizeHint().width()
    technician.click(panel.skipped)
    told = (dialog := technician.dialog()).findChild(QPlainTextEdit).toPlainText()
    technician.accept(dialog)
    assert all(name in told for name in ("cut.h5", "cut too.h5", "gone.h5"))
    assert str(folder) not in told


def test_a_mistake_made_while_the_campaign_is_open_shows_until_it_is_corrected(technician, panel):
    (file := technician.folder / CAMPAIGN_FILE).write_text('sight = "Yard"\n')
    technician.finish(technician.window.workspace.refresh())
    assert technician.banner("mistake").startswith(f"{CAMPAIGN_FILE} has a mistake")
    charts = technician.go_to("Path loss").charts
    assert charts.advice == technician.banner("mistake")
    file.write_text('site = "Yard"\n')
    technician.click_button("Read it again")
    technician.settle()
    assert not technician.banner("mistake")
    assert "mistake" not in charts.advice
    assert panel.name.text() == "Yard"
