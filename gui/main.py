"""The `sightwalk` entry point. Child processes import it too, so it loads neither Qt nor torch."""

import os
import platform
import re
import sys
from argparse import RawDescriptionHelpFormatter
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any

from sightwalk.core import __version__
from sightwalk.core.cli import dispatch
from sightwalk.core.cli.command import tell
from sightwalk.core.cli.dispatch import CommandParser, run_command

QT_KERNEL = (4, 11)  # in its libraries' ELF note

QT_COMMANDS = {
    "export": "Write CSV, .npz, .mat, Atheros .dat, or a hand-over folder",
    "report": "Write one offline HTML or PDF report",
    "demo": "Open the window on simulated instruments",
}
COMMANDS = {"demo": ""} | dispatch.COMMANDS | QT_COMMANDS  # the demo is listed first


def main(words: Sequence[str] | None = None) -> int:
    """Run the command that `words` names, or else open the window."""
    limit_blas_threads()
    _keep_freed_memory()
    try:
        return _run(sys.argv[1:] if words is None else words)
    except ImportError as error:
        if not re.search("PySide6|shiboken6|libQt6", f"{error.name} {error.path} {error}"):
            raise
        tell(f"sightwalk: {_explain_no_qt(error)}")
        return 1


def _explain_no_qt(error: ImportError) -> str:
    """To glibc before 2.36, a library for a newer kernel is a library that is not there."""
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if sys.platform == "linux" and kernel < QT_KERNEL:
        return (
            f"Linux {platform.release()} is too old for Qt 6, which needs 4.11, so no window, plot "
            "or report can be made here. Use `sightwalk record`, or send the radio's packets to "
            "another computer with forward_csi.py."
        )
    cause = " ".join(str(error).split())
    return f"Qt cannot be loaded: {cause}. Install what is missing, or use `sightwalk record`."


def _run(words: Sequence[str]) -> int:
    if words and (name := words[0]) in COMMANDS:
        parser = CommandParser(prog=f"sightwalk {name}", description=f"{COMMANDS[name]}.")
        package = "gui" if name in QT_COMMANDS else "core.cli"
        module = f"sightwalk.{package}.commands.{name}{'_' * iskeyword(name)}"
        return run_command(parser, module, words[1:], _draw)
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser = CommandParser(
        prog="sightwalk",
        description="Record and analyse labelled Wi-Fi walks. With no command, open the window.",
        epilog=f"commands (see sightwalk COMMAND --help):\n{listing}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sightwalk {__version__}")
    return run_command(parser, "sightwalk.gui.commands.open", words, _draw)


def limit_blas_threads() -> None:
    """Our matrices are small, and OpenBLAS's spare threads spin on the core that capture needs.

    It counts only before numpy is imported, and in child processes.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _keep_freed_memory() -> None:
    """Until it has seen a large block freed, glibc hands every array's pages back to the system.

    Fetching them again took 6% of `detect`. This block is never touched, so it costs nothing.
    """
    bytes(2**23)


def _draw(*arguments: Any, force: bool) -> None:
    from sightwalk.gui.api import plot

    plot(*arguments, force=force)
