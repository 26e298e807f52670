import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError, MismatchError, StorageError
from sightwalk.core.measurements import Gap, Label, Packets, Stream, Sweeps, Walk
from sightwalk.core.walks.journal import records, sealing
from sightwalk.core.walks.journal.events import GapEdge, Mark, Press, UndoPress, Unmark
from sightwalk.core.walks.journal.reader import NOT_STORED
from sightwalk.core.walks.journal.sealing import is_in_use, seal
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.paths import journal_path
from sightwalk.core.walks.walk_file import write_walk
from tests.core.walks.helpers import (
    INFO,
    assert_same,
    assert_same_walk,
    described_walk,
    disk_refusing_past,
    names_in,
    record,
    some_packets,
    some_sweeps,
    some_walk,
    walks_in,
)

LOS, NLOS = Label.LOS, Label.NLOS


@pytest.fixture
def writer(tmp_path):
    writer = JournalWriter(tmp_path / "walk.h5", INFO)
    yield writer
    writer.abandon()


def test_a_walk_is_the_same_live_and_sealed(writer, tmp_path):
    walk = described_walk(10.0)
    writer.update_info(**vars(walk.info))
    record(writer, walk)
    live = open_walk(writer.path)
    assert is_in_use(writer.path)
    assert names_in(tmp_path) == ["walk.h5.journal"]
    assert walks_in(tmp_path) == walks_in(journal_path(writer.path)) == [writer.path]

    writer.close(walk.duration_s)
    assert seal(writer.path) == seal(writer.path) == writer.path
    assert names_in(tmp_path) == ["walk.h5"]
    assert_same_walk(open_walk(writer.path), walk)
    assert_same_walk(live, walk)


def test_shapes_may_change_and_any_slice_reads_in_place(writer):
    shapes = [(56, 3, 1), (114, 2, 2), (56, 3, 1), (56, 1, 3)]
    parts = [some_packets(300, 3 * n, shape) for n, shape in enumerate(shapes)]
    for part in parts:
        writer.add_packets(part)
    writer.flush(12)
    live, whole = open_walk(writer.path).packets, Packets.join(parts)
    for rows in (slice(None), slice(0, 0), slice(5, 20), slice(290, 950, 7), slice(-1, None)):
        assert_same(live[rows], whole[rows])
        assert_same(live.without_csi(rows), whole.without_csi(rows))
        assert np.array_equal(live.times(rows), whole.time_s[rows])


def test_labels_follow_an_undo_and_presses_stay_as_pressed(writer):
    writer.apply(UndoPress())
    writer.apply(Press(1, LOS))
    writer.apply(Press(3, NLOS))
    writer.apply(UndoPress())
    writer.apply(Press(6, NLOS))
    writer.close(8)
    walk = open_walk(writer.path)
    assert list(walk.labels) == [(1, 6, LOS), (6, 8, NLOS)]
    assert walk.presses.time_s.tolist() == [1, 3, 6]


def test_times_are_stored_from_the_origin_and_the_callers_block_is_left_alone(tmp_path):
    writer, packets = JournalWriter(tmp_path / "a.h5", INFO, origin=100), some_packets(2, 101.0)
    packets.header["arrival_s"] = 101.5
    writer.add_packets(packets)
    for event in (Press(99, LOS), Mark(102, 3), Mark(103, 4), Unmark(103)):
        writer.apply(event)
    writer.close(104)
    walk = open_walk(writer.path)
    assert (list(walk.labels), list(walk.marks)) == ([(0, 4, LOS)], [(2, 3)])
    assert (walk.packets.times()[0], walk.packets[:].header["arrival_s"][0]) == (1, 1.5)
    assert (packets.time_s[0], packets.header["arrival_s"][0]) == (101, 101.5)


def test_times_that_step_back_are_held(writer):
    writer.add_packets(some_packets(3, 5.0))
    writer.add_packets(some_packets(2, 4.0))
    writer.apply(Press(2, NLOS))
    writer.apply(Press(1.5, LOS))
    writer.close(6)
    walk = open_walk(writer.path)
    assert walk.packets.times().tolist() == [5.0, 5.01, 5.02, 5.02, 5.02]
    assert list(walk.labels) == [(1.5, 2, LOS), (2, 6, NLOS)]


def test_an_open_gap_and_late_information_outlive_the_recorder(writer):
    writer.apply(GapEdge(1, Stream.CSI, Gap.NOT_HEARD))
    writer.apply(GapEdge(2, Stream.CSI, "device gone"))
    writer.update_info(instruments={"spectrum": {"model": "WSUB3G"}})
    writer.warn("The clock stepped.")
    writer.warn("The clock stepped.")
    writer.flush(5)
    writer.abandon()
    walk = open_walk(writer.path)
    assert walk.gaps == (Gap(1, 2, Stream.CSI, Gap.NOT_HEARD), Gap(2, 5, Stream.CSI, "device gone"))
    assert walk.info.instruments == {"spectrum": {"model": "WSUB3G"}}
    assert walk.info.warnings == (
        "The clock stepped.",
        "Recording was interrupted, and recovered to 5.0 s.",
    )
    assert names_in(writer.path.parent) == ["walk.h5"]


