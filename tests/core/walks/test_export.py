import csv
import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat

from sightwalk.core.errors import MismatchError, SightwalkError, StorageError
from sightwalk.core.formats.files import read_file
from sightwalk.core.measurements import Flag, Gap, Label, Labels, Marks, Packets, Stream, Sweeps
from sightwalk.core.walks.export import FORMATS, export_walk
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import (
    cumulative_csv,
    log,
    opened,
    packed,
    record,
    saved,
    some_iq,
    steady_records,
)
from tests.core.walks.helpers import (
    assert_same,
    assert_same_walk,
    names_in,
    recordings_in,
    some_packets,
    some_walk,
)

MIXED = Packets.join([some_packets(30, 0.25), some_packets(20, 0.55, (114, 2, 1))])
WALKS = {
    "both": some_walk(2),
    "changing shapes": some_walk(2, packets=MIXED, sweeps=Sweeps.empty()),
    "one packet": some_walk(2, packets=some_packets(1, shape=(56, 1, 1))),
    "spectrum only": some_walk(2, packets=Packets.empty()),
    "bare": some_walk(2, labels=Labels(), marks=Marks(), gaps=()),
}


def round_trip(walk, path, **options):
    export_walk(walk, path, **options)
    return read_file(path)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("kind", WALKS)
def test_arrays_come_back_as_the_same_walk(tmp_path, kind, suffix):
    assert_same_walk(round_trip(WALKS[kind], tmp_path / f"a{suffix}"), WALKS[kind])
    assert names_in(tmp_path) == [f"a{suffix}"]


@pytest.mark.parametrize("kind", WALKS)
def test_tables_come_back_as_the_same_measurements(tmp_path, kind):
    walk = WALKS[kind]
    again = round_trip(walk, tmp_path / "a.csv")
    for part in ("packets", "sweeps", "labels", "marks"):
        assert_same(getattr(again, part), getattr(walk, part))
    assert (again.gaps, again.info.simulated, again.info.warnings) == (walk.gaps, True, ())
    assert recordings_in(tmp_path) == ([tmp_path / "a.csv"], [])


def test_other_programs_read_the_exports(tmp_path):
    walk = WALKS["both"]
    for suffix in FORMATS:
        export_walk(walk, tmp_path / f"a{suffix}")
    with np.load(tmp_path / "a.npz") as arrays:
        assert np.array_equal(arrays["iq"], walk.packets.iq)
        assert arrays["los"][[0, 20, 100]].tolist() == [-1, 1, 0]
    assert np.array_equal(loadmat(tmp_path / "a.mat")["iq"], walk.packets.iq)
    with (tmp_path / "a.csv").open(newline="") as file:
        row = list(csv.DictReader(file))[20]
    assert (row["time_s"], row["label"], row["distance_m"]) == ("0.2", "LOS", "2.0")
    assert (row["transmitter"], len(row)) == ("04:f0:21:0a:1b:2c", 31 + 672)
    assert int(row["im_m27_rx2_s1"]) == walk.packets.iq[20, 1, 2, 1, 1]


@pytest.mark.parametrize(("order", "mark"), [("little", "<"), ("big", ">")])
def test_a_log_is_laid_out_as_the_tool_reads_it(tmp_path, order, mark):
    export_walk(WALKS["changing shapes"], tmp_path / "a.dat", byte_order=order)
    content = (tmp_path / "a.dat").read_bytes()
    for iq, (tones, rx, streams) in zip(MIXED.iq, MIXED.shape, strict=True):
        length, _, csi, *_, payload = fields = struct.unpack_from(f"{mark}HQHH7B4bH", content)
        assert (length, fields[8:11]) == (25 + csi + payload, (tones, rx, streams))
        assert content[27 : 27 + csi] == packed(iq[:tones, :rx, :streams])
        content = content[2 + length :]
    assert not content


@pytest.mark.parametrize("stale", [[], [0, 1], [70]])
def test_a_logs_labels_and_marks_stay_with_their_packets(tmp_path, stale):
    walk = some_walk(2, packets=some_packets(150, 0.505))
    walk.packets.header["flags"][stale] = Flag.STALE
    walk.packets.header["channel_mhz"] = 2437
    again = round_trip(walk, tmp_path / "a.dat")
    time_s, new_s = walk.packets.time_s, again.packets.times()
    assert new_s == pytest.approx(time_s - 0.505, abs=1e-6)
    assert np.array_equal(again.labels.at(new_s), walk.labels.at(time_s))
    np.testing.assert_allclose(again.marks.distance_at(new_s), walk.marks.distance_at(time_s))
    write_walk(tmp_path / "again.h5", again)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_log_with_a_backlog_a_reset_and_empty_records(tmp_path, suffix):
    bodies = [record(9_000_000), *steady_records(20, iq=some_iq()), *steady_records(20, 1000)]
    walk = opened(tmp_path, log(bodies), "source.dat")
    again = round_trip(walk, tmp_path / f"a{suffix}")
    ours, theirs = again.packets[:], walk.packets[:]
    if suffix == ".dat":
        ours.header["clock_us"][21:] = theirs.header["clock_us"][21:]
    assert_same(ours, theirs)
    assert again.gaps == walk.gaps


