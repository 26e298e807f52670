"""A radio's bytes from its own device or serial port in this computer."""

from contextlib import closing
from math import inf

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.sources.packets import PacketSource, Transport
from sightwalk.core.capture.sources.source import WAIT_S, Trouble
from sightwalk.core.radios.radio import Port
from sightwalk.core.system.clock import now


class PortTransport(Transport):
    def __init__(self, port: Port) -> None:
        self.name, self._port = port.path, port

    def serve(self, source: PacketSource) -> None:
        port, deframers = self._port, source.new_deframers()
        with closing(port.read(WAIT_S)) as reads:
            data, heard_at = next(reads), now()  # opens it
            source.instrument, source.reopened = port.decoder.radio.instrument, True
            source.set_opened()
            while True:
                at, records = now(), source.find_records(deframers, data) if data else []
                source.details = port.details
                if port.fault:
                    state = StreamState.GONE if source.up_since < inf else StreamState.FAILED
                    source.report(Trouble(state, port.fault, heard_at, backdated=True))
                if records or not (port.fault or port.starting):
                    source.set_working(at)
                if records:
                    source.accept(records, heard_at := at)
                if source.stopping.is_set():
                    return
                data = next(reads)

    def explain(self, error: OSError) -> str:
        return self._port.explain(error)
