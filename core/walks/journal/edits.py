"""Changes to a walk's labels and marks, kept in a journal beside it until they are folded in."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path
from typing import Self

from sightwalk.core.errors import StorageError
from sightwalk.core.measurements import Label, Labels, Marks, MarksFrom, Walk
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.storage import remove_drafts
from sightwalk.core.system.files import delete_and_unlock, is_still_at, sync_folder, try_lock
from sightwalk.core.walks.journal.records import Record, RecordKind, RecordScan
from sightwalk.core.walks.paths import edits_path
from sightwalk.core.walks.walk_file import id_of, read_walk, write_edits


@dataclass(frozen=True)
class EditState:
    """All that an edit can change. Each record holds a whole one, so only the last counts."""

    labels: Labels
    marks: Marks
    transmitter: int | None
    marks_from: MarksFrom | None

    @classmethod
    def of(cls, walk: Walk) -> Self:
        return cls(walk.labels, walk.marks, walk.info.transmitter, walk.info.marks_from)

    @classmethod
    def decoded(cls, body: bytes) -> Self:
        stored = json.loads(body)
        spans = ((start_s, end_s, Label(los)) for start_s, end_s, los in stored["labels"])
        device = stored.get("marks_from")  # version 1 has none
        origin = None if device is None else MarksFrom(device)
        marks = Marks.from_rows(stored["marks"])
        return cls(Labels.from_spans(spans), marks, stored["transmitter"], origin)

    def encoded(self) -> bytes:
        stored = {"labels": [*self.labels], "marks": [*self.marks], "transmitter": self.transmitter}
        device = self.marks_from and self.marks_from.device
        return json.dumps(stored | {"marks_from": device}).encode()

    def applied_to(self, walk: Walk) -> Walk:
        info = replace(walk.info, marks_from=self.marks_from)
        edited = replace(walk, labels=self.labels, marks=self.marks, info=info)
        return with_transmitter(edited, self.transmitter)


def read_edited(walk_path: Path, *, verify: bool = True) -> Walk:
    """Read a walk file, with whatever edits lie beside it."""
    # Edits first: if they are folded in meanwhile, the walk that is read next has them.
    state, damaged = _newest_state(walk_path)
    walk = read_walk(walk_path, verify=verify)
    if damaged:
        warning = "The journal of its edits was damaged, so the last edit may be missing."
        walk = replace(walk, info=walk.info.with_warnings([warning]))
    return (state or EditState.of(walk)).applied_to(walk)


def fold_abandoned(walk_path: Path) -> None:
    """Finish for an editor that was killed. Edits that cannot be folded in still count."""
    with suppress(StorageError, OSError):
        EditJournal(walk_path).fold()


class EditJournal:
    """The sole right to edit a walk file, from now until `fold`."""

    def __init__(self, walk_path: Path) -> None:
        self._walk_path = walk_path.resolve()
        self._walk_id = id_of(walk_path)
        self._path = edits_path(self._walk_path)
        self._file = FileIO(self._path, "a")
        if not (try_lock(self._file) and is_still_at(self._file, self._path)):
            self._file.close()
            raise StorageError(
                f"{walk_path.stem} is being edited in another window. Close it there first."
            )
        sync_folder(self._path.parent)

    def append(self, state: EditState) -> None:
        """Return only once the edit is on the disk."""
        data = Record(RecordKind.EDIT, state.encoded(), self._walk_id).encoded()
        size = self._file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            self._file.truncate(size)
            raise StorageError(
                f"That edit could not be saved: {error.strerror}. Free some space, and try again."
            ) from None
        if not is_still_at(self._file, self._path):
            raise StorageError(f"{self._walk_path} has been moved or removed. Open it again.")

    def fold(self) -> None:
        """Write the walk whole, and let go. If that fails, the edits stay where they are."""
        with self._file:
            if _newest_state(self._walk_path)[0]:
                remove_drafts(self._walk_path)
                write_edits(self._walk_path, read_edited(self._walk_path))
            delete_and_unlock(self._file, self._path)


def _newest_state(walk_path: Path) -> tuple[EditState | None, bool]:
    """Give the last intact edit that was made to this very walk, and whether damage follows it."""
    try:
        file = edits_path(walk_path).open("rb")
    except FileNotFoundError:
        return None, False
    with file:
        scan, walk_id = RecordScan(file), id_of(walk_path)
        body, damage_before = b"", 0
        for record, _ in scan:
            if record.walk_id == walk_id:
                body, damage_before = record.body, scan.damaged_bytes
    return EditState.decoded(body) if body else None, scan.damaged_bytes > damage_before
