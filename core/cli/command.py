"""What every command is built from: the usual arguments, and the output that it hands back."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sightwalk.core.cli.progress_line import PROGRESS_LINE

if TYPE_CHECKING:
    from sightwalk.core.charts import Figure
    from sightwalk.core.walks.catalogue.inputs import Inputs

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Output:
    """A command's result: `text` for people, `data` for --json, `figures` for --plot."""

    text: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)
    figures: Sequence["Figure"] = ()
    status: int = 0
    inputs: "Inputs | None" = None  # of a command that takes folders


def tell(*messages: str) -> None:
    """Give progress or warnings, a line each, apart from the results."""
    PROGRESS_LINE.clear()
    for message in messages:
        print(message, file=sys.stderr, flush=True)


def add_paths(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a walk, a log, or a folder of them"
    )


def add_output(parser: ArgumentParser, metavar: str, meaning: str) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar=metavar, help=meaning)


def add_plot(parser: ArgumentParser) -> None:
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the result as PNG or SVG")


def positive(kind: type[Number]) -> Callable[[str], Number]:
    """Make an argument type that takes only finite numbers above zero."""

    def number(text: str) -> Number:
        if not 0 < (value := kind(text)) < inf:
            raise ArgumentTypeError(f"{text} is not above zero")
        return value

    return number
