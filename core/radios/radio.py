"""What the rest of Sightwalk may know of a radio. To add one, see docs/adding-instruments.md."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from sightwalk.core.measurements import Packets, Walk

ByteOrder = Literal["little", "big"]
BYTE_ORDERS: tuple[ByteOrder, ...] = ("little", "big")

# A record, when it came on the shared clock, and whether it is the first since an opening.
# A plain tuple, since the reading thread makes one for every packet.
Arrival = tuple[bytes, float, bool]


class Deframer(Protocol):
    """Finds whole records in the bytes of one connection. It has no port, clock or sleep."""

    @property
    def rejects(self) -> int:
        """Bad datagrams and stretches of junk, so far."""

    def feed(self, data: bytes) -> list[bytes]:
        """Take the next bytes of a stream, and give the records that they complete."""

    def datagram(self, data: bytes) -> list[bytes]:
        """Give the records of one datagram."""


@dataclass(eq=False)
class Decoder(ABC):
    """Turns one live stream into packets."""

    radio: "Radio"
    declined = ""  # why records that seem to be this radio's cannot be read, and the cure

    @abstractmethod
    def deframer(self) -> Deframer:
        """Make one for a new connection. It runs in the reading thread, so it must be quick."""

    @abstractmethod
    def decode(self, arrivals: list[Arrival], *, flush: bool) -> Packets:
        """Give packets with their times and flags. Unless `flush`, some may wait for later.

        It is also called when nothing has arrived, so that those which wait can be let go.
        """


@dataclass
class Port(ABC):
    """A radio's own device or serial port in this computer. Making one opens nothing."""

    path: str
    decoder: Decoder
    # `read` keeps these up to date. Another thread reads the details, so replace them whole.
    details: Mapping[str, Any] = field(default_factory=dict)  # for the walk, and for pre-flight
    fault: str = ""  # why no record can come though the port is open, and the cure
    starting: bool = False  # it is open, but has yet to find its radio

    @abstractmethod
    def read(self, wait_s: float) -> Generator[bytes, None, None]:
        """Yield b"" once open, then what comes, or b"" after `wait_s`. Raise if it has gone."""

    @abstractmethod
    def explain(self, error: OSError) -> str:
        """Give the cause and the cure of an error from `read`."""


class Advice(NamedTuple):
    """What pre-flight tells the technician to do about each fault."""

    slow: str
    lossy: str
    no_csi: str
    same_csi: str


@dataclass(frozen=True)
class Check:
    """One line of pre-flight."""

    name: str
    passed: bool
    finding: str
    fix: str = ""  # empty when it has passed


class Radio(ABC):
    """One kind of radio. Every radio has files; some are live too, by the network or a port."""

    name: str  # stored in walks, and the prefix of a source, as in NAME:PORT
    title: str  # as in "Atheros records"
    instrument: str  # as in "Atheros card at 192.168.1.1"
    levels: str  # what its dBm rests on, as a clause for the report
    advice: Advice
    port_example = ""  # for the help of --csi
    network_examples: Mapping[str, str] = {}  # its usual addresses, and what sends to each
    noun = "card"  # as in "The card is on channel 6"

    # A radio on a serial port is recognised by listening, since it shares USB IDs with much else.
    usb_ids: tuple[tuple[int, int], ...] = ()
    bauds: tuple[int, ...] = ()  # the likeliest first

    @abstractmethod
    def is_log(self, head: bytes) -> bool:
        """Tell from a file's first bytes whether it is a recording of this radio."""

    @abstractmethod
    def read_log(self, path: Path) -> Walk:
        """Read a file that `is_log` accepted, or raise FormatError with the cause and the cure."""

    def network_decoder(self) -> Decoder | None:
        """Make a decoder for udp:// and tcp://, if its records can come that way."""
        return None

    def port(self, path: str) -> Port | None:
        return None

    def recognises(self, heard: bytes) -> bool:
        """Tell whether what came from a serial port, at one of `bauds`, is from this radio."""
        return False

    def checks(self, packets: Packets, details: Mapping[str, Any]) -> list[Check]:
        """Give its own pre-flight checks. One that fails is taken to explain any lost packets."""
        return []

    def plugged_in(self) -> dict[str, str]:
        """Give each source that seems to be there, with why it cannot be opened, or else ""."""
        return {}

    def without_payloads(self, data: bytes) -> bytes:
        """Zero all in a raw stream that may be private, for a bug report."""
        return bytes(len(data))
