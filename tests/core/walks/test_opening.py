import os
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from sightwalk.core.errors import FormatError, MismatchError
from sightwalk.core.measurements import Label, Marks, Sweeps, WalkInfo
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks import opening
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.importing import import_walks
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk, open_walks
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import cumulative_csv, log, saved, steady_records
from tests.core.walks.helpers import INFO, NEIGHBOUR, ROUTER, some_walk, write_log


def account(sources):
    """Give the names of the files used, and the reason for each that was skipped."""
    inputs = open_walks(sources).inputs
    return [file.name for file in inputs.used], {f.name: why for f, why in inputs.skipped}


def test_a_folder_is_searched_downward_for_walks_logs_and_journals_only(tmp_path):
    for folder in ("north", ".Trash-0"):
        (tmp_path / folder).mkdir()
    names = ("b.h5", "no suffix", ".b.0a1b2c3d.draft.h5", ".Trash-0/old.h5")
    for seconds, name in enumerate(names, 2):
        write_walk(tmp_path / name, some_walk(seconds))
    write_log(tmp_path / "north" / "log.npz")
    JournalWriter(tmp_path / "a.h5", INFO).close(2)
    (tmp_path / "north" / "log.labels.csv").write_text("start_s,end_s,label\n0,1,NLOS\n")
    for name in ("notes.txt", "accounts.journal"):
        (tmp_path / name).write_text("Not a walk.")
    (tmp_path / "north" / "loop").symlink_to(tmp_path)

    walks = open_walks([str(tmp_path), tmp_path / "north" / ".." / "b.h5"])
    expected = [tmp_path / name for name in ("a.h5", "b.h5", "no suffix", "north/log.npz")]
    assert [walk.path for walk in walks] == expected
    assert [walk.site for walk in walks] == [INFO.site] * 3 + ["north"]
    assert not walks.inputs.skipped


def test_a_string_or_a_path_is_one_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_walk("a.h5", some_walk(1))
    for source in ("a.h5", Path("a.h5"), open_walk("a.h5")):
        assert [walk.name for walk in open_walks(source)] == ["a"]


def test_namesakes_are_all_kept(tmp_path):
    write_walk(tmp_path / "hall.h5", replace(some_walk(2), sweeps=Sweeps.empty()))
    saved(tmp_path, log(steady_records(100)), "hall.dat")
    write_log(tmp_path / "hall.npz")
    saved(tmp_path, cumulative_csv(), "hall.csv")
    assert account(tmp_path) == (["hall.csv", "hall.dat", "hall.h5", "hall.npz"], {})


@pytest.mark.parametrize("suffix", [".dat", ".npz", ".mat", ".csv"])
def test_a_recording_counts_once_in_any_format_and_under_any_name(tmp_path, suffix):
    write_walk(tmp_path / "z.h5", some_walk(2))
    export_walk(open_walk(tmp_path / "z.h5"), tmp_path / f"a{suffix}")
    write_walk(tmp_path / "imported.h5", open_walk(tmp_path / f"a{suffix}"))
    shutil.copy(tmp_path / "z.h5", tmp_path / "z (copy).h5")
    used, skipped = account(tmp_path)
    assert len(used) == 1
    assert len(open_walk(tmp_path / used[0]).sweeps) == 10
    assert len(skipped) == 3
    assert all(f"same recording as {used[0]}" in reason for reason in skipped.values())


def test_walks_that_differ_only_in_level_are_no_copies():
    one, other = some_walk(2), some_walk(2, marks=Marks())
    assert len(open_walks([one, other])) == 1
    other.packets.rssi_dbm[:] -= 3
    assert len(open_walks([one, other])) == 2


def test_a_copy_that_was_filled_with_other_values_is_another_recording(tmp_path):
    write_walk(tmp_path / "a.h5", some_walk(2))
    with h5py.File(shutil.copy(tmp_path / "a.h5", tmp_path / "b.h5"), "r+") as file:
        file["csi/rssi_dbm"][:] = file["csi/rssi_dbm"][:] - 10
    assert account(tmp_path) == (["a.h5", "b.h5"], {})


