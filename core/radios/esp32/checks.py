"""Whether the serial line, and not the air, is losing packets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sightwalk.core.measurements import Packets
from sightwalk.core.radios.clock import clock_steps_us
from sightwalk.core.radios.radio import Check

NAME = "Serial line"
BITS_PER_BYTE = 10  # with the start and stop bits
_FASTER_BAUDS = (921_600, 2_000_000, 3_000_000)

# These are judgements, as shares of the time that the line is in use.
_BUSY = 0.5  # a board that drops each packet which finds the line in use is at least this busy
_FULL = 0.95
_IMPOSSIBLE = 1.1  # so the baud rate is not what limits this port
_COMFORTABLE = 0.85

_MIN_LOSS = 0.02
_EVEN = 0.95  # a short step over the mean one, where no packet is missing
_PAUSE_S = 0.5  # a longer silence says nothing of the line


def check_line(packets: Packets, details: Mapping[str, Any]) -> list[Check]:
    """Where the firmware does not show its losses, a full line and uneven steps do."""
    baud, line_bytes = details.get("baud"), details.get("line_bytes")
    steps_s = clock_steps_us(packets.header["clock_us"]) / 1e6
    flowing = (steps_s >= 0) & (steps_s < _PAUSE_S)
    if not (baud and line_bytes and steps_s[flowing].sum()):
        return []
    most_hz = baud / BITS_PER_BYTE / line_bytes
    rate_hz = flowing.sum() / steps_s[flowing].sum()
    sent_hz = rate_hz * (1 + packets.header["lost"][1:][flowing].mean())
    used, losing = rate_hz / most_hz, sent_hz > (1 + _MIN_LOSS) * max(rate_hz, most_hz)
    if used > _IMPOSSIBLE:
        return [Check(NAME, True, "Not limited by a baud rate.")]
    skipping = rate_hz * np.quantile(steps_s[flowing], 0.25) < _EVEN
    if not ((used > _FULL and skipping) or (losing and used > _BUSY)):
        return [Check(NAME, True, f"{baud:,} baud, with room for {most_hz:,.0f} packets/s.")]
    finding = f"The baud rate is losing packets, not the air: {baud:,} carries {most_hz:,.0f}/s"
    finding += f", and {sent_hz:,.0f} or more are sent." if losing else ", and is full."
    needed = baud * max(sent_hz / most_hz, 1) / _COMFORTABLE
    cures = [
        f"Set CONFIG_ESP_CONSOLE_UART_BAUDRATE to {faster} on the receiver"
        for faster in _FASTER_BAUDS
        if faster > needed
    ]
    fewer = f"CONFIG_SEND_FREQUENCY to {max(1, int(_COMFORTABLE * most_hz))} on the sender"
    fix = f"{cures[0]}, or {fewer}" if cures else f"Set {fewer}"
    return [Check(NAME, False, finding, f"{fix}, and flash it again.")]
