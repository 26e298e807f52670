"""Finding binary records that state their own length, in a file or a stream, past any damage."""

from abc import ABC, abstractmethod
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

JUNK_BYTES_PER_REJECT = 4096

# Sizes of the pieces in which the work is done. They bear on speed and memory alone.
_FIRST_LOOK = 64  # records. Looking far ahead is wasted where damage is frequent
_LONGEST_LOOK = 32768
_SEARCH_BYTES = 4096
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


class RecordFinder:
    """Follows records by their lengths, and after damage searches for the next certain one.

    Records that are only possible wait for a certain one, and are given together with it.
    """

    def __init__(self, form: RecordFormat, *, from_file: bool = False, offset: int = 0) -> None:
        self.junk_bytes = 0
        self._form = form
        # Live, a record is given as soon as it is whole. In a file, it can wait for the next.
        self._margin = form.head.itemsize if from_file else 0
        kind, place = (form.head.fields or {})["length"][:2]
        order = ">" if kind.str[0] == ">" else "<"
        self._length_at = Struct(f"{order}{place}x{kind.char}").unpack_from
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
        runs, at, more = [np.empty((2, 0), np.intp)], 0, True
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
            run, at, more = self._take_run(buffer, at, size, ended)
            runs.append(run)
        offset, self._offset, self._held = self._offset, self._offset + at, buffer[at:size]
        return Records(buffer, offset, *np.concatenate(runs, axis=1))

    def _take_run(
        self, buffer: bytes, at: int, size: int, ended: bool
    ) -> tuple[NDArray[np.intp], int, bool]:
        """Give the starts and ends of some records, where to go on, and whether to do so now."""
        edges, heads = self._follow(buffer, at)
        possible = self._form.possible(heads)
        good = possible & (edges[1:] <= size - (0 if ended else self._margin))
        whole = len(good) if good.all() else int(good.argmin())
        certain = np.flatnonzero(self._form.certain(heads[:whole]))
        sure = int(certain[-1]) + 1 if len(certain) else 0  # records up to the last certain one

        def first(count: int, more: bool) -> tuple[NDArray[np.intp], int, bool]:
            return np.array([edges[:count], edges[1 : count + 1]]), int(edges[count]), more

        if whole == self._look:
            self._look = min(8 * self._look, _LONGEST_LOOK)
            return first(sure - 1 if sure > 1 else whole - 1, True)
        # Nothing vouches for the last certain record: another may have cut it short.
        end = int(edges[whole])
        following = self._form.search(buffer, int(edges[sure - 1]) + 1 if sure else at, size)
        if following == end:
            following = self._form.search(buffer, end + 1, size) if ended else None
        broken = end + heads.itemsize <= size and not possible[whole]
        if following is None and not broken:
            return first(whole if ended else max(sure, whole - _HELD_RECORDS), False)
        run, at, _ = first(sure - (following is not None and following < edges[sure]), True)
        self._stretches += 1
        self._look = _FIRST_LOOK
        self._searching = True
        self.junk_bytes += 1
        return run, at + 1, True

    def _follow(self, buffer: bytes, at: int) -> tuple[NDArray[np.intp], NDArray[np.void]]:
        """Give the edges and heads of the records that the lengths lead to, believable or not."""
        head, uncounted, length_at = self._form.head, self._form.uncounted_bytes, self._length_at
        last = len(buffer) - head.itemsize
        # Most logs repeat one length, or two in turn.
        if last - at > 2**14 and (second := at + uncounted + length_at(buffer, at)[0]) <= last:
            period = max(1, second + uncounted + length_at(buffer, second)[0] - at)
            pairs = np.arange(at, min(last + 1, at + period * self._look // 2), period)
            starts = np.add.outer(pairs, [0, second - at]).ravel()
            heads = read_heads(buffer, starts := starts[starts <= last], head)
            ends = starts + heads["length"] + uncounted
            if np.array_equal(starts[1:], ends[:-1]) and (
                len(starts) == self._look or ends[-1] > last
            ):
                return np.append(starts, ends[-1]), heads
        chain = [at]
        for _ in range(self._look):
            if at > last:
                break
            at += uncounted + length_at(buffer, at)[0]
            chain.append(at)
        edges = np.array(chain, np.intp)
        return edges, read_heads(buffer, edges[:-1], head)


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


def rows_of(table: NDArray[np.void], rows: slice | NDArray[Any]) -> NDArray[np.void]:
    """Copy rows as plain bytes, which is several times faster than field by field."""
    return np.array(table.view(f"V{table.itemsize}")[rows]).view(table.dtype)


def addresses(octets: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Turn [record, 6] into MAC addresses."""
    padded = np.zeros((len(octets), 8), np.uint8)
    padded[:, 2:].view("V6")[:] = octets.view("V6")
    return padded.view(">u8")[:, 0].astype(np.uint64)


def distinct(keys: NDArray[Any]) -> tuple[list[int], NDArray[np.intp]]:
    """Give the values that occur, and which each row has. It is quick where they seldom change."""
    values = np.unique(np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]]))
    index = np.searchsorted(values, keys) if len(values) > 1 else np.zeros(len(keys), np.intp)
    return values.tolist(), index


def rows_by_key(keys: NDArray[Any]) -> dict[int, NDArray[np.intp]]:
    values, index = distinct(keys)
    return {value: np.flatnonzero(index == number) for number, value in enumerate(values)}
