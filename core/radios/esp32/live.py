"""Lines as they arrive from a board on a serial port, which is never written to."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from math import inf

import numpy as np
import serial

from sightwalk.core.errors import InstrumentError, InterruptedStreamError
from sightwalk.core.measurements import Packets
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.esp32.flags import LineFlagger
from sightwalk.core.radios.esp32.lines import MARK, Lines, has_record, read_lines, split_complete
from sightwalk.core.radios.live import NO_PACKETS, LiveTimes
from sightwalk.core.radios.radio import Arrival, Decoder, Port, Radio
from sightwalk.core.system.clock import now
from sightwalk.core.system.devices import explain_refusal, open_to_listen, usb_id_of

# csi_recv's, console_test's and ESP-IDF's own, and then those that people change to.
BAUDS = (921_600, 2_000_000, 115_200, 1_500_000, 1_000_000, 460_800, 3_000_000, 230_400)
OWN_USB_PORT = (0x303A, 0x1001)  # the chip's, on which the baud rate means nothing

_TEXT = bytes(range(32, 127)) + b"\t\r\n\x1b"
_RESTARTED = "The ESP32 restarted. If it does so again, check its cable and its power."

# These are judgements.
_POLL_S = 0.005  # Linux stops reading a port that has 4 KiB waiting, which takes 14 ms at most
_GATHER_S = 0.05  # decoding costs by the block
_BOOT_S = 2.5  # from a reset to the first line, at most
_MIN_BOOT_S = 0.2
_GARBLED_S = 0.4  # the ROM's text is garbled too, at any rate but 115,200, but is soon over
_REFUSED_S = 1.0  # of lines, none of them good
_LINES_MEASURED = 64  # for their length


class LineDeframer:
    """Log lines are expected. A reject is a line that was refused, or a stretch of noise."""

    def __init__(self, watch: Callable[[Lines], None]) -> None:
        self.rejects = 0
        self._watch = watch
        self._held = b""
        self._in_noise = False

    def feed(self, data: bytes) -> list[bytes]:
        text, self._held = split_complete(self._held + data)
        good, refused, noisy = [], 0, bool(data.translate(None, _TEXT))
        if MARK in text:
            self._watch(lines := read_lines(text))
            good, refused = lines.records(), lines.refusals.total()
        self.rejects += refused or (noisy and not self._in_noise)
        self._in_noise = noisy
        return good

    def datagram(self, data: bytes) -> list[bytes]:
        return self.feed(data + b"\n")


class Esp32Decoder(Decoder):
    def __init__(self, radio: Radio, watch: Callable[[Lines], None] = lambda _: None) -> None:
        super().__init__(radio)
        self._watch = watch
        self._times = LiveTimes()
        self._flagger = LineFlagger()

    def deframer(self) -> LineDeframer:
        return LineDeframer(self._watch)

    def decode(self, arrivals: list[Arrival], *, flush: bool) -> Packets:
        if not arrivals:
            return NO_PACKETS
        records, arrival_s, _ = zip(*arrivals, strict=True)
        packets = read_lines(b"".join(records)).packets
        self._flagger.mark(packets.header)
        return self._times.set(packets, np.array(arrival_s))


class BaudSearch:
    """Stays at a rate until it proves wrong. It has no port, clock or sleep."""

    _recent: bytes  # at this rate
    _noise_from: float

    def __init__(self, bauds: tuple[int, ...], at: float) -> None:
        self.found = False
        self.hopeless = False  # every rate has given noise
        self.noise_at = -inf
        self._bauds = bauds
        self._tries = self._noisy_tries = 0
        self._listen_from(at)

    @property
    def baud(self) -> int:
        return self._bauds[self._tries % len(self._bauds)]

    def hear(self, data: bytes, at: float) -> None:
        self._recent = self._recent[-256:] + data
        self.found = self.found or has_record(self._recent)
        if self.found:
            self.hopeless = False
        elif len(data.translate(None, _TEXT)) > len(data) / 10:
            self._noise_from, self.noise_at = min(self._noise_from, at), at
            self._heard_at = at
            if at - self._noise_from > _GARBLED_S:
                self._noisy_tries += 1
                self.hopeless = self._noisy_tries >= max(len(self._bauds), 3)
                self._try_next(at)
        elif data:
            self._heard_at = at
        # A wrong rate gives noise, so silence is seldom its fault: the others get only a glance.
        elif at - self._heard_at > (_BOOT_S if self._deserves_patience else _GARBLED_S / 2):
            self._try_next(at)

    @property
    def _deserves_patience(self) -> bool:
        return self.baud == self._bauds[0] or self._heard_at > self._tried_at

    def _try_next(self, at: float) -> None:
        self._tries += 1
        self._listen_from(at)

    def _listen_from(self, at: float) -> None:
        self._recent, self._noise_from = b"", inf
        self._tried_at = self._heard_at = at


class Esp32Port(Port):
    """Takes PORT, or PORT@BAUD."""

    def __init__(self, radio: Radio, name: str) -> None:
        path, _, self._stated_baud = name.partition("@")
        super().__init__(path, Esp32Decoder(radio, self._follow))
        self._bauds: tuple[int, ...] = BAUDS
        self._begin()

    def read(self, wait_s: float) -> Generator[bytes, None, None]:
        search = BaudSearch(self._bauds_to_try(), opened_at := now())
        with open_to_listen(self.path, search.baud) as port:
            self._begin()
            self._has_baud = usb_id_of(self.path) != OWN_USB_PORT
            yield b""
            while True:
                data, at = self._gather(port, min(wait_s, _GATHER_S)), now()
                if not search.found:
                    self._search(search, port, data, at)
                self.starting = not self._last and at - max(opened_at, search.noise_at) < _BOOT_S
                self._measure(data)
                yield data
                if self.fault == _RESTARTED:
                    self.fault = ""

    def explain(self, error: OSError) -> str:
        return explain_refusal(self.path, error.errno)

    def _begin(self) -> None:
        self.starting, self.fault = True, ""
        self._last: tuple[int, float] | None = None  # a packet's clock, and when it came
        self._refused_from = inf
        self._bytes = self._lines = 0

    def _bauds_to_try(self) -> tuple[int, ...]:
        if not self.path:
            raise InstrumentError("Give the ESP32's port, as in esp32:/dev/ttyUSB0 or esp32:COM3.")
        if not self._stated_baud:
            return self._bauds
        if not (self._stated_baud.isdecimal() and 9600 <= float(self._stated_baud) <= 12_000_000):
            raise InstrumentError(
                f"{self._stated_baud!r} is no baud rate. "
                f"Give one as in esp32:{self.path}@921600, or leave it out."
            )
        return (int(self._stated_baud),)

    def _gather(self, port: serial.Serial, seconds: float) -> bytes:
        data, end = b"", now() + seconds
        try:
            while now() < end:
                data += (more := port.read(2**16))
                if len(more) < 2048:
                    time.sleep(_POLL_S)
        except OSError:
            if not data:  # otherwise the next read fails too
                raise InterruptedStreamError(f"{self.path} has gone. Check its cable.") from None
        return data

    def _search(self, search: BaudSearch, port: serial.Serial, data: bytes, at: float) -> None:
        search.hear(data, at)
        if search.found:
            self._bauds, self.fault = tuple(dict.fromkeys([search.baud, *BAUDS])), ""
            self.details = {"baud": search.baud} if self._has_baud else {}
        elif b"csi_send:" in data:
            self.fault = f"{self.path} has the sender. Choose the board that runs csi_recv."
        elif search.hopeless:
            self.fault = f"What comes from {self.path} is not an ESP32's CSI at " + (
                f"{search.baud:,} baud. Leave out @{search.baud}, and the rate will be found."
                if self._stated_baud
                else "any usual baud rate. Check the port, or add its rate, as in @1152000."
            )
        if port.baudrate != search.baud:
            with suppress(OSError, ValueError):  # not every bridge has every rate
                port.baudrate = search.baud

    def _measure(self, data: bytes) -> None:
        """Find what a packet takes on the wire, with its share of the log lines."""
        lines = data.count(MARK)
        self._bytes, self._lines = self._bytes + len(data), self._lines + lines
        if not self._lines:
            self._bytes = 0
        elif self._lines >= (_LINES_MEASURED if "line_bytes" in self.details else 16):
            line_bytes = self._bytes / self._lines
            if abs(line_bytes - self.details.get("line_bytes", 0)) > 0.02 * line_bytes:
                self.details = {**self.details, "line_bytes": round(line_bytes)}
            self._bytes = self._lines = 0

    def _follow(self, lines: Lines) -> None:
        """See from what the deframer finds whether the board has restarted, or is unreadable."""
        at, clock_us = now(), lines.packets.header["clock_us"].astype(np.int64)
        if len(clock_us):
            self.fault = _RESTARTED if self._has_restarted(int(clock_us[0]), at) else ""
            self._last, self._refused_from = (int(clock_us[-1]), at), inf
            if self.details.get("firmware") != lines.firmware:
                self.details = {**self.details, "firmware": lines.firmware}
        elif lines.refusals:
            self._refused_from = min(self._refused_from, at)
            if at - self._refused_from > _REFUSED_S and not self.fault:
                ((refusal, _),) = lines.refusals.most_common(1)
                self.fault = (
                    f"The ESP32's lines cannot be used, for {refusal.cause}. {refusal.cure}"
                )

    def _has_restarted(self, clock_us: int, at: float) -> bool:
        """A clock also goes back when it wraps, and with no pause when a line is damaged."""
        if not self._last:
            return False
        step_us, pause_s = clock_us - self._last[0], at - self._last[1]
        return step_us < 0 and _MIN_BOOT_S < pause_s < step_us % CLOCK_WRAP_US / 1e6 - _BOOT_S
