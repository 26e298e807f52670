from PySide6.QtWidgets import QPlainTextEdit

from sightwalk.gui.screens import PATH_LOSS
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
    technician.finish(window.errands.drop(some_files(tmp_path / "stick")))
    assert names(window) == ["1.h5", "2.h5"]
    assert technician.banner("import").startswith("Imported 2 walks. Skipped broken.mat: it is")
    technician.click_button("Details")
    dialog = technician.dialog()
    assert "damaged" in dialog.findChild(QPlainTextEdit).toPlainText()
    technician.accept(dialog)


def test_an_imported_folder_keeps_its_name_as_the_site(technician, tmp_path):
    some_files(tmp_path / "cellar")
    window = technician.start_campaign()
    window.tasks.start(window.errands.import_folder())
    technician.choose_file(tmp_path / "cellar")
    technician.until(lambda: "Imported" in technician.banner("import"))
    assert names(window) == ["cellar/1.h5", "cellar/2.h5"]


def test_dropped_tables_are_fitted(technician, tmp_path):
    rows = [["Distance (ft)", "RSSI (dBm)"], [3, -30], [10, -41], [30, -50], [90, -59]]
    tables = [saved_table(tmp_path / name, rows) for name in ("a.xlsx", "b.csv")]
    window = technician.start_campaign()
    technician.finish(window.errands.drop(tables))
    assert (window.workspace.selected, window.screens.currentIndex()) == (tables, PATH_LOSS)