def test_the_sweep_range_cannot_change(writer):
    writer.add_sweeps(some_sweeps(1))
    with pytest.raises(MismatchError, match="range cannot change"):
        writer.add_sweeps(some_sweeps(1, 1, bins=50))


def test_a_second_recorder_touches_neither_journal_nor_walk(writer, tmp_path):
    record(writer, some_walk(1))
    with pytest.raises(StorageError, match="already exists"):
        JournalWriter(writer.path, INFO)
    writer.close(1)
    seal(writer.path)
    with pytest.raises(StorageError, match="already exists"):
        JournalWriter(writer.path, INFO)
    assert names_in(tmp_path) == ["walk.h5"]
    assert_same_walk(open_walk(writer.path), some_walk(1))


def test_sealing_does_not_overwrite_a_file_that_took_the_name(writer, tmp_path):
    record(writer, some_walk(1))
    writer.close(1)
    with pytest.raises(StorageError, match="not yet sealed"):
        write_walk(writer.path, Walk(7.0), force=True)
    write_walk(tmp_path / "other.h5", Walk(7.0))
    (tmp_path / "other.h5").rename(writer.path)
    sealed = seal(writer.path)
    assert sealed.name == "walk (recovered 1).h5"
    assert_same_walk(open_walk(sealed), some_walk(1))
    assert open_walk(writer.path).duration_s == 7


def test_a_journal_is_not_dropped_for_a_copy_that_was_sealed_mid_walk(writer, tmp_path):
    (backup := tmp_path / "backup").mkdir()
    for second in range(2):
        writer.add_packets(some_packets(100, second))
        writer.flush(second + 1)
        shutil.copy(journal_path(writer.path), backup)
        assert len(open_walk(backup / "walk.h5").packets) == 100 * (second + 1)


def test_a_failed_write_keeps_what_was_written_and_can_be_retried(writer):
    with disk_refusing_past(100_000), pytest.raises(StorageError, match="another folder"):
        record(writer, some_walk())
    kept = open_walk(writer.path).packets
    assert_same(kept[:], some_walk().packets[:60])
    writer.close(10)
    assert_same_walk(open_walk(writer.path), some_walk())


def test_a_backlog_past_its_limit_becomes_a_gap(writer, monkeypatch):
    monkeypatch.setattr("sightwalk.core.walks.journal.writer.MAX_BACKLOG_BYTES", 1)
    for second in range(3):
        writer.add_packets(some_packets(100, second))
    writer.apply(Press(1.5, LOS))
    writer.flush(3)
    writer.add_packets(some_packets(100, 3))
    writer.close(4)
    walk = open_walk(writer.path)
    assert len(walk.packets) == 200
    assert walk.gaps == (Gap(0.99, 2.99, Stream.CSI, NOT_STORED),)
    assert list(walk.labels) == [(1.5, 4, LOS)]
    assert walk.info.warnings == ("200 packets and 0 sweeps could not be stored.",)


@pytest.mark.parametrize("fault", ["removed", "full"])
def test_the_whole_walk_moves_to_another_folder(tmp_path, fault):
    (tmp_path / "first").mkdir()
    writer = JournalWriter(tmp_path / "first" / "walk.h5", INFO)
    if fault == "removed":
        record(writer, some_walk())
        shutil.rmtree(tmp_path / "first")
        with pytest.raises(StorageError, match="has been removed"):
            writer.close(10)
    else:
        with disk_refusing_past(100_000), pytest.raises(StorageError):
            record(writer, some_walk())
    with pytest.raises(StorageError, match="another folder"):
        writer.move_to(tmp_path / "missing" / "walk.h5")
    writer.move_to(tmp_path / "second.h5")
    writer.close(10)
    assert walks_in(tmp_path) == [tmp_path / "second.h5"]
    assert_same_walk(open_walk(writer.path), some_walk())


def test_a_move_can_leave_what_was_written_where_it_was(writer, tmp_path):
    record(writer, some_walk(1))
    writer.move_to(tmp_path / "rescued.h5", keep_old=True)
    writer.close(2)
    assert [open_walk(path).duration_s for path in walks_in(tmp_path)] == [2, 1]


@pytest.mark.parametrize("refused_past", [100, 20_000, 1_000_000])
def test_a_journal_that_cannot_be_sealed_is_read_in_place(writer, tmp_path, refused_past):
    record(writer, some_walk())
    writer.close(10)
    with disk_refusing_past(refused_past):
        with pytest.raises(StorageError, match="free space"):
            seal(writer.path)
        assert_same_walk(open_walk(writer.path), some_walk())
    assert names_in(tmp_path) == ["walk.h5.journal"]
    assert_same_walk(open_walk(writer.path), some_walk())
    assert names_in(tmp_path) == ["walk.h5"]


def test_sealing_leaves_room_for_the_next_walk(writer, monkeypatch):
    writer.close(1)
    monkeypatch.setattr(sealing, "SPARE_BYTES", 2**60)
    with pytest.raises(StorageError, match="no room"):
        seal(writer.path)


