"""`pathloss`: a fit of power against distance for each group of like readings."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sightwalk.core.cli.command import Output, add_paths, add_plot, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.pathloss.law import DEFAULT_COVERAGE, Fit
from sightwalk.core.pathloss.results import Group, Requirement, fit_chart, residual_chart

_FIT_KEYS = ("exponent", "exponent_ci", "power_at_1m_dbm", "shadowing_db", "points", "censored")


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = (
        "Fit a device's NNLS power, the link's RSSI, or a distance_m,power_dbm table."
    )
    add_paths(parser)
    parser.add_argument("--library", type=Path, metavar="LIB", help="the signatures to measure by")
    parser.add_argument("--device", metavar="NAME", help="the device whose power to fit")
    parser.add_argument(
        "--target",
        type=float,
        metavar="DBM",
        help="the level to give the reach for (default: that at which the signal is lost)",
    )
    parser.add_argument(
        "--coverage",
        type=_share,
        default=DEFAULT_COVERAGE,
        metavar="P",
        help="the share of places that must have that level, like 0.9 (default: %(default)s)",
    )
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    from sightwalk.core.pathloss.fitting import fit_path_loss

    if bool(arguments.library) != bool(arguments.device):
        raise SightwalkError("Give both --library and --device for a device, or neither for RSSI.")
    result = fit_path_loss(
        arguments.paths,
        arguments.library,
        arguments.device or "",
        target_dbm=arguments.target,
        coverage=arguments.coverage,
    )
    tell(*result.advice)
    fits = [_group_keys(group, result.wanted) for group in result.groups]
    title = f"Path loss of {arguments.device}" if arguments.device else "Path loss"
    return Output(
        f"{result.table()}\n{result.scope}",
        fits[0] | {"fits": fits, "advice": result.advice},
        [fit_chart(result, title), residual_chart(result)],
        inputs=result.inputs,
    )


def _share(text: str) -> float:
    share = float(text.removesuffix("%"))
    if text.endswith("%") or share >= 50:
        share /= 100
    if not 0 < share < 1:
        raise ArgumentTypeError(f"{text} is not a share between 0 and 1, like 0.9 or 90%")
    return share


def _group_keys(group: Group, wanted: Requirement) -> dict[str, Any]:
    def keys(fit: Fit) -> dict[str, Any]:
        reach = group.reach(fit, wanted)
        return {key: getattr(fit, key) for key in _FIT_KEYS} | {
            "span_m": fit.span_m,
            "lost_dbm": group.lost_dbm,
            "range_m": reach.range_m,
            "range_ci": reach.range_ci,
            "range_beyond_m": reach.beyond_m,
            "reach": reach.words,
        }

    return {
        "name": group.name,
        **{key: value or None for key, value in asdict(group.conditions).items()},
        "files": group.files,
        "target_dbm": group.target_dbm(wanted),
        "coverage": wanted.coverage,
        **keys(group.together),
        **{label.word.lower(): keys(fit) for label, fit in group.apart.items()},
    }
