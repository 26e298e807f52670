"""Every radio that Sightwalk knows. Beside this, only the simulator looks inside their folders."""

from collections.abc import Iterable

from sightwalk.core.radios.atheros.radio import Atheros
from sightwalk.core.radios.esp32.radio import Esp32
from sightwalk.core.radios.feitcsi.radio import FeitCsi
from sightwalk.core.radios.intel5300.radio import Intel5300
from sightwalk.core.radios.nexmon.radio import Nexmon
from sightwalk.core.radios.radio import Decoder, Port, Radio

# Assumed where no radio is named: for a bare device path, for imported arrays, and by the
# simulator. Its log is the one that `export` writes.
DEFAULT_RADIO = Atheros()

RADIOS: list[Radio] = [
    DEFAULT_RADIO,
    Esp32(),
    Nexmon(),
    Intel5300(),
    FeitCsi(),
]


def radio_named(name: str) -> Radio:
    """Give the radio that a walk or a stream names, or else the default."""
    return next((radio for radio in RADIOS if radio.name == name), DEFAULT_RADIO)


def radio_title(name: str) -> str:
    """Name a radio for people. One that is not known here keeps the name that its walk gave."""
    return next((radio.title for radio in RADIOS if radio.name == name), name)


def radio_of_log(head: bytes) -> Radio | None:
    """Recognise a recording by its first bytes."""
    return next((radio for radio in RADIOS if radio.is_log(head)), None)


def network_decoders() -> list[Decoder]:
    return [decoder for radio in RADIOS if (decoder := radio.network_decoder())]


def port_named(source: str) -> Port:
    """Take NAME:PORT, or the bare path of the default radio's device."""
    prefix, _, path = source.partition(":")
    named = (radio.port(path) for radio in RADIOS if radio.name == prefix.lower())
    return next(named, None) or DEFAULT_RADIO.port(source)


def describe_levels(names: Iterable[str]) -> str:
    """Say what the dBm of these radios rests on."""
    radios = dict.fromkeys(map(radio_named, names))
    clauses = ", ".join(radio.levels for radio in radios)
    return clauses[0].upper() + clauses[1:]
