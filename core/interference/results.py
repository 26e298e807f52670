"""What a detector finds, in one window and over a whole walk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Line, Points, Table
from sightwalk.core.interference.signatures.signature import MHZ
from sightwalk.core.measurements import Sweeps, Unit, to_dbm

WINDOW_S = 10.0  # of the sweeps behind one verdict
RECENT_S = 1.0  # of the sweeps behind a hot/cold reading
FALSE_ALARM_RATE = 0.05  # of naming any device in a window that holds none
CHART_POINTS = 2000


@dataclass(frozen=True)
class DevicePower:
    """Powers are the mean over time at the device's strongest bin; minus infinity if absent."""

    name: str
    present: bool
    power_dbm: float
    weakest_dbm: float  # that could have been seen beside all else; infinite if wholly masked
    evidence: float  # log-likelihood ratio, in nats
    generic: bool = False
    recent_dbm: float = -np.inf  # over the newest second or so


@dataclass(frozen=True, eq=False)
class Unknown:
    """Energy that no signature and no background explains."""

    power_dbm: float
    low_hz: float
    high_hz: float
    lesson: Sweeps  # the window with all that is known taken out, for `Library.with_device`

    def described(self, unit: Unit = Unit.DBM) -> str:
        low, high = self.low_hz / MHZ, self.high_hz / MHZ
        return f"{self.power_dbm:.0f} {unit} at {low:.1f} to {high:.1f} MHz"


@dataclass(frozen=True, eq=False)
class Detection:
    start_s: float
    end_s: float
    devices: Sequence[DevicePower]  # all that fit this sweep range, in the library's order
    unknown: Unknown | None
    frequency_hz: NDArray[np.float64]
    measured_mw: NDArray[np.float64]  # [bin]: the mean over the window
    background_mw: NDArray[np.float64]  # the floor, and the traffic that is normally there
    shares_mw: Mapping[str, NDArray[np.float64]]  # of each device that is present
    remainder_mw: NDArray[np.float64]  # what is left over; zero where nothing is

    @property
    def present(self) -> list[DevicePower]:
        """Give the devices that are on the air, strongest first."""
        return sorted((d for d in self.devices if d.present), key=lambda d: -d.power_dbm)

    def __getitem__(self, name: str) -> DevicePower:
        return {device.name: device for device in self.devices}[name]

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        mhz, measured_dbm = self.frequency_hz / MHZ, to_dbm(self.measured_mw)
        bottom = float(np.nanmin(measured_dbm)) - 4

        def over_bottom(power_mw: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.where(to_dbm(power_mw) > bottom - 10, to_dbm(power_mw), np.nan)

        layers: list[Line | Points] = [
            Line(mhz, measured_dbm, "Measured", "text"),
            Line(mhz, to_dbm(self.background_mw), "Background", "muted"),
            *(
                Line(mhz, over_bottom(self.shares_mw[device.name]), device.name, ink)
                for ink, device in enumerate(self.devices)
                if device.present
            ),
            Points(
                mhz,
                over_bottom(self.remainder_mw),
                "Unknown" if self.unknown else "Remainder",
                "warning" if self.unknown else "muted",
            ),
        ]
        y_range = (bottom, float(np.nanmax(measured_dbm)) + 6)
        return Chart("Spectrum", "Frequency (MHz)", f"Mean power ({unit})", layers, y_range=y_range)


@dataclass(frozen=True, eq=False)
class History:
    """A whole recording, window by window."""

    spans_s: NDArray[np.float64]  # [window, (start, end)]
    power_dbm: NDArray[np.float64]  # [window, device]; minus infinity where absent
    unknown_dbm: NDArray[np.float64]  # [window]
    devices: Sequence[DevicePower]  # the verdict on the recording as a whole
    unknown: Unknown | None  # at its strongest

    @property
    def present(self) -> list[DevicePower]:
        return sorted((d for d in self.devices if d.present), key=lambda d: -d.power_dbm)

    @property
    def time_s(self) -> NDArray[np.float64]:
        """The middle of each window."""
        return np.asarray(self.spans_s.mean(axis=1))

    def share_of_time(self, name: str) -> float:
        column = [device.name for device in self.devices].index(name)
        return float(np.isfinite(self.power_dbm[:, column]).mean())

    def table(self, unit: Unit = Unit.DBM) -> Table:
        rows: list[list[str | float]] = [
            [
                f"{device.name} (generic)" if device.generic else device.name,
                round(device.power_dbm, 1),
                f"{self.share_of_time(device.name):.0%}",
            ]
            for device in self.present
        ]
        if self.unknown:
            where = f"{self.unknown.low_hz / MHZ:.0f} to {self.unknown.high_hz / MHZ:.0f} MHz"
            share = f"{np.isfinite(self.unknown_dbm).mean():.0%}"
            rows.append([f"Unknown, {where}", round(self.unknown.power_dbm, 1), share])
        return Table(["Device", f"Power ({unit})", "On the air"], rows)

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        every = slice(None, None, -(-len(self.time_s) // CHART_POINTS))
        time_s = self.spans_s[every].ravel()

        def steps(power_dbm: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.where(np.isfinite(power_dbm), power_dbm, np.nan)[every].repeat(2)

        layers = [
            Line(time_s, steps(self.power_dbm[:, ink]), device.name, ink)
            for ink, device in enumerate(self.devices)
            if device.present
        ]
        if self.unknown:
            layers.append(Line(time_s, steps(self.unknown_dbm), "Unknown", "text", dashed=True))
        return Chart("Power per device", "Time (s)", f"NNLS power ({unit})", layers)


def devices_table(histories: Iterable[tuple[str, History, Unit]]) -> Table:
    """List what was found in several recordings. Each power has its own recording's unit."""
    rows = []
    for name, history, unit in histories:
        found = history.table().rows
        rows += [[name, device, f"{power} {unit}", share] for device, power, share in found]
        rows += [] if found else [[name, "none", "", ""]]
    return Table(["Recording", "Device", "Power", "On the air"], rows)


@dataclass(frozen=True, eq=False)
class Track:
    """One device's power in short windows."""

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    power_dbm: NDArray[np.float64]
    weakest_dbm: float  # under this, a power says only that the device was faint
