"""All that the rest of Sightwalk knows of an Intel 5300."""

from types import MappingProxyType

from sightwalk.core.radios.intel5300 import log, record
from sightwalk.core.radios.intel5300.decoding import RSSI_OFFSET_DB
from sightwalk.core.radios.intel5300.live import Intel5300Decoder
from sightwalk.core.radios.radio import Advice, Decoder, Radio


class Intel5300(Radio):
    name = "intel5300"
    title = "Intel 5300"
    instrument = "Intel 5300 card"
    levels = f"an Intel 5300's dBm is its RSSI less its gain and {RSSI_OFFSET_DB} dB"
    network_examples = MappingProxyType({"tcp://192.168.1.2:8090": "log_to_server"})

    advice = Advice(
        slow="Send 100 packets/s with sightwalk transmit, at 802.11n rates and unencrypted: "
        "the card measures no others.",
        lossy="Send fewer packets, and send the output of log_to_server to /dev/null so that it "
        "keeps up.",
        no_csi="Load the CSI Tool's driver: sudo modprobe iwlwifi connector_log=0x1",
        same_csi="Load the CSI Tool's driver and its firmware again.",
    )

    is_log = staticmethod(record.is_log)
    read_log = staticmethod(log.read_log)
    without_payloads = staticmethod(record.without_payloads)

    def network_decoder(self) -> Decoder:
        return Intel5300Decoder(self)