def test_of_two_copies_the_one_corrected_last_counts(tmp_path):
    write_walk(tmp_path / "a.h5", some_walk(2))
    shutil.copy(tmp_path / "a.h5", tmp_path / "a, corrected.h5")
    os.utime(tmp_path / "a.h5", (0, 0))
    assert account(tmp_path)[0] == ["a.h5"]
    with Editor(tmp_path / "a, corrected.h5") as editor:
        editor.relabel(0, 2, Label.LOS)
    used, skipped = account(tmp_path)
    assert used == ["a, corrected.h5"]
    assert "labels or marks differ" in skipped["a.h5"]


def test_whatever_looks_like_a_recording_is_used_or_named(tmp_path, tmp_path_factory):
    long_name = "x" * 252 + ".h5"
    write_walk(tmp_path / "a.h5", some_walk(1))
    (tmp_path / "a.h5").rename(tmp_path / long_name)
    (tmp_path / "cut.h5").write_bytes((tmp_path / long_name).read_bytes()[:3000])
    h5py.File(tmp_path / "weights.h5", "w").close()
    np.savez(tmp_path / "other.npz", numbers=np.arange(3))
    (tmp_path / "noise.dat").write_bytes(np.random.default_rng(0).bytes(5000))
    (tmp_path / "gone.labels.csv").write_text("start_s,end_s,label\n0,1,NLOS\n")
    (tmp_path / "gone.h5.edits").touch()
    (tmp_path / "table.csv").write_text("distance_m,power_dbm\n1,-30\n")
    (tmp_path / "link.dat").symlink_to("nowhere")
    (tmp_path / "elsewhere").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    os.mkfifo(tmp_path / "pipe.dat")
    writer = JournalWriter(tmp_path / "live.h5", INFO)
    used, skipped = account(tmp_path)
    writer.abandon()
    assert used == [long_name]
    others = {path.name.removesuffix(".journal") for path in tmp_path.iterdir()} - {long_name}
    assert set(skipped) == others
    assert "damaged" in skipped["cut.h5"]
    assert "being recorded" in skipped["live.h5"]


def test_what_is_not_a_walk_is_refused_by_name(tmp_path):
    with pytest.raises(FormatError, match="no walks or logs"):
        open_walks(tmp_path)
    with pytest.raises(FormatError, match="is a folder"):
        open_walk(tmp_path)
    (tmp_path / "empty.h5").touch()
    with pytest.raises(FormatError, match=r"empty\.h5"):
        open_walks(tmp_path)
    write_walk(tmp_path / "a.h5", some_walk(1))
    with pytest.raises(FileNotFoundError):
        open_walks([tmp_path / "a.h5", tmp_path / "missing.h5"])


def test_a_mistake_in_one_campaign_stops_only_its_own_walks(tmp_path):
    for seconds, site in enumerate(("north", "south"), 1):
        (tmp_path / site).mkdir()
        write_walk(tmp_path / site / f"{site}.h5", some_walk(seconds))
    (tmp_path / "south" / CAMPAIGN_FILE).write_text("dwell_s = 2,5")
    used, skipped = account(tmp_path)
    assert used == ["north.h5"]
    assert "has a mistake" in skipped["south.h5"]


def test_a_walk_that_an_analysis_refuses_is_named_and_the_rest_go_on(tmp_path):
    for seconds in (1, 2, 3):
        info = replace(INFO, warnings=(f"Doubt {seconds}.",))
        write_walk(tmp_path / f"{seconds}.h5", some_walk(seconds, info=info))

    def longer_than(least_s):
        def work(walk):
            if walk.duration_s <= least_s:
                raise MismatchError("It is too short.")

        return work

    walks = open_walks(tmp_path)
    analysed = open_walks(walks)
    assert [walk.name for walk, _ in analysed.each(longer_than(1))] == ["2", "3"]
    assert analysed.inputs.skipped == ((tmp_path / "1.h5", "It is too short."),)
    assert [warning for _, warning in analysed.inputs.warnings] == ["Doubt 2.", "Doubt 3."]
    with pytest.raises(MismatchError, match=r"1\.h5: It is too short"):
        list(walks.each(longer_than(3)))


