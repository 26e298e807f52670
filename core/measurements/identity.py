"""Knowing a recording by what it holds, so that its name, place and format do not matter."""

import hashlib
import os
from collections import defaultdict
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Gap, Identity, Stream, Walk

# Measurements are noisy, so a few rows tell any two recordings apart. Walks and campaign files
# store fingerprints: a change to what goes into one needs a new version of both.
_SAMPLED_CSI = 4
_SAMPLED_RSSI = 256
_SAMPLED_SWEEPS = 16

Value = TypeVar("Value")


def is_part_of(one: Identity, other: Identity) -> bool:
    """Say whether `one` is the recording `other`, or one stream of it, as a CSI log is."""
    if one.id and one.id == other.id:
        return True
    return bool(one.fingerprints) and one.fingerprints.items() <= other.fingerprints.items()


class IdentityIndex(Generic[Value]):
    """Finds what is known about a recording without comparing it with every other."""

    def __init__(self) -> None:
        self._known: defaultdict[str, list[tuple[Identity, Value]]] = defaultdict(list)

    def add(self, identity: Identity, value: Value) -> None:
        for key in self._keys(identity):
            self._known[key].append((identity, value))

    def find(self, identity: Identity) -> list[Value]:
        """Give the values of this recording, and of any that is part of it or holds it."""
        found = (
            value
            for key in self._keys(identity)
            for known, value in self._known.get(key, ())
            if is_part_of(identity, known) or is_part_of(known, identity)
        )
        return list(dict.fromkeys(found))

    @staticmethod
    def _keys(identity: Identity) -> list[str]:
        return [key for key in (identity.id, *identity.fingerprints.values()) if key]


def new_id() -> str:
    return os.urandom(8).hex()


def identify(walk: Walk) -> Identity:
    """Give the identity that a walk's file stores, with fingerprints worked out if it has none."""
    stored = walk.identity
    return stored if stored.fingerprints else Identity(stored.id, fingerprints_of(walk))


def is_damaged(walk: Walk) -> bool:
    return any(gap.cause == Gap.DAMAGED for gap in walk.gaps)


def fingerprints_of(walk: Walk) -> dict[Stream, str]:
    """Take only what every import, export and masking keeps: no times, flags or addresses."""
    found, packets, sweeps = {}, walk.packets, walk.sweeps
    if count := len(packets):
        iq = packets[_sample(count, _SAMPLED_CSI)].iq
        rssi_dbm = packets.without_csi(_sample(count, _SAMPLED_RSSI)).rssi_dbm
        found[Stream.CSI] = _digest(count, iq, _rounded(rssi_dbm))
    if count := len(sweeps):
        power_dbm = sweeps[_sample(count, _SAMPLED_SWEEPS)].power_dbm
        found[Stream.SPECTRUM] = _digest(count, _rounded(power_dbm))
    return found


def _sample(rows: int, wanted: int) -> slice:
    step = max(1, rows // wanted)
    return slice(step // 2, rows, step)


def _rounded(levels: NDArray[np.float32]) -> NDArray[np.int16]:
    """A CSI log holds whole decibels."""
    return np.asarray(np.rint(np.nan_to_num(levels).clip(-1000, 1000)), np.int16)


def _digest(rows: int, *samples: NDArray[np.int16]) -> str:
    content = b"".join([str(rows).encode(), *(s.astype("<i2").tobytes() for s in samples)])
    return hashlib.sha256(content).hexdigest()[:16]
