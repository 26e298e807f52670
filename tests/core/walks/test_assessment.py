from dataclasses import replace

import pytest

from sightwalk.core.measurements import (
    Flag,
    Gap,
    Label,
    Labels,
    Marks,
    Packets,
    Presses,
    Stream,
    Sweeps,
    WalkInfo,
)
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.walks.assessment import Grade, assess
from sightwalk.core.walks.summary import summarise, total
from tests.core.walks.helpers import NEIGHBOUR, ROUTER, some_packets, some_walk

GOOD = some_walk(gaps=(), info=WalkInfo())


def assessed(walk):
    return assess(summarise(walk), walk.info)


def packets_with(**header):
    packets = some_packets(1000)
    for name, value in header.items():
        packets.header[name] = value
    return packets


def test_counts_leave_out_what_analysis_does():
    packets = some_packets(1000)
    packets.header["transmitter"][:300] = NEIGHBOUR
    packets.header["lost"][[0, 500, 600]] = 40, 2, 3
    packets.header["flags"][900:] = Flag.REPEAT
    packets.shape[400:450] = 0
    gaps = (Gap(0, 3, Stream.CSI, Gap.NOT_HEARD), Gap(2, 4, Stream.CSI, "suspended"))
    summary = summarise(with_transmitter(replace(GOOD, packets=packets, gaps=gaps), ROUTER))
    assert (summary.packets, summary.usable, summary.with_csi, summary.lost) == (1000, 600, 550, 5)
    assert list(summary.transmitters.items()) == [(ROUTER, 700), (NEIGHBOUR, 300)]
    assert summary.rate_hz == 100
    both = total([summary, summarise(GOOD)])
    assert (both.walks, both.seconds, both.transmitters[ROUTER], both.rate_hz) == (2, 20, 1700, 100)


def test_a_good_walk_is_described_and_needs_nothing():
    assessment = assessed(replace(GOOD, gaps=(Gap(5, 10, Stream.CSI, Gap.NOT_HEARD),)))
    assert (assessment.grade, assessment.headline) == (Grade.GOOD, "Nothing to redo.")
    assert assessment.facts == (
        "1,000 packets at 200/s, 0 lost.",
        "50 sweeps from 2400 to 2500 MHz.",
        "LOS 4 s, NLOS 5 s, unlabelled 1 s.",
        "Marks from 2 to 20 m.",
        "1 gap.",
        "The transmitter was not heard for 5 s.",
    )


@pytest.mark.parametrize(
    ("changes", "grade", "words"),
    [
        ({"packets": Packets.empty(), "sweeps": Sweeps.empty()}, Grade.REDO, "Nothing was"),
        (
            {"sweeps": Sweeps.empty(), "info": WalkInfo(instruments={"spectrum": {}})},
            Grade.REDO,
            "analyzer gave nothing",
        ),
        ({"packets": packets_with(flags=Flag.OTHER_TRANSMITTER)}, Grade.REDO, "Choose another"),
        ({"packets": replace(GOOD.packets, shape=0 * GOOD.packets.shape)}, Grade.REDO, "0% of"),
        ({"gaps": (Gap(2, 3, Stream.CSI, "device gone"),)}, Grade.CHECK, "1 s, at 0:02 (device"),
        ({"gaps": (Gap(2, 8, Stream.SPECTRUM, "device gone"),)}, Grade.REDO, "Walk again"),
        ({"packets": packets_with(lost=1)}, Grade.CHECK, "50% of the packets were lost"),
        ({"packets": GOOD.packets[::20]}, Grade.CHECK, "Only 5 packets/s"),
        ({"labels": Labels()}, Grade.CHECK, "100% is unlabelled"),
        ({"marks": Marks.from_rows([(1, 4), (2, 5)])}, Grade.CHECK, "too close"),
        ({"info": WalkInfo(overridden_checks=("battery",))}, Grade.CHECK, "checks: battery"),
        ({"info": WalkInfo(warnings=("It was cut.",))}, Grade.CHECK, "It was cut."),
    ],
)
def test_each_fault_gets_one_finding(changes, grade, words):
    (finding,) = assessed(replace(GOOD, **changes)).findings
    assert finding.grade is grade
    assert words in finding.text


def pressed(*rows):
    presses = Presses.from_rows((time_s, Label[word]) for time_s, word in rows)
    return replace(GOOD, presses=presses, labels=presses.labels(GOOD.duration_s))


def test_the_same_label_twice_in_a_row_is_placed_until_it_is_corrected():
    walk = pressed((0, "LOS"), (2, "NLOS"), (8, "NLOS"))
    assessment = assessed(walk)
    assert assessment.headline == "Check this walk."
    assert "twice in a row: NLOS at 0:02 and 0:08." in assessment.findings[0].text
    assert not assessed(replace(walk, labels=walk.labels.relabelled(5, 8, Label.LOS))).findings


def test_a_double_click_or_a_pause_is_no_missed_press():
    assert not assessed(pressed((0, "LOS"), (0.3, "LOS"), (5, "NLOS"))).findings
    assert not assessed(pressed((0, "LOS"), (3, "UNLABELLED"), (5, "LOS"))).findings


def test_only_sustained_disagreement_is_flagged_and_the_first_few_are_placed():
    summary = summarise(GOOD)
    assert not assess(summary, GOOD.info, [(1, 3)]).findings
    long_ones = [(start_s, start_s + 5) for start_s in range(60, 110, 10)]
    (finding,) = assess(summary, GOOD.info, [(1, 3), *long_ones]).findings
    assert "from 1:00 to 1:05, from 1:10 to 1:15, from 1:20 to 1:25 and 2 more." in finding.text


@pytest.mark.parametrize(
    ("frozen", "flagged"), [(slice(0), 0), (slice(600, 800), 1), (slice(None), 1)]
)
def test_frozen_csi_is_to_be_walked_again(frozen, flagged):
    walk = some_walk(10)
    walk.packets.iq[frozen] = walk.packets.iq[0]
    findings = assess(summarise(walk), walk.info).findings
    assert [f.grade for f in findings if "frozen" in f.text] == [Grade.REDO] * flagged
