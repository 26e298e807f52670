import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.radios.clock import PacketClock

TRUE = 1000 + np.arange(6000) / 100


def timed(card_s, arrival, block=3):
    clock, clock_us = PacketClock(), np.rint(card_s * 1e6).astype(np.uint64) % 2**32
    rows = range(0, len(arrival), block)
    return np.concatenate(
        [clock.times(clock_us[n : n + block], arrival[n : n + block]) for n in rows]
    )


def jittered(times):
    return np.maximum.accumulate(times + np.random.default_rng(0).exponential(0.02, len(times)))


@pytest.mark.parametrize("drift", [-100e-6, 0, 100e-6])
def test_jitter_drift_and_a_wrap_are_taken_out(drift):
    card_s = 2**32 / 1e6 - 30 + (TRUE - 1000) * (1 + drift)
    assert timed(card_s, jittered(TRUE))[500:] == pytest.approx(TRUE[500:], abs=0.005)


def test_packets_that_were_held_up_keep_their_own_times():
    arrival = np.where((TRUE > 1010) & (TRUE < 1018), 1018, TRUE)
    assert timed(TRUE, arrival) == pytest.approx(TRUE, abs=0.002)


@pytest.mark.parametrize("jump_s", [-900, -0.5, 0.5, 900])
def test_a_clock_that_jumps_or_stands_still_is_put_right(jump_s):
    kept = (TRUE < 1020) | (TRUE > 1023)
    times = timed((TRUE + jump_s * (TRUE > 1021))[kept], TRUE[kept])
    settled = (TRUE[kept] < 1020) | (TRUE[kept] > 1025.2)
    assert times[settled] == pytest.approx(TRUE[kept][settled], abs=0.002)


@given(st.lists(st.tuples(st.integers(0, 2**53), st.floats(0, 100)), min_size=1), st.integers(1, 9))
def test_times_never_decrease_and_never_pass_the_arrival(rows, block):
    clock_us, waits = np.array(rows).T
    arrival = 5 + np.cumsum(waits)
    times = timed(clock_us / 1e6, arrival, block)
    assert (np.diff(times) >= 0).all()
    assert (times <= arrival).all()
    assert (times >= arrival - 30).all()
