import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.measurements import Flag
from sightwalk.core.radios.atheros.decoding import decode
from sightwalk.core.radios.atheros.flags import Flagger
from tests.core.formats.helpers import record, some_iq, steady_records


def marked(bodies, block=1000):
    flagger = Flagger()
    blocks = [decode(bodies[first : first + block]) for first in range(0, len(bodies), block)]
    for packets in blocks:
        flagger.mark(packets.header, packets.shape)
    return np.concatenate([packets.header for packets in blocks])


def numbered(numbers):
    return [record(10_000 * n, sequence=number) for n, number in enumerate(numbers)]


@pytest.mark.parametrize(
    ("numbers", "lost"),
    [
        ([5, 6, 9, 10], [0, 0, 2, 0]),
        ([4094, 1, 2], [0, 2, 0]),
        ([5, 5, 5, 6], [0, 0, 0, 0]),
        ([5, 8, 6, 6, 9], [0, 1, 0, 0, 0]),
        ([3000, 3001, 0, 2], [0, 0, 0, 1]),
        ([4000, 4001, 0, 1], [0, 0, 0, 0]),
        ([700, 701, 2900, 2902], [0, 0, 0, 1]),
    ],
    ids=["loss", "wrap", "retries", "late retry", "restart", "restart near the top", "jump"],
)
def test_losses(numbers, lost):
    assert marked(numbered(numbers))["lost"].tolist() == lost


def test_a_long_silence_is_a_long_loss():
    bodies = steady_records(1200)
    assert marked(bodies[:100] + bodies[1100:])["lost"].sum() == 1000


def test_a_late_retry_in_a_later_block_is_taken_off_the_next_loss():
    assert marked(numbered([5, 7, 6, 10]), block=2)["lost"].sum() == 2


def test_senders_classes_and_channels_are_counted_apart():
    streams = [{"sender": 1}, {"sender": 2}, {"sender": 1, "tid": 5}]
    bodies = [
        record(100 * n + k, sequence=100 * k + n, **fields)
        for n in (20, 21, 23)
        for k, fields in enumerate(streams)
    ]
    bodies.append(record(3000, sequence=60, sender=1, channel=2462))
    assert marked(bodies)["lost"].tolist() == [0] * 6 + [1, 1, 1, 0]


STEADY = steady_records(60)


@given(st.sets(st.integers(1, 58)), st.integers(1, 60))
def test_planted_losses_are_counted_whatever_the_block_size(dropped, block):
    bodies = [body for n, body in enumerate(STEADY) if n not in dropped]
    assert marked(bodies, block)["lost"].sum() == len(dropped)


@pytest.mark.parametrize("block", [1, 10])
def test_repeats(block):
    iq = some_iq()
    bodies = [record(1, iq), record(1, iq), record(2), record(2, iq), record(3, iq)]
    assert marked(bodies, block)["flags"].tolist() == [0, Flag.REPEAT, 0, 0, 0]
