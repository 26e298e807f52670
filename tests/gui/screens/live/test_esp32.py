"""The real window, with a real ESP32's own lines on one pty and an RF Explorer on another."""

from contextlib import closing

import numpy as np
from PySide6.QtCore import QTimer

from sightwalk.core.capture.health import StreamState
from sightwalk.core.measurements import Label
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.system.terminals import Pty
from sightwalk.core.walks.opening import open_walk


class RealLines:
    """Sends a file's lines round and round, each when its packet came."""

    def __init__(self, wire, path):
        self.recorded = open_walk(path)
        self._wire, self._lines = wire, path.read_bytes().splitlines(keepends=True)[1:]
        self._began, self._sent, self._waiting = now(), 0, bytearray()

    def send(self):
        laps, time_s = divmod(now() - self._began, self.recorded.duration_s)
        due = int(laps) * len(self._lines) + np.searchsorted(self.recorded.packets.times(), time_s)
        self._waiting += b"".join(self._lines[n % len(self._lines)] for n in range(self._sent, due))
        self._sent = due
        while self._waiting and (written := self._wire.write(self._waiting)):
            del self._waiting[:written]


def test_a_labelled_walk_is_recorded_and_the_indicator_runs(technician, data, tmp_path):
    wire = technician.kit.enter_context(closing(Pty(tmp_path / "ttyUSB0")))
    sweeps = open_walk(data / "spectrum/WIFI_activity.rfe")
    analyzer = technician.kit.enter_context(RfExplorer(sweeps, loop=True))
    technician.start_campaign()
    technician.click_button("Connect…")
    dialog = technician.dialog()
    technician.type(dialog.csi.choice.lineEdit(), f"esp32:{tmp_path}/ttyUSB0")
    technician.type(dialog.analyzer.choice.lineEdit(), analyzer.source)
    technician.accept(dialog)
    technician.until(lambda: wire.is_at(921_600))

    board = RealLines(wire, data / "radios/esp32/recv_ht40.csv")
    technician.kit.callback((timer := QTimer(interval=5)).stop)
    timer.timeout.connect(board.send)
    timer.start()
    capture, tile = technician.capture, technician.live.verdict
    technician.until(lambda: capture.health.csi.state is StreamState.LIVE and len(capture.sweeps))
    technician.until(lambda: tile.face.word in {"LOS", "NLOS"})
    technician.record()
    for key in ("PgUp", "PgDown"):
        technician.press(key)
        technician.wait(1.5)
    technician.until(lambda: tile.face.word in {"LOS", "NLOS"})
    walk = technician.stop()

    assert (walk.info.radio, walk.info.simulated) == ("esp32", False)
    assert min(walk.labels.seconds(label) for label in (Label.LOS, Label.NLOS)) > 1
    assert len(walk.sweeps)
    got, real = walk.packets[:], board.recorded.packets[:]
    first = real.header["clock_us"].tolist().index(got.header["clock_us"][0])
    assert len(got) > 100
    assert np.array_equal(got.iq, real.iq[(first + np.arange(len(got))) % len(real)])
    assert wire.read() == b""
