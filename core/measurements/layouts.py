"""Where each packet's tones lie in frequency, and which of them are measurements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SUBCARRIER_SPACING_HZ = 312_500.0  # of 802.11a to ac
# The tones of 802.11n at 20 and 40 MHz, by their count. A link may change between the two.
HT_SUBCARRIERS = {
    56: np.r_[-28:0, 1:29].astype(np.int16),
    114: np.r_[-58:-1, 2:59].astype(np.int16),
}
LEGACY_SUBCARRIERS = np.r_[-26:0, 1:27]  # of 802.11a and g
UNKNOWN = -1


class Layout(NamedTuple):
    """Tone n lies `subcarriers[n] * spacing_hz` from the centre. They need not be evenly spaced."""

    subcarriers: tuple[int, ...]
    spacing_hz: float = SUBCARRIER_SPACING_HZ  # 78,125 from 802.11ax on
    centre_hz: float = 0.0  # 0 if the radio does not say; in a wide channel, not the primary's
    # The subcarriers that are stored as received, but say nothing of the channel: spoiled by the
    # firmware, left at zero, or outside a narrow frame. They reach no model and no picture.
    unmeasured: tuple[int, ...] = ()

    def __str__(self) -> str:
        details = [f"{self.subcarriers[0]} to {self.subcarriers[-1]}"]
        if self.spacing_hz != SUBCARRIER_SPACING_HZ:
            details.append(f"{self.spacing_hz / 1e3:g} kHz apart")
        if self.unmeasured:
            details.append(f"{len(self.unmeasured):,} of them not measured")
        return f"{len(self.subcarriers):,} tones ({', '.join(details)})"

    @property
    def measured(self) -> NDArray[np.bool_]:
        """Say which tones are measurements."""
        return ~np.isin(self.subcarriers, self.unmeasured)

    def measuring(self, measured: NDArray[np.bool_]) -> "Layout":
        """Give the same tones, of which only these are measurements."""
        return self._replace(unmeasured=tuple(np.array(self.subcarriers)[~measured].tolist()))


@dataclass(frozen=True, eq=False)
class Layouts:
    """The layout of each packet of a block."""

    table: tuple[Layout, ...]
    index: NDArray[np.int16]  # [packet], into the table; UNKNOWN with no CSI

    @classmethod
    def implied(cls, tones: NDArray[np.uint16], subcarriers: NDArray[np.int16]) -> "Layouts":
        """Give those of packets that have these numbers of tones, from a radio that states none."""
        table: list[Layout] = []
        index = np.full(len(tones), UNKNOWN, np.int16)
        for count, numbers in (HT_SUBCARRIERS | {len(subcarriers): subcarriers}).items():
            if count and (rows := tones == count).any():
                index[rows] = len(table)
                table.append(Layout(tuple(numbers.tolist())))
        return cls(tuple(table), index)

    @classmethod
    def of(cls, layout: Layout, measured: NDArray[np.bool_]) -> "Layouts":
        """Give those of packets that differ only in which tones they measured, [packet, tone].

        Each pattern is a row of the table, so mark whole sub-bands and known tones, never noise.
        """
        bits = np.ascontiguousarray(np.packbits(measured, axis=1))
        patterns = bits.view(f"V{bits.shape[1]}")[:, 0]
        _, first, index = np.unique(patterns, return_index=True, return_inverse=True)
        return cls(tuple(layout.measuring(measured[row]) for row in first), index.astype(np.int16))

    @classmethod
    def join(cls, parts: Sequence["Layouts"]) -> "Layouts":
        numbers: dict[Layout, int] = {}
        index = np.concatenate([part.numbered(numbers) for part in parts])
        return cls(tuple(numbers), index)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Layouts":
        return Layouts(self.table, self.index[rows])

    def in_use(self) -> list[Layout]:
        return [self.table[number] for number in np.unique(self.index[self.index != UNKNOWN])]

    def groups(self) -> Iterator[tuple[Layout, NDArray[np.bool_]]]:
        """Give each layout in use, and which packets have it."""
        for number in np.unique(self.index[self.index != UNKNOWN]).tolist():
            yield self.table[number], self.index == number

    def where(self, holds: Callable[[Layout], bool]) -> NDArray[np.bool_]:
        """Say which packets have a layout of which this holds."""
        return np.array([*map(holds, self.table), False])[self.index]

    def numbered(self, numbers: dict[Layout, int]) -> NDArray[np.int16]:
        """Give each packet's number in a larger table, adding the layouts that it lacks."""
        own = [numbers.setdefault(layout, len(numbers)) for layout in self.table]
        return np.array([*own, UNKNOWN], np.int16)[self.index]


def table_columns(table: Sequence[Layout], tones: int) -> dict[str, NDArray[Any]]:
    """Give a table of layouts as files store it, padded with zeros to so many tones."""
    subcarriers, measured = np.zeros((len(table), tones), "i2"), np.zeros((len(table), tones), "u1")
    for row, each in enumerate(table):
        subcarriers[row, : len(each.subcarriers)] = each.subcarriers
        measured[row, : len(each.subcarriers)] = each.measured
    return {
        "subcarriers": subcarriers,
        "measured": measured,
        "tones": np.array([len(each.subcarriers) for each in table], np.uint16),
        "spacing_hz": np.array([each.spacing_hz for each in table], np.float64),
        "centre_hz": np.array([each.centre_hz for each in table], np.float64),
    }


def table_of(*columns: NDArray[Any]) -> tuple[Layout, ...]:
    """Take the columns that `table_columns` gives, in its order."""
    return tuple(
        Layout(tuple(numbers[:tones].tolist()), float(spacing_hz), float(centre_hz)).measuring(
            measured[:tones] != 0
        )
        for numbers, measured, tones, spacing_hz, centre_hz in zip(*columns, strict=True)
    )


def is_implied(layout: Layout, subcarriers: NDArray[np.int16]) -> bool:
    """Say whether its number of tones is enough to tell it, beside a block's `subcarriers`."""
    tones = np.array([len(layout.subcarriers)], np.uint16)
    return Layouts.implied(tones, subcarriers).table == (layout,)
