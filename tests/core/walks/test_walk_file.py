import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import h5py
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import Label, Labels, Packets, Walk, WalkInfo
from sightwalk.core.walks.walk_file import read_walk, write_edits, write_walk
from tests.core.walks.helpers import (
    assert_same,
    assert_same_walk,
    names_in,
    some_packets,
    some_walk,
)

WALK = some_walk(40.0)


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


@given(st.data())
def test_a_bad_byte_anywhere_is_read_past_or_refused(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("spoiled") / "walk.h5"
    write_walk(path, some_walk(0.2, packets=WALK.packets[:1]))
    spoiled = bytearray(path.read_bytes())
    spoiled[data.draw(st.integers(0, len(spoiled) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(spoiled)
    with suppress(FormatError):
        walk = read_walk(path)
        assert (walk.info, len(walk.packets[:]), len(walk.sweeps[:])) == (WALK.info, 1, 1)


def test_long_text_is_kept(tmp_path):
    walk = Walk(1.0, info=WalkInfo(warnings=("é" * 100_000,)))
    write_walk(tmp_path / "a.h5", walk)
    assert read_walk(tmp_path / "a.h5").info == walk.info


@pytest.mark.parametrize("kept", [8, 100, 5000, -1])
def test_a_half_copied_file_is_refused(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(FormatError, match="damaged or incomplete"):
        read_walk(path)
