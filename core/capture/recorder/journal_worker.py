"""One walk on its way to disk. Only these threads ever wait for the disk."""

import logging
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from pathlib import Path
from threading import Event, Lock, Thread

from platformdirs import user_data_path

from sightwalk.core.capture import events
from sightwalk.core.capture.sources.source import drain
from sightwalk.core.errors import SightwalkError, StorageError, explain
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.storage import check_writable
from sightwalk.core.system.child import Child
from sightwalk.core.system.clock import now
from sightwalk.core.system.signals import endings_held
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.paths import alternatives, journal_path

# All four are judgements.
FLUSH_S = 0.1  # about what a kill loses
SYNC_S = 1.0  # about what a power cut loses
STUCK_S = 5.0  # with no flush for this long, the alarm is raised
MAX_WAITING_BYTES = 64 * 2**20  # beyond this, measurements wait in their sources

Entry = Callable[[JournalWriter], object]
Seal = Callable[[Path], Path]


def rescue_folder() -> Path:
    """Give the place for a walk whose own folder has failed."""
    return user_data_path("sightwalk", appauthor=False) / "rescued"


@contextmanager
def logged() -> Iterator[None]:
    """No fault of ours is a reason to end a walk."""
    try:
        yield
    except Exception:
        logging.exception("Capture met an unexpected error, and goes on")


def seal_in_child(path: Path) -> Path:
    """Seal a walk and wait for it. In this process, HDF5 would hold up the reading threads."""
    with endings_held():  # only a kill interrupts the work, and opening the walk redoes it
        child = Child("Sealing", _seal, path)
    return child.result()


def _seal(path: Path) -> Path:
    from sightwalk.core.walks.journal.sealing import seal

    return seal(path)


