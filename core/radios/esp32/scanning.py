"""Every integer in a text, and every character that is not one, with no Python call for each.

NumPy's own text readers take several times as long, and stop at the first damage.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]  # in a text

SEPARATORS = b",;\t|"  # of cells, as programs save them
MAX_DIGITS = 11
_MAX_DECIMALS = 24
MARGIN = 16  # spaces that a text must begin and end with, so that no look around leaves it

# Each character becomes four bits, so that four in a row index a table. Digits are themselves.
_SPACE, _MINUS, _OTHER = np.arange(10, 13, dtype=np.uint8)
_LONG = 1000  # stands for any number of four digits or more
_IS_BLANK = np.isin(np.arange(256), list(SEPARATORS + b"\"'"))


class ScannedText:
    """A decimal fraction is no number of its own, so 384.0 is 384, with a point as an `other`."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.chars = chars = np.frombuffer(text, np.uint8)
        codes = _codes(chars)
        digit = codes < _SPACE

        may_be_sign = (digit[2:] > digit[:-2]).view(np.uint8)
        others = 1 + np.flatnonzero(codes[1:-1] > _SPACE + may_be_sign)
        self.others: Places = others[~_IS_BLANK.take(chars.take(others))]
        self._other_chars = chars.take(self.others)

        fraction, nonzero = self.places_of("."), [self.others[:0]]
        for _ in range(_MAX_DECIMALS):
            if not len(fraction := 1 + fraction[digit[fraction + 1]]):
                break
            digit[fraction] = False
            nonzero.append(fraction[codes[fraction] > 0])
        self.decimals: Places = np.sort(np.concatenate(nonzero))  # the digits that are not 0
        self.ends: Places = np.flatnonzero(digit[:-1] > digit[1:])  # of each number
        self.values = _value_of_four().take(_fours(codes).take(self.ends))  # as far as int16 goes

        self._long = np.flatnonzero(self.values == _LONG)
        self._long_values = _read_back_from(self.ends[self._long], codes)
        self.values[self._long] = self._long_values.clip(-(2**15), 2**15 - 1)
        self.too_wide: Places = self.ends[self._long[self.values[self._long] != self._long_values]]

    def places_of(self, char: str) -> Places:
        """Find a character that is no digit, sign, quote or separator."""
        return np.asarray(self.others[self._other_chars == ord(char)])

    def exact(self, numbers: NDArray[np.intp]) -> NDArray[np.int64]:
        """Give these numbers, by their index, however wide they are."""
        values = self.values.take(numbers).astype(np.int64)
        if len(self._long):
            at = np.minimum(np.searchsorted(self._long, numbers), len(self._long) - 1)
            values = np.where(self._long[at] == numbers, self._long_values[at], values)
        return values


def count_between(places: Places, starts: Places, ends: Places) -> NDArray[np.intp]:
    return np.asarray(np.searchsorted(places, ends) - np.searchsorted(places, starts))


def next_of(places: Places, starts: Places, otherwise: int) -> Places:
    return np.asarray(np.append(places, otherwise)[np.searchsorted(places, starts)])


def _codes(chars: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Arithmetic on bytes is several times faster than a table."""
    codes = chars - np.uint8(ord("0"))
    plain = codes < _SPACE
    plain |= chars == ord(",")
    plain |= chars == ord(" ")
    codes += (codes > _SPACE).view(np.uint8) * (_SPACE - codes)
    codes += (~plain).view(np.uint8) * (_OTHER - _SPACE)
    codes -= (chars == ord("-")).view(np.uint8) * (_OTHER - _MINUS)
    return codes


def _fours(codes: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """Give the four characters that end at each place."""
    twos = codes[:-1] * np.uint8(16)
    twos += codes[1:]
    fours = np.empty(len(codes), np.uint16)
    np.multiply(twos[:-2], np.uint16(256), out=fours[3:])
    fours[3:] += twos[2:]
    return fours


def _read_back_from(ends: Places, codes: NDArray[np.uint8]) -> NDArray[np.int64]:
    """One with more than MAX_DIGITS comes out too large for any use."""
    values, going = np.zeros(len(ends), np.int64), np.ones(len(ends), bool)
    negative = np.zeros(len(ends), bool)
    for place in range(MAX_DIGITS + 1):
        code = codes.take(ends - place)
        negative |= going & (code == _MINUS)
        going &= code < _SPACE
        if not going.any():
            break
        values += (code * going) * np.int64(10**place)
    values[going] = 10**MAX_DIGITS
    return np.where(negative, -values, values)


@cache
def _value_of_four() -> NDArray[np.int16]:
    """Give the number that any four characters end in, or _LONG if all are digits."""
    fours = np.full((2**16, 5), _SPACE)
    fours[:, 1:] = np.indices((16,) * 4, np.uint8).reshape(4, -1).T
    values = _read_back_from(np.arange(4, fours.size, 5), fours.ravel())
    values[(fours[:, 1:] < _SPACE).all(axis=1)] = _LONG
    return values.astype(np.int16)
