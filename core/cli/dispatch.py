"""Finds a command, runs it, and prints its result or its failure.

A command is a module of its name in `commands/`, with `add_arguments(parser)` and
`run(arguments) -> Output`. Only the one that was asked for is imported, so that it starts quickly.
"""

import json
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn

from sightwalk.core.cli.command import Output, tell
from sightwalk.core.cli.progress_line import PROGRESS_LINE
from sightwalk.core.errors import SightwalkError, explain, naming_flags
from sightwalk.core.storage import check_not_input, check_writable

COMMANDS = {
    "record": "Record a walk with no window",
    "import": "Convert a log to a walk",
    "info": "Summarise a walk, a log or a folder",
    "train": "Train a line-of-sight model",
    "evaluate": "Score a model, or cross-validate a method",
    "predict": "Write a model's verdict for each window",
    "learn": "Add a device, or the background, to a signature library",
    "detect": "List the devices and unknowns, and rank the Wi-Fi channels",
    "pathloss": "Fit power against distance",
    "map": "Map a power over a floor",
    "locate": "Find where a device, an unknown or a transmitter is",
    "study": "Compare methods",
    "emulate": "Play a file, or the simulator, as an instrument",
    "transmit": "Send the paced packets that a radio measures",
    "doctor": "Check an instrument",
}
Draw = Callable[..., object]  # as `gui.api.plot`, for --plot


class CommandParser(ArgumentParser):
    """Reports a mistake in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def run_command(parser: CommandParser, module: str, words: Sequence[str], draw: Draw) -> int:
    """Run the command in `module`, and return the exit status."""
    command = import_module(module)
    command.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--force", action="store_true", help="replace output files that exist")
    arguments = parser.parse_intermixed_args(words)
    if isinstance(sys.stdout, TextIOWrapper):  # its encoding may lack a letter of some name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with naming_flags():
            return _finish(command.run, arguments, draw)
    except (SightwalkError, OSError) as error:
        tell(f"sightwalk: {explain(error)}")
        return 1
    except KeyboardInterrupt:
        tell("sightwalk: interrupted.")
        return 130


def _finish(run: Callable[[Namespace], Output], arguments: Namespace, draw: Draw) -> int:
    given = vars(arguments)
    if plot := given.get("plot"):
        from sightwalk.core.charts import picture_suffix

        picture_suffix(plot)
        check_writable(plot, force=arguments.force)
    if written := given.get("output"):
        check_not_input(
            written, [*map(given.get, ("file", "path", "at", "library")), *given.get("paths", ())]
        )
    with PROGRESS_LINE.shown():
        output = run(arguments)
    data = output.data
    if output.inputs:
        data = {**data, **output.inputs.json_keys()}
        tell(*output.inputs.lines())
    if arguments.json:
        print(json.dumps(_plain(data), indent=2))
    elif output.text:
        print(output.text)
    if plot:
        draw(output.figures, plot, force=arguments.force)
    return output.status


def _plain(value: object) -> object:
    """Reduce to what strict JSON holds. A number that is not finite becomes null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value
