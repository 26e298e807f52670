"""Opening instruments' device files, and what to do when the system will not allow it."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

ABSENT = (errno.ENOENT, errno.ENODEV, errno.ENXIO)
SERIAL_BY_ID = Path("/dev/serial/by-id")
USB_DEVICES = Path("/sys/bus/usb/devices")
PROCESSES = Path("/proc")
CP2102 = (0x10C4, 0xEA60)  # a serial bridge, of RF Explorers and of some braille displays


def lasting_name(port: str) -> str:
    """Prefer the name that a port keeps when it is plugged in again, which ttyUSB0 may not."""
    links = (link for link in SERIAL_BY_ID.glob("*") if link.resolve() == Path(port).resolve())
    return str(next(links, port))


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
    module = "cp210x" if usb_id == CP2102 else "cdc_acm"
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
