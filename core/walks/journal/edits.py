"""Changes to a walk's annotations, kept in a journal beside it until they are folded in."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from io import FileIO
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Self

from sightwalk.core.errors import StorageError
from sightwalk.core.measurements import Label, Labels, Marks, MarksFrom, Note, Route, Walk
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.storage import remove_drafts
from sightwalk.core.system.files import delete_and_unlock, is_still_at, sync_folder, try_lock
from sightwalk.core.walks.journal.records import Record, RecordKind, RecordScan
from sightwalk.core.walks.paths import edits_path
from sightwalk.core.walks.walk_file import id_of, read_walk, write_edits

# The fields of WalkInfo that tie a route to its floor plan.
_ON_PLAN = "floor", "floor_width_m", "marks_follow_route"


@dataclass(frozen=True)
class EditState:
    """All that an edit can change. Each record holds a whole one, so only the last counts."""

    labels: Labels
    marks: Marks
    route: Route
    notes: tuple[Note, ...]
    transmitter: int | None
    marks_from: MarksFrom | None
    floor: str
    floor_width_m: float | None
    marks_follow_route: bool

    @classmethod
    def of(cls, walk: Walk) -> Self:
        info, tables = walk.info, (walk.labels, walk.marks, walk.route, walk.notes)
        return cls(*tables, info.transmitter, info.marks_from, *attrgetter(*_ON_PLAN)(info))

    def updated(self, body: bytes) -> Self:
        """Take in a record. One of version 1 has only labels, marks and the transmitter."""
        stored = json.loads(self.encoded()) | json.loads(body)
        device = stored["marks_from"]
        return type(self)(
            Labels.from_spans((start, end, Label(los)) for start, end, los in stored["labels"]),
            Marks.from_rows(stored["marks"]),
            Route.from_rows(stored["route"]),
            tuple(map(Note._make, stored["notes"])),
            stored["transmitter"],
            None if device is None else MarksFrom(device),
            *itemgetter(*_ON_PLAN)(stored),
        )

    def encoded(self) -> bytes:
        device = self.marks_from and self.marks_from.device
        return json.dumps(vars(self) | {"marks_from": device}, default=list).encode()

    def applied_to(self, walk: Walk) -> Walk:
        told = {name: getattr(self, name) for name in ("marks_from", *_ON_PLAN)}
        walk = replace(walk, labels=self.labels, marks=self.marks, info=replace(walk.info, **told))
        return with_transmitter(replace(walk, route=self.route, notes=self.notes), self.transmitter)


def read_edited(walk_path: Path, *, verify: bool = True) -> Walk:
    """Read a walk file, with whatever edits lie beside it."""
    # Edits first: if they are folded in meanwhile, the walk that is read next has them.
    body, damaged = _newest_edit(walk_path)
    walk = read_walk(walk_path, verify=verify)
    if damaged:
        warning = "The journal of its edits was damaged, so the last edit may be missing."
        walk = replace(walk, info=walk.info.with_warnings([warning]))
    state = EditState.of(walk)
    return (state.updated(body) if body else state).applied_to(walk)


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
        if self._file.closed:
            return
        with self._file:
            if _newest_edit(self._walk_path)[0]:
                remove_drafts(self._walk_path)
                write_edits(self._walk_path, read_edited(self._walk_path))
            delete_and_unlock(self._file, self._path)


def _newest_edit(walk_path: Path) -> tuple[bytes, bool]:
    """Give the last intact edit that was made to this very walk, and whether damage follows it."""
    try:
        file = edits_path(walk_path).open("rb")
    except FileNotFoundError:
        return b"", False
    with file:
        scan, walk_id = RecordScan(file), id_of(walk_path)
        body, damage_before = b"", 0
        for record, _ in scan:
            if record.walk_id == walk_id:
                body, damage_before = record.body, scan.damaged_bytes
    return body, scan.damaged_bytes > damage_before