class JournalWorker:
    """While the disk refuses, the journal holds what is new in memory, and is tried again."""

    def __init__(
        self, walk: int, path: Path, info: WalkInfo, origin: float, emit: events.Emit, seal: Seal
    ) -> None:
        check_writable(path, force=True)  # the journal refuses a name that is taken
        self.walk = walk
        self.path = path
        self.origin = origin
        self.free_bytes = inf
        self._journal = JournalWriter(path, info, origin)
        self._emit, self._seal = emit, seal
        self._entries: deque[tuple[Entry, int]] = deque()
        self._added_bytes = self._entered_bytes = 0
        self._flushed_at = now()
        self._failures = {"move": "", "rescue": "", "write": "", "sync": ""}
        self._ended_at: float | None = None
        self._wake, self._closed, self._last_chance = Event(), Event(), Event()
        self._file_lock = Lock()  # keeps a sync from meeting a move or the close
        self._writer = Thread(target=self._write, name="journal", daemon=True)
        self._syncer = Thread(target=self._sync, name="journal sync", daemon=True)
        self._writer.start()
        self._syncer.start()

    @property
    def bytes_written(self) -> int:
        return self._journal.size_bytes

    @property
    def failure(self) -> str:
        if self._closed.is_set():
            return ""
        if self._ended_at is None and now() - self._flushed_at > STUCK_S:
            return (
                f"The disk that holds {self.path} is not keeping up. Check its cable and its load."
            )
        return next(filter(None, self._failures.values()), "")

    @property
    def overloaded(self) -> bool:
        return self._added_bytes - self._entered_bytes > MAX_WAITING_BYTES

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    @property
    def done(self) -> bool:
        return not self._writer.is_alive()

    def add(self, entry: Entry, size_bytes: int = 0) -> None:
        self._added_bytes += size_bytes
        self._entries.append((entry, size_bytes))

    def move(self, path: Path) -> None:
        self.add(lambda _: self._move_as_asked(path))

    def flush_if_due(self) -> None:
        """Write what was just added, rather than let it wait for most of another interval."""
        if now() - self._flushed_at > 0.75 * FLUSH_S:
            self._wake.set()

    def woke(self) -> None:
        self._flushed_at = now()

    def stop(self, at: float) -> None:
        self._ended_at = at
        self._wake.set()

    def finish(self) -> None:
        """Wait until a stopped walk is sealed. If it cannot be written now, it never will be."""
        self._last_chance.set()
        self._writer.join()

    def _write(self) -> None:
        while self._ended_at is None:
            self._wake.wait(1.5 * FLUSH_S)
            self._wake.clear()
            self._enter()
            self._attempt("write", lambda: self._journal.flush(self._ended_at or now()))
            self._flushed_at = now()
        whole = self._close(self._ended_at)
        self._closed.set()
        self._syncer.join()
        if whole:
            try:
                self._emit(events.WalkSealed(self.walk, self._seal(self.path)))
            except (SightwalkError, OSError) as error:
                message = explain(error)
                if os.path.lexists(journal_path(self.path)):
                    message += f" Nothing is lost: {self.path.name} opens as it is."
                self._emit(events.WalkFailed(self.walk, self.path, message))

    def _enter(self) -> None:
        for entry, size_bytes in drain(self._entries):
            with logged():
                entry(self._journal)
            self._entered_bytes += size_bytes

    def _close(self, at: float) -> bool:
        """Keep trying: the user may yet free some space, or choose another folder."""
        for attempt in count():
            last = self._last_chance.is_set()
            self._enter()
            with self._file_lock:
                if self._attempt("write", lambda: self._journal.close(at)):
                    self._closed.set()
                    return True
            if not (attempt == 0 and self._rescue()):
                if last:
                    break
                self._last_chance.wait(SYNC_S)
        with self._file_lock:
            self._closed.set()
            self._journal.abandon()
        message = f"{self._failures['write']} What was written before that is kept."
        self._emit(events.WalkFailed(self.walk, self.path, message))
        return False

    def _sync(self) -> None:
        while not self._closed.is_set():
            with self._file_lock:
                if not self._closed.is_set():
                    self._attempt("sync", self._sync_once)
            if self._failures["sync"] and not os.path.lexists(journal_path(self.path)):
                self.add(lambda _: self._rescue_removed())
            self._closed.wait(SYNC_S)

    def _sync_once(self) -> None:
        self._journal.sync()
        self.free_bytes = shutil.disk_usage(self.path.parent).free
        check_writable(self.path, force=True)

    def _rescue_removed(self) -> None:
        """A deleted journal lives only as long as this process, so it cannot wait for the user."""
        lost_from = self.path.parent
        if not os.path.lexists(journal_path(self.path)) and self._rescue():
            self._failures["rescue"] = (
                f"The walk was removed from {lost_from}. All of it is now in "
                f"{self.path.parent}. Choose another folder for it."
            )

    def _rescue(self) -> bool:
        with suppress(SightwalkError, OSError):
            rescue_folder().mkdir(parents=True, exist_ok=True)
            self._move(_free_name(rescue_folder() / self.path.name), keep_old=True)
            return True
        return False

    def _move_as_asked(self, path: Path) -> None:
        try:
            check_writable(path)
            self._move(path, keep_old=False)
        except (SightwalkError, OSError) as error:
            self._failures["move"] = explain(error)

    def _move(self, path: Path, *, keep_old: bool) -> None:
        with self._file_lock:
            self._journal.move_to(path, keep_old=keep_old)
            self.path = path
            self._failures = dict.fromkeys(self._failures, "")
        self._emit(events.WalkMoved(self.walk, path))

    def _attempt(self, what: str, action: Callable[[], None]) -> bool:
        try:
            action()
        except (StorageError, OSError) as error:
            self._failures[what] = explain(error)
            return False
        if self._failures[what]:
            self._failures["move"] = self._failures[what] = ""
        return True


def _free_name(path: Path) -> Path:
    names = map(path.with_stem, alternatives(path.stem))
    return next(name for name in names if not (name.exists() or journal_path(name).exists()))
