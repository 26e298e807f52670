import errno
import grp
import os

import pytest
from serial.tools.list_ports_common import ListPortInfo

from sightwalk.core.capture.diagnostics import discovery
from sightwalk.core.radios.atheros import radio
from sightwalk.core.simulate.standins.esp32 import Esp32Board
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system import devices
from sightwalk.gui.main import main
from tests.core.capture.helpers import played_walk


def port(path, vid, pid):
    """No USB device can be made in a test, so only the system's list of them is stood in for."""
    os.mkfifo(path)  # opening one would block, and hang the test
    info = ListPortInfo(str(path))
    info.vid, info.pid = vid, pid
    return info


def test_instruments_are_found_by_usb_id_under_names_that_last(tmp_path, monkeypatch):
    ports = [
        port(tmp_path / "ttyUSB0", 0x10C4, 0xEA60),
        port(tmp_path / "ttyACM0", 0x0483, 0x5740),
        port(tmp_path / "ttyUSB1", 0x2341, 0x0043),
    ]
    os.mkfifo(tmp_path / "CSI_dev")
    (by_id := tmp_path / "by-id").mkdir()
    (by_id / "usb-CP2102").symlink_to("../ttyUSB0")
    monkeypatch.setattr(discovery, "comports", lambda: ports)
    monkeypatch.setattr(radio, "CSI_DEVICE", tmp_path / "CSI_dev")
    monkeypatch.setattr(devices, "SERIAL_BY_ID", by_id)
    assert [(found.stream, found.source, found.problem) for found in discovery.discover()] == [
        ("csi", f"{tmp_path}/CSI_dev", ""),
        ("spectrum", f"tinysa:{tmp_path}/ttyACM0", ""),
        ("spectrum", f"rfexplorer:{by_id}/usb-CP2102", ""),
        ("csi", f"esp32:{by_id}/usb-CP2102", ""),
    ]


@pytest.mark.slow
def test_listening_tells_twin_bridges_apart_and_writes_nothing(tmp_path, monkeypatch, sightwalk):
    ports = [ListPortInfo(str(tmp_path / f"ttyUSB{number}")) for number in range(2)]
    (by_path := tmp_path / "by-path").mkdir()
    for number, info in enumerate(ports):
        info.vid, info.pid, info.serial_number = 0x10C4, 0xEA60, "0001"
        (by_path / f"socket{number}").symlink_to(info.device)
    monkeypatch.setattr(discovery, "comports", lambda: ports)
    monkeypatch.setattr(devices, "SERIAL_BY_PATH", by_path)
    with (
        RfExplorer(played_walk(), tmp_path / "ttyUSB0", loop=True),
        Esp32Board(played_walk(), tmp_path / "ttyUSB1", loop=True, baud=2_000_000) as board,
    ):
        guesses = discovery.discover(listening=True, in_use=[ports[0].device, f"{board.source}@9"])
        assert [found.heard for found in guesses] == [False] * 4
        found = sightwalk("doctor", "--listen", "--json").json["found"]
    assert [each["source"] for each in found] == [
        f"rfexplorer:{by_path}/socket0",
        f"esp32:{by_path}/socket1",
    ]
    assert board.received == b""


def test_a_refused_permission_names_the_group_to_join(tmp_path):
    (path := tmp_path / "ttyUSB0").touch()
    if not os.geteuid():
        assert "udev rules" in devices.explain_refusal(str(path), errno.EACCES)
        os.chown(path, 0, 1)
    group = grp.getgrgid(path.stat().st_gid).gr_name
    assert f"usermod -aG {group} " in devices.explain_refusal(str(path), errno.EACCES)


@pytest.fixture
def bridge(tmp_path, monkeypatch):
    """Linux's folders for a CP2102 with no port, and for the processes that run."""
    (interface := tmp_path / "usb/3-1/3-1:1.0").mkdir(parents=True)
    (interface.parent / "idVendor").write_text("10c4\n")
    (interface.parent / "idProduct").write_text("ea60\n")
    (tmp_path / "proc/812").mkdir(parents=True)
    monkeypatch.setattr(devices, "USB_DEVICES", tmp_path / "usb")
    monkeypatch.setattr(devices, "PROCESSES", tmp_path / "proc")
    monkeypatch.setattr(discovery, "comports", list)
    return interface


def test_doctor_names_brltty_when_it_has_seized_the_port(bridge, tmp_path, capsys):
    (tmp_path / "proc/812/comm").write_text("brltty\n")
    assert main(["doctor"]) == 0
    assert "sudo apt remove brltty" in capsys.readouterr().out
    assert "sudo apt remove brltty" in devices.explain_refusal("/dev/ttyUSB0", errno.ENOENT)
    assert "brltty" not in devices.explain_refusal("/dev/ttyACM0", errno.ENOENT)

    (bridge / "ttyUSB0").mkdir()
    assert discovery.discover() == []
    assert "brltty" not in devices.explain_refusal("/dev/ttyUSB1", errno.ENOENT)


def test_with_no_brltty_running_a_missing_port_is_put_down_to_the_module(bridge):
    (found,) = discovery.discover()
    assert (found.source, found.name) == ("", "RF Explorer or ESP32, probably")
    assert "sudo modprobe cp210x" in found.problem
