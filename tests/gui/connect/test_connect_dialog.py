import pytest
from PySide6.QtWidgets import QWidget
from serial.tools.list_ports_common import ListPortInfo

from sightwalk.core.capture.diagnostics import discovery
from sightwalk.core.capture.health import Health, StreamHealth, StreamState
from sightwalk.core.capture.setup import BANDS, Setup
from sightwalk.core.simulate.standins.esp32 import Esp32Board
from sightwalk.gui.connect.connect_dialog import ConnectDialog
from tests.gui.technician import office_walk


@pytest.fixture
def dialog(qtbot):
    qtbot.addWidget(parent := QWidget())

    def opened(source, sweep=BANDS["2.4 GHz"], **details):
        health = Health(spectrum=StreamHealth(StreamState.LIVE, details=details))
        return ConnectDialog(parent, Setup(analyzer=source, sweep=sweep), health)

    return opened


def said(dialog):
    return dialog.sweep_time.text(), dialog.sweep_time.property("role")


def test_the_sweep_time_follows_the_points_before_they_are_applied(dialog):
    shown = dialog("rfexplorer:port")
    assert said(shown) == (
        "A sweep will take about 0.4 s on an RF Explorer at 112 points.",
        "muted",
    )
    shown.points.setValue(2048)
    assert said(shown) == (
        "A sweep will take about 6.8 s on an RF Explorer at 2,048 points. "
        "Slow: up to 8.1 m between sweeps at walking pace. Choose fewer points.",
        "warning",
    )


def test_a_tinysas_follows_the_resolution_and_the_band(dialog):
    shown = dialog("tinysa:port")
    assert "about 0.1 s on a tinySA at 600 kHz" in said(shown)[0]
    shown.resolution.setCurrentIndex(shown.resolution.findData(3.0))
    assert "about 103 s" in said(shown)[0]
    assert "a wider resolution" in said(shown)[0]
    shown.band.setCurrentText("5 GHz middle")
    assert "about 5 min" in said(shown)[0]


def test_what_is_known_of_the_connected_unit_holds_only_for_its_port(dialog):
    shown = dialog("port", make="RF Explorer", points=112, any_points=False)
    shown.points.setValue(4096)
    assert said(shown)[0] == "A sweep will take about 0.2 s on an RF Explorer at 112 points."
    shown.analyzer.choice.setEditText("another")
    assert "about 14 s on an RF Explorer at 4,096 points, or about 2.1 s on a" in said(shown)[0]


def test_a_units_own_sweep_is_timed_only_once_it_is_known(dialog):
    assert "once it is connected" in said(dialog("rfexplorer:port", None))[0]
    known = dialog("rfexplorer:port", None, points=512, expected_sweep_s=1.69)
    assert "about 1.7 s on an RF Explorer at 512 points" in said(known)[0]


def test_every_live_radio_has_an_example_to_fill_in(dialog):
    field = dialog("").csi
    about = {}
    for index in range(field.choice.count()):
        field.choice.setCurrentIndex(index)
        about[field.source] = field.about.text()
    assert "found by listening" in about["esp32:PORT"]
    assert "Nexmon" in about["udp://0.0.0.0:5500"]
    assert "Intel 5300" in about["tcp://192.168.1.2:8090"]


def test_listening_fills_in_the_board_that_is_heard(technician, tmp_path, monkeypatch):
    port = ListPortInfo(str(tmp_path / "ttyUSB0"))
    port.vid, port.pid = 0x10C4, 0xEA60
    monkeypatch.setattr(discovery, "comports", lambda: [port])
    board = technician.kit.enter_context(Esp32Board(office_walk(), tmp_path / "ttyUSB0", loop=True))
    technician.start_campaign()
    technician.click_button("Connect…")
    shown = technician.dialog()
    assert "RF Explorer or ESP32, probably" in shown.analyzer.about.text()
    technician.click(shown.listen)
    assert technician.until(lambda: shown.csi.source) == board.source
    assert "None was found" in shown.analyzer.about.text()
    technician.click(shown.cancel_button)


def test_a_replay_and_an_impossible_range_get_no_time(dialog):
    assert "replay keeps" in said(dialog(__file__))[0]
    shown = dialog("tinysa:port")
    shown.band.setCurrentText("Custom")
    shown.start.setValue(3000)
    assert said(shown) == ("A sweep must start below its stop, between 0 and 9,999 MHz.", "alarm")
