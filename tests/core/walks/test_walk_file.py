import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import h5py
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import Label, Labels, Layout, Layouts, Packets, Walk, WalkInfo
from sightwalk.core.measurements.identity import fingerprints_of
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.hdf5.chunks import RawFile
from sightwalk.core.walks.hdf5.contents import read_copy
from sightwalk.core.walks.hdf5.schema import DTYPES
from sightwalk.core.walks.journal.reader import read_journal
from sightwalk.core.walks.journal.sealing import seal
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import read_walk, write_edits, write_walk
from tests.core.walks.helpers import (
    assert_same,
    assert_same_walk,
    described_walk,
    disk_refusing_past,
    layouts_of,
    names_in,
    some_packets,
    some_walk,
)

WALK = some_walk(40.0)
DESCRIBED = described_walk(3.0)


def mirrored(tones):
    return (*(-tone for tone in reversed(tones)), *tones)


VHT80 = mirrored(range(2, 123))
RADIO_LAYOUTS = [
    Layout((*range(-28, 0, 2), -1, *range(1, 28, 2), 28)),  # an Intel 5300's uneven tones
    Layout(VHT80, centre_hz=5210e6, unmeasured=(2, *range(66, 123))),
    Layout(VHT80, 78_125.0),  # HE at 20 MHz
    Layout(mirrored([128 + tone for tone in VHT80])),  # VHT at 160 MHz
    Layout(mirrored(range(3, 245)), 78_125.0),  # HE at 40 MHz, with as many tones
]


def with_layout(packets, layout):
    iq = np.resize(packets.iq, (len(packets), len(layout.subcarriers), 2, 1, 2))
    block = Packets.of(packets.time_s, iq, packets.rssi_dbm[:, :2], np.array(layout.subcarriers))
    return replace(block, stated_layouts=Layouts((layout,), np.zeros(len(block), np.int16)))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("walks") / "walk.h5"
    write_walk(path, WALK)
    return path


@pytest.fixture
def path(original, tmp_path):
    return shutil.copyfile(original, tmp_path / "walk.h5")


@pytest.mark.parametrize(
    "walk",
    [
        WALK,
        Walk(0.0),
        Walk(3.0, sweeps=WALK.sweeps),
        Walk(2.0, Packets.join([some_packets(5, 0, (56, 3, 1)), some_packets(5, 1, (114, 2, 2))])),
    ],
)
def test_a_walk_comes_back_as_it_was_written(tmp_path, walk):
    write_walk(tmp_path / "a.h5", walk)
    assert_same_walk(read_walk(tmp_path / "a.h5"), walk)
    assert names_in(tmp_path) == ["a.h5"]


def test_plain_h5py_reads_the_documented_layout(original):
    with h5py.File(original) as file:
        assert (file.attrs["format"], file.attrs["version"]) == (b"sightwalk walk", 2)
        assert file.attrs["site"].decode() == "Halle Süd <2>"
        assert file["csi/iq"].dtype == np.int16
        assert np.array_equal(file["csi/iq"], WALK.packets.iq)
        assert np.array_equal(file["csi/clock_us"], WALK.packets.header["clock_us"])
        assert file["csi/shape"][0].tolist() == [56, 3, 2]
        assert np.array_equal(file["spectrum/power_dbm"], WALK.sweeps.power_dbm, equal_nan=True)
        assert file["labels/los"][:].tolist() == [1, 0]
        assert file["presses/time_s"][:].tolist() == [4, 20]
        assert file["gaps/cause"].asstr()[:].tolist() == ["device gone"]


@given(st.integers(-50, 4100), st.integers(-50, 4100), st.sampled_from([1, 2, 7, 9, 300, 1500]))
def test_any_slice_equals_the_same_slice_in_memory(original, start, stop, step):
    walk, rows = read_walk(original), slice(start, stop, step)
    assert_same(walk.packets[rows], WALK.packets[rows])
    assert_same(walk.packets.without_csi(rows), WALK.packets.without_csi(rows))
    assert_same(walk.sweeps[rows], WALK.sweeps[rows])
    assert np.array_equal(walk.packets.times(rows), WALK.packets.time_s[rows])


def test_open_walks_hold_no_handles_and_can_be_sent_to_another_process(original):
    before = psutil.Process().num_fds()
    walks = [read_walk(original) for _ in range(5)]
    assert [len(walk.packets[:3]) for walk in walks] == [3] * 5
    assert psutil.Process().num_fds() <= before
    assert_same_walk(pickle.loads(pickle.dumps(walks[0])), WALK)


