"""`report`: one offline file about a campaign or a walk."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output, add_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a campaign, a walk or a log")
    add_output(parser, "FILE", "the report, ending in .html or .pdf")
    parser.add_argument("--model", type=Path, help="in place of the campaign's model")
    parser.add_argument("--library", type=Path, metavar="LIB", help="in place of the campaign's")


def run(arguments: Namespace) -> Output:
    from sightwalk.gui.api import report

    done = report(
        arguments.path,
        arguments.output,
        model=arguments.model,
        library=arguments.library,
        force=arguments.force,
    )
    return Output(f"Wrote {arguments.output}.", {"file": arguments.output}, inputs=done.inputs)
