"""The real window, with a real ESP32's own lines on one pty and an RF Explorer on another."""

import numpy as np

from sightwalk.core.capture.health import StreamState
from sightwalk.core.measurements import Label
from sightwalk.core.simulate.standins.playback import PtyStandIn
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.walks.opening import open_walk


class RealLines(PtyStandIn):
    """Sends a file's own lines, each when its packet came."""

    def __init__(self, path, **playing):
        self._lines = path.read_bytes().splitlines(keepends=True)[1:]
        self.received = b""
        super().__init__(open_walk(path), **playing)

    def _lap(self, number):
        return zip(self._walk.packets.times(), self._lines, strict=True)

    def _step(self):
        self.received += self._pty.read()
        while line := self._take_due():
            self.inject(line)
        return not self._flush()


def test_a_labelled_walk_is_recorded_and_the_indicator_runs(technician, data):
    path = data / "radios/esp32/recv_ht40.csv"
    board = technician.kit.enter_context(RealLines(path, loop=True))
    sweeps = open_walk(data / "spectrum/WIFI_activity.rfe")
    analyzer = technician.kit.enter_context(RfExplorer(sweeps, loop=True))
    technician.start_campaign()
    technician.click_button("Connect…")
    dialog = technician.dialog()
    technician.type(dialog.csi.choice.lineEdit(), f"esp32:{board.source}")
    technician.type(dialog.analyzer.choice.lineEdit(), analyzer.source)
    technician.accept(dialog)
    capture, tile = technician.capture, technician.live.verdict
    technician.until(lambda: capture.health.csi.state is StreamState.LIVE and len(capture.sweeps))
    technician.until(lambda: tile.face.word in {"LOS?", "NLOS?"})
    technician.record()
    for key in ("PgUp", "PgDown"):
        technician.press(key)
        technician.wait(1.5)
    technician.until(lambda: tile.face.word in {"LOS?", "NLOS?"})
    walk = technician.stop()

    assert (walk.info.radio, walk.info.simulated) == ("esp32", False)
    assert min(walk.labels.seconds(label) for label in (Label.LOS, Label.NLOS)) > 1
    assert len(walk.sweeps)
    got, real = walk.packets[:], open_walk(path).packets[:]
    first = real.header["clock_us"].tolist().index(got.header["clock_us"][0])
    assert len(got) > 100
    assert np.array_equal(got.iq, real.iq[(first + np.arange(len(got))) % len(real)])
    assert board.received == b""
