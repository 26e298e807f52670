"""Recording a walk into an append-only journal, which a kill at any moment leaves readable."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sightwalk.core.errors import MismatchError, StorageError
from sightwalk.core.measurements import Packets, Sweeps, WalkInfo, info_to_attributes
from sightwalk.core.measurements.identity import new_id
from sightwalk.core.system.files import (
    delete_and_unlock,
    is_still_at,
    sync_folder,
    wait_for_lock,
)
from sightwalk.core.walks.journal.blocks import PacketForm, SweepForm, as_rows
from sightwalk.core.walks.journal.events import JournalEvent, JournalState, StoredEvent
from sightwalk.core.walks.journal.records import Record, RecordKind
from sightwalk.core.walks.paths import journal_path

RECORD_BYTES = 2**18
# While the disk refuses, this holds half an hour of six links at 100 packets/s.
MAX_BACKLOG_BYTES = 256 * 2**20


class JournalWriter:
    """Adding only fills a buffer. `flush` hands it to the system, and `sync` to the disk.

    When either fails, nothing is dropped: try again, or `move_to` another folder.
    One thread drives a writer, though another may `sync` it. Every time that it is given is on
    a clock that read `origin` at the start of the walk.
    """

    def __init__(self, walk_path: Path | str, info: WalkInfo, origin: float = 0.0) -> None:
        self.path = Path(walk_path).absolute()
        self.size_bytes = 0
        self._origin = origin
        self._file = _create(self.path)
        self._walk_id = new_id()
        self._backlog = bytearray()
        self._state = JournalState()
        self._counts = [0, 0, 0]  # by RecordKind
        self._newest_s = [0.0, 0.0]  # by RecordKind
        self._clock_s = 0.0
        self._sweep_form: SweepForm | None = None
        self._add_info(info)
        try:
            self.flush(origin)
            self.sync()
            sync_folder(self.path.parent)
        except (StorageError, OSError):
            delete_and_unlock(self._file, journal_path(self.path))
            raise

    @property
    def info(self) -> WalkInfo:
        return self._state.info

    def add_packets(self, packets: Packets) -> None:
        if len(packets):
            self._add_rows(RecordKind.PACKETS, PacketForm.of(packets), packets)

    def add_sweeps(self, sweeps: Sweeps) -> None:
        if len(sweeps):
            form = SweepForm.of(sweeps)
            self._sweep_form = self._sweep_form or form
            if form != self._sweep_form:
                raise MismatchError(
                    "The sweep range cannot change within a walk. Set it back, or start another."
                )
            self._add_rows(RecordKind.SWEEPS, self._sweep_form, sweeps)

    def apply(self, event: JournalEvent) -> None:
        if stored := self._state.stored_form(event):
            self._add_event(stored)

    def update_info(self, **changes: Any) -> None:
        if (info := replace(self.info, **changes)) != self.info:
            self._add_info(info)

    def warn(self, warning: str) -> None:
        self.update_info(warnings=self.info.with_warnings([warning]).warnings)

    def flush(self, at: float) -> None:
        """Write all that was added, and note that the walk has lasted until this time."""
        self._clock_s = max(self._clock_s, at - self._origin)
        self._backlog += self._record(RecordKind.TICK, b"")
        with _writing(self.path):
            while self._backlog:
                written = self._file.write(self._backlog)
                del self._backlog[:written]
                self.size_bytes += written

    def sync(self) -> None:
        with _writing(self.path):
            os.fsync(self._file.fileno())
        if not is_still_at(self._file, journal_path(self.path)):
            raise StorageError(
                f"The walk has been removed from {self.path.parent}. "
                "Choose another folder now, and all of it is kept."
            )

    def move_to(self, walk_path: Path | str, *, keep_old: bool = False) -> None:
        """Carry the whole walk so far to another place, and go on there."""
        walk_path = Path(walk_path).absolute()
        moved = _create(walk_path)
        try:
            with _writing(walk_path), open(moved.fileno(), "wb", closefd=False) as copy:
                complete = self._copy_into(copy)
                copy.flush()
                os.fsync(moved.fileno())
                sync_folder(walk_path.parent)
        except StorageError:
            delete_and_unlock(moved, journal_path(walk_path))
            raise
        with suppress(OSError), self._file:
            if complete and not keep_old and is_still_at(self._file, journal_path(self.path)):
                delete_and_unlock(self._file, journal_path(self.path))
        if not complete:
            self.warn(f"The start of this walk could not be read back from {self.path.parent}.")
            self._add_info(self.info)
        self._file, self.path = moved, walk_path

    def close(self, at: float) -> None:
        """End the walk, ready to be sealed. If that cannot be written, the writer stays open."""
        self._add_event({"event": "end", "time_s": at})
        self.flush(at)
        self.sync()
        self._file.close()

    def abandon(self) -> None:
        """Let go without writing more. What was flushed is recovered when the walk is opened."""
        with suppress(OSError):
            self._file.close()

    def _copy_into(self, copy: BinaryIO) -> bool:
        """Copy what can be read back, which from an unplugged disk is not all."""
        position = 0
        while True:
            try:
                self._file.seek(position)
                chunk = self._file.read(RECORD_BYTES)
            except OSError:
                return False
            if not chunk:
                return True
            position += copy.write(chunk)

    def _add_rows(
        self, kind: RecordKind, form: PacketForm | SweepForm, block: Packets | Sweeps
    ) -> None:
        rows = as_rows(form, block)
        if kind is RecordKind.PACKETS:
            rows["header"]["arrival_s"] -= self._origin
        time_s = np.fmax(block.time_s - self._origin, self._newest_s[kind])
        rows["time_s"] = np.fmax.accumulate(time_s)
        self._newest_s[kind] = float(rows["time_s"][-1])
        per_record = RECORD_BYTES // rows.itemsize + 1
        for start in range(0, len(rows), per_record):
            part = rows[start : start + per_record]
            self._clock_s = max(self._clock_s, float(part["time_s"][-1]))
            # Rows that are dropped are still counted, which is how a reader learns of them.
            if len(self._backlog) < MAX_BACKLOG_BYTES:
                self._backlog += self._record(kind, form.prefix + part.tobytes())
            self._counts[kind] += len(part)

    def _add_info(self, info: WalkInfo) -> None:
        self._add_event({"event": "info", "info": info_to_attributes(info)})

    def _add_event(self, event: StoredEvent) -> None:
        if "time_s" in event:
            event["time_s"] = max(0.0, float(event["time_s"]) - self._origin)
            self._clock_s = max(self._clock_s, event["time_s"])
        # Twice over: events are tiny, and one lost press would mislabel all that follows it.
        self._backlog += self._record(RecordKind.EVENT, json.dumps(event).encode()) * 2
        self._state.apply(self._counts[RecordKind.EVENT], event)
        self._counts[RecordKind.EVENT] += 1

    def _record(self, kind: RecordKind, body: bytes) -> bytes:
        return Record(kind, body, self._walk_id, self._clock_s, tuple(self._counts)).encoded()


def _create(walk_path: Path) -> FileIO:
    taken = StorageError(f"{walk_path} already exists, or is being recorded. Choose another name.")
    journal = journal_path(walk_path)
    with _writing(walk_path):
        try:
            file = FileIO(journal, "a+", opener=_open_new)
        except FileExistsError:
            raise taken from None
        wait_for_lock(file)  # someone may have opened the walk this very instant
        # Checked after the journal is ours, since sealing turns one into the other.
        if os.path.lexists(walk_path):
            delete_and_unlock(file, journal)
            raise taken
    return file


def _open_new(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_EXCL, 0o666)


@contextmanager
def _writing(walk_path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in {errno.ENOSPC, errno.EDQUOT}:
            raise StorageError(
                f"The disk that holds {walk_path} is full. "
                "Free some space, or choose a folder on another disk."
            ) from None
        raise StorageError(
            f"Cannot write {walk_path}: {error.strerror}. Choose another folder."
        ) from None
