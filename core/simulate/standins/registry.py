"""The stand-in for each live radio, by the way in which it connects."""

from typing import Any

from sightwalk.core.simulate.standins.cards import DeviceCard, TcpCard, UdpCard
from sightwalk.core.simulate.standins.esp32 import Esp32Board
from sightwalk.core.simulate.standins.intel5300 import Intel5300Forwarder
from sightwalk.core.simulate.standins.nexmon import NexmonPipe, NexmonRelay

PORT = "port"

# By `Radio.name`, then by "udp", "tcp" or PORT, the usual way first. Each is a StandIn that is
# made from a walk and an Address or a Path, and has `mute`, `inject` and `with_quirks`.
STAND_INS: dict[str, dict[str, Any]] = {
    "atheros": {"udp": UdpCard, "tcp": TcpCard, PORT: DeviceCard},
    "esp32": {PORT: Esp32Board},
    "nexmon": {"udp": NexmonRelay, "tcp": NexmonPipe},
    "intel5300": {"tcp": Intel5300Forwarder},
}
