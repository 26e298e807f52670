"""Finding binary records that state their own length, in a file or a stream, past any damage."""

import struct
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

JUNK_BYTES_PER_REJECT = 4096

# Sizes of the pieces in which the work is done. They bear on speed and memory alone.
_FIRST_LOOK = 64  # records. Looking far ahead is wasted where damage is frequent
_LONGEST_LOOK = 32768
_SEARCH_BYTES = 4096
_WORTH_GUESSING_BYTES = 16384
_HELD_RECORDS = 2


class RecordFormat(ABC):
    """How the records of one format begin."""

    head: np.dtype[np.void]  # with a field `length`
    uncounted_bytes: int  # of a record, which its length leaves out

    @abstractmethod
    def possible(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        """Say which could begin a record of any kind, given that one ends just before."""

    @abstractmethod
    def certain(self, heads: NDArray[np.void]) -> NDArray[np.bool_]:
        """Say which begin a record wherever they lie. Neither junk nor CSI may pass for one."""

    def search(self, data: bytes, start: int = 0, size: int | None = None) -> int | None:
        """Find the first certain head from `start` on that lies within `size` bytes."""
        heads = at_every_byte(data, self.head, size)
        for first in range(start, len(heads), _SEARCH_BYTES):
            if (found := self.certain(heads[first : first + _SEARCH_BYTES])).any():
                return first + int(found.argmax())
        return None


class Records(NamedTuple):
    data: bytes
    offset: int  # of `data` in the stream
    starts: NDArray[np.intp]  # in `data`
    ends: NDArray[np.intp]
    heads: NDArray[np.void]


class _Chain(NamedTuple):
    """Records that follow one another."""

    edges: NDArray[np.intp]  # [record + 1]
    heads: NDArray[np.void]

    def first(self, count: int) -> "_Chain":
        return _Chain(self.edges[: count + 1], self.heads[:count])


class RecordFinder:
    """Follows records by their lengths, and after damage searches for the next certain one.

    Records that are only possible wait for a certain one, and are given together with it.
    """

    def __init__(self, form: RecordFormat, *, from_file: bool = False, offset: int = 0) -> None:
        self.junk_bytes = 0
        self._form = form
        # Live, a record is given as soon as it is whole. In a file, it can wait for the next.
        self._margin = form.head.itemsize if from_file else 0
        assert form.head.fields
        kind, place = form.head.fields["length"][:2]
        order = ">" if kind.str[0] == ">" else "<"
        self._length_at = struct.Struct(f"{order}{place}x{kind.char}").unpack_from
        self._held, self._offset = b"", offset
        self._searching = False
        self._stretches = 0
        self._look = _FIRST_LOOK

    @property
    def rejects(self) -> int:
        """Stretches of junk; a long one counts once more for every 4 KiB."""
        return self._stretches + self.junk_bytes // JUNK_BYTES_PER_REJECT

    @property
    def cut_bytes(self) -> int:
        """Once the stream has ended: those of its unfinished last record."""
        return len(self._held)

    def locate(self, data: bytes) -> Records:
        """Take the next bytes of the stream. None at all means that it has ended."""
        buffer, ended = self._held + data, not data
        size, head_bytes = len(buffer), self._form.head.itemsize
        if ended:
            buffer += bytes(head_bytes)  # a last record may be shorter than a head
        runs, at, more = list[_Chain](), 0, True
        while more:
            if self._searching:
                found = self._form.search(buffer, at, size)
                self._searching = found is None
                if found is None:
                    found = size if ended else max(at, size - head_bytes + 1)
                self.junk_bytes += found - at
                at = found
                if self._searching:
                    break
            run, more = self._take_run(buffer, at, size, ended)
            runs.append(run)
            at = int(run.edges[-1]) + self._searching
            self.junk_bytes += self._searching
        offset, self._offset, self._held = self._offset, self._offset + at, buffer[at:size]
        runs = runs or [_Chain(np.zeros(1, np.intp), np.empty(0, self._form.head))]
        starts = np.concatenate([run.edges[:-1] for run in runs])
        ends = np.concatenate([run.edges[1:] for run in runs])
        heads = np.concatenate([run.heads.view(f"V{head_bytes}") for run in runs])
        return Records(buffer, offset, starts, ends, heads.view(self._form.head))

    def _take_run(self, buffer: bytes, at: int, size: int, ended: bool) -> tuple[_Chain, bool]:
        """Give the next records, and whether to go on before more bytes come."""
        edges, heads = run = self._follow(buffer, at)
        possible = self._form.possible(heads)
        good = possible & (edges[1:] <= size - (0 if ended else self._margin))
        whole = len(good) if good.all() else int(good.argmin())
        certain = np.flatnonzero(self._form.certain(heads[:whole]))
        sure = int(certain[-1]) + 1 if len(certain) else 0  # records up to the last certain one
        if whole == self._look:
            self._look = min(8 * self._look, _LONGEST_LOOK)
            return run.first(sure - 1 if sure > 1 else whole - 1), True
        # Nothing vouches for the last certain record: another may have cut it short.
        end = int(edges[whole])
        following = self._form.search(buffer, int(edges[sure - 1]) + 1 if sure else at, size)
        if following == end:
            following = self._form.search(buffer, end + 1, size) if ended else None
        broken = end + heads.itemsize <= size and not possible[whole]
        if following is None and not broken:
            return run.first(whole if ended else max(sure, whole - _HELD_RECORDS)), False
        self._stretches += 1
        self._look = _FIRST_LOOK
        self._searching = True
        return run.first(sure - int(following is not None and following < edges[sure])), True

    def _follow(self, buffer: bytes, at: int) -> _Chain:
        """Give the records that the lengths lead to, believable or not."""
        head, uncounted, length_at = self._form.head, self._form.uncounted_bytes, self._length_at
        last = len(buffer) - head.itemsize

        def end_of(start: int) -> int:
            return int(start + uncounted + length_at(buffer, start)[0])

        # Most logs repeat one length, or two in turn.
        if last - at > _WORTH_GUESSING_BYTES and (second := end_of(at)) <= last:
            period = max(1, end_of(second) - at)
            pairs = np.arange(at, min(last + 1, at + period * self._look // 2), period)
            starts = np.add.outer(pairs, [0, second - at]).ravel()
            heads = read_heads(buffer, starts := starts[starts <= last], head)
            edges = np.append(at, starts + heads["length"] + uncounted)
            if np.array_equal(starts, edges[:-1]) and (
                len(starts) == self._look or edges[-1] > last
            ):
                return _Chain(edges, heads)
        chain = [at]
        with suppress(struct.error):  # at the end of the buffer
            for _ in range(self._look):
                at += uncounted + length_at(buffer, at)[0]
                chain.append(at)
        edges = np.fromiter(chain, np.intp, len(chain))
        edges = edges[: 1 + np.searchsorted(edges[:-1], last, "right")]
        return _Chain(edges, read_heads(buffer, edges[:-1], head))


def fields_at(**fields: tuple[int, DTypeLike]) -> np.dtype[np.void]:
    """Make a record type from the offset and type of each field that is of use."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": list(offsets), "formats": list(formats)})


def at_every_byte(data: bytes, kind: DTypeLike, size: int | None = None) -> NDArray[Any]:
    """View a value as beginning at each byte, with no copy made."""
    count = (len(data) if size is None else size) - np.dtype(kind).itemsize + 1
    return np.ndarray(max(0, count), kind, data, strides=(1,))


def gather(data: bytes, starts: NDArray[Any], size: int) -> NDArray[np.uint8]:
    """Give [record, byte]: the `size` bytes at each start."""
    pieces = at_every_byte(data, f"V{size}")
    return np.asarray(pieces[starts]).view(np.uint8).reshape(len(starts), size)


def read_heads(data: bytes, starts: NDArray[Any], head: np.dtype[np.void]) -> NDArray[np.void]:
    return gather(data, starts, head.itemsize).view(head)[:, 0]


def rows_of(table: NDArray[Any], rows: slice | NDArray[Any]) -> NDArray[Any]:
    """Copy rows as plain bytes, which is several times faster than field by field."""
    taken = table.view(f"V{table.itemsize}")[rows]
    return np.asarray(taken.copy() if isinstance(rows, slice) else taken).view(table.dtype)


def addresses(octets: NDArray[Any]) -> NDArray[np.uint64]:
    """Turn [record, 6] into MAC addresses."""
    padded = np.zeros((len(octets), 8), np.uint8)
    padded[:, 2:].view("V6")[:] = octets.view("V6")
    return padded.view(">u8")[:, 0].astype(np.uint64)


def swapped(pairs: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Exchange the two int16 in each word."""
    return np.asarray(pairs << 16 | pairs >> 16, np.uint32)


def distinct(keys: NDArray[Any]) -> tuple[list[int], NDArray[np.intp]]:
    """Give the values that occur, and which each row has. It is quick where they seldom change."""
    values = np.unique(np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]]))
    index = np.searchsorted(values, keys) if len(values) > 1 else np.zeros(len(keys), np.intp)
    return values.tolist(), index


def as_slice(rows: NDArray[np.intp]) -> slice | NDArray[np.intp]:
    """Give rising row numbers as a slice if they follow one another, which is quicker to fill."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows


def rows_by_key(keys: NDArray[Any]) -> dict[int, NDArray[np.intp]]:
    if len(keys) and (keys == keys[0]).all():
        return {int(keys[0]): np.arange(len(keys))}
    values, index = distinct(keys)
    return {value: np.flatnonzero(index == number) for number, value in enumerate(values)}
