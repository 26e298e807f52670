import numpy as np

from sightwalk.core.measurements import HT_SUBCARRIERS, Packets


def test_blocks_without_csi_join_whatever_their_shapes():
    parts = [
        Packets.of([0.0], np.ones((1, 56, 3, 1, 2)), [[-50, -51, -52]], HT_SUBCARRIERS[56]),
        Packets.empty(),
        Packets.of([1.0], np.ones((1, 114, 2, 2, 2)), [[-60, -61]], HT_SUBCARRIERS[114]),
    ]
    joined = Packets.join([part.without_csi() for part in parts])
    assert (joined.iq.shape, joined.largest_shape) == ((2, 0, 3, 2, 2), (114, 3, 2))
    assert joined.shape.tolist() == [[56, 3, 1], [114, 2, 2]]
    np.testing.assert_array_equal(joined.rssi_dbm, [[-50, -51, -52], [-60, -61, np.nan]])
