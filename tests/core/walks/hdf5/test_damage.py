"""Whatever happens to a walk's bytes, what is read is true, and what is missing is named."""

import errno
from dataclasses import replace
from io import FileIO

import h5py
import numpy as np
import pytest

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.measurements import Flag, Gap, Label, Stream
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.assessment import Grade, assess
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.hdf5 import datasets
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.summary import summarise
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.walks.helpers import (
    assert_same,
    assert_same_walk,
    described_walk,
    some_packets,
    some_sweeps,
)

BLOCK = 4096
WALK = replace(
    described_walk(4.0), packets=some_packets(400, shape=(56, 1, 1)), sweeps=some_sweeps(20)
)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "walk.h5"
    write_walk(path, WALK)
    return path.read_bytes()


@pytest.fixture
def path(sound, tmp_path):
    (tmp_path / "walk.h5").write_bytes(sound)
    return tmp_path / "walk.h5"


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def wipe(path, name, chunk=0, byte=b"\0", spared=0):
    with h5py.File(path) as file:
        found = file[name].id.get_chunk_info(chunk)
    overwrite(path, found.byte_offset, byte * (found.size - spared))


def assert_true_less_what_is_named(walk):
    warnings = " ".join(walk.info.warnings)
    assert replace(walk.info, warnings=()) == WALK.info
    assert walk.duration_s == WALK.duration_s
    for stream, word in [(Stream.CSI, "packet"), (Stream.SPECTRUM, "sweep")]:
        read, true = getattr(walk, f"{word}s")[:], getattr(WALK, f"{word}s")
        in_gap = np.zeros(len(true), bool)
        for gap in walk.gaps:
            if (gap.stream, gap.cause) == (stream, Gap.DAMAGED):
                in_gap |= (gap.start_s <= true.time_s) & (true.time_s < gap.end_s)
        assert in_gap.any() == (word in warnings)
        assert len(read) == np.count_nonzero(~in_gap)
        if len(read):
            assert_same(read, true[~in_gap])
    for part in ("labels", "presses", "marks", "route"):
        if part in warnings:
            assert not len(getattr(walk, part))
        else:
            assert_same(getattr(walk, part), getattr(WALK, part))
    assert walk.notes == (() if "notes" in warnings else WALK.notes)
    recorded = tuple(gap for gap in walk.gaps if gap.cause != Gap.DAMAGED)
    assert recorded == (() if "gaps" in warnings else WALK.gaps)


def assert_only_truth_is_read(unverified):
    packets, sweeps = unverified.packets[::3], unverified.sweeps[:]
    if len(taken := packets[packets.usable]):
        assert_same(taken, WALK.packets[np.searchsorted(WALK.packets.time_s, taken.time_s)])
    assert not packets[~packets.usable].iq.any()
    if len(heard := sweeps[~np.isnan(sweeps.power_dbm).all(axis=1)]):
        assert_same(heard, WALK.sweeps[np.searchsorted(WALK.sweeps.time_s, heard.time_s)])


def outcome(path):
    try:
        walk = read_walk(path)
    except FormatError as refusal:
        assert "\n" not in str(refusal)  # noqa: PT017 - most damage is not refused
        return "refused"
    assert_true_less_what_is_named(walk)
    assert_only_truth_is_read(read_walk(path, verify=False))
    return "named" if walk.info.warnings else "whole"


@pytest.mark.slow
@pytest.mark.parametrize("byte", [b"\0", b"\xff"])
def test_any_block_may_be_wiped(sound, path, byte):
    outcomes = []
    for offset in range(0, len(sound), BLOCK):
        path.write_bytes(sound)
        overwrite(path, offset, byte * min(BLOCK, len(sound) - offset))
        outcomes.append(outcome(path))
    assert outcomes.count("named") > 0.8 * len(outcomes)


@pytest.mark.slow
def test_any_bit_may_flip(sound, path):
    """Most of the draws are near the start, where the structure and the small datasets lie."""
    random, outcomes = np.random.default_rng(1), []
    for offset in (len(sound) * random.random(150) ** 3).astype(int).tolist():
        path.write_bytes(sound)
        overwrite(path, offset, bytes([sound[offset] ^ 1 << random.integers(8)]))
        outcomes.append(outcome(path))
    assert {"named", "refused"} <= set(outcomes)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("csi/iq", {}),
        ("csi/rssi_dbm", {}),
        ("csi/flags", {"byte": b"\xff"}),
        ("csi/sequence", {"spared": 20}),  # from -1 to 0, with the checksum intact
        ("spectrum/power_dbm", {}),
        ("marks/distance_m", {}),
        ("labels/los", {}),
    ],
)
def test_damage_that_passes_fletcher_32_is_found(path, name, options):
    wipe(path, name, **options)
    with h5py.File(path) as file:
        file[name][:]
    assert outcome(path) == "named"


