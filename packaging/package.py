"""Build dist/sightwalk/ and this system's installers. `start.py package` runs this in .venv."""

import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import linux_installers
import system_libraries

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORK = ROOT / "build" / "package"
DIST = ROOT / "dist"
FOLDER = DIST / "sightwalk"
ICON = ROOT / "resources" / "sightwalk.svg"


def main() -> None:
    if any(
        str(library).endswith(("_cuda.so", "_cuda.dll", "_hip.so"))
        for library in files("torch") or ()
    ):
        sys.exit("This torch is a GPU build of several gigabytes. Delete .venv and run this again.")
    if sys.platform == "linux" and not shutil.which("objdump"):
        system_libraries.install(["binutils"])
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    wheel = build_wheel()
    release = wheel.name.split("-")[1]
    freeze(wheel)
    shutil.copy(HERE / "NOTICE.txt", FOLDER)
    build = {"linux": linux, "win32": windows, "darwin": macos}[sys.platform]
    for product in [FOLDER, wheel, *build(release)]:
        parts = [file for file in [product, *product.rglob("*")] if not file.is_dir()]
        print(f"{sum(file.lstat().st_size for file in parts) / 1e6:6.0f} MB  {product}")


def build_wheel() -> Path:
    """It is made from a fresh source archive, so no file of an earlier build gets in."""
    run(sys.executable, "-m", "build", "--quiet", "--no-isolation", "--outdir", WORK, ROOT)
    DIST.mkdir(exist_ok=True)
    return Path(shutil.copy(next(WORK.glob("*.whl")), DIST))


def freeze(wheel: Path) -> None:
    site = WORK / "site"
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, wheel)
    if suffix := {"win32": ".ico", "darwin": ".icns"}.get(sys.platform):
        draw_icon(WORK / f"sightwalk{suffix}")
    os.environ["PYTHONPATH"] = str(site)  # ahead of the editable install
    places = ("--workpath", WORK / "pyinstaller", "--distpath", DIST)
    run(
        sys.executable,
        "-m",
        "PyInstaller",
        "-y",
        "--log-level=WARN",
        *places,
        HERE / "sightwalk.spec",
    )


def draw_icon(path: Path) -> None:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(256, 256))
    if not reader.read().save(str(path)):
        sys.exit(f"Qt could not write {path}.")


def linux(release: str) -> list[Path]:
    # Symbol tables are a quarter of torch. Other wheels were patched in ways that strip breaks.
    run("strip", "--strip-unneeded", *FOLDER.glob("_internal/torch/lib/libtorch_[cp]*.so"))
    run(
        "strip",
        "--strip-unneeded",
        *FOLDER.glob("_internal/libpython*"),
        *FOLDER.glob("_internal/python3*/lib-dynload/*.so"),
    )
    return linux_installers.build(FOLDER, ICON, release, WORK)


def windows(release: str) -> list[Path]:
    name = f"sightwalk-{release}-windows"
    products = [Path(shutil.make_archive(str(DIST / name), "zip", DIST, FOLDER.name))]
    if compiler := shutil.which("iscc"):
        run(compiler, f"/DVersion={release}", f"/O{DIST}", f"/F{name}", HERE / "windows/setup.iss")
        return [*products, DIST / f"{name}.exe"]
    print("Inno Setup's iscc is not on the path, so no installer was made.", file=sys.stderr)
    return products


def macos(release: str) -> list[Path]:
    image = DIST / f"sightwalk-{release}-macos-{platform.machine()}.dmg"
    contents = WORK / "image"
    shutil.copytree(DIST / "Sightwalk.app", contents / "Sightwalk.app", symlinks=True)
    (contents / "Applications").symlink_to("/Applications")
    run("hdiutil", "create", "-ov", "-volname", "Sightwalk", "-srcfolder", contents, image)
    return [image]


def run(*words: str | Path) -> None:
    if subprocess.run(words, cwd=WORK, stdout=sys.stderr).returncode:
        sys.exit(f"The build stopped at: {' '.join(map(str, words))}")


if __name__ == "__main__":
    main()
