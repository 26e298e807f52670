"""Many lists of small integers, from text, with no Python call for each number.

NumPy's own text readers take several times as long, and cannot say which list was damaged.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each character becomes four bits, so that four in a row index a table. Digits are themselves.
_SPACE, _MINUS, _OTHER = 10, 11, 12
_CODES = {**{ord(str(n)): n for n in range(10)}, **dict.fromkeys(b", ", _SPACE), ord("-"): _MINUS}
_CODE_OF_BYTE = bytes(_CODES.get(byte, _OTHER) for byte in range(256))
_LEAD = b" " * 8  # so that any number has two fours of characters to look back on
_FOUR_DIGITS = 10_000  # added to such a number, which may go on further back
_INT16 = np.iinfo(np.int16)


class IntegerLists(NamedTuple):
    values: NDArray[np.int16]  # of every list, end to end
    starts: NDArray[np.intp]  # [list], in `values`
    counts: NDArray[np.intp]  # [list]; 0 where it holds anything but 16-bit integers


def read_integers(lists: Sequence[bytes]) -> IntegerLists:
    """Read lists whose numbers are parted by commas or spaces."""
    codes = np.frombuffer(b" ".join([_LEAD, *lists, b""]).translate(_CODE_OF_BYTE), np.uint8)
    edges = np.cumsum([len(_LEAD), *(len(each) + 1 for each in lists)])
    digit = codes < _SPACE
    ends = np.flatnonzero(digit[:-1] > digit[1:])
    twos = codes[:-1] * np.uint8(16) + codes[1:]
    fours = np.empty(len(codes), np.uint16)  # the four characters that end at each place
    np.multiply(twos[:-2], np.uint16(256), out=fours[3:])
    fours[3:] += twos[2:]
    values = _value_of_four().take(fours.take(ends))

    signs = (codes[:-2] == _SPACE) & digit[2:]
    wrong = 1 + np.flatnonzero(codes[1:-1] > np.uint8(_SPACE) + signs)
    if len(long := np.flatnonzero(values >= _FOUR_DIGITS)):
        values[long], fits = _lengthened(values[long] - _FOUR_DIGITS, fours[ends[long] - 4])
        wrong = np.r_[wrong, ends[long[~fits]]]

    starts = np.searchsorted(ends, edges)
    counts = np.diff(starts)
    counts[np.searchsorted(edges, wrong) - 1] = 0
    return IntegerLists(values, starts[:-1], counts)


def _lengthened(
    last_four: NDArray[np.int16], before: NDArray[np.uint16]
) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
    """Finish numbers of four digits or more from the characters before, and say which fit."""
    fifth, sixth = (before & 15).astype(np.int32), before >> 4 & 15
    has_fifth = fifth < _SPACE
    sign = np.where(has_fifth, sixth, fifth)
    values = (last_four + 10_000 * fifth * has_fifth) * np.where(sign == _MINUS, -1, 1)
    fits = (sign >= _SPACE) & (values >= _INT16.min) & (values <= _INT16.max)
    return values.astype(np.int16), fits


@cache
def _value_of_four() -> NDArray[np.int16]:
    """Give the number that any four characters end in, plus a marker if all four are digits."""
    fours = np.arange(2**16)
    values, unbroken = np.zeros(len(fours), np.int16), np.ones(len(fours), bool)
    for place in range(4):
        code = fours >> 4 * place & 15
        values[unbroken & (code == _MINUS)] *= -1
        unbroken &= code < _SPACE
        values[unbroken] += code[unbroken] * 10**place
    values[unbroken] += _FOUR_DIGITS
    return values