def test_a_zeroed_block_costs_a_few_seconds_and_moves_no_reading(tmp_path):
    path, true = tmp_path / "walk.h5", simulate_walk(40, seed=1, rx=1, streams=1)
    write_walk(path, true)
    sound = summarise(read_walk(path))
    with h5py.File(path) as file:
        offset = file["csi/rssi_dbm"].id.get_chunk_info(5).byte_offset
    overwrite(path, offset // BLOCK * BLOCK, bytes(BLOCK))

    walk = open_walk(path)
    summary = summarise(walk)
    (gap,), (warning,) = walk.gaps, walk.info.warnings
    assert f"{sound.packets - summary.packets} packets, from {gap.start_s:.1f} to" in warning
    assert summary.packets > 0.8 * sound.packets
    assert (summary.lost, summary.rate_hz) == (0, pytest.approx(sound.rate_hz, rel=0.01))
    assert assess(summary, walk.info).grade > Grade.GOOD
    assert walk.identity.fingerprints == read_walk(path, verify=False).identity.fingerprints != {}
    rows = np.searchsorted(true.packets.time_s, walk.packets.times(slice(5, None, 7)))
    assert_same(walk.packets[5::7], true.packets[rows])


def test_unverified_damage_is_flagged_and_cannot_be_written_out(path):
    wipe(path, "csi/iq", 3)
    walk = read_walk(path, verify=False)
    flagged = walk.packets[:].header["flags"] == Flag.DAMAGED
    assert np.count_nonzero(flagged) == len(WALK.packets) - len(read_walk(path).packets) > 0
    with pytest.raises(FormatError, match="is damaged"):
        write_walk(path.with_stem("copy"), walk)


def test_damage_after_opening_is_refused_rather_than_read(path):
    walk = read_walk(path)
    wipe(path, "csi/iq", 3)
    with pytest.raises(FormatError, match="csi/iq cannot be read any more"):
        walk.packets[:]


def test_a_sector_that_the_disk_cannot_read_is_damage(path, monkeypatch):
    with h5py.File(path) as file:
        bad = file["csi/iq"].id.get_chunk_info(2).byte_offset + 100

    class Failing(FileIO):
        def readinto(self, target):
            if self.tell() <= bad < self.tell() + memoryview(target).nbytes:
                raise OSError(errno.EIO, "Input/output error")
            return super().readinto(target)

    monkeypatch.setattr(datasets, "FileIO", Failing)
    assert outcome(path) == "named"


def test_editing_and_rewriting_keep_the_damage_known(path):
    wipe(path, "csi/iq", 3)
    wipe(path, "marks/distance_m")
    before = open_walk(path)
    with Editor(path) as editor:
        editor.relabel(0, 4, Label.LOS)
    after = open_walk(path)
    assert_same_walk(after, replace(before, labels=editor.walk.labels))
    assert len(after.info.warnings) == 2
    write_walk(path.with_stem("copy"), after)
    assert_same_walk(open_walk(path.with_stem("copy")), after)


@pytest.mark.slow
def test_an_edit_counts_whichever_block_of_the_structure_is_lost(sound, tmp_path):
    edited = 0
    for offset in range(0, 10 * BLOCK, BLOCK // 2):
        (path := tmp_path / f"{offset}.h5").write_bytes(sound)
        overwrite(path, offset, bytes(BLOCK // 8))
        if outcome(path) != "refused":
            before, editor = read_walk(path), Editor(path)
            editor.relabel(0, 4, Label.LOS)
            try:
                editor.close()
            except StorageError as refusal:
                assert "too damaged" in str(refusal)  # noqa: PT017 - the edit stays beside it
            assert_same_walk(open_walk(path), replace(before, labels=editor.walk.labels))
            edited += 1
    assert edited > 10


def test_damage_in_a_long_attribute_is_refused(tmp_path):
    path = tmp_path / "walk.h5"
    write_walk(path, replace(WALK, info=replace(WALK.info, site="a" * 9000)))
    overwrite(path, path.read_bytes().index(b"a" * 9000) + 5000, b"c")
    with pytest.raises(FormatError, match="attributes are not as they were written"):
        read_walk(path)
