import numpy as np
import pytest

from sightwalk.core.measurements import Walk
from sightwalk.gui.review.reading import COLUMNS, Excerpt
from tests.core.walks.helpers import some_packets, some_sweeps


@pytest.mark.parametrize("view", [(0, 2000), (700, 900), (1000, 1020), (5, 6)])
def test_an_excerpt_is_as_fine_as_the_screen_and_little_finer(view):
    walk = Walk(2000, some_packets(200_000, shape=(56, 1, 1)))
    time_s = Excerpt.read(walk, view, 1.0).csi.time_s
    in_view = np.count_nonzero((view[0] <= time_s) & (time_s < view[1]))
    assert min(0.8 * COLUMNS, 100 * (view[1] - view[0])) <= in_view <= 4 * COLUMNS
    assert time_s[0] <= view[0]
    assert time_s[-1] >= min(view[1], 1995)


def test_a_narrow_signal_survives_thousands_of_bins():
    sweeps = some_sweeps(10, bins=5000)
    sweeps.power_dbm[:, 2501] = -5
    shown = Excerpt.read(Walk(2, sweeps=sweeps), (0, 2), 1.0).sweeps
    assert shown.power_dbm.shape[1] < 300
    assert shown.frequency_hz[shown.power_dbm[0] == -5] == pytest.approx([2450e6], abs=0.5e6)
