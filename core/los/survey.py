"""What kind of stream a walk holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sightwalk.core.errors import NotEnoughDataError, SightwalkError
from sightwalk.core.los.windows import (
    THINNED_ABOVE,
    USUAL_RATE_HZ,
    Fits,
    Layout,
    WindowRule,
    layout_at,
)
from sightwalk.core.measurements import Walk

_SAMPLE = 8192  # packets in a row
_SLOWEST_RATE_HZ = 1.0


@dataclass(frozen=True)
class Survey:
    """What a walk's stream is like, from headers taken all along it."""

    layouts: dict[Layout, int]  # packets with CSI, by their subcarriers
    rate_hz: float

    @classmethod
    def of(cls, walk: Walk) -> "Survey":
        layouts: dict[Layout, int] = {}
        steps_s = [np.empty(0)]
        for start in range(0, len(walk.packets), max(_SAMPLE, len(walk.packets) // 8)):
            headers = walk.packets.without_csi(slice(start, start + _SAMPLE))
            headers = headers[headers.usable & headers.has_csi]
            steps_s.append(np.diff(headers.time_s))
            for tones, count in enumerate(np.bincount(headers.shape[:, 0])):
                if count:
                    layout = layout_at(headers, tones)
                    layouts[layout] = layouts.get(layout, 0) + int(count)
        step_s = np.concatenate(steps_s)
        usual_s = step_s[step_s <= max(0.5, 3 * np.median(step_s))] if len(step_s) else step_s
        return cls(layouts, len(usual_s) / usual_s.sum() if usual_s.sum() else 0.0)

    @classmethod
    def with_csi(cls, walk: Walk) -> "Survey":
        if not (survey := cls.of(walk)).layouts:
            raise NotEnoughDataError(
                f"{walk.name} has no packets with CSI. Check that the card is connected, and that "
                "the transmitter has the CSI driver."
            )
        return survey


def why_no_window(
    walk: Walk, rule: WindowRule, fits: Fits, mismatch: Callable[[Layout, str], SightwalkError]
) -> SightwalkError:
    layouts = Survey.with_csi(walk).layouts
    if not any(map(fits, layouts)):
        return mismatch(max(layouts, key=layouts.__getitem__), walk.name)
    return NotEnoughDataError(
        f"{walk.name} never has {rule.packets} packets with CSI in a row, which one window takes. "
        f"Record for longer, at about {rule.rate_hz:.0f} packets a second."
    )


def training_rate_hz(surveys: Sequence[Survey]) -> float:
    """Take the walks' own rate, unless it is so fast that a window would see no movement."""
    rate_hz = float(np.median([survey.rate_hz for survey in surveys]))
    if rate_hz < _SLOWEST_RATE_HZ:
        raise NotEnoughDataError(
            f"These walks have only {rate_hz:.1f} packets with CSI a second. "
            f"Record with the transmitter sending about {USUAL_RATE_HZ:.0f}."
        )
    return USUAL_RATE_HZ if rate_hz > THINNED_ABOVE * USUAL_RATE_HZ else round(rate_hz, 1)
