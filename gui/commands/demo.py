"""`demo`: the window on simulated instruments, with a sample campaign."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, metavar="FOLDER", help="where to keep the sample campaign"
    )


def run(arguments: Namespace) -> Output:
    from sightwalk.gui.application import run_window
    from sightwalk.gui.services.settings import Settings

    # Settings of its own, so that the next real walk is not recorded into the demo's folder.
    run_window(Settings("demo"), lambda window: window.begin_demo(arguments.folder))
    return Output()
