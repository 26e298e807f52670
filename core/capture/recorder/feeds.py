"""One stream each: its source, its state, its counts and its gaps."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.analyzers.driver import SILENCE_S
from sightwalk.core.capture.health import StreamHealth, StreamState
from sightwalk.core.capture.recorder.gaps import CONNECTING, Edge, GapWatch
from sightwalk.core.capture.sources.source import Block, Source, drain
from sightwalk.core.measurements import Flag, Gap, Packets, Stream, Sweeps, format_address
from sightwalk.core.simulate.card import TRANSMITTER as SIMULATED_TRANSMITTER

RATE_S = 2.0  # rates are averaged over this long; a judgement
TRANSMITTERS_SHOWN = 16
MAX_KNOWN = 64  # corrupt frames invent addresses
ESTABLISHED_PACKETS = 100  # a second at the usual rate


class Feed(Generic[Block]):
    STREAM: Stream
    LIVE_ONCE_UP = False  # before its first block

    def __init__(self, edge: Edge, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.source: Source[Block] | None = None
        self.retired: Source[Block] | None = None  # stopped, and perhaps still closing
        self.gaps = GapWatch(clock(), edge)
        self.state = StreamState.OFF
        self._message = ""
        self._live_at = -inf
        self._recent: deque[tuple[float, int]] = deque()  # time of a block's last row, and count
        self._received = self._lost = self._earlier_rejects = 0

    def attach(self, source: Source[Block] | None) -> None:
        if self.source:
            self.source.stop()
            self.retired = self.source
            if self.state is not StreamState.ENDED:
                self.gaps.silent(self._clock(), StreamState.GONE)
        else:
            self.gaps.heard_at = self._clock()
        self.source = source
        self.state, self._message = (StreamState.CONNECTING if source else StreamState.OFF), ""
        self._recent.clear()
        self.restart_counts()
        if source:
            source.start(after=self.retired)

    def restart_counts(self) -> None:
        self._received = self._lost = 0
        self._earlier_rejects = self.source.rejects if self.source else 0

    def take(self, *, recording: bool) -> Block | None:
        """Give what has come, and bring the state up to date."""
        if not (source := self.source):
            return None
        at, trouble, troubles = self._clock(), source.trouble, drain(source.new_troubles)
        block: Block = source.take()
        heard = block.time_s
        if len(block):
            self._received += len(block)
            block, heard = self._examine(block, recording)
        if len(heard):
            self._live_at = at
            self._recent.append((float(heard[-1]), len(heard)))
        if self.LIVE_ONCE_UP and not trouble and self._live_at < (up := source.up_since) <= at:
            heard, self._live_at = np.union1d(heard, [up]), at
        for each in troubles:
            self.gaps.hear(heard[heard <= each.at])
            heard = heard[heard > each.at]
            if each.state.alarming:
                self.gaps.silent(each.at, StreamState.GONE, backdated=each.backdated)
        self.gaps.hear(heard)
        self.state, self._message = (
            (trouble.state, trouble.message) if trouble else self._find_state(source, at)
        )
        return block if len(block) else None

    def health(self) -> StreamHealth:
        if not (source := self.source):
            return StreamHealth()
        return StreamHealth(
            self.state,
            self._message,
            source.instrument,
            source.details,
            self._rate_hz(),
            self._received,
            self._lost,
            source.rejects - self._earlier_rejects,
            dict(source.other_hosts),
            replayed=source.replayed,
            simulated=source.simulated,
            radio=source.radio,
            unit=source.unit,
        )

    def _examine(self, block: Block, recording: bool) -> tuple[Block, NDArray[np.float64]]:
        """Finish a block, and give the times in it that show the stream to be live."""
        return block, block.time_s

    def _find_state(self, source: Source[Block], at: float) -> tuple[StreamState, str]:
        """Find the state of a source that reports no trouble."""
        if self._live_at >= source.up_since:
            return StreamState.LIVE, source.note
        if source.up_since == inf and at - self.gaps.heard_at > SILENCE_S and not self.gaps.cause:
            self.gaps.silent(at, CONNECTING)
        return StreamState.CONNECTING, ""

    def _rate_hz(self) -> float:
        recent = self._recent
        while len(recent) > 2 and recent[1][0] < recent[-1][0] - RATE_S:
            recent.popleft()
        if self.state is not StreamState.LIVE:
            recent.clear()
        if not recent or recent[-1][0] <= recent[0][0]:
            return 0.0
        return (sum(count for _, count in recent) - recent[0][1]) / (recent[-1][0] - recent[0][0])


class SweepFeed(Feed[Sweeps]):
    STREAM = Stream.SPECTRUM
    LIVE_ONCE_UP = True  # an analyzer is up as soon as it begins a slow sweep


class PacketFeed(Feed[Packets]):
    STREAM = Stream.CSI

    def __init__(self, edge: Edge, clock: Callable[[], float]) -> None:
        super().__init__(edge, clock)
        self.chosen: int | None = None
        self._transmitters = Transmitters()

    @property
    def transmitter(self) -> int | None:
        return self._transmitters.most_heard if self.chosen is None else self.chosen

    def attach(self, source: Source[Packets] | None) -> None:
        super().attach(source)
        self._transmitters = Transmitters()

    def health(self) -> StreamHealth:
        health = super().health()
        return replace(
            health,
            transmitters=dict(self._transmitters.heard.most_common(TRANSMITTERS_SHOWN)),
            transmitter=self.transmitter,
            transmitter_chosen=self.chosen is not None,
            simulated=health.simulated or SIMULATED_TRANSMITTER in self._transmitters.heard,
        )

    def _examine(self, block: Packets, recording: bool) -> tuple[Packets, NDArray[np.float64]]:
        assert self.source
        self._transmitters.count(block, recording=recording)
        if self.source.replayed and self.chosen is None:  # a file has made its own choice
            if block.usable.any():
                self._transmitters.most_heard = int(block.header["transmitter"][block.usable][-1])
        elif self.transmitter is not None:
            block = block.heard_from(self.transmitter)
        ours = block.header["flags"] & (Flag.STALE | Flag.OTHER_TRANSMITTER).value == 0
        self._lost += int(block.header["lost"][ours].sum())
        return block, block.time_s[ours]

    def _find_state(self, source: Source[Packets], at: float) -> tuple[StreamState, str]:
        if at - max(self.gaps.heard_at, source.up_since, self._live_at) <= SILENCE_S:
            return super()._find_state(source, at)
        self.gaps.silent(at, Gap.NOT_HEARD)
        who = format_address(self.transmitter) if self.transmitter else "The transmitter"
        cure = "Go back into range, or check that it and the receiver are running."
        return StreamState.NOT_HEARD, f"{who} is not heard. {cure}"


class Transmitters:
    """Unless the user has chosen, takes the one that has sent most CSI.

    During a walk it stays with one that it has heard well: out of range is a result.
    """

    def __init__(self) -> None:
        self.heard: Counter[int] = Counter()
        self._measured: Counter[int] = Counter()
        self.most_heard: int | None = None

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
            held = 0 if self.most_heard is None else counts[self.most_heard]
            if most > 2 * held and not (recording and held >= ESTABLISHED_PACKETS):
                self.most_heard = leader
