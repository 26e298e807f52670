"""Set up Sightwalk in .venv, if that is not done yet, and run it.

  python packaging/start.py demo           open the application on simulated instruments
  python packaging/start.py test [ARGS]    run the tests; ARGS go to pytest
  python packaging/start.py package        build dist/sightwalk/ and the installers
  python packaging/start.py [WORDS]        run `sightwalk WORDS`

This script needs only the standard library.
"""

import hashlib
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - this script is what tells people so
    sys.exit("Sightwalk needs Python 3.11 or newer. Run this script with one.")

import system_libraries

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "packaging" / "pins.txt"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "sightwalk-set-up.txt"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def main(words: list[str]) -> int:
    task = words[0] if words else ""
    set_up(with_tools=task in {"test", "package"})
    if task == "test":
        os.chdir(ROOT)
        return hand_over("-m", "pytest", *words[1:])
    if task == "package":
        return hand_over(str(ROOT / "packaging" / "package.py"), *words[1:])
    return hand_over("-P", "-m", "sightwalk.gui", *words)


def set_up(*, with_tools: bool) -> None:
    """Install whatever the pins, the project file or a move of the checkout has made stale."""
    recipe = bytes(ROOT) + PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    digest = hashlib.sha256(recipe).hexdigest()
    wanted = f"{digest} with tools" if with_tools else digest
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text().startswith(wanted):
        return
    print(f"Setting up {VENV}. The first time takes a few minutes.", file=sys.stderr)
    system_libraries.install(system_libraries.missing_packages())
    if not (PYTHON.exists() and succeeds("-m", "pip", "--version")):
        create_environment()
    install_torch()
    if not pip_install("--constraint", str(PINS), "--editable", ".[dev]" if with_tools else "."):
        sys.exit("pip could not install Sightwalk. Check the network, then run this again.")
    succeeds("-m", "compileall", *(str(ROOT / folder) for folder in ("core", "gui")))
    STAMP.write_text(wanted)


def create_environment() -> None:
    if not find_spec("ensurepip"):  # Debian ships it apart
        system_libraries.install([f"python3.{sys.version_info.minor}-venv"])
    if subprocess.run([sys.executable, "-m", "venv", "--clear", VENV]).returncode:
        sys.exit(f"Could not create {VENV}. Check that the folder is writable.")


def install_torch() -> None:
    """PyPI's torch for Linux brings gigabytes of CUDA. A build that is already there is kept."""
    pin = next(line for line in PINS.read_text().splitlines() if line.startswith("torch=="))
    install = ("-m", "pip", "install", "--no-deps")
    if sys.platform != "linux" or succeeds(*install, "--no-index", pin):
        return
    if not (
        succeeds(*install, f"{pin}+cpu")
        or pip_install("--no-deps", "--index-url", CPU_TORCH_INDEX, f"{pin}+cpu")
    ):
        sys.exit(f"pip could not get torch from {CPU_TORCH_INDEX}. Check the network.")


def pip_install(*words: str) -> bool:
    """Standard output is kept for the command's own result."""
    command = [
        str(PYTHON),
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        *words,
    ]
    return subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode == 0


def succeeds(*words: str) -> bool:
    return subprocess.run([PYTHON, *words], capture_output=True).returncode == 0


def hand_over(*words: str) -> int:
    """Become the command where the system allows it, so that signals reach it."""
    if os.name == "posix":
        os.execv(PYTHON, [str(PYTHON), *words])
    return subprocess.run([PYTHON, *words]).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
