"""What Qt needs from a Linux system, and how to get it."""

import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# Each library, and the Debian package that has it. The rest come with these.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libbrotlidec.so.1": "libbrotli1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libstdc++.so.6": "libstdc++6",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libzstd.so.1": "libzstd1",
}
FONT_PACKAGE = "fonts-dejavu-core"


def missing_packages() -> list[str]:
    if sys.platform != "linux":
        return []
    missing = [package for library, package in LIBRARIES.items() if not _loads(library)]
    if not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        missing.append(FONT_PACKAGE)
    return missing


def install(packages: Iterable[str]) -> None:
    """Install Debian packages, or else say which to install by hand, and carry on."""
    names = list(packages)
    if not names:
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if all(map(shutil.which, [*as_root, "apt-get"])):
        print(f"Installing system packages: {' '.join(names)}", file=sys.stderr)
        subprocess.run([*apt, "update"], stdout=sys.stderr)
        command = [*apt, "install", "-y", "--no-install-recommends", *names]
        if subprocess.run(command, stdout=sys.stderr).returncode == 0:
            return
    print(
        f"Install your system's equivalents of these Debian packages: {' '.join(names)}",
        file=sys.stderr,
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