def test_real_logs_survive_export(data, tmp_path):
    for path in sorted((data / "atheros").glob("*.dat")):
        walk = read_file(path)
        ours, theirs = round_trip(walk, tmp_path / path.name).packets[:], walk.packets[:]
        for name in ("iq", "shape", "time_s", "rssi_dbm", "usable"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), path.name)


def test_an_export_never_takes_another_files_labels_or_changes_them(tmp_path):
    saved(tmp_path, "x", "a.log")
    theirs = saved(tmp_path, "start_s,end_s,label\n0,9,NLOS\n", "a.labels.csv")
    for suffix in FORMATS:
        assert not len(round_trip(WALKS["bare"], tmp_path / f"a{suffix}", force=True).labels)
    assert theirs.read_text() == "start_s,end_s,label\n0,9,NLOS\n"


def test_replacing_an_export_leaves_nothing_of_the_old_walk(tmp_path):
    export_walk(WALKS["both"], tmp_path / "a.csv")
    walk = replace(WALKS["bare"], sweeps=Sweeps.empty())
    with pytest.raises(StorageError, match="force=True"):
        export_walk(walk, tmp_path / "a.csv")
    again = round_trip(walk, tmp_path / "a.csv", force=True)
    assert (len(again.labels), len(again.marks), len(again.sweeps), again.gaps) == (0, 0, 0, ())


def test_labels_edited_in_an_export_count(tmp_path):
    export_walk(WALKS["both"], tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as arrays:
        np.savez(tmp_path / "b.npz", **{**arrays, "los": np.ones(200)})
    assert list(read_file(tmp_path / "b.npz").labels) == [(0, 2, Label.LOS)]


def test_a_table_whose_columns_were_moved_and_added_to(tmp_path):
    walk = WALKS["changing shapes"]
    export_walk(walk, path := tmp_path / "a.csv")
    rows = [line.split(",") for line in path.read_text().splitlines()]
    path.write_text("".join(";".join(["remark", *reversed(row)]) + "\n" for row in rows))
    assert_same(read_file(path).packets, walk.packets)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    gaps = (Gap(0, 1, Stream.CSI, '=HYPERLINK("x"), Süd'),)
    assert round_trip(some_walk(2, gaps=gaps), tmp_path / "a.csv").gaps == gaps
    assert "\"'=HYPERLINK" in (tmp_path / "a.gaps.csv").read_text("utf-8-sig")


def test_a_refusal_leaves_no_files(tmp_path):
    other_radio = Packets.of([0.0], np.ones((1, 30, 1, 1, 2)), [[-50]], np.arange(30))
    with pytest.raises(MismatchError, match="30 tones"):
        export_walk(some_walk(packets=other_radio), tmp_path / "a.dat")
    with pytest.raises(SightwalkError, match="no packets"):
        export_walk(WALKS["spectrum only"], tmp_path / "a.dat")
    assert not names_in(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "few_blocks_s"), [(".csv", 15), (".npz", 130), (".dat", 30)])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_walk(tmp_path, suffix, few_blocks_s):
    peaks = []
    for seconds in (few_blocks_s, 2 * few_blocks_s):
        write_walk(tmp_path / f"{seconds}.h5", some_walk(seconds, sweeps=Sweeps.empty()))
        walk = open_walk(tmp_path / f"{seconds}.h5")
        tracemalloc.start()
        export_walk(walk, tmp_path / f"{seconds}{suffix}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_force_removes_only_the_sweeps_of_the_export_that_it_replaces(tmp_path):
    packets_only = some_walk(1, sweeps=Sweeps.empty())
    theirs = saved(tmp_path, cumulative_csv(), "d.spectrum.csv")
    for _ in range(2):
        export_walk(packets_only, tmp_path / "d.csv", force=True)
    assert len(read_file(theirs).sweeps)
    assert not len(read_file(tmp_path / "d.csv").sweeps)

    export_walk(some_walk(1, packets=Packets.empty()), tmp_path / "e.spectrum.csv")
    with pytest.raises(StorageError, match="would be read as the sweeps"):
        export_walk(packets_only, tmp_path / "e.csv", force=True)
    assert (tmp_path / "e.spectrum.csv").exists()

    export_walk(some_walk(1), tmp_path / "f.csv")
    export_walk(packets_only, tmp_path / "f.csv", force=True)
    assert not (tmp_path / "f.spectrum.csv").exists()
