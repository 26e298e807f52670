"""What an Atheros card makes of a channel."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ, Packets, to_dbm, to_mw
from sightwalk.core.radios.atheros.encoding import raw_rssi
from sightwalk.core.radios.atheros.radio import Atheros
from sightwalk.core.radios.atheros.record import NOISE_FLOOR_DBM
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.losses import QOS_DATA, SEQUENCE_NUMBERS
from sightwalk.core.simulate.multipath import complex_normal, turn

TRANSMITTER = 0x02_53_57_00_00_01  # locally administered, so it is no real device's
_OWN_NOISE = 10 ** (-32 / 10)  # of the signal's power: no card measures much better than this
_TIMING_OFFSET_S = 50e-9  # either way: the packet's start is found to within a sample
_CHANNEL_MHZ = 2437
_PAYLOAD_BYTES = 1040  # of the CSI Tool's own sender


def measure(
    channel: NDArray[np.complex64],
    time_s: NDArray[np.float64],
    subcarriers: NDArray[np.int16],
    rng: np.random.Generator,
    first_sequence: int,
) -> Packets:
    """Receive a channel [packet, tone, rx, stream], whose squared magnitude is in milliwatts."""
    count, _, rx, streams = channel.shape
    link_mw = np.mean(np.abs(channel) ** 2, axis=(1, 3))
    rssi_dbm = np.rint(to_dbm(link_mw) + rng.normal(0, 0.4, (count, rx)))

    # Each chain has its own gain control, so the values say nothing about path loss.
    counts_rms = 180 * 10 ** (rng.uniform(-1, 1, (count, rx)) / 20)
    noise_rms = counts_rms * np.sqrt(_OWN_NOISE + to_mw(NOISE_FLOOR_DBM) / link_mw)
    offset_s = rng.uniform(-_TIMING_OFFSET_S, _TIMING_OFFSET_S, (count, 1))
    scramble = turn(rng.random((count, 1)) + offset_s * subcarriers * SUBCARRIER_SPACING_HZ)
    if len(subcarriers) == 114:
        scramble[:, subcarriers > 0] *= Atheros.upper_half_turn
    gain = (counts_rms / np.sqrt(link_mw)).astype(np.float32)
    csi = channel * (scramble[:, :, None] * gain[:, None])[..., None]
    csi += complex_normal(rng, *csi.shape) * noise_rms.astype(np.float32)[:, None, :, None]
    iq = np.rint(csi[..., None].view(np.float32)).clip(-512, 511)

    packets = Packets.of(time_s, iq, rssi_dbm, subcarriers)
    header = packets.header
    header["arrival_s"] = time_s
    header["clock_us"] = np.rint(1e6 * (1 + time_s)) % CLOCK_WRAP_US
    header["transmitter"] = TRANSMITTER
    header["channel_mhz"] = _CHANNEL_MHZ
    header["payload_bytes"] = _PAYLOAD_BYTES
    header["frame_control"] = QOS_DATA
    header["sequence"] = (first_sequence + np.arange(count)) % SEQUENCE_NUMBERS
    header["rate"] = 0x80 + 8 * (streams - 1) + 3  # MCS 3, 11 or 19
    header["bandwidth"] = len(subcarriers) == 114
    header["reported_shape"] = packets.shape
    header["raw_rssi"] = raw_rssi(packets.rssi_dbm)
    return packets
