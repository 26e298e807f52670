"""What a method finds: in one window, over a walk, and over several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Chart, Line, Points, Result, Table
from sightwalk.core.interference.channel_use import (
    MAX_ROWS,
    ChannelUse,
    advice,
    channels_table,
    link_advice,
)
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signature import MHZ, WIFI
from sightwalk.core.interference.spectrum import trace_line
from sightwalk.core.interference.unknowns import Unknown, overlap
from sightwalk.core.measurements import Unit, to_dbm
from sightwalk.core.measurements.channels import Channel
from sightwalk.core.walks.catalogue.inputs import Inputs

WINDOW_S = 10.0  # of the sweeps behind one verdict
RECENT_S = 1.0  # of the sweeps behind a hot/cold reading
FALSE_ALARM_RATE = 0.05  # of naming any device in a window that holds none
CHART_POINTS = 2000
MAX_FIGURES = 6
MAX_CHARTED_UNKNOWNS = 6

SHARE_OF_TIME = "Share of time"
SHARE_OF_TIME_HELP = (
    f"Share of time is, for a named device, the share of the {WINDOW_S:.0f} s windows that named "
    "it; for an unknown, the share of the sweeps that caught it sending."
)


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
    evidence: float  # in nats, on the scale of a log-likelihood ratio
    generic: bool = False
    recent_dbm: float = -np.inf  # over the newest second or so
    band_hz: tuple[float, float] = (0.0, np.inf)  # where its signature has its power

    @property
    def title(self) -> str:
        return f"{self.name} (generic)" if self.generic else self.name


class _Findings:
    devices: Sequence[DevicePower]
    unknowns: Sequence[Unknown]

    def __post_init__(self) -> None:
        """Never call a device absent under a level that unexplained energy in its band is over."""
        devices = list(self.devices)
        for n, device in enumerate(devices):
            for unknown in () if device.present else self.unknowns:  # strongest first
                if overlap(device.band_hz, unknown.band_hz):
                    limit_dbm = max(device.weakest_dbm, unknown.power_dbm)
                    devices[n] = replace(device, weakest_dbm=limit_dbm)
                    break
        object.__setattr__(self, "devices", devices)

    @property
    def present(self) -> list[DevicePower]:
        """The devices that were heard, strongest first."""
        return sorted((d for d in self.devices if d.present), key=lambda d: -d.power_dbm)

    @property
    def unknown(self) -> Unknown | None:
        """The strongest of the unknowns."""
        return self.unknowns[0] if self.unknowns else None

    @property
    def interferers(self) -> list[DevicePower | Unknown]:
        """All that was heard but the generic Wi-Fi channels, named or not, strongest first."""
        named = [d for d in self.present if not (d.generic and d.name in WIFI)]
        heard: list[DevicePower | Unknown] = [*named, *self.unknowns]
        return sorted(heard, key=lambda each: -each.power_dbm)


@dataclass(frozen=True, eq=False)
class Detection(_Findings):
    start_s: float
    end_s: float
    devices: Sequence[DevicePower]  # all that fit this sweep range, in the library's order
    unknowns: Sequence[Unknown]  # strongest first
    frequency_hz: NDArray[np.float64]
    measured_mw: NDArray[np.float64]  # [bin]: the mean over the window
    background_mw: NDArray[np.float64]  # the floor, and the traffic that is normally there
    shares_mw: Mapping[str, NDArray[np.float64]]  # of each device that is present
    remainder_mw: NDArray[np.float64]  # what is left over; zero where nothing is
    channels: Sequence[ChannelUse] = ()  # those that the sweep covers, from the lowest up

    def __getitem__(self, name: str) -> DevicePower:
        return {device.name: device for device in self.devices}[name]

    def chart(self, unit: Unit = Unit.DBM) -> Chart:
        hz, measured_dbm = self.frequency_hz, to_dbm(self.measured_mw)
        bottom = float(np.nanmin(measured_dbm)) - 4

        def over_bottom(power_mw: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.where(to_dbm(power_mw) > bottom - 10, to_dbm(power_mw), np.nan)

        layers: list[Line | Points] = [
            trace_line(hz, measured_dbm, "Measured", "text"),
            trace_line(hz, to_dbm(self.background_mw), "Background", "muted"),
            *(
                trace_line(hz, over_bottom(self.shares_mw[device.name]), device.name, ink)
                for ink, device in enumerate(self.devices)
                if device.present
            ),
            Points(
                hz / MHZ,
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
    devices: Sequence[DevicePower]  # the verdict on the recording as a whole
    left_out: Mapping[str, str]  # the signatures that do not fit this sweep range, each with why
    unknowns: Sequence[Unknown] = ()  # strongest first
    unknown_dbm: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 0)))  # likewise
    channels: Sequence[ChannelUse] = ()
    link: Channel | None = None  # the channel of the walk's own link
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
        return [self.table(), *self.channel_parts()]

    def channel_parts(self) -> list[str | Table]:
        if not self.channels:
            return []
        return [channels_table(self.channels, self.unit, MAX_ROWS), *filter(None, [self.advice])]

    @property
    def advice(self) -> str:
        """Say which channel to use, and what overlaps the link's own."""
        return f"{advice(self.channels)} {link_advice(self, self.link)}".strip()

    def figures(self) -> list[Chart]:
        return [self.chart()]

    def table(self) -> Table:
        """List the user's own devices first, then the unknowns, then the generic signatures."""
        shares = [(d, self.share_of_time(d.name)) for d in self.present]
        heard: list[tuple[DevicePower | Unknown, float]] = [
            *(pair for pair in shares if not pair[0].generic),
            *((unknown, unknown.share_of_time) for unknown in self.unknowns),
            *(pair for pair in shares if pair[0].generic),
        ]
        rows: list[list[str | float]] = [
            [each.title, round(each.power_dbm, 1), _percent(share)] for each, share in heard
        ]
        return Table(["Device", f"Power ({self.unit})", SHARE_OF_TIME], rows)

    def chart(self) -> Chart:
        # Windows are drawn as steps. Where sweeps are missing between two, the line breaks.
        every = ceil(len(self.spans_s) / CHART_POINTS)
        first = np.arange(0, len(self.spans_s), every)
        start_s, end_s = self.spans_s[first, 0], np.maximum.reduceat(self.spans_s[:, 1], first)
        usual_s = max(np.quantile(end_s - start_s, 0.25), every * WINDOW_S)
        end_s = np.minimum(end_s, start_s + 1.6 * usual_s)  # a longer window holds a gap
        pause_s = np.r_[start_s[1:] - end_s[:-1], 0]
        broken = pause_s > usual_s / every / 3
        time_s = np.c_[start_s, end_s, end_s].ravel()

        def steps(power_dbm: NDArray[np.float64]) -> NDArray[np.float64]:
            level = np.maximum.reduceat(power_dbm, first)
            level = np.where(np.isfinite(level), level, np.nan)
            return np.ravel([level, level, np.where(broken, np.nan, level)], order="F")

        layers = [
            Line(time_s, steps(self.power_dbm[:, ink]), device.name, ink)
            for ink, device in enumerate(self.devices)
            if device.present
        ]
        layers += [
            Line(time_s, steps(self.unknown_dbm[:, n]), each.name, len(self.devices) + n, True)
            for n, each in enumerate(self.unknowns[:MAX_CHARTED_UNKNOWNS])
        ]
        return Chart("Power per device", "Time (s)", f"NNLS power ({self.unit})", layers)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "under 1%"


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
        return [*self.findings(), *self.warnings]

    def findings(self) -> list[str | Table]:
        """Give what was heard, then one recording's channels in full, or a line for each."""
        if len(self.histories) == 1:
            return [self.table(), *self.histories[0].channel_parts()]
        named = zip(self.inputs.used, self.histories, strict=True)
        return [self.table(), *(f"{file}: {each.advice}" for file, each in named if each.advice)]

    def figures(self) -> list[Chart]:
        return [replace(each.chart(), title=each.name) for each in self.histories[:MAX_FIGURES]]


def devices_table(histories: Iterable[tuple[str, History]]) -> Table:
    """List what was found in several recordings. Each power has its own recording's unit."""
    rows = []
    for name, history in histories:
        found = history.table().rows
        rows += [[name, device, f"{power} {history.unit}", share] for device, power, share in found]
        rows += [] if found else [[name, "none", "", ""]]
    return Table(["Recording", "Device", "Power", SHARE_OF_TIME], rows)


@dataclass(frozen=True, eq=False)
class Track:
    """One device's power in short windows."""

    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    power_dbm: NDArray[np.float64]
    weakest_dbm: float  # under this, a power says only that the device was faint
