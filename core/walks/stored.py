"""Packets and sweeps that stay in their walk file until they are sliced."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Packets, Sweeps
from sightwalk.core.walks import layout
from sightwalk.core.walks.datasets import Rows, damaged

_PACKET_DATASETS = [name for name in layout.STREAMED if name.startswith("csi/")]


def packet_columns(packets: Packets) -> dict[str, NDArray[Any]]:
    """Name a block's arrays as the file does."""
    return {
        "csi/iq": packets.iq,
        "csi/shape": packets.shape,
        "csi/time_s": packets.time_s,
        "csi/rssi_dbm": packets.rssi_dbm,
        **{f"csi/{name}": packets.header[name] for name in HEADER.names or ()},
    }


def sweep_columns(sweeps: Sweeps) -> dict[str, NDArray[Any]]:
    return {"spectrum/time_s": sweeps.time_s, "spectrum/power_dbm": sweeps.power_dbm}


@dataclass(frozen=True, eq=False)
class StoredPackets:
    rows: Rows
    subcarriers: NDArray[np.int16]

    def __len__(self) -> int:
        return self.rows.shapes["csi/time_s"][0]

    def __getitem__(self, rows: slice) -> Packets:
        return self._read(_PACKET_DATASETS, rows)

    @property
    def largest_shape(self) -> tuple[int, int, int]:
        _, tones, rx, streams, _ = self.rows.shapes["csi/iq"]
        return tones, rx, streams

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return _read_in_order(self.rows, "csi/time_s", [], rows)["csi/time_s"]

    def without_csi(self, rows: slice = slice(None)) -> Packets:
        return self._read((name for name in _PACKET_DATASETS if name != "csi/iq"), rows)

    def _read(self, names: Iterable[str], rows: slice) -> Packets:
        read = _read_in_order(self.rows, "csi/time_s", names, rows)
        if (read["csi/shape"] > self.largest_shape).any():
            raise damaged(self.rows.path, "csi/shape does not fit csi/iq")
        header = np.empty(len(read["csi/time_s"]), HEADER)
        for name in HEADER.names or ():
            header[name] = read[f"csi/{name}"]
        no_csi = np.empty((len(header), 0, *self.largest_shape[1:], 2), np.int16)
        return Packets(
            read["csi/time_s"],
            read.get("csi/iq", no_csi),
            read["csi/shape"],
            read["csi/rssi_dbm"],
            self.subcarriers,
            header,
        )


@dataclass(frozen=True, eq=False)
class StoredSweeps:
    rows: Rows
    frequency_hz: NDArray[np.float64]

    def __len__(self) -> int:
        return self.rows.shapes["spectrum/time_s"][0]

    def __getitem__(self, rows: slice) -> Sweeps:
        read = _read_in_order(self.rows, "spectrum/time_s", ["spectrum/power_dbm"], rows)
        return Sweeps(read["spectrum/time_s"], self.frequency_hz, read["spectrum/power_dbm"])

    def times(self, rows: slice = slice(None)) -> NDArray[np.float64]:
        return _read_in_order(self.rows, "spectrum/time_s", [], rows)["spectrum/time_s"]


def _read_in_order(
    source: Rows, clock: str, names: Iterable[str], rows: slice
) -> dict[str, NDArray[Any]]:
    read = source.read({clock, *names}, rows)
    if not in_order(read[clock]):
        raise damaged(source.path, f"{clock} is out of order")
    return read


def in_order(time_s: NDArray[np.float64]) -> bool:
    """Say whether these are believable times that never decrease."""
    return bool((np.abs(time_s) <= layout.MAX_SECONDS).all() and (time_s[1:] >= time_s[:-1]).all())
