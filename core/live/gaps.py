"""The gaps of the walk in progress, as the window learns of them. The file has the exact ones."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf

from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.capture.health import StreamState
from sightwalk.core.measurements import Gap, Packets, Stream

JOIN_S = 0.5  # skipped stretches this close together are one


class LiveGaps:
    """Blocks that were skipped on the way are missing, which is not the same as silence."""

    def __init__(self) -> None:
        self._noticed: list[Gap] = []  # in the CSI; the last may still be open
        self._skipped: dict[Stream, list[Gap]] = {stream: [] for stream in Stream}
        self._heard_s = 0.0

    def hear(self, packets: Packets) -> None:
        if len(heard_s := packets.time_s[packets.usable]):
            self._heard_s = float(heard_s[-1])

    def skip(self, skipped: SkippedBlocks) -> None:
        for gap in skipped.gaps:
            earlier = self._skipped[gap.stream]
            if earlier and gap.start_s - earlier[-1].end_s < JOIN_S:
                gap = replace(gap, start_s=earlier.pop().start_s)
            earlier.append(gap)

    def follow(self, state: StreamState, now_s: float) -> None:
        """Note the card's state. A gap begins with the last packet, however late it is noticed."""
        start_s = self._heard_s
        if self._noticed and self._noticed[-1].end_s == inf:
            last = self._noticed[-1]
            if last.cause == state:
                return
            self._noticed[-1], start_s = replace(last, end_s=now_s), now_s
        if state.alarming:
            self._noticed.append(Gap(start_s, inf, Stream.CSI, state))

    def of_card(self, now_s: float) -> tuple[Gap, ...]:
        """Give the stretches in which the card is known to have given nothing."""
        so_far = (replace(gap, end_s=min(gap.end_s, now_s)) for gap in self._noticed)
        return tuple(part for gap in so_far for part in _outside(gap, self._skipped[Stream.CSI]))

    def of_analysis(self, now_s: float) -> tuple[Gap, ...]:
        """Give those, and the stretches of either stream that were skipped."""
        return (*self.of_card(now_s), *(gap for gaps in self._skipped.values() for gap in gaps))


def _outside(gap: Gap, others: Iterable[Gap]) -> Iterator[Gap]:
    """Give the parts of a gap that lie outside the others, which are in time order."""
    start_s = gap.start_s
    for other in others:
        if start_s < (end_s := min(other.start_s, gap.end_s)):
            yield replace(gap, start_s=start_s, end_s=end_s)
        start_s = max(start_s, other.end_s)
    if start_s < gap.end_s:
        yield replace(gap, start_s=start_s)
