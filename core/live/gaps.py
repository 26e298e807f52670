"""What is missing from the walk in progress, or only from its live analysis."""

from dataclasses import replace

from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.measurements import Gap, Stream
from sightwalk.core.walks.journal.events import GapEdge

_JOIN_S = 0.5  # skipped stretches this close together are one; a judgement


class LiveGaps:
    """Blocks that were skipped on the way here are recorded all the same, and are no silence."""

    def __init__(self) -> None:
        self.skipped_rows = 0  # packets and sweeps
        self._edges: dict[Stream, list[GapEdge]] = {stream: [] for stream in Stream}
        self._skipped: dict[Stream, list[Gap]] = {stream: [] for stream in Stream}

    def follow(self, edge: GapEdge) -> None:
        self._edges[edge.stream].append(edge)

    def skip(self, skipped: SkippedBlocks) -> None:
        self.skipped_rows += skipped.packets + skipped.sweeps
        for gap in skipped.gaps:
            earlier = self._skipped[gap.stream]
            if earlier and gap.start_s - earlier[-1].end_s < _JOIN_S:
                gap = replace(gap, start_s=earlier.pop().start_s)
            earlier.append(gap)

    def recorded(self, stream: Stream, at: float) -> list[Gap]:
        """Give the gaps that the walk would store if it ended at this time."""
        edges = self._edges[stream]
        ends = [*(edge.at for edge in edges[1:]), at]
        return [
            Gap(edge.at, end, stream, edge.cause)
            for edge, end in zip(edges, ends, strict=False)
            if edge.cause and end > edge.at
        ]

    def not_analysed(self, at: float, origin: float) -> tuple[Gap, ...]:
        """Give the recorded gaps and the skipped stretches, in seconds from `origin`."""
        return tuple(
            replace(gap, start_s=gap.start_s - origin, end_s=gap.end_s - origin)
            for stream in Stream
            for gap in self.recorded(stream, at) + self._skipped[stream]
        )
