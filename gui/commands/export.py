"""`export`, with the report in a hand-over folder."""

from argparse import Namespace

from sightwalk.core.cli import export
from sightwalk.core.cli.output import Output
from sightwalk.gui.report.child import add_report

add_arguments = export.add_arguments


def run(arguments: Namespace) -> Output:
    return export.run(arguments, add_files=add_report)
