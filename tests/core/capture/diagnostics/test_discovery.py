import errno
import grp
import os

import pytest
from serial.tools.list_ports_common import ListPortInfo

from sightwalk.core.capture.diagnostics import discovery
from sightwalk.core.radios.atheros import radio
from sightwalk.core.system import devices
from sightwalk.gui.main import main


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
        port(tmp_path / "ttyUSB1", 0x0403, 0x6001),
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
    ]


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
    assert (found.source, found.name) == ("", "RF Explorer, probably")
    assert "sudo modprobe cp210x" in found.problem