def test_a_newer_journal_is_refused_and_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(records, "VERSION", records.VERSION + 1)
        JournalWriter(tmp_path / "walk.h5", INFO).close(1)
    with pytest.raises(FormatError, match="newer Sightwalk"):
        open_walk(tmp_path / "walk.h5")
    assert names_in(tmp_path) == ["walk.h5.journal"]


class Script:
    """A journal of twelve steps, and the bytes in which each step's packets and sweep lie."""

    def __init__(self, path):
        writer = JournalWriter(path, INFO)
        self.packets, self.sweeps = [], []
        for step in range(12):
            writer.apply(Press(step, [LOS, NLOS][step % 2]))
            for blocks, add, block in [
                (self.packets, writer.add_packets, some_packets(2, step, (56, 1, 1))),
                (self.sweeps, writer.add_sweeps, some_sweeps(1, step, bins=8)),
            ]:
                start = writer.size_bytes + len(writer._backlog)
                add(block)
                blocks.append((start, writer.size_bytes + len(writer._backlog), block))
            writer.flush(step + 0.5)
        writer.close(12)
        self.data = journal_path(path).read_bytes()
        self.walk = open_walk(path)

    def recover(self, folder, data):
        (folder / "walk.h5.journal").write_bytes(data)
        in_place = open_walk(folder / "walk.h5", recover=False)
        recovered = open_walk(folder / "walk.h5")
        assert_same_walk(recovered, in_place)
        assert_same_walk(open_walk(folder / "walk.h5"), in_place)
        times = np.arange(0.25, 12, 0.5)
        labels = recovered.labels.at(times)
        assert ((labels == self.walk.labels.at(times)) | (labels == Label.UNLABELLED)).all()
        return recovered

    def assert_holds_all_outside(self, walk, first_byte, end_byte):
        def intact(blocks):
            return [block for start, end, block in blocks if end <= first_byte or start >= end_byte]

        assert_same(walk.packets[:], Packets.join(intact(self.packets)))
        assert_same(walk.sweeps[:], Sweeps.join(intact(self.sweeps)))


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return Script(tmp_path_factory.mktemp("script") / "walk.h5")


@pytest.mark.slow
@given(st.data())
def test_a_journal_cut_at_any_byte_gives_all_before_it(script, tmp_path_factory, data):
    cut = data.draw(st.integers(0, script.packets[-1][1]))
    walk = script.recover(tmp_path_factory.mktemp("cut"), script.data[:cut])
    script.assert_holds_all_outside(walk, cut, len(script.data))
    assert [warning[:25] for warning in walk.info.warnings] == ["Recording was interrupted"]


@pytest.mark.slow
@given(st.data())
def test_one_wrong_byte_costs_one_block_and_no_label(script, tmp_path_factory, data):
    spoiled, folder = bytearray(script.data), tmp_path_factory.mktemp("byte")
    at = data.draw(st.integers(0, len(spoiled) - 1))
    spoiled[at] ^= data.draw(st.integers(1, 255))
    walk = script.recover(folder, spoiled)
    script.assert_holds_all_outside(walk, at, at + 1)
    assert_same(walk.labels, script.walk.labels)
    assert replace(walk.info, warnings=()) == INFO
    assert "damaged" in walk.info.warnings[0]
    assert [aside.read_bytes() for aside in folder.glob("*.damaged")] == [spoiled]
    assert walks_in(folder) == [folder / "walk.h5"]


@pytest.mark.slow
@given(st.data())
@pytest.mark.slow
def test_a_lost_stretch_costs_only_its_own_blocks(script, tmp_path_factory, data):
    start = data.draw(st.integers(0, len(script.data) - 4000))
    end = start + data.draw(st.integers(1, 3000))
    spoiled = bytearray(script.data)
    spoiled[start:end] = bytes(byte ^ 0xFF for byte in spoiled[start:end])
    walk = script.recover(tmp_path_factory.mktemp("stretch"), spoiled)
    script.assert_holds_all_outside(walk, start, end)
    assert walk.duration_s == 12
    holes = {gap.stream for gap in walk.gaps if gap.cause == NOT_STORED}
    assert (Stream.CSI in holes) == (len(walk.packets) < 24)


@pytest.mark.slow
@given(st.lists(st.binary(max_size=80) | st.just(records.MAGIC)).map(b"".join), st.integers(0, 11))
@pytest.mark.slow
def test_junk_between_records_costs_nothing(script, tmp_path_factory, junk, step):
    at = script.packets[step][0]
    walk = script.recover(
        tmp_path_factory.mktemp("junk"), script.data[:at] + junk + script.data[at:]
    )
    assert_same_walk(replace(walk, info=INFO), script.walk)


def test_records_of_another_walk_are_not_taken_in(script, tmp_path):
    other = Script(tmp_path / "other.h5")
    walk = script.recover(tmp_path, script.data[: script.sweeps[5][1]] + other.data)
    assert len(walk.packets) == 12
