"""An analyzer on a serial port. It is written to only once chosen, and heard to be no radio."""

import time
from collections import deque
from contextlib import suppress
from math import inf

import serial

from sightwalk.core.capture.analyzers.driver import SLOW_SWEEP_S, Driver, WrongDriverError
from sightwalk.core.capture.analyzers.registry import DRIVERS, drivers_by_usb_id, split_source
from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.listening import listen, radios_on
from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.capture.sources.source import Source, Tap, Trouble, drain
from sightwalk.core.errors import InstrumentError, InterruptedStreamError
from sightwalk.core.measurements import Sweeps
from sightwalk.core.radios.radio import Radio
from sightwalk.core.system.clock import now
from sightwalk.core.system.devices import enlarge_buffer, explain_refusal, usb_id_of

READ_S = 0.05
CLOSING_PAUSE_S = 0.05  # a unit may lose a command that comes while it obeys the last


class AnalyzerSource(Source[Sweeps]):
    def __init__(
        self, name: str, tap: Tap | None, settings: SweepSettings | None, *, patient: bool
    ) -> None:
        super().__init__(name, tap)
        self._patient = patient
        self._drivers, self._port = split_source(name)
        self._settings = settings
        self._sweeps: deque[Sweeps] = deque()

    def take(self) -> Sweeps:
        """Give the sweeps up to any change of range."""
        sweeps = drain(self._sweeps)
        same = next((n for n, s in enumerate(sweeps) if not s.same_range(sweeps[0])), len(sweeps))
        self._sweeps.extendleft(reversed(sweeps[same:]))
        return Sweeps.join(sweeps[:same])

    def _serve(self) -> None:
        candidates = self._drivers or self._likeliest_first()
        # Opened once: a child process that starts meanwhile holds the port's lock for an instant.
        with self._open(candidates[0]) as port:
            self._refuse_radio(port, candidates)
            if self.stopping.is_set():
                return
            self.set_opened()
            for kind in candidates:
                port.baudrate = kind.BAUD
                with suppress(WrongDriverError):
                    self._run_driver(port, kind(self._settings))
                    return
        makes = " or ".join(kind.MAKE for kind in candidates)
        failure = InterruptedStreamError if self.up_since < inf else InstrumentError
        raise failure(
            f"No {makes} answers on {self._port}. "
            "Leave any menu on it, check the port, and set an RF Explorer to 500 kbps."
        )

    def _likeliest_first(self) -> list[type[Driver]]:
        likely = drivers_by_usb_id(self._port)
        return sorted(DRIVERS.values(), key=lambda kind: kind not in likely)

    def _open(self, kind: type[Driver]) -> serial.Serial:
        port = serial.Serial(self._port, kind.BAUD, timeout=READ_S, write_timeout=1, exclusive=True)
        enlarge_buffer(port)
        return port

    def _refuse_radio(self, port: serial.Serial, candidates: list[type[Driver]]) -> None:
        """Listen first, wherever a radio may have the port's USB ID."""
        usb_id = usb_id_of(self._port)
        ids = [usb_id] if usb_id else [kind.USB_ID for kind in candidates]
        if not (radios := [radio for each in ids for radio in radios_on(each)]):
            return
        heard = listen(port, radios, candidates, self.stopping.is_set, patient=self._patient)
        if isinstance(heard, Radio):
            self._patient = True  # the next try may restart it
            raise InstrumentError(
                f"{self._port} has an {heard.title}, not an analyzer. "
                f"Choose it as the radio, with {heard.name}:{self._port}."
            )

    def _run_driver(self, port: serial.Serial, driver: Driver) -> None:
        received, earlier_rejects = b"", self.rejects
        try:
            while not self.stopping.is_set():
                try:
                    if reply := driver.step(received, now()):
                        port.write(reply)
                        self.tap("to analyzer", reply)
                finally:
                    self._follow(driver)
                    self.rejects = earlier_rejects + driver.rejects
                received = port.read(1)
                received += port.read(port.in_waiting)
                self.tap("from analyzer", received)
        except OSError:
            raise InterruptedStreamError(f"{self._port} has gone. Check its cable.") from None
        with suppress(OSError):
            for command in driver.CLOSING_COMMANDS:
                port.write(command)
                time.sleep(CLOSING_PAUSE_S)

    def _follow(self, driver: Driver) -> None:
        if driver.instrument:
            self._drivers, self._settings = [type(driver)], driver.settings
            self.details, self.instrument = driver.details, driver.instrument
        if sweeps := driver.take():
            self._sweeps.extend(sweeps)
            self.set_working(float(sweeps[0].time_s[0]))
        elif driver.alarm:
            self.report(Trouble(StreamState.GONE, driver.alarm))
        elif driver.sweep_s > SLOW_SWEEP_S:
            self.set_working(driver.sweeping_since)

    def _explain(self, error: OSError) -> str:
        return explain_refusal(self._port, error.errno)