def test_threads_keep_reading_while_edits_replace_the_file(path):
    walk = read_walk(path)

    def read(start):
        assert_same(walk.packets[start::50], WALK.packets[start::50])

    with ThreadPoolExecutor(3) as pool:
        reads = pool.map(read, range(60))
        for end_s in (1, 2, 3):
            write_edits(path, replace(walk, labels=Labels.from_spans([(0, end_s, Label.LOS)])))
        list(reads)
    read(0)
    assert list(read_walk(path).labels) == [(0, 3, Label.LOS)]


def test_another_walk_under_the_same_name_is_not_read_as_the_old_one(path):
    walk = read_walk(path)
    write_walk(path, WALK, force=True)
    with pytest.raises(FormatError, match="replaced by another walk"):
        walk.packets[:1]


def test_a_walk_that_its_owner_compressed_still_opens(path):
    with h5py.File(path, "r+") as file:
        del file["csi/iq"], file["csi/rssi_dbm"]
        file.create_dataset("csi/iq", data=WALK.packets.iq, compression="gzip")
        file["csi/rssi_dbm"] = WALK.packets.rssi_dbm.astype(">f8")
    assert_same(read_walk(path).packets[5::7], WALK.packets[5::7])


def test_nothing_is_overwritten_unasked(path):
    with pytest.raises(StorageError, match="already exists"):
        write_walk(path, Walk(0.0))
    assert_same_walk(read_walk(path), WALK)


def _swap(name, value=None, **options):
    def change(file):
        del file[name]
        if options:
            file.create_dataset(name, **options)
        elif value is not None:
            file[name] = value

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.attrs.update(version=3), "newer Sightwalk"),
        (lambda file: file.attrs.update(format="other"), "not a walk"),
        (lambda file: file.attrs.update(duration_s=np.nan), "times make no sense"),
        (lambda file: file.attrs.update(instruments="[1]"), "cannot be read"),
        (_swap("marks"), "marks/time_s is missing"),
        (_swap("csi/time_s", np.zeros(7)), "csi/time_s has the wrong shape"),
        (_swap("csi/time_s", 1.0), "csi/time_s has the wrong shape"),
        (_swap("labels/los", [0.5, 0.5]), "labels/los has the wrong type"),
        (_swap("labels/los", [1, 7]), "labels make no sense"),
        (_swap("labels/end_s", [30.0, 40.0]), "labels make no sense"),
        (_swap("csi/time_s", h5py.ExternalLink("other.h5", "times")), "is a link"),
        (_swap("csi", h5py.ExternalLink("other.h5", "csi")), "is a link"),
        (_swap("csi/time_s", shape=(4000,), dtype="f8", external="other.bin"), "is a link"),
        (_swap("csi/iq", shape=(10**12, 56, 3, 2, 2), dtype="i2", chunks=True), "over the limit"),
        (_swap("csi/iq", shape=(10**8, 56, 3, 2, 2), dtype="i2", chunks=True), "claims more"),
        (_swap("csi/time_s", np.arange(4000.0)[::-1]), "out of order"),
        (_swap("csi/shape", np.full((4000, 3), 200, np.uint16)), "does not fit"),
    ],
)
def test_an_unsound_file_is_refused_in_one_line(path, change, message):
    with h5py.File(path, "r+") as file:
        change(file)
    with pytest.raises(FormatError, match=message) as refusal:
        read_walk(path).packets[:]
    assert "\n" not in str(refusal.value)


def test_long_text_is_kept(tmp_path):
    walk = Walk(1.0, info=WalkInfo(warnings=("é" * 100_000,)))
    write_walk(tmp_path / "a.h5", walk)
    assert read_walk(tmp_path / "a.h5").info == walk.info


