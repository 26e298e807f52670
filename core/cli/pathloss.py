"""`pathloss`: one fit of power against distance over all the paths."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sightwalk.core.cli.output import Output, add_paths, add_plot, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.pathloss.figures import fit_chart, residual_chart
from sightwalk.core.pathloss.gathering import path_readings
from sightwalk.core.pathloss.law import Fit


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = (
        "Fit a device's NNLS power, the link's RSSI, or a distance_m,power_dbm table."
    )
    add_paths(parser)
    parser.add_argument("--library", type=Path, metavar="LIB", help="the signatures to measure by")
    parser.add_argument("--device", metavar="NAME", help="the device whose power to fit")
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    from sightwalk.core.pathloss.fitting import fit_path_loss

    if bool(arguments.library) != bool(arguments.device):
        raise SightwalkError("Give both --library and --device for a device, or neither for RSSI.")
    library = load_library(arguments.library) if arguments.library else None
    result = fit_path_loss(path_readings(arguments.paths, library, arguments.device, tell))
    for advice in result.advice.values():
        tell(advice)
    apart = {label.word.lower(): _keys(fit) for label, fit in result.apart.items()}
    title = f"Path loss of {arguments.device}" if library else "Path loss"
    figures = [fit_chart(result, title), residual_chart(result)]
    return Output(str(result.table()), _keys(result.together) | apart, figures)


def _keys(fit: Fit) -> dict[str, Any]:
    keys = "exponent exponent_ci power_at_1m_dbm shadowing_db points censored lost_dbm range_m"
    return {key: getattr(fit, key) for key in keys.split()}
