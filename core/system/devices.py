"""Opening instruments' device files, and what to do when the system will not allow it."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

import serial
from serial.tools.list_ports import comports

from sightwalk.core.errors import InstrumentError

ABSENT = (errno.ENOENT, errno.ENODEV, errno.ENXIO)
SERIAL_BY_ID = Path("/dev/serial/by-id")
SERIAL_BY_PATH = Path("/dev/serial/by-path")
USB_DEVICES = Path("/sys/bus/usb/devices")
PROCESSES = Path("/proc")
CP2102 = (0x10C4, 0xEA60)  # a serial bridge, of RF Explorers, ESP32 boards and braille displays
_MODULES = {CP2102: "cp210x", (0x1A86, 0x7523): "ch341"}


def lasting_name(port: str, *, has_twin: bool = False) -> str:
    """Prefer the name that a port keeps when it is plugged in again, which ttyUSB0 may not.

    Cheap bridges all have one serial number, so two of a kind are told apart only by socket.
    """
    links = sorted((SERIAL_BY_PATH if has_twin else SERIAL_BY_ID).glob("*"))
    return str(next((link for link in links if link.resolve() == Path(port).resolve()), port))


def usb_id_of(port: str) -> tuple[int, int] | None:
    names = (port, os.path.realpath(port))
    found = (each for each in comports() if each.device in names)
    return next(((each.vid, each.pid) for each in found if each.vid and each.pid), None)


def open_to_listen(path: str, baud: int) -> serial.Serial:
    """Open a serial port whose reads do not wait, and leave a board on it running.

    RTS without DTR holds an ESP32 in reset. Opening asserts both, so RTS is released first.
    """
    try:
        port = serial.Serial(path, baud, timeout=0, exclusive=True)
    except ValueError:
        raise InstrumentError(f"{path} cannot run at {baud:,} baud. Choose another.") from None
    with suppress(OSError):  # a pseudo-terminal has neither
        port.rts = False
        port.dtr = False
    enlarge_buffer(port)
    return port


def enlarge_buffer(port: serial.Serial) -> None:
    if sys.platform == "win32":
        port.set_buffer_size(rx_size=2**16)


def lacks_port(usb_id: tuple[int, int]) -> bool:
    """Whether such a device is plugged in, and Linux has no serial port for it."""
    wanted = [f"{number:04x}" for number in usb_id]
    return any(
        [_read(device / "idVendor"), _read(device / "idProduct")] == wanted
        and not any(device.glob("*:*/tty*"))
        for device in USB_DEVICES.glob("*")
    )


def explain_no_port(usb_id: tuple[int, int]) -> str:
    if any(_read(name) == "brltty" for name in PROCESSES.glob("[0-9]*/comm")):
        return (
            "brltty, the braille service, is running and seems to have seized its port. Unless "
            "you use a braille display, run sudo apt remove brltty, then plug it in again."
        )
    module = _MODULES.get(usb_id, "cdc_acm")
    return (
        f"It has no serial port. Run sudo modprobe {module} and plug it in again. "
        "If sudo dmesg then names brltty, remove that."
    )


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:  # devices and processes come and go
        return ""


def may_open(path: str, *, writing: bool) -> bool:
    return sys.platform == "win32" or os.access(path, os.R_OK | (os.W_OK if writing else 0))


def explain_refusal(path: str, number: int | None) -> str:
    """Give the cause and the cure of the error with this number."""
    if number in ABSENT:
        if ("ttyUSB" in path or "CP210" in path) and lacks_port(CP2102):
            return f"{path} does not exist, yet a CP2102 is plugged in. {explain_no_port(CP2102)}"
        return f"{path} does not exist. Plug the instrument in, or check the name."
    if number in (errno.EBUSY, errno.EAGAIN):
        return f"{path} is in use by another program. Close that program."
    if number in (errno.EACCES, errno.EPERM):
        return f"You may not open {path}. {_permission_cure(path)}"
    return f"{path} cannot be opened as an instrument. Check the name, and the cable."


def _permission_cure(path: str) -> str:
    if sys.platform == "linux" and Path(path).exists():
        import grp

        with suppress(KeyError):  # a group with no name
            if (group := grp.getgrgid(Path(path).stat().st_gid)).gr_gid:
                return f"Run sudo usermod -aG {group.gr_name} $USER, then log in again."
        return "Install Sightwalk's udev rules, then plug it in or load its driver again."
    return "Close any program that is using it, and check its permissions."
