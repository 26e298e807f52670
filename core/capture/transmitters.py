"""Whose packets are shown and analysed."""

from collections import Counter

from sightwalk.core.measurements import Flag, Packets

MAX_KNOWN = 64  # corrupt frames invent addresses
ESTABLISHED_PACKETS = 100


class Transmitters:
    """Unless the user has chosen, takes the one that has sent most CSI.

    During a walk it stays with one that it has heard well: out of range is a result.
    """

    def __init__(self) -> None:
        self.heard: Counter[int] = Counter()
        self._measured: Counter[int] = Counter()
        self.favourite: int | None = None

    def count(self, packets: Packets, *, recording: bool) -> None:
        fresh = packets.header["flags"] & Flag.STALE.value == 0
        senders = packets.header["transmitter"]
        self.heard.update(senders[fresh].tolist())
        self._measured.update(senders[fresh & packets.has_csi].tolist())
        if len(self.heard) > 2 * MAX_KNOWN:
            self.heard = Counter(dict(self.heard.most_common(MAX_KNOWN)))
            self._measured = Counter(dict(self._measured.most_common(MAX_KNOWN)))
        if counts := self._measured or self.heard:
            ((leader, most),) = counts.most_common(1)
            held = 0 if self.favourite is None else counts[self.favourite]
            if most > 2 * held and not (recording and held >= ESTABLISHED_PACKETS):
                self.favourite = leader
