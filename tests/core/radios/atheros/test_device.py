import os
from contextlib import closing

import numpy as np
import pytest

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Flag, Packets
from sightwalk.core.radios.atheros.record import Framing
from sightwalk.core.simulate.standins.cards import DeviceCard
from tests.core.capture.helpers import Local, played_walk, records


@pytest.mark.parametrize("trailer", [True, False])
def test_the_stale_backlog_is_kept_and_flagged(recorder, trailer):
    with DeviceCard(played_walk(), trailer=trailer, stale=5, hold=True, speed=1.01) as card:
        recorder.connect(Setup(card.source))
        recorder.until(lambda: card.ready)
        card.play()
        recorder.until(lambda: recorder.health().csi.received >= 45)
    packets = Packets.join(recorder.seen(Packets))[:45]
    assert packets.header["flags"].tolist() == [Flag.STALE] * 5 + [0] * 40
    assert np.array_equal(packets[5:].iq, played_walk().packets[:40].iq)
    assert recorder.health().csi.rejects == 0


def test_a_backlog_alone_is_not_a_live_transmitter(recorder):
    with DeviceCard(played_walk(), stale=2, hold=True) as card:
        recorder.connect(Setup(card.source))
        assert not recorder.next(Packets).usable.any()
        assert recorder.health().csi.state is not StreamState.LIVE


def test_an_empty_read_means_idle(recorder, tmp_path):
    """Between writers, a FIFO is always ready and reads nothing, as the driver does."""
    os.mkfifo(path := tmp_path / "CSI_dev")
    recorder.connect(Setup(str(path)))
    for count, body in enumerate(records(3), start=1):
        path.write_bytes(Framing.TRAILER.wrap(body))
        recorder.until(lambda count=count: recorder.health().csi.received == count)
    assert not any(
        health.csi.state is StreamState.GONE for health in recorder.seen(type(recorder.latest))
    )


def test_a_second_reader_is_refused(recorder):
    with DeviceCard(played_walk(), loop=True) as card, closing(Local()) as second:
        recorder.connect(Setup(card.source))
        recorder.wait_until_open()
        second.connect(Setup(card.source))
        second.until_state("csi", StreamState.FAILED)
        assert "in use" in second.latest.csi.message
