import errno
import grp
import os

from serial.tools.list_ports_common import ListPortInfo

from sightwalk.core.capture import discovery
from sightwalk.core.system import devices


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
    monkeypatch.setattr(discovery, "CSI_DEVICE", tmp_path / "CSI_dev")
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
