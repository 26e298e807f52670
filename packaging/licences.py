"""Help reads licences from package metadata. This makes some for what pip did not install."""

import platform
import shutil
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

from trimming import CARRIED_XCB_PARTS


def metadata_of_the_rest(work: str) -> list[tuple[str, str]]:
    """Write the folders, and list them as PyInstaller's data."""
    homes = (sysconfig.get_path("stdlib"), sys.base_prefix)
    python = [Path(home, "LICENSE.txt") for home in homes]
    python.append(Path(f"/usr/share/doc/python{sysconfig.get_python_version()}/copyright"))
    # Qt's wheels name their licence but do not hold its text.
    qt = [Path("/usr/share/common-licenses", name) for name in ("LGPL-3", "GPL-3")]
    qt.insert(0, Path(__file__).with_name("NOTICE.txt"))
    parts = [
        ("CPython", platform.python_version(), "PSF-2.0", python),
        ("Qt6", version("PySide6-Essentials"), "LGPL-3.0-only", qt),
    ]
    if sys.platform == "linux":
        folders = (Path("/usr/share/doc").glob(f"libxcb-{part}[0-9]") for part in CARRIED_XCB_PARTS)
        texts = [folder / "copyright" for found in folders for folder in found]
        parts.append(("xcb_util", "system", "MIT", texts))
    return [_metadata(Path(work), *part) for part in parts]


def _metadata(
    work: Path, name: str, release: str, licence: str, texts: list[Path]
) -> tuple[str, str]:
    folder = work / f"{name}-{release}.dist-info"
    folder.mkdir(parents=True, exist_ok=True)
    fields = {
        "Metadata-Version": "2.4",
        "Name": name,
        "Version": release,
        "License-Expression": licence,
    }
    (folder / "METADATA").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    for number, text in enumerate(filter(Path.exists, texts), 1):
        shutil.copy(text, folder / f"LICENSE.{number}")
    listed = "".join(f"{folder.name}/{file.name},,\n" for file in sorted(folder.iterdir()))
    (folder / "RECORD").write_text(listed)
    return str(folder), folder.name
