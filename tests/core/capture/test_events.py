from pathlib import Path

from sightwalk.core.capture.events import (
    MAX_BYTES,
    Mailbox,
    SkippedBlocks,
    WalkStarted,
    WalkStopped,
)
from sightwalk.core.capture.health import Health
from sightwalk.core.measurements import Packets, Sweeps
from tests.core.walks.helpers import some_packets, some_sweeps


def test_blocks_that_nobody_collects_are_dropped_and_counted_but_never_the_story():
    started, stopped = WalkStarted(1, Path("a.h5"), 0.0), WalkStopped(1, Path("a.h5"), 1.0)
    mailbox = Mailbox()
    for event in [started, *[some_packets(100), some_sweeps(2), Health()] * 1000, stopped]:
        mailbox.put(event)

    events = mailbox.take()
    (skipped,) = (event for event in events if isinstance(event, SkippedBlocks))
    packets = [event for event in events if isinstance(event, Packets)]
    assert (events[0], events[-1]) == (started, stopped)
    assert skipped.packets + sum(map(len, packets)) == 100_000
    assert skipped.sweeps + sum(len(e) for e in events if isinstance(e, Sweeps)) == 2000
    assert sum(block.iq.nbytes for block in packets) <= MAX_BYTES


def test_what_is_skipped_is_told_in_its_own_walk_with_its_time():
    packets, second = some_packets(30_000), WalkStarted(2, Path("b.h5"), 9.0)
    mailbox = Mailbox()
    for event in [packets[:100], Health(), packets[100:200], second, packets, Health()]:
        mailbox.put(event)

    earlier, started, later, _ = mailbox.take()
    assert (earlier.packets, started, later.packets) == (200, second, 30_000)
    assert [(gap.start_s, gap.end_s) for gap in earlier.gaps] == [tuple(packets.time_s[[0, 199]])]
