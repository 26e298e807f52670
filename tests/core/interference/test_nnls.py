import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from sightwalk.core.interference.nnls import NnlsSolver


@given(st.integers(0, 2**32 - 1), st.integers(1, 40), st.integers(1, 120), st.integers(0, 5))
def test_the_residual_is_scipys_whatever_the_hint(seed, bins, count, hinted):
    rng = np.random.default_rng(seed)
    columns = rng.random((bins, count)) ** 6
    columns[:, rng.integers(count)] = columns[:, 0] * rng.integers(2)  # a twin, or nothing at all
    target = rng.random(bins) ** 3
    hint = rng.choice(count, min(hinted, count), replace=False)
    power = NnlsSolver(columns).solve(target, hint)
    assert (power >= 0).all()
    assert np.linalg.norm(columns @ power - target) == pytest.approx(
        nnls(columns, target)[1], abs=1e-7
    )


def test_powers_near_the_floor_are_recovered_exactly():
    columns = np.random.default_rng(0).random((112, 900)) ** 8
    planted = np.zeros(900)
    planted[[3, 500, 899]] = 1e-9, 3e-12, 2e-10
    assert NnlsSolver(columns).solve(columns @ planted) == pytest.approx(planted, abs=1e-17)


def test_an_empty_spectrum_has_no_power():
    assert not NnlsSolver(np.eye(3)).solve(np.zeros(3)).any()
