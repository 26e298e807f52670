"""`demo`: the window on simulated instruments, with a sample campaign."""

import asyncio
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from sightwalk.core.cli.output import Output

if TYPE_CHECKING:
    from sightwalk.gui.window import Window


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, metavar="FOLDER", help="where to keep the sample campaign"
    )


def run(arguments: Namespace) -> Output:
    from platformdirs import user_data_path

    from sightwalk.gui.application import run_window
    from sightwalk.gui.settings import Settings

    folder = arguments.folder or user_data_path("sightwalk", appauthor=False) / "Demo"
    with ExitStack() as instruments:
        # Settings of its own, so that the next real walk is not recorded into the demo's folder.
        run_window(Settings("demo"), lambda window: begin_demo(window, folder, instruments))
    return Output()


async def begin_demo(window: "Window", folder: Path, instruments: ExitStack) -> None:
    from sightwalk.gui.sample import make_campaign, start_instruments

    await asyncio.to_thread(make_campaign, folder)
    await window.begin(folder, await asyncio.to_thread(start_instruments, instruments))
