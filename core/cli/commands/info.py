"""`sightwalk info`: what a walk, a log or a folder of them holds."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sightwalk.core.cli.command import Output, add_paths
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.measurements import format_address
from sightwalk.core.walks.assessment import facts
from sightwalk.core.walks.catalogue.inputs import FileWarning, Inputs
from sightwalk.core.walks.catalogue.listing import Catalogue, ListedFile, Listing
from sightwalk.core.walks.paths import RECORD_FILE, expanded
from sightwalk.core.walks.summary import Summary, total
from sightwalk.core.wording import count

SHOWN_TRANSMITTERS = 5


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)


def run(arguments: Namespace) -> Output:
    """Give the totals under the same keys, whether for one walk or many."""
    listing = Catalogue(summarised=True).list(arguments.paths)
    if not listing.recordings:
        raise listing.why_none()
    summaries = [entry.summary for entry in listing.recordings if entry.summary]
    files = [
        _counts(summary) | _particulars(entry, summary)
        for entry, summary in zip(listing.recordings, summaries, strict=True)
    ]
    if len(files) == 1:
        text, totals = _walk_text(summaries[0], files[0]), files[0]
    else:
        whole = total(summaries)
        text, totals = _folder_text(whole, summaries, files), _counts(whole)
    lines, records = _track_records(arguments.paths, listing)
    keys = {**totals, "files": files, "track_record": records}
    return Output("\n".join([text, *lines]), keys, inputs=listing.inventory)


def _track_records(paths: list[Path], listing: Listing) -> tuple[list[str], list[dict[str, Any]]]:
    """Give that of a campaign's model on each radio, as far as it is stored."""
    if len(paths) > 1 or not ((folder := expanded(paths[0])) / RECORD_FILE).is_file():
        return [], []
    from sightwalk.core.los.card import model_of, read_card
    from sightwalk.core.los.record.standing import read_record
    from sightwalk.core.walks.campaign.campaign import Campaign

    try:
        card = read_card(model_of(Campaign(folder)))
    except (SightwalkError, OSError) as error:
        return [explain(error)], []
    record = read_record(folder, listing)
    records, waiting = record.of_model(card), len(record.unscored(card))
    lines = [record.problem, *(each.summary for each in records)]
    if waiting:
        lines.append(f"The window will add {count(waiting, 'new walk')} to the track record.")
    return list(filter(None, lines)), [each.json_keys() for each in records]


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


def _particulars(entry: ListedFile, summary: Summary) -> dict[str, Any]:
    info, assessment = entry.info, entry.assessment
    assert info
    assert assessment
    return {
        "file": entry.path,
        "site": entry.site,
        "excluded": entry.excluded,
        "note": entry.note,
        "radio": info.radio or None,
        "channels_mhz": summary.channels_mhz,
        "rssi_unit": info.rssi_unit,
        "spectrum_unit": info.spectrum_unit,
        "marks_from": info.marks_from and (info.marks_from.device or "link"),
        "operator": info.operator,
        "started_utc": info.started_utc and info.started_utc.isoformat(timespec="seconds"),
        "simulated": info.simulated,
        "replayed": info.replayed,
        "instruments": info.instruments,
        "gap_spans": [asdict(gap) for gap in summary.gaps],
        "warnings": info.warnings,
        "health": assessment.grade.word,
        "facts": assessment.facts,
        "findings": [finding.text for finding in assessment.findings],
    }


def _walk_text(summary: Summary, file: dict[str, Any]) -> str:
    heading = [f"{summary.seconds:,.1f} s", file["site"], file["operator"], file["started_utc"]]
    lines = list(file["facts"])
    if summary.packets and (file["radio"] or summary.channels_mhz):
        channels = ", ".join(map(str, summary.channels_mhz))
        radio = file["radio"] or "not stated"
        lines.insert(1, f"Radio: {radio}, on {channels} MHz." if channels else f"Radio: {radio}.")
    if summary.with_csi:
        lines.insert(1, "CSI of up to {} tones, {} rx and {} streams.".format(*summary.shape))
    if heard := list(file["csi"]["transmitters"].items()):
        shown = [f"{address} ({packets:,})" for address, packets in heard[:SHOWN_TRANSMITTERS]]
        more = f" and {len(heard) - len(shown):,} more" if len(heard) > len(shown) else ""
        lines.append(f"Heard from {', '.join(shown)}{more}.")
    if file["note"]:
        lines.append(f"Note: {file['note']}")
    if file["excluded"]:
        lines.append("The campaign excludes it from every result.")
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
            file["health"] + (", excluded" if file["excluded"] else ""),
        ]
        for each, file in zip(summaries, files, strict=True)
    ]
    columns = ["Walk", "Seconds", "LOS", "NLOS", "Packets", "Lost", "Sweeps", "Gaps", "Health"]
    totals = "\n  ".join([f"{whole.walks:,} walks, {whole.seconds:,.1f} s", *facts(whole)])
    warnings = (FileWarning(file["file"], text) for file in files for text in file["warnings"])
    return "\n".join(
        [str(Table(columns, rows)), "", totals, *Inputs(warnings=(*warnings,)).lines()]
    )
