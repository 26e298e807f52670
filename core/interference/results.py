"""What a method finds: in one window, over a walk, and over several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Line, Points, Result, Table
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signature import MHZ
from sightwalk.core.measurements import Sweeps, Unit, to_dbm
from sightwalk.core.walks.catalogue.inputs import Inputs

WINDOW_S = 10.0  # of the sweeps behind one verdict
RECENT_S = 1.0  # of the sweeps behind a hot/cold reading
FALSE_ALARM_RATE = 0.05  # of naming any device in a window that holds none
CHART_POINTS = 2000
MAX_FIGURES = 6


@dataclass(frozen=True, eq=False)
class MethodOutput:
    """What any method makes of one window: a value for each of its `names`."""

    present: NDArray[np.bool_]
    output: NDArray[np.float64]  # what the method goes by: milliwatts, a cosine or a probability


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

    @property
    def title(self) -> str:
        return f"{self.name} (generic)" if self.generic else self.name


@dataclass(frozen=True, eq=False)
class Unknown:
    """Energy that no signature and no background explains."""

    power_dbm: float
    low_hz: float
    high_hz: float
    sweeps: Sweeps  # the window with all that is known taken out, for `Library.with_device`

    def described(self, unit: Unit = Unit.DBM) -> str:
        low, high = self.low_hz / MHZ, self.high_hz / MHZ
        return f"{self.power_dbm:.0f} {unit} at {low:.1f} to {high:.1f} MHz"


class _Findings:
    devices: Sequence[DevicePower]

    @property
    def present(self) -> list[DevicePower]:
        """The devices that are on the air, strongest first."""
        return sorted((d for d in self.devices if d.present), key=lambda d: -d.power_dbm)


@dataclass(frozen=True, eq=False)
class Detection(_Findings):
    start_s: float
    end_s: float
    devices: Sequence[DevicePower]  # all that fit this sweep range, in the library's order
    unknown: Unknown | None
    frequency_hz: NDArray[np.float64]
    measured_mw: NDArray[np.float64]  # [bin]: the mean over the window
    background_mw: NDArray[np.float64]  # the floor, and the traffic that is normally there
    shares_mw: Mapping[str, NDArray[np.float64]]  # of each device that is present
    remainder_mw: NDArray[np.float64]  # what is left over; zero where nothing is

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


@dataclass(frozen=True, eq=False, repr=False)
class History(_Findings, Result):
    """A whole recording, window by window."""

    spans_s: NDArray[np.float64]  # [window, (start, end)]
    power_dbm: NDArray[np.float64]  # [window, device]; minus infinity where absent
    unknown_dbm: NDArray[np.float64]  # [window]
    devices: Sequence[DevicePower]  # the verdict on the recording as a whole
    unknown: Unknown | None  # at its strongest
    left_out: Mapping[str, str]  # the signatures that do not fit this sweep range, each with why
    name: str = ""  # the walk's
    unit: Unit = Unit.DBM

    @property
    def time_s(self) -> NDArray[np.float64]:
        """The middle of each window."""
        return np.asarray(self.spans_s.mean(axis=1))

    def share_of_time(self, name: str) -> float:
        column = [device.name for device in self.devices].index(name)
        return float(np.isfinite(self.power_dbm[:, column]).mean())

    def parts(self) -> list[str | Table]:
        return [self.table()]

    def figures(self) -> list[Chart]:
        return [self.chart()]

    def table(self) -> Table:
        rows: list[list[str | float]] = [
            [device.title, round(device.power_dbm, 1), f"{self.share_of_time(device.name):.0%}"]
            for device in self.present
        ]
        if self.unknown:
            where = f"{self.unknown.low_hz / MHZ:.0f} to {self.unknown.high_hz / MHZ:.0f} MHz"
            share = f"{np.isfinite(self.unknown_dbm).mean():.0%}"
            rows.append([f"Unknown, {where}", round(self.unknown.power_dbm, 1), share])
        return Table(["Device", f"Power ({self.unit})", "On the air"], rows)

    def chart(self) -> Chart:
        every = slice(None, None, ceil(len(self.time_s) / CHART_POINTS))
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
        return Chart("Power per device", "Time (s)", f"NNLS power ({self.unit})", layers)


@dataclass(frozen=True, eq=False, repr=False)
class Detections(Result):
    """What was on the air in several recordings."""

    histories: Sequence[History]  # one for each of `inputs.used`
    library: Library
    inputs: Inputs

    @property
    def warnings(self) -> list[str]:
        """Say which signatures were not looked for, with the generic ones in one line."""
        lines = []
        for left_out in (history.left_out for history in self.histories):
            generic = [name for name in left_out if self.library[name].generic]
            lines += [reason for name, reason in left_out.items() if name not in generic]
            if generic:
                lines.append(f"{len(generic)} of the generic signatures. {left_out[generic[0]]}")
        return [f"Left out: {line}" for line in dict.fromkeys(lines)]

    def table(self) -> Table:
        return devices_table(zip(map(str, self.inputs.used), self.histories, strict=True))

    def parts(self) -> list[str | Table]:
        return [self.table(), *self.warnings]

    def figures(self) -> list[Chart]:
        return [replace(each.chart(), title=each.name) for each in self.histories[:MAX_FIGURES]]


def devices_table(histories: Iterable[tuple[str, History]]) -> Table:
    """List what was found in several recordings. Each power has its own recording's unit."""
    rows = []
    for name, history in histories:
        found = history.table().rows
        rows += [[name, device, f"{power} {history.unit}", share] for device, power, share in found]
        rows += [] if found else [[name, "none", "", ""]]
    return Table(["Recording", "Device", "Power", "On the air"], rows)


@dataclass(frozen=True, eq=False)
class Track:
    """One device's power in short windows."""

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    power_dbm: NDArray[np.float64]
    weakest_dbm: float  # under this, a power says only that the device was faint
