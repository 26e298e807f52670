"""Wrapping the frozen folder as a portable archive and as a .deb."""

import platform
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from system_libraries import FONT_PACKAGE

SOURCES = Path(__file__).resolve().parent / "linux"
# Where each file goes under /usr, and under the folder of the portable archive.
DESKTOP_FILES = {
    "sightwalk.desktop": "share/applications",
    "sightwalk.xml": "share/mime/packages",
    "70-sightwalk.rules": "lib/udev/rules.d",
}
ICON_FOLDER = "share/icons/hicolor/scalable/apps"
CONTROL = """\
Package: sightwalk
Version: {release}
Architecture: {architecture}
Maintainer: The Sightwalk project
Installed-Size: {kilobytes}
Depends: {depends}
Recommends: pulseaudio-utils | pipewire-bin | alsa-utils, systemd, udev
Section: science
Priority: optional
Description: Record and analyse labelled Wi-Fi walks
 Records Wi-Fi channel state and spectrum sweeps with line-of-sight labels,
 names interferers, trains a line-of-sight model and fits path loss.
"""


@dataclass(frozen=True)
class Needs:
    """What the frozen folder takes from the system."""

    libraries: set[str]
    glibc: str


def build(folder: Path, icon: Path, release: str, work: Path) -> list[Path]:
    needs = needs_of(folder)
    print(f"It runs on Linux with glibc {needs.glibc} or newer.")
    integration = work / "integration"
    for source, place in [
        *((SOURCES / n, p) for n, p in DESKTOP_FILES.items()),
        (icon, ICON_FOLDER),
    ]:
        (integration / place).mkdir(parents=True)
        shutil.copy(source, integration / place)
    products = [_archive(folder, integration, release)]
    if shutil.which("dpkg-deb"):
        return [*products, _deb(folder, integration, release, needs, work / "deb")]
    print("dpkg-deb is not installed, so no .deb was made.", file=sys.stderr)
    return products


def needs_of(folder: Path) -> Needs:
    binaries = list(_binaries(folder))
    report = _output("objdump", "--private-headers", *binaries)
    needed = set(re.findall(r"NEEDED\s+(\S+)", report))
    versions = {tuple(map(int, v)) for v in re.findall(r"\d+ GLIBC_(\d+)\.(\d+)", report)}
    carried = {file.name for file in folder.rglob("*.so*")}
    return Needs(needed - carried, ".".join(map(str, max(versions))))


def _binaries(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def _archive(folder: Path, integration: Path, release: str) -> Path:
    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
        """TarInfo.replace needs Python 3.11.4, and Debian 12 has 3.11.2."""
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mode = _mode(member.mode)
        return member

    path = folder.with_name(f"sightwalk-{release}-linux-{platform.machine()}.tar.gz")
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(folder, "sightwalk", filter=plain)
        archive.add(integration, "sightwalk/integration", filter=plain)
        archive.add(SOURCES / "install.sh", "sightwalk/install.sh", filter=plain)
    return path


def _deb(folder: Path, integration: Path, release: str, needs: Needs, root: Path) -> Path:
    shutil.copytree(folder, root / "opt/sightwalk", symlinks=True)
    shutil.copytree(integration, root / "usr")
    for link, target in (
        ("bin/sightwalk", "sightwalk"),
        ("share/doc/sightwalk/copyright", "NOTICE.txt"),
    ):
        (root / "usr" / link).parent.mkdir(parents=True)
        (root / "usr" / link).symlink_to(f"/opt/sightwalk/{target}")
    packages = sorted({*map(_package_of, needs.libraries), FONT_PACKAGE} - {"libc6"})
    architecture = _output("dpkg", "--print-architecture").strip()
    control = CONTROL.format(
        release=release,
        architecture=architecture,
        kilobytes=sum(file.lstat().st_size for file in root.rglob("*")) // 1024,
        depends=", ".join([f"libc6 (>= {needs.glibc})", *packages]),
    )
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text(control)
    shutil.copy(SOURCES / "postinst", root / "DEBIAN")
    for file in [root, *root.rglob("*")]:
        if not file.is_symlink():
            file.chmod(_mode(file.stat().st_mode))
    path = folder.with_name(f"sightwalk_{release}_{architecture}.deb")
    _output("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", root, path)
    return path


def _mode(mode: int) -> int:
    """The builder's umask must not decide who can run the program."""
    return 0o755 if mode & 0o100 else 0o644


def _package_of(library: str) -> str:
    owner = _output("dpkg", "--search", f"*/lib*/*-linux-gnu/{library}")
    return owner.partition(":")[0]


def _output(*words: str | Path) -> str:
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout
