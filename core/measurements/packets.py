"""Wi-Fi packets with their channel state."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntFlag
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements.layouts import HT_SUBCARRIERS, Layout, Layouts, is_implied
from sightwalk.core.measurements.series import Series


class Flag(IntFlag):
    """What is unusual about a packet. Flagged packets are stored like any other."""

    STALE = 1  # left in the driver's queue by an earlier capture
    REPEAT = 2  # the same measurement as the packet before
    OTHER_TRANSMITTER = 4
    PHY_ERROR = 8  # real logs show these with a valid checksum, so they are still analysed
    DAMAGED = 16  # emptied as it was read, from a walk that was not verified; never stored

    LEFT_OUT = STALE | REPEAT | OTHER_TRANSMITTER | DAMAGED


# This is also the row of a journal and of a walk file. A radio leaves at 0 what it does not give.
HEADER = np.dtype(
    [
        ("arrival_s", "<f8"),  # by the computer's clock; NaN in an imported log
        ("clock_us", "<u8"),  # the radio's own clock, as received
        ("transmitter", "<u8"),  # MAC address; 0 where unknown
        ("channel_mhz", "<u2"),
        ("payload_bytes", "<u2"),
        ("frame_control", "<u2"),
        ("sequence", "<i2"),  # -1 unless the frame is QoS data
        ("lost", "<u2"),  # sequence numbers skipped just before this packet
        ("tid", "u1"),
        ("rate", "u1"),
        ("bandwidth", "u1"),
        ("phy_error", "u1"),
        ("noise", "u1"),
        # The next two are the Atheros card's alone. `shape` and `rssi_dbm` serve every radio.
        ("reported_shape", "u1", 3),  # tones, rx and streams as the card said, even with no CSI
        ("raw_rssi", "i1", 4),  # combined, then each chain; dB above the card's noise floor
        ("flags", "u1"),
    ]
)
HEADER_FIELDS = HEADER.names or ()


@dataclass(frozen=True, eq=False, repr=False)
class Packets(Series["Packets"]):
    """A block of packets. CSI is zero-padded at the end of each axis to the largest shape."""

    time_s: NDArray[np.float64]  # [packet]
    iq: NDArray[np.int16]  # [packet, tone, rx, stream, (re, im)]
    shape: NDArray[np.uint16]  # [packet, (tones, rx, streams)]; zeros with no CSI
    rssi_dbm: NDArray[np.float32]  # [packet, rx]; NaN where not reported
    subcarriers: NDArray[np.int16]  # [tone], of the largest shape
    header: NDArray[np.void]  # [packet] of HEADER
    stated_layouts: Layouts | None = None  # where the number of tones does not tell: see `layouts`

    @classmethod
    def of(
        cls,
        time_s: NDArray[Any],
        iq: NDArray[Any],
        rssi_dbm: NDArray[Any],
        subcarriers: NDArray[Any],
    ) -> Self:
        """Make a block of one shape, with a header that says nothing."""
        header = np.zeros(len(time_s), HEADER)
        header["arrival_s"] = np.nan
        header["sequence"] = -1
        return cls(
            np.asarray(time_s, np.float64),
            np.asarray(iq, np.int16),
            np.tile(np.array(iq.shape[1:4], np.uint16), (len(time_s), 1)),
            np.asarray(rssi_dbm, np.float32),
            np.asarray(subcarriers, np.int16),
            header,
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of(np.empty(0), np.empty((0, 0, 0, 0, 2)), np.empty((0, 0)), np.empty(0))

    @classmethod
    def join(cls, parts: Sequence["Packets"]) -> "Packets":
        """Put blocks end to end, whatever their shapes."""
        if len(parts) < 2:
            return parts[0] if parts else cls.empty()
        subcarriers = max((part.subcarriers for part in parts), key=len)
        largest = np.max([part.iq.shape[1:4] for part in parts], axis=0)  # no tones if without CSI
        padded = [part._padded(*largest) for part in parts]
        implied = all(part._is_implied_beside(subcarriers) for part in parts)
        return cls(
            np.concatenate([part.time_s for part in padded]),
            np.concatenate([part.iq for part in padded]),
            np.concatenate([part.shape for part in padded]),
            np.concatenate([part.rssi_dbm for part in padded]),
            subcarriers,
            np.concatenate([part.header for part in padded], dtype=HEADER),
            None if implied else Layouts.join([part.layouts for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.time_s)

    def read(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Packets":
        return Packets(
            self.time_s[rows],
            self.iq[rows],
            self.shape[rows],
            self.rssi_dbm[rows],
            self.subcarriers,
            self.header[rows],
            self.stated_layouts and self.stated_layouts[rows],
        )

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return self.time_s[rows]

    def without_csi(self, rows: slice = slice(None)) -> "Packets":
        return replace(self, iq=self.iq[:, :0])[rows]

    def describe_axes(self) -> str:
        return "{} tones, {} rx x {} streams".format(*self.largest_shape)

    @property
    def csi(self) -> NDArray[np.complex64]:
        """Make complex CSI [packet, tone, rx, stream], as received, and padded as `iq` is."""
        return self.iq.astype(np.float32, order="C").view(np.complex64)[..., 0]

    @property
    def largest_shape(self) -> tuple[int, int, int]:
        """The tones, rx and streams that `iq` is padded to."""
        return len(self.subcarriers), self.iq.shape[2], self.iq.shape[3]

    @property
    def usable(self) -> NDArray[np.bool_]:
        """Which packets analysis takes. Some of them may carry RSSI and no CSI."""
        return np.asarray(self.header["flags"] & Flag.LEFT_OUT.value == 0)

    @property
    def has_csi(self) -> NDArray[np.bool_]:
        return self.shape[:, 0] > 0

    @property
    def layouts(self) -> Layouts:
        """Unless they are stated, tones are `subcarriers` or those of 802.11n, 312.5 kHz apart."""
        return self.stated_layouts or Layouts.implied(self.shape[:, 0], self.subcarriers)

    @property
    def measured(self) -> NDArray[np.bool_]:
        """Which values of `csi` [packet, tone] are measurements: not padding, nor `unmeasured`."""
        layouts = self.layouts
        table = np.zeros((len(layouts.table) + 1, len(self.subcarriers)), np.bool_)
        for row, layout in zip(table, layouts.table, strict=False):
            row[: len(layout.subcarriers)] = layout.measured[: len(row)]
        return table[layouts.index]

    @property
    def measured_iq(self) -> NDArray[np.int16]:
        """`iq`, with zeros where it is not `measured`."""
        return np.asarray(self.iq * self.measured[:, :, None, None, None])

    def _is_implied_beside(self, subcarriers: NDArray[np.int16]) -> bool:
        """Say whether its layouts still need no stating in a block with these subcarriers."""
        if self.stated_layouts:
            return False
        own, tones = self.subcarriers, len(self.subcarriers)
        implied = subcarriers if tones == len(subcarriers) else HT_SUBCARRIERS.get(tones, ())
        return own is subcarriers or np.array_equal(own, implied)

    def _padded(self, tones: int, rx: int, streams: int) -> "Packets":
        """Grow `iq` and the RSSI to a shape that is at least as large on every axis."""
        if self.iq.shape[1:4] == (tones, rx, streams):
            return self
        _, own_tones, own_rx, own_streams, _ = self.iq.shape
        iq = np.zeros((len(self), tones, rx, streams, 2), np.int16)
        iq[:, :own_tones, :own_rx, :own_streams] = self.iq
        rssi_dbm = np.full((len(self), rx), np.nan, np.float32)
        rssi_dbm[:, :own_rx] = self.rssi_dbm
        return replace(self, iq=iq, rssi_dbm=rssi_dbm)

    def heard_from(self, transmitter: int) -> "Packets":
        """Flag every packet that another transmitter sent, and none that this one did."""
        header = self.header.copy()
        other = np.uint8(Flag.OTHER_TRANSMITTER)
        header["flags"] = header["flags"] & ~other | other * (header["transmitter"] != transmitter)
        return replace(self, header=header)


class PacketSeries(Series[Packets], Protocol):
    """All the packets of a walk. Every block comes padded to the walk's largest shape."""

    @property
    def subcarriers(self) -> NDArray[np.int16]: ...

    @property
    def largest_shape(self) -> tuple[int, int, int]: ...

    def without_csi(self, rows: slice = ..., /) -> Packets:
        """Read all but the bulk: `iq` comes back with no tones."""
        ...


def blocks_without_csi(series: PacketSeries, size: int = 2**16) -> Iterator[Packets]:
    """Read all but the CSI of a whole series, in bounded memory."""
    for start in range(0, len(series), size):
        yield series.without_csi(slice(start, start + size))


def layouts_to_state(series: PacketSeries) -> list[Layout]:
    """Give a series' layouts, or none if each packet's number of tones is enough to tell its."""
    found = (layout for block in blocks_without_csi(series) for layout in block.layouts.in_use())
    table = list(dict.fromkeys(found))
    return [] if all(is_implied(layout, series.subcarriers) for layout in table) else table


def format_address(transmitter: int) -> str:
    return int(transmitter).to_bytes(6, "big").hex(":")


def parse_address(text: str) -> int:
    digits = re.sub(r"[:.\-\s]", "", text)
    if not re.fullmatch(r"[0-9a-fA-F]{12}", digits):
        raise FormatError(f"{text!r} is not a MAC address. Write it like 04:f0:21:0a:1b:2c.")
    return int(digits, 16)
