import numpy as np
import pytest

from sightwalk.core.capture.recorder.gaps import ASLEEP, GapWatch
from sightwalk.core.measurements import Gap, Stream
from sightwalk.core.walks.journal.events import JournalState

UNHEARD, GONE = Gap.NOT_HEARD, "device gone"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([[1], (2.5, UNHEARD), [9, 10]], [(1, 9, UNHEARD)]),
        ([[1], (1.1, GONE), [1.3]], [(1, 1.3, GONE)]),
        ([[1], (2.5, UNHEARD), [1.1, 2, 3]], []),
        ([[1], (2.5, UNHEARD), (4, GONE), [9]], [(1, 9, GONE)]),
        ([[1], (2.5, UNHEARD), (20, GONE), [30]], [(1, 20, UNHEARD), (20, 30, GONE)]),
        ([[1], (2, GONE), (9, UNHEARD), [12]], [(1, 9, GONE), (9, 12, UNHEARD)]),
        ([[1], (2, GONE), [1.5], [1.8, 6]], [(1.8, 6, GONE)]),
        ([[1], range(2, 60), [3, 61]], [(2, 60, ASLEEP)]),
        (
            [[1], (3, UNHEARD), range(4, 60), [62]],
            [(1, 4, UNHEARD), (4, 60, ASLEEP), (60, 62, UNHEARD)],
        ),
    ],
)
def test_gaps_run_from_the_last_thing_heard_to_the_next(script, expected):
    """A list is the times heard, a pair a cause that was noticed, and a range a sleep."""
    story = JournalState()

    def edge(at, cause):
        kind = "gap" if cause else "gap over"
        story.apply(0, {"event": kind, "time_s": at, "stream": Stream.CSI, "cause": cause})

    watch = GapWatch(0.0, edge)
    for step in script:
        match step:
            case range():
                watch.slept(step.start, step.stop)
            case list():
                watch.hear(np.array(step, float))
            case (at, cause):
                watch.silent(at, cause)
    assert [(gap.start_s, gap.end_s, gap.cause) for gap in story.gaps] == expected
    assert not story.open_gaps
