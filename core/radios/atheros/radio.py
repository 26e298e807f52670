"""All that the rest of Sightwalk knows of an Atheros card."""

import errno
from types import MappingProxyType

from sightwalk.core.radios.atheros import deframer, log, record
from sightwalk.core.radios.atheros.live import CSI_DEVICE, AtherosDecoder, AtherosDevice
from sightwalk.core.radios.radio import Advice, Decoder, Port, Radio
from sightwalk.core.system.devices import may_open


class Atheros(Radio):
    name = "atheros"
    title = "Atheros"
    instrument = "Atheros card"
    port_example = str(CSI_DEVICE)
    network_examples = MappingProxyType(
        {"udp://192.168.1.2:1234": "forward_csi.py", "tcp://192.168.1.2:6767": "client_main"}
    )
    log_name = log.LOG_NAME

    noise_floor_dbm = record.NOISE_FLOOR_DBM
    levels = f"an Atheros card's dBm is its RSSI over an assumed floor of {noise_floor_dbm} dBm"
    # 802.11n sends the upper half of a 40 MHz channel a quarter turn ahead. The card leaves that
    # in its CSI, and so does a walk.
    upper_half_turn = 1j

    advice = Advice(
        slow="Send 100 packets/s: run sightwalk transmit on the transmitter.",
        lossy="Start closer to the transmitter, or send fewer packets.",
        no_csi="The transmitter needs the patched driver too, and 3x3 does not work at 40 MHz.",
        same_csi="Load the driver again, and check that the card is an AR93xx, AR94xx or AR95xx.",
    )

    is_log = staticmethod(log.is_log)
    read_log = staticmethod(log.read_log)
    write_log = staticmethod(log.write_log)
    log_origin_s = staticmethod(log.log_origin_s)
    without_payloads = staticmethod(deframer.without_payloads)

    def network_decoder(self) -> Decoder:
        return AtherosDecoder(self)

    def port(self, path: str) -> Port:
        return AtherosDevice(path, AtherosDecoder(self))

    def plugged_in(self) -> dict[str, str]:
        if not CSI_DEVICE.exists():
            return {}
        port, refused = self.port(str(CSI_DEVICE)), OSError(errno.EACCES, "")
        return {port.path: "" if may_open(port.path, writing=False) else port.explain(refused)}
