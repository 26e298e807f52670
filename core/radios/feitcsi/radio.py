"""All that the rest of Sightwalk knows of an AX200 or AX210 with FeitCSI."""

from sightwalk.core.radios.feitcsi import log, record
from sightwalk.core.radios.radio import Advice, Radio


class FeitCsi(Radio):
    name = "feitcsi"
    title = "FeitCSI"
    instrument = "Intel AX200 or AX210"
    levels = "an AX200's or AX210's dBm is its firmware's own RSSI"

    # Pre-flight meets this radio only in a replay.
    advice = Advice(
        slow="Record again at 100 packets/s, in the format and width that FeitCSI was set to.",
        lossy="Record again, closer to the transmitter.",
        no_csi="Record again, with feitcsi --mode measure.",
        same_csi="Restart FeitCSI, and record again.",
    )

    is_log = staticmethod(record.is_log)
    read_log = staticmethod(log.read_log)
