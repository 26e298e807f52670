"""A live radio: a transport brings its bytes, and a decoder makes packets of them."""

from abc import ABC, abstractmethod
from collections import deque

from sightwalk.core.capture.sources.source import Source, Tap, drain
from sightwalk.core.measurements import Packets
from sightwalk.core.radios.radio import Arrival, Decoder, Deframer

MAX_WAITING_RECORDS = 8192  # a judgement: 1.6 s at 5,000 packets/s. Past it, reading pauses

Deframers = dict[Decoder, Deframer]  # of one connection


class Transport(ABC):
    """Brings bytes, and knows the state of the line. It knows no radio."""

    name: str

    @abstractmethod
    def serve(self, source: "PacketSource") -> None:
        """Open, and read into `source` until it is stopping. Raise if that fails."""

    @abstractmethod
    def explain(self, error: OSError) -> str:
        """Give the cause and the cure of an error from `serve`."""


class PacketSource(Source[Packets]):
    """Given several decoders, it stays with the first that finds a record.

    The thread only finds records and notes when they came, since a card's queue is short.
    They are decoded, many at a time, by whoever calls `take`.
    """

    def __init__(self, transport: Transport, *decoders: Decoder, tap: Tap | None = None) -> None:
        super().__init__(transport.name, tap)
        self.decoders = decoders
        self.radio = decoders[0].radio.name if len(decoders) == 1 else ""
        self.reopened = True  # the next record is the first since an opening
        self._transport = transport
        self._arrivals: deque[Arrival] = deque()

    def take(self) -> Packets:
        arrivals = drain(self._arrivals)  # first: with any record, there is only one decoder
        return self.decoders[0].decode(arrivals, flush=self.stopping.is_set())

    def new_deframers(self) -> Deframers:
        return {decoder: decoder.deframer() for decoder in self.decoders}

    def find_records(
        self, deframers: Deframers, data: bytes, *, is_datagram: bool = False
    ) -> list[bytes]:
        """One radio's values can pass for another's record, but only among much junk."""
        self.tap("csi", data)
        before = min(deframers[decoder].rejects for decoder in self.decoders)
        found = {
            decoder: deframers[decoder].datagram(data)
            if is_datagram
            else deframers[decoder].feed(data)
            for decoder in self.decoders
        }
        best = min(found, key=lambda decoder: (not found[decoder], deframers[decoder].rejects))
        self.rejects += max(0, deframers[best].rejects - before)
        if found[best]:
            self.decoders, self.radio = (best,), best.radio.name
        return found[best]

    def accept(self, records: list[bytes], at: float) -> None:
        for record in records:
            self._arrivals.append((record, at, self.reopened))
            self.reopened = False
        while len(self._arrivals) > MAX_WAITING_RECORDS and not self.stopping.wait(0.005):
            pass

    def _serve(self) -> None:
        self._transport.serve(self)

    def _explain(self, error: OSError) -> str:
        return self._transport.explain(error)
