from dataclasses import replace

import h5py
import pytest

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Sweeps
from sightwalk.core.walks.journal import JournalWriter
from sightwalk.core.walks.opening import find_walks, open_walk, open_walks
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import cumulative_csv, log, saved, steady_records
from tests.core.walks.helpers import INFO, some_walk, write_log


def test_a_folder_is_searched_downward_for_walks_logs_and_journals_only(tmp_path):
    for folder in ("north", ".Trash-0"):
        (tmp_path / folder).mkdir()
    for name in ("b.h5", "no suffix", ".b.0a1b2c3d.draft.h5", ".Trash-0/old.h5"):
        write_walk(tmp_path / name, some_walk(1))
    write_log(tmp_path / "north" / "log.npz")
    JournalWriter(tmp_path / "a.h5", INFO).close(2)
    (tmp_path / "north" / "log.labels.csv").write_text("start_s,end_s,label\n0,1,NLOS\n")
    for name in ("notes.txt", "accounts.journal"):
        (tmp_path / name).write_text("Not a walk.")
    h5py.File(tmp_path / "weights.h5", "w").close()
    (tmp_path / "north" / "loop").symlink_to(tmp_path)

    expected = [tmp_path / name for name in ("a.h5", "b.h5", "no suffix", "north/log.npz")]
    assert find_walks([tmp_path, tmp_path / "north" / ".." / "b.h5"]) == expected
    walks = open_walks([str(tmp_path)])
    assert [walk.path for walk in walks] == expected
    assert [walk.site for walk in walks] == [INFO.site] * 3 + ["north"]


def test_a_file_is_passed_over_only_for_a_namesake_walk_that_holds_its_stream(tmp_path):
    write_walk(tmp_path / "hall.h5", replace(some_walk(1), sweeps=Sweeps.empty()))
    saved(tmp_path, log(steady_records(100)), "hall.dat")
    write_log(tmp_path / "hall.npz")
    saved(tmp_path, cumulative_csv(), "hall.csv")
    h5py.File(tmp_path / "yard.h5", "w").close()
    write_log(tmp_path / "yard.npz")
    assert [path.name for path in find_walks([tmp_path])] == ["hall.csv", "hall.h5", "yard.npz"]


def test_what_is_not_a_walk_is_refused_by_name(tmp_path):
    with pytest.raises(FormatError, match="no walks or logs"):
        find_walks([tmp_path])
    with pytest.raises(FormatError, match="is a folder"):
        open_walk(tmp_path)
    with pytest.raises(FileNotFoundError):
        open_walk(tmp_path / "missing.h5")
    (tmp_path / "empty.h5").touch()
    with pytest.raises(FormatError, match=r"empty\.h5"):
        open_walks([tmp_path])
