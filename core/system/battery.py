"""How long the laptop will last."""

from dataclasses import dataclass

LOW_PERCENT = 10
LOW_S = 900


@dataclass(frozen=True)
class Battery:
    percent: float
    seconds_left: float | None  # unknown while plugged in, and for a while after
    plugged_in: bool

    @property
    def charge(self) -> str:
        return f"{self.percent:.0f}%"

    @property
    def low(self) -> bool:
        short = self.seconds_left is not None and self.seconds_left < LOW_S
        return not self.plugged_in and (short or self.percent < LOW_PERCENT)


def read_battery() -> Battery | None:
    """Give None on a computer that has none."""
    import psutil  # not needed until the window is up

    try:
        state = psutil.sensors_battery()
    except OSError:  # Linux with no power supplies listed at all
        return None
    if state is None:
        return None
    left_s = float(state.secsleft) if state.secsleft > 0 else None
    return Battery(state.percent, left_s, bool(state.power_plugged))
