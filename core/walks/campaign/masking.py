"""Taking MAC addresses, and the paths of the sender's computer, out of what is handed over."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from sightwalk.core.measurements import (
    MarksFrom,
    Note,
    Packets,
    Walk,
    blocks_without_csi,
    format_address,
)
from sightwalk.core.measurements.mapped import MappedPackets

_FIRST_MASK = 0x06_53_57_00_00_01  # locally administered, so no maker's
_LOCAL_BIT = 0x02 << 40  # which an IPv6 address that is made from a MAC address flips
_DIGITS = 12

_FLAGS = re.IGNORECASE | re.ASCII
_DIGIT = re.compile(r"[0-9a-f]", _FLAGS)
_DIGIT_RUN = re.compile(r"[0-9a-f](?:(?:%3a|[:\-_., ]{1,2}(?:0x)?)?[0-9a-f]){11,}", _FLAGS)
_DIGIT_IN_RUN = re.compile(r"%3a|0x|([0-9a-f])", _FLAGS)
_UNPADDED = re.compile(r"(?<![0-9a-f])(?=((?:[0-9a-f]{1,2}:){5}[0-9a-f]{1,2}))", _FLAGS)
_IPV6 = re.compile(r"([0-9a-f]{1,4}):([0-9a-f]{0,2})ff:fe([0-9a-f]{2}):([0-9a-f]{1,4})", _FLAGS)
_DECIMAL = re.compile(r"(?<!\d)\d{10,15}(?!\d)")
_PAIRS = re.compile(
    r"(?<![0-9a-z])[0-9a-f]{2}([:\-_])(?:[0-9a-f]{2}\1){4,}[0-9a-f]{2}(?![0-9a-z])", _FLAGS
)
_CISCO = re.compile(r"(?<![0-9a-z.])(?:[0-9a-f]{4}\.){2}[0-9a-f]{4}(?![0-9a-z])", _FLAGS)
# An ESP32's own USB port gives the board's address as its serial number, with or without colons.
_USB_SERIAL = re.compile(r"(?<=_)[0-9a-f]{12}(?=-if\d\d)", _FLAGS)

# A folder's name may hold spaces, but not the punctuation that ends a clause.
_FOLDER = r"""(?:(?![.,;:] )[^/\\\n"']){1,80}[/\\]"""
_ROOT = r"(?<![\w:/\\.])(?:~?/(?!dev/)(?=\S)|[A-Za-z]:[/\\]|\\\\)"
_HOME = re.compile(rf"{_ROOT}(?:home|Users)[/\\][\w.-]*\w(?![/\\\w]| \w+[/\\])")
_FOLDERS = re.compile(rf"{_ROOT}(?:{_FOLDER})+")

_Change = tuple[int, int, str]  # a stretch of text, and what takes its place


def without_paths(text: str) -> str:
    """Leave of each path only its last name. A device such as /dev/ttyUSB0 stays."""
    return _FOLDERS.sub("", _HOME.sub("~", text))


def without_own_paths(walk: Walk) -> Walk:
    """Take the paths out of what Sightwalk itself wrote into a walk."""

    def instrument(settings: Mapping[str, Any]) -> Any:
        source = settings.get("source", "")
        if isinstance(source, str) and source and not re.match(r"/dev/|\w{2,}:", source):
            settings = {**settings, "source": PureWindowsPath(source).name}  # takes either slash
        return with_texts(settings, without_paths)

    instruments = {
        stream: instrument(settings) for stream, settings in walk.info.instruments.items()
    }
    warnings = tuple(map(without_paths, walk.info.warnings))
    gaps = tuple(replace(gap, cause=without_paths(gap.cause)) for gap in walk.gaps)
    info = replace(walk.info, instruments=instruments, warnings=warnings)
    return replace(walk, info=info, gaps=gaps)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Change every piece of text in a value that JSON could hold."""
    if isinstance(value, Mapping):
        return {with_texts(key, change): with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(with_texts(item, change) for item in value)
    return change(value) if isinstance(value, str) else value


class Mask:
    """Numbers addresses in the order that they are met, alike in every walk and text."""

    def __init__(self) -> None:
        self._masks: dict[int, int] = {}

    def address(self, original: int) -> int:
        """Zero stands for no address, and stays."""
        return original and self._masks.setdefault(original, _FIRST_MASK + len(self._masks))

    def learn(self, walk: Walk) -> None:
        """Note a walk's addresses, so that they are known in text in any spelling."""
        for block in blocks_without_csi(walk.packets):
            self.packets(block)
        self.walk(walk)

    def text(self, text: str) -> str:
        """Mask known addresses however they are spelled, and what can only be an address."""
        text = without_paths(text)
        changes: list[_Change] = []
        known = chain(self._in_digits(text), self._in_other_forms(text))
        for start, end, masked in chain(known, self._unknown(text, changes)):
            if not _overlaps(start, end, changes):
                changes.append((start, end, masked))
        for start, end, masked in sorted(changes, reverse=True):
            text = text[:start] + masked + text[end:]
        return text

    def packets(self, block: Packets) -> Packets:
        header = block.header.copy()
        originals, first, places = np.unique(header["transmitter"], True, True)
        masks = np.zeros_like(originals)
        for place in np.argsort(first):
            masks[place] = self.address(int(originals[place]))
        header["transmitter"] = masks[places]
        return replace(block, header=header)

    def walk(self, walk: Walk) -> Walk:
        walk = without_own_paths(walk)
        info = walk.info
        texts = ("site", "operator", "floor", "overridden_checks", "warnings")
        masked = replace(
            info,
            **{name: with_texts(getattr(info, name), self.text) for name in texts},
            instruments=self._numbers(with_texts(info.instruments, self.text)),
            transmitter=info.transmitter and self.address(info.transmitter),
            marks_from=info.marks_from and MarksFrom(self.text(info.marks_from.device)),
        )
        return replace(
            walk,
            packets=MappedPackets(walk.packets, self.packets),
            gaps=tuple(replace(gap, cause=self.text(gap.cause)) for gap in walk.gaps),
            notes=tuple(Note(note.time_s, self.text(note.text)) for note in walk.notes),
            info=masked,
        )

    def _numbers(self, value: Any, name: str = "") -> Any:
        """Settings may hold an address as a whole number."""
        if isinstance(value, Mapping):
            return {key: self._numbers(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._numbers(item) for item in value]
        is_address = type(value) is int and (name == "transmitter" or value in self._masks)
        return self.address(value) if is_address else value

    def _in_digits(self, text: str) -> Iterator[_Change]:
        """Try every twelve digits in a row, so that a date or a word may run into the address."""
        for run in _DIGIT_RUN.finditer(text):
            places = [d.start() for d in _DIGIT_IN_RUN.finditer(text, *run.span()) if d[1]]
            for first in range(len(places) - _DIGITS + 1):
                own = places[first : first + _DIGITS]
                if (original := int("".join(text[at] for at in own), 16)) in self._masks:
                    yield self._respelled(text, own, original)

    def _in_other_forms(self, text: str) -> Iterator[_Change]:
        """As arp prints it on macOS, inside an IPv6 address, and as a number in a table."""
        for found in _UNPADDED.finditer(text):
            original = int("".join(pair.zfill(2) for pair in found[1].split(":")), 16)
            if original in self._masks:
                yield *found.span(1), format_address(self.address(original))
        for found in _IPV6.finditer(text):
            digits = "".join(map(str.zfill, found.groups(), (4, 2, 2, 4)))
            if (original := int(digits, 16) ^ _LOCAL_BIT) in self._masks:
                new = f"{self.address(original) ^ _LOCAL_BIT:012x}"
                yield *found.span(), f"{new[:4]}:{new[4:6]}ff:fe{new[6:8]}:{new[8:]}"
        for found in _DECIMAL.finditer(text):
            if int(found[0]) in self._masks:
                yield *found.span(), str(self.address(int(found[0])))

    def _unknown(self, text: str, changes: list[_Change]) -> Iterator[_Change]:
        """Dashes between numbers are a date or a list, unless a pair has a letter in it."""
        for found in _USB_SERIAL.finditer(text):
            yield self._respelled(text, list(range(*found.span())), int(found[0], 16))
        for found in (*_PAIRS.finditer(text), *_CISCO.finditer(text)):
            places = [digit.start() for digit in _DIGIT.finditer(text, *found.span())]
            letters = [count for count, at in enumerate(places) if text[at].isalpha()]
            if (letters or ":" in found[0]) and not _overlaps(*found.span(), changes):
                first = min(len(places) - _DIGITS, letters[0] // 2 * 2 if letters else 0)
                own = places[first : first + _DIGITS]
                yield self._respelled(text, own, int("".join(text[at] for at in own), 16))

    def _respelled(self, text: str, places: list[int], original: int) -> _Change:
        digits = dict(zip(places, f"{self.address(original):012x}", strict=True))
        start, end = places[0], places[-1] + 1
        return start, end, "".join(digits.get(at, text[at]) for at in range(start, end))


def _overlaps(start: int, end: int, changes: list[_Change]) -> bool:
    return any(start < other_end and other_start < end for other_start, other_end, _ in changes)
