"""`sightwalk info`: what a walk, a log or a folder of them holds."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from sightwalk.core.cli.output import Output, add_paths
from sightwalk.core.measurements import Walk, format_address
from sightwalk.core.walks.assessment import assess, facts
from sightwalk.core.walks.opening import find_walks, open_walk
from sightwalk.core.walks.summary import Summary, summarise, total

SHOWN_TRANSMITTERS = 5


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)


def run(arguments: Namespace) -> Output:
    """Give the totals under the same keys, whether for one walk or many."""
    summaries, files = [], []
    for walk in map(open_walk, find_walks(arguments.paths)):
        summaries.append(summarise(walk))
        files.append(_counts(summaries[-1]) | _particulars(walk, summaries[-1]))
    if len(files) == 1:
        return Output(_walk_text(summaries[0], files[0]), {**files[0], "files": files})
    whole = total(summaries)
    return Output(_folder_text(whole, summaries, files), {**_counts(whole), "files": files})


def _counts(summary: Summary) -> dict[str, Any]:
    return {
        "walks": summary.walks,
        "seconds": summary.seconds,
        "csi": {
            "packets": summary.packets,
            "usable": summary.usable,
            "with_csi": summary.with_csi,
            "lost": summary.lost,
            "rate_hz": summary.rate_hz,
            "shape": summary.shape,
            "transmitters": {format_address(at): n for at, n in summary.transmitters.items()},
        },
        "spectrum": {"sweeps": summary.sweeps, "bins": summary.bins, "range_hz": summary.range_hz},
        "labels": {
            "los_s": summary.los_s,
            "nlos_s": summary.nlos_s,
            "unlabelled_s": summary.unlabelled_s,
        },
        "distance_m": summary.distance_m,
        "gaps": len(summary.gaps),
    }


def _particulars(walk: Walk, summary: Summary) -> dict[str, Any]:
    info, assessment = walk.info, assess(summary, walk.info)
    return {
        "file": walk.path,
        "site": walk.site,
        "operator": info.operator,
        "started_utc": info.started_utc and info.started_utc.isoformat(timespec="seconds"),
        "simulated": info.simulated,
        "replayed": info.replayed,
        "instruments": info.instruments,
        "gap_spans": [asdict(gap) for gap in walk.gaps],
        "warnings": info.warnings,
        "health": assessment.grade.word,
        "facts": assessment.facts,
        "findings": [finding.text for finding in assessment.findings],
    }


def _walk_text(summary: Summary, file: dict[str, Any]) -> str:
    heading = [f"{summary.seconds:,.1f} s", file["site"], file["operator"], file["started_utc"]]
    lines = list(file["facts"])
    if summary.with_csi:
        lines.insert(1, "CSI of up to {} tones, {} rx and {} streams.".format(*summary.shape))
    if heard := list(file["csi"]["transmitters"].items()):
        shown = [f"{address} ({packets:,})" for address, packets in heard[:SHOWN_TRANSMITTERS]]
        more = f" and {len(heard) - len(shown):,} more" if len(heard) > len(shown) else ""
        lines.append(f"Heard from {', '.join(shown)}{more}.")
    return "\n".join(
        [
            f"{file['file']}: {', '.join(filter(None, heading))}",
            *(f"  {line}" for line in lines),
            f"Health: {file['health']}",
            *(f"  {finding}" for finding in file["findings"]),
        ]
    )


def _folder_text(whole: Summary, summaries: list[Summary], files: list[dict[str, Any]]) -> str:
    from sightwalk.core.charts import Table  # one walk needs no table, and starts sooner

    rows: list[list[Any]] = [
        [
            str(file["file"]),
            *(f"{seconds:.1f}" for seconds in (each.seconds, each.los_s, each.nlos_s)),
            *(each.packets, each.lost, each.sweeps, len(each.gaps)),
            file["health"],
        ]
        for each, file in zip(summaries, files, strict=True)
    ]
    columns = ["Walk", "Seconds", "LOS", "NLOS", "Packets", "Lost", "Sweeps", "Gaps", "Health"]
    totals = "\n  ".join([f"{whole.walks:,} walks, {whole.seconds:,.1f} s", *facts(whole)])
    return f"{Table(columns, rows)}\n\n{totals}"
