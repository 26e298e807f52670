"""All that the rest of Sightwalk knows of an ESP32."""

import re

from sightwalk.core.radios.esp32 import checks, lines, live, log
from sightwalk.core.radios.esp32.fields import MAC
from sightwalk.core.radios.radio import Advice, Port, Radio
from sightwalk.core.system.devices import CP2102

# A record, as far as it is numbers. Log lines name networks and addresses, even inside a record.
_NUMBERS = re.compile(
    rb'%s,(?:%s|\w+(?=,%s)|[\w+/]{64,}=*|[-\d,. "\[\]])*+\r*\n?' % (lines.MARK, MAC, MAC)
)


class Esp32(Radio):
    name = "esp32"
    title = instrument = "ESP32"
    noun = "board"
    port_example = "esp32:PORT[@BAUD]"
    levels = "an ESP32's dBm is the RSSI that its chip reports"

    usb_ids = (
        live.OWN_USB_PORT,
        CP2102,  # as in an RF Explorer
        (0x1A86, 0x7523),  # CH340
        (0x1A86, 0x55D3),  # CH343
        (0x1A86, 0x55D4),  # CH9102
        (0x0403, 0x6001),  # FT232
        (0x0403, 0x6010),  # FT2232
    )
    bauds = live.BAUDS

    advice = Advice(
        slow="Run csi_send on the other board, with CONFIG_SEND_FREQUENCY at 60 or more.",
        lossy="Start closer to the sender, or put both boards on a quieter channel.",
        no_csi="Flash the receiver with csi_recv.",
        same_csi="Press the receiver's reset button.",
    )

    is_log = staticmethod(log.is_log)
    read_log = staticmethod(log.read_log)
    recognises = staticmethod(lines.has_record)
    checks = staticmethod(checks.check_line)

    def port(self, path: str) -> Port:
        return live.Esp32Port(self, path)

    def without_payloads(self, data: bytes) -> bytes:
        kept = bytearray(len(data))
        for record in _NUMBERS.finditer(data):
            kept[record.start() : record.end()] = re.sub(MAC, b"00:00:00:00:00:00", record[0])
        return bytes(kept)
