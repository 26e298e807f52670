from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.live.gaps import LiveGaps
from sightwalk.core.measurements import Gap, Stream
from sightwalk.core.walks.journal.events import GapEdge
from tests.core.walks.helpers import some_packets

PACKETS = some_packets(1000)  # at 100 a second
GONE = "device gone"


def spans(gaps):
    return [(round(gap.start_s, 1), round(gap.end_s, 1), gap.cause) for gap in gaps]


def test_a_gap_runs_until_the_next_edge_of_its_stream():
    gaps = LiveGaps()
    gaps.follow(GapEdge(2, Stream.CSI, Gap.NOT_HEARD))
    gaps.follow(GapEdge(3, Stream.SPECTRUM, GONE))
    assert spans(gaps.recorded(Stream.CSI, 4)) == [(2, 4, Gap.NOT_HEARD)]
    gaps.follow(GapEdge(5, Stream.CSI, GONE))
    gaps.follow(GapEdge(6, Stream.CSI, None))
    assert spans(gaps.recorded(Stream.CSI, 9)) == [(2, 5, Gap.NOT_HEARD), (5, 6, GONE)]


def test_a_false_alarm_leaves_no_gap():
    gaps = LiveGaps()
    gaps.follow(GapEdge(2, Stream.CSI, Gap.NOT_HEARD))
    gaps.follow(GapEdge(2, Stream.CSI, None))
    assert not gaps.recorded(Stream.CSI, 9)


def test_skipped_packets_are_never_silence():
    gaps = LiveGaps()
    for at, cause in [(2, Gap.NOT_HEARD), (4, None), (7, Gap.NOT_HEARD)]:
        gaps.follow(GapEdge(at, Stream.CSI, cause))
    for first in range(400, 700, 10):
        gaps.skip(SkippedBlocks.of(PACKETS[first : first + 10]))
    silences = [(2, 4, Gap.NOT_HEARD), (7, 9, Gap.NOT_HEARD)]
    assert spans(gaps.recorded(Stream.CSI, 9)) == silences
    assert spans(gaps.not_analysed(9, origin=0)) == [*silences, (4, 7, SkippedBlocks.CAUSE)]
