"""`sightwalk transmit`: the paced packets that a radio measures."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from math import inf
from threading import Event

from sightwalk.core.cli.command import Output, positive, tell
from sightwalk.core.errors import InstrumentError
from sightwalk.core.radios.transmit import transmit
from sightwalk.core.system.network import Address
from sightwalk.core.system.signals import when_asked_to_end

DISCARD_PORT = 9


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("address", metavar="HOST[:PORT]", help="the receiver; the port is 9 unless given")
    add("--rate", type=positive(float), default=100.0, metavar="N", help="packets/s (default 100)")
    add("--bytes", type=positive(int), default=100, metavar="N", help="in each (default 100)")
    add("--seconds", type=positive(float), default=inf, metavar="N", help="default: until Ctrl+C")


def run(arguments: Namespace) -> Output:
    address, ending = _address(arguments.address), Event()
    with when_asked_to_end(ending.set):
        tell(f"Sending {arguments.rate:g} packets/s to {address}. Ctrl+C ends it.")
        done = transmit(address, arguments.rate, arguments.bytes, arguments.seconds, ending.is_set)
    unsent = f"; {done.unsent:,} more found the link down or busy" if done.unsent else ""
    return Output(f"Sent {done.sent:,} packets in {done.seconds:,.1f} s{unsent}.", asdict(done))


def _address(text: str) -> Address:
    place = text.removeprefix("udp://")
    try:
        has_port = ":" in place.rpartition("]")[2]
        return Address.parse(f"udp://{place}" if has_port else f"udp://{place}:{DISCARD_PORT}")
    except InstrumentError:
        raise InstrumentError(
            f"{text!r} is not an address. Write it like 192.168.1.2 or 192.168.1.2:9."
        ) from None