@pytest.mark.parametrize("kept", [8, 100, 5000, -1])
def test_a_half_copied_file_is_refused(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(FormatError, match="damaged or incomplete"):
        read_walk(path)


def test_all_that_version_2_adds_comes_back(tmp_path):
    write_walk(str(tmp_path / "a.h5"), DESCRIBED)
    walk = read_walk(str(tmp_path / "a.h5"))
    assert_same_walk(walk, DESCRIBED)
    assert walk.identity.fingerprints == fingerprints_of(DESCRIBED)

    write_walk(tmp_path / "new.h5", walk)
    write_walk(tmp_path / "same.h5", Walk(1.0), identity=walk.identity)
    assert read_walk(tmp_path / "new.h5").identity.id != walk.identity.id
    assert read_walk(tmp_path / "same.h5").identity == walk.identity


def test_every_value_is_checksummed_by_a_filter_that_h5py_has(tmp_path):
    write_walk(tmp_path / "a.h5", DESCRIBED)
    with h5py.File(tmp_path / "a.h5") as file:
        assert [name for name in DTYPES if not file[name].fletcher32] == []
        assert file.attrs["marks_from"] == b"device:Oven"
        assert file["notes/text"].asstr()[1] == "Tür"


def test_a_walk_opens_from_the_copy_of_its_contents_until_another_program_changes_it(path):
    def copy_holds():
        with path.open("rb") as raw, h5py.File(raw) as file:
            return read_copy(file, RawFile(raw))[1]

    assert copy_holds()
    with Editor(path) as editor:
        editor.relabel(0, 1, Label.LOS)
    assert copy_holds()
    with h5py.File(path, "r+") as file:
        file.attrs["site"] = "Yard"
    assert not copy_holds()
    assert read_walk(path).info == replace(WALK.info, site="Yard")


def test_each_packet_keeps_its_own_layout_in_a_journal_and_a_walk(tmp_path):
    parts = [with_layout(some_packets(7, n), each) for n, each in enumerate(RADIO_LAYOUTS * 2)]
    parts.append(some_packets(7, 50))
    planted = [each for each in RADIO_LAYOUTS * 2 for _ in range(7)]
    planted += [Layout((*range(-28, 0), *range(1, 29)))] * 7
    writer = JournalWriter(tmp_path / "a.h5", WalkInfo())
    for part in parts:
        writer.add_packets(part)
    writer.close(60)
    journal = read_journal(writer.path).walk
    assert layouts_of(journal.packets[:]) == planted
    assert layouts_of(journal.packets.without_csi(slice(1, None, 5))) == planted[1::5]

    packets = read_walk(seal(writer.path)).packets
    assert_same(packets[:], Packets.join(parts))
    assert layouts_of(packets[3::4]) == planted[3::4]
    with h5py.File(writer.path) as file:
        for row, number in enumerate(file["csi/layout"]):
            tones = file["layouts/subcarriers"][number, : file["layouts/tones"][number]]
            assert (tuple(tones), file["layouts/spacing_hz"][number]) == planted[row][:2]


def test_joined_blocks_with_as_many_tones_at_other_places_stay_apart():
    first = some_packets(1)
    second = replace(first, subcarriers=first.subcarriers * 2)
    found = layouts_of(Packets.join([first, second]))
    assert [layout.subcarriers[0] for layout in found] == [-28, -56]


def test_values_that_their_owner_changed_in_h5py_are_not_damage(path):
    with h5py.File(path, "r+") as file:
        file["csi/rssi_dbm"][100:200] += 3
        file["labels/los"][1] = 1
        listed = file["csi/iq"].attrs["chunks"], file["csi/iq"].chunks
        del file["csi/iq"], file["gaps/cause"]
        file.create_dataset("csi/iq", data=WALK.packets.iq, chunks=listed[1], compression="gzip")
        file["csi/iq"].attrs["chunks"] = listed[0]  # as h5repack keeps it
        file["gaps/cause"] = ["unplugged, and then dropped"]
    walk = read_walk(path)
    assert walk.info == WALK.info
    assert walk.labels.los.tolist() == [1, 1]
    assert walk.gaps[0].cause == "unplugged, and then dropped"
    assert np.array_equal(walk.packets[90:210:3].iq, WALK.packets.iq[90:210:3])
    change_db = walk.packets[99:201].rssi_dbm - WALK.packets.rssi_dbm[99:201]
    assert np.rint(change_db[:, 0]).tolist() == [0, *[3] * 100, 0]


@pytest.mark.parametrize("size_bytes", [10, 3000, 20_000, 700_000, 5_000_000])
def test_a_disk_that_fills_at_any_point_gives_one_line_and_leaves_nothing(tmp_path, size_bytes):
    with disk_refusing_past(size_bytes), pytest.raises(StorageError, match="Cannot write"):
        write_walk(tmp_path / "a.h5", WALK)
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("stem", ["x" * 245, "x" * 252, "é" * 126])
def test_a_walk_with_the_longest_name_is_recorded_opened_and_edited(tmp_path, stem):
    path, twin = tmp_path / f"{stem}.h5", tmp_path / f"{stem[:-1]}y.h5"
    writers = [JournalWriter(each, WalkInfo()) for each in (path, twin)]
    for start_s, writer in enumerate(writers):
        writer.add_packets(some_packets(10, start_s))
        writer.close(2)
        seal(writer.path)
    with Editor(str(path)) as editor:
        editor.relabel(0, 1, Label.LOS)
        assert [len(open_walk(each).labels) for each in (path, twin)] == [1, 0]
    assert names_in(tmp_path) == sorted([path.name, twin.name])
    assert list(open_walk(path).labels) == [(0, 1, Label.LOS)]
