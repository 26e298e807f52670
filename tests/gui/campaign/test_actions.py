from multiprocessing import active_children
from threading import Event, Semaphore

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QPushButton

from sightwalk.core.walks import export, importing
from sightwalk.gui.screens.tabs import PATH_LOSS
from tests.core.formats.helpers import log, saved, saved_table, some_iq, steady_records


def some_files(folder):
    folder.mkdir()
    logs = [saved(folder, log(steady_records(10, iq=some_iq(n))), f"{n}.dat") for n in (1, 2)]
    labels = saved(folder, "start_s,end_s,label\n0,0.05,LOS\n", "1.labels.csv")
    return [*logs, labels, saved(folder, b"MATLAB 5.0 MAT-file" + b"\xff" * 200, "broken.mat")]


def names(window):
    folder = window.workspace.folder
    return sorted(entry.path.relative_to(folder).as_posix() for entry in window.workspace.entries)


def test_dropped_files_are_imported_past_a_damaged_one(technician, tmp_path):
    window = technician.start_campaign()
    technician.finish(window.campaign_actions.drop(some_files(tmp_path / "stick")))
    assert names(window) == ["1.h5", "2.h5"]
    assert technician.banner("import").startswith(
        "Imported 2 walks. Skipped 1 file. Cannot read broken.mat: it is"
    )
    technician.click_button("Details")
    dialog = technician.dialog()
    assert "damaged" in dialog.findChild(QPlainTextEdit).toPlainText()
    technician.accept(dialog)


def test_a_copy_is_skipped_without_an_alarm(technician, tmp_path):
    first = some_files(tmp_path / "stick")[1]
    copy = saved(first.parent, first.read_bytes(), "copy.dat")
    window = technician.start_campaign()
    technician.finish(window.campaign_actions.drop([first, copy]))
    assert "Skipped 1 file" in technician.banner("import")
    assert not any("⚠" in each.text() for each in window.banners.findChildren(QLabel))


def test_an_imported_folder_keeps_its_name_as_the_site(technician, tmp_path):
    some_files(tmp_path / "cellar")
    window = technician.start_campaign()
    window.tasks.start(window.campaign_actions.import_folder())
    technician.choose_file(tmp_path / "cellar")
    technician.until(lambda: "Imported" in technician.banner("import"))
    assert names(window) == ["cellar/1.h5", "cellar/2.h5"]


def test_dropped_tables_are_fitted(technician, tmp_path):
    rows = [["Distance (ft)", "RSSI (dBm)"], [3, -30], [10, -41], [30, -50], [90, -59]]
    tables = [saved_table(tmp_path / name, rows) for name in ("a.xlsx", "b.csv")]
    window = technician.start_campaign()
    technician.finish(window.campaign_actions.drop(tables))
    assert (window.workspace.selected, window.screens.currentIndex()) == (tables, PATH_LOSS)


def test_a_reason_is_given_only_for_the_file_that_it_is_about(technician, tmp_path):
    files = [*some_files(tmp_path / "stick"), saved(tmp_path, b"\xff\xd8" * 99, "photo.jpg")]
    technician.finish(technician.start_campaign().campaign_actions.drop(files))
    assert "Skipped 2 files. The first: Cannot read " in technician.banner("import")
    assert str(tmp_path) not in technician.banner("import")


def test_stop_ends_an_import_even_if_the_click_outlasts_a_file(technician, tmp_path, monkeypatch):
    turns, write_walk = Semaphore(0), importing.write_walk

    def write_in_turn(*arguments, **options):
        assert turns.acquire(timeout=60)
        write_walk(*arguments, **options)

    monkeypatch.setattr(importing, "write_walk", write_in_turn)
    logs = [saved(tmp_path, log(steady_records(10, iq=some_iq(n))), f"{n}.dat") for n in (1, 2, 3)]
    window = technician.start_campaign()
    window.tasks.start(window.campaign_actions.drop(logs))
    technician.until(lambda: technician.banner("import") == "Importing 1 of 3: 1.dat")
    technician.wait(0.05)
    (stop,) = (each for each in window.banners.findChildren(QPushButton) if each.isVisible())
    QTest.mousePress(stop, Qt.MouseButton.LeftButton)
    turns.release()
    technician.until(lambda: technician.banner("import") == "Importing 2 of 3: 2.dat")
    assert stop.isVisible()
    QTest.mouseRelease(stop, Qt.MouseButton.LeftButton)
    turns.release(2)
    technician.settle()
    assert names(window) == ["1.h5", "2.h5"]
    assert technician.banner("failure") == "The import was stopped after 2 of 3 files."
    assert not technician.banner("import")

    technician.finish(window.campaign_actions.drop(logs))
    assert names(window) == ["1.h5", "2.h5", "3.h5"]


def test_a_report_can_be_cancelled_and_leaves_no_file(technician, tmp_path):
    window = technician.start_campaign()
    technician.finish(window.campaign_actions.drop(some_files(tmp_path / "stick")))
    (out := tmp_path / "out").mkdir()
    before = set(active_children())
    window.tasks.start(window.campaign_actions.report())
    technician.choose_file(out / "report.html")
    technician.until(lambda: set(active_children()) - before)
    assert technician.banner("the report") == "Writing the report…"
    technician.click_button("Cancel", window.banners)
    technician.settle()
    assert (technician.banner("the report"), technician.banner("failure")) == ("", "")
    assert set(active_children()) <= before
    assert not list(out.iterdir())


def test_a_cancelled_export_leaves_no_file(technician, tmp_path, monkeypatch):
    cancelled, ended, export_walk = Event(), Event(), export.export_walk

    def slowly(*arguments, **options):
        try:
            assert cancelled.wait(60)
            export_walk(*arguments, **options)
        finally:
            ended.set()

    monkeypatch.setattr(export, "export_walk", slowly)
    window = technician.start_campaign()
    technician.finish(window.campaign_actions.drop(some_files(tmp_path / "stick")))
    window.workspace.select([window.workspace.entries[0].path])
    (out := tmp_path / "out").mkdir()
    window.tasks.start(window.campaign_actions.export())
    technician.choose_file(out / "walk.npz")
    technician.until(lambda: technician.buttons("Cancel", window.banners))
    technician.click_button("Cancel", window.banners)
    technician.settle()
    cancelled.set()
    technician.until(ended.is_set)
    assert not list(out.iterdir())


def test_browsing_to_a_memory_stick_puts_the_hand_over_inside_it(technician, tmp_path):
    window = technician.start_campaign()
    technician.finish(window.campaign_actions.drop(some_files(stick := tmp_path / "stick")))
    window.tasks.start(window.campaign_actions.hand_over())
    dialog = technician.dialog()
    technician.click_button("Browse…", dialog)
    technician.until(lambda: technician.dialog() is not dialog)
    technician.choose_file(stick)
    technician.until(lambda: dialog.target.path == stick / "campaign hand-over")
    dialog.reject()