def test_large_imports_are_opened_in_their_turn_and_not_all_held(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_HELD_BYTES", 0)
    for seconds in (1, 2, 3):
        export_walk(some_walk(seconds), tmp_path / f"{seconds}.npz")
    walks = open_walks(tmp_path)
    assert [len(walk.packets) for walk in walks] == [100, 200, 300]
    opened = weakref.ref(walks[2])
    assert opened() is None


@pytest.fixture
def two_links(tmp_path):
    """A log in which the neighbour sends twice as much as the router."""
    walk = simulate_walk(3, seed=1, rx=1, streams=1)
    walk.packets.header["transmitter"] = np.where(np.arange(300) % 3, NEIGHBOUR, ROUTER)
    walk.packets.header["sequence"] = -1
    return export_walk(walk, tmp_path / "hall.dat")[0]


def test_the_campaigns_transmitter_is_the_one_analysed(sightwalk, two_links, tmp_path):
    def usable(path):
        return sightwalk("info", path, "--json").json["csi"]["usable"]

    assert usable(two_links) == 200
    write_walk(tmp_path / "hall.h5", open_walk(two_links))
    Campaign(tmp_path).update(transmitter=ROUTER)
    assert [usable(path) for path in (tmp_path, two_links, tmp_path / "hall.h5")] == [100] * 3
    with Editor(tmp_path / "hall.h5") as editor:
        editor.choose_transmitter(NEIGHBOUR)
    assert usable(tmp_path) == 200


def test_a_log_without_the_campaigns_transmitter_says_that_it_is_of_another_link(two_links):
    Campaign(two_links.parent).update(transmitter=0x04F021000001)
    ((_, warning),) = open_walks(two_links.parent).inputs.warnings
    assert "another link" in warning


def test_a_sidecar_corrected_after_import_is_named_with_the_cure(sightwalk, tmp_path):
    walk = some_walk(2, info=WalkInfo())
    hall, *_ = export_walk(walk, tmp_path / "hall.dat")
    assert not sightwalk("import", hall, "-o", tmp_path / "hall.h5").status
    assert not open_walks(tmp_path).inputs.warnings
    (tmp_path / "hall.labels.csv").write_text("start_s,end_s,label\n0,2,NLOS\n")
    ((file, warning),) = open_walks(tmp_path).inputs.warnings
    assert (file.name, "hall.labels.csv differs" in warning) == ("hall.h5", True)
    assert not sightwalk("import", hall, "-o", file, "--force").status
    walks = open_walks(tmp_path)
    assert not walks.inputs.warnings
    assert walks[0].labels.seconds(Label.NLOS) == pytest.approx(2)


def test_a_leading_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    write_walk(tmp_path / "a.h5", some_walk(2))
    assert open_walk("~/a.h5").path == open_walks("~")[0].path == tmp_path / "a.h5"
    monkeypatch.chdir(tmp_path)
    (walk,) = import_walks("~", "~/imported").walks
    assert walk.path == tmp_path / "imported" / "a.h5"


def test_slips_in_python_say_what_to_write(tmp_path):
    write_walk(tmp_path / "a.h5", some_walk(2))
    packets = open_walk(tmp_path / "a.h5").packets
    with pytest.raises(AttributeError, match=r"Read rows first: \[:\]\.csi"):
        _ = packets.csi
    assert not hasattr(packets, "other")
    for wrong in (packets, [tmp_path, 3]):
        with pytest.raises(TypeError, match="Give a walk, a file or a folder"):
            open_walks(wrong)
