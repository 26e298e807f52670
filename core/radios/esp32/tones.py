"""Where the tones lie in a line's list of values.

The older chips follow the table in ESP-IDF's Wi-Fi guide. The C5 and C6 do not: Espressif's own
sample lines show one training field, in ascending order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements.channels import MHZ, wifi_mhz
from sightwalk.core.measurements.layouts import (
    HT_SUBCARRIERS,
    LEGACY_SUBCARRIERS,
    SUBCARRIER_SPACING_HZ,
    Layout,
)
from sightwalk.core.radios.esp32.fields import CONSOLE_TEST, ESP_CSI_C5, Firmware

NONE, ABOVE, BELOW = range(3)  # the secondary channel
LLTF_VALUES = 128
_LLTF_PAIRS = LLTF_VALUES // 2
_FIRST_WORD_PAIRS = 2

_LEGACY, _HT20, _HT40 = LEGACY_SUBCARRIERS, HT_SUBCARRIERS[56], HT_SUBCARRIERS[114]
_HE20 = np.r_[-122:-1, 2:123]
_HE_SPACING_HZ = SUBCARRIER_SPACING_HZ / 4


class LineKind(NamedTuple):
    """All that decides a line's layout."""

    firmware: Firmware
    values: int
    sig_mode: int  # 0 for a legacy frame, and 1 for 802.11n
    bandwidth: int  # 1 for 40 MHz
    stbc: int
    secondary: int
    channel: int
    first_word_invalid: int


@dataclass(frozen=True, eq=False)
class TrainingField:
    subcarriers: NDArray[np.integer]
    positions: NDArray[np.integer]  # of each tone's pair in the list
    spacing_hz: float = SUBCARRIER_SPACING_HZ
    undocumented: bool = False  # so a line has this layout only if its nulls show it

    def layout(self, kind: LineKind) -> Layout:
        spoiled = self.subcarriers[self.positions < _spoiled_pairs(kind)]
        tones = tuple(self.subcarriers.tolist())
        return Layout(tones, self.spacing_hz, self._centre_hz(kind), tuple(spoiled.tolist()))

    def shown_by(self, kind: LineKind, pairs: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Tell which lines [line, pair] are zero at its nulls, and not in either half."""
        filled = pairs != 0
        nulls = np.setdiff1d(np.arange(_spoiled_pairs(kind), pairs.shape[1]), self.positions)
        lower, upper = (filled[:, half].mean(axis=1) for half in np.split(self.positions, 2))
        return np.asarray(~filled[:, nulls].any(axis=1) & (np.minimum(lower, upper) > 0.5))

    def _centre_hz(self, kind: LineKind) -> float:
        primary_mhz = wifi_mhz(kind.channel) or 0
        if self.subcarriers is not _HT40 or not primary_mhz:
            return primary_mhz * MHZ
        offset_mhz = {ABOVE: 10, BELOW: -10}.get(kind.secondary)  # a C5 or C6 does not say
        return (primary_mhz + offset_mhz) * MHZ if offset_mhz else 0.0


def _ascending(tones: NDArray[np.integer], centre: int, *, shown: bool = False) -> TrainingField:
    spacing_hz = _HE_SPACING_HZ if tones is _HE20 else SUBCARRIER_SPACING_HZ
    return TrainingField(tones, tones + centre, spacing_hz, undocumented=shown)


# By the number of values. Of two, the narrower comes first, since it has the other's nulls too.
_C5_FIELDS = {
    114: [_ascending(_HT20, 28)],
    234: [_ascending(_HT40, 58)],
    490: [_ascending(_HE20, 122)],
    128: [_ascending(_LEGACY, 32, shown=True), _ascending(_HT20, 32, shown=True)],
    256: [_ascending(_HT40, 64, shown=True)],
    512: [_ascending(_HE20, 128, shown=True)],
}
TWELVE_BIT_VALUES = (52, 106)  # a C5's or C61's LLTF, which holds every second tone

# The first HT-LTF, by bandwidth, secondary channel and number of values: its tones, and their
# places after the LLTF. The longer of each two has STBC's second field, which is not used.
_HT_FIELDS = {
    (0, NONE, 256): (_HT20, _HT20 % 64),
    (0, NONE, 384): (_HT20, _HT20 % 64),
    (0, BELOW, 256): (_HT20, _HT20 + 32),
    (0, BELOW, 380): (_HT20, _HT20 + 32),
    (0, ABOVE, 256): (_HT20, _HT20 + 32),
    (0, ABOVE, 376): (_HT20, _HT20 + 30),
    **{(1, side, 384): (_HT40, _HT40 % 128) for side in (ABOVE, BELOW)},
    **{(1, side, 612): (_HT40, _HT40 % 121) for side in (ABOVE, BELOW)},
}


def training_fields(kind: LineKind) -> list[TrainingField]:
    """Give the field to take from such a line, or those to try. None is known of some."""
    if kind.firmware is ESP_CSI_C5:
        return _C5_FIELDS.get(kind.values, [])
    if kind.values == LLTF_VALUES:
        return [TrainingField(_LEGACY, _LEGACY + 32 if kind.secondary else _LEGACY % 64)]
    if _lacks_nulls(kind):
        return [TrainingField(_LEGACY, np.arange(len(_LEGACY)))] if kind.secondary == BELOW else []
    found = _HT_FIELDS.get((kind.bandwidth, kind.secondary, kind.values))
    if not found or kind.sig_mode != 1 or (kind.values > 256 and not (kind.bandwidth or kind.stbc)):
        return []
    return [TrainingField(found[0], _LLTF_PAIRS + found[1])]


def _lacks_nulls(kind: LineKind) -> bool:
    return kind.firmware.name == CONSOLE_TEST.name and kind.values == 2 * len(_LEGACY)


def _spoiled_pairs(kind: LineKind) -> int:
    """Where the nulls were taken out, an invalid first word went with them."""
    return _FIRST_WORD_PAIRS if kind.first_word_invalid and not _lacks_nulls(kind) else 0
