"""Telling a radio from an analyzer on a serial port, by what it sends unasked."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle

import serial

from sightwalk.core.capture.analyzers.driver import Driver
from sightwalk.core.radios.radio import Radio
from sightwalk.core.radios.registry import RADIOS
from sightwalk.core.system.clock import now

# These are judgements.
QUIET_S = 0.5  # a board that opening has reset prints its boot text sooner than this
PATIENCE_S = 3.0  # for a board to boot; from its first bytes, to be tried at its likeliest rates
DWELL_S = 0.25  # at each baud rate
LIKELIEST_BAUDS = 3
POLL_S = 0.01


def radios_on(usb_id: tuple[int, int] | None) -> list[Radio]:
    """Give the radios that a port with this ID may have."""
    return [radio for radio in RADIOS if usb_id in radio.usb_ids]


def listen(
    port: serial.Serial,
    radios: Sequence[Radio],
    drivers: Sequence[type[Driver]],
    stopped: Callable[[], bool] = lambda: False,
    *,
    patient: bool,
) -> Radio | type[Driver] | None:
    """Give whichever is heard, or None if the port is silent or unintelligible.

    It begins at the port's own rate, and may leave it at another. If `patient`, it waits out a
    board that boots in silence.
    """
    likeliest = [baud for radio in radios for baud in radio.bauds[:LIKELIEST_BAUDS]]
    end, ever_heard = now() + (PATIENCE_S if patient else QUIET_S), False
    for baud in cycle([port.baudrate, *likeliest]):
        if baud != port.baudrate:
            with suppress(OSError, ValueError):  # not every bridge has every rate
                port.baudrate = baud
        heard, next_rate_at = b"", now() + DWELL_S if ever_heard else end
        while now() < next_rate_at and not stopped():
            time.sleep(POLL_S)
            heard += port.read(port.in_waiting)
            if radio := next((each for each in radios if each.recognises(heard)), None):
                return radio
            if driver := next((each for each in drivers if each.recognises(heard)), None):
                return driver
            if heard and not ever_heard:
                ever_heard, next_rate_at, end = True, now() + QUIET_S, now() + PATIENCE_S
        if stopped() or now() >= end:
            break
    return None
