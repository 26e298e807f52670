from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.capture.health import StreamState
from sightwalk.core.live.gaps import LiveGaps
from sightwalk.core.measurements import Gap
from tests.core.walks.helpers import some_packets

PACKETS = some_packets(1000)  # at 100 a second


def spans(gaps):
    return [(round(gap.start_s, 1), round(gap.end_s, 1), gap.cause) for gap in gaps]


def test_silence_runs_from_the_last_packet_until_the_card_is_live():
    gaps = LiveGaps()
    gaps.hear(PACKETS[:200])
    gaps.follow(StreamState.NOT_HEARD, 3)
    assert spans(gaps.of_card(4)) == [(2, 4, Gap.NOT_HEARD)]
    gaps.follow(StreamState.GONE, 5)
    gaps.follow(StreamState.LIVE, 6)
    assert spans(gaps.of_card(9)) == [(2, 5, Gap.NOT_HEARD), (5, 6, StreamState.GONE)]


def test_skipped_packets_are_never_silence():
    gaps = LiveGaps()
    gaps.hear(PACKETS[:200])
    gaps.follow(StreamState.NOT_HEARD, 3)
    for first in range(400, 700, 10):
        gaps.skip(SkippedBlocks.of(PACKETS[first : first + 10]))
    gaps.follow(StreamState.NOT_HEARD, 9)
    silences = [(2, 4, Gap.NOT_HEARD), (7, 9, Gap.NOT_HEARD)]
    assert spans(gaps.of_card(9)) == silences
    assert spans(gaps.of_analysis(9)) == [*silences, (4, 7, SkippedBlocks.CAUSE)]
