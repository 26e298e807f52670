"""All that the rest of Sightwalk knows of a Nexmon receiver."""

from types import MappingProxyType

from sightwalk.core.radios.nexmon import datagram, log
from sightwalk.core.radios.nexmon.live import NexmonDecoder
from sightwalk.core.radios.radio import Advice, Decoder, Radio


class Nexmon(Radio):
    name = "nexmon"
    title = "Nexmon"
    instrument = "Nexmon receiver"
    noun = "receiver"
    levels = "a Nexmon receiver's dBm is its firmware's own RSSI"
    # A relayed datagram is still addressed to 255.255.255.255, which only 0.0.0.0 hears.
    network_examples = MappingProxyType(
        {
            f"udp://0.0.0.0:{datagram.PORT}": "relayed datagrams",
            "tcp://192.168.1.2:50005": "tcpdump piped to nc",
        }
    )

    advice = Advice(
        slow="Send 100 packets/s with sightwalk transmit, and check the channel and the filters "
        "given to makecsiparams.",
        lossy="Start closer to the transmitter, and give makecsiparams -b 0x88 so that only its "
        "data frames are measured.",
        no_csi="Set the extractor again, with nexutil and makecsiparams.",
        same_csi="The firmware may have crashed. Load it again, or restart the receiver.",
    )

    is_log = staticmethod(log.is_log)
    read_log = staticmethod(log.read_log)
    without_payloads = staticmethod(datagram.without_payloads)

    def network_decoder(self) -> Decoder:
        return NexmonDecoder(self)
