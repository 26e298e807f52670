"""`export`, with the report in a hand-over folder."""

from argparse import Namespace

from sightwalk.core.cli.command import Output
from sightwalk.core.cli.commands import export
from sightwalk.gui.api import add_report

add_arguments = export.add_arguments


def run(arguments: Namespace) -> Output:
    return export.run(arguments, add_files=add_report)
