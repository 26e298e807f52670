"""What a hand-over holds beside its walks: the report, the tables of results, and the maps."""

from collections.abc import Sequence
from pathlib import Path

from sightwalk.core.progress import advance
from sightwalk.core.report.content import report_of
from sightwalk.core.report.evidence import gather
from sightwalk.core.report.materials import read_materials
from sightwalk.core.report.tables import result_tables
from sightwalk.core.walks.campaign.handover import attach
from sightwalk.core.walks.catalogue.inputs import Skipped
from sightwalk.gui.report.page import as_html


def add_results(folder: Path, missing: Sequence[Skipped]) -> None:
    """They are made from the walks in the hand-over's draft, and so are masked as those are."""
    evidence = gather(read_materials(folder, missing=missing))
    (folder / "report.html").write_bytes(as_html(report_of(evidence)))
    for name, table in result_tables(evidence):
        (folder / name).write_bytes(table)
    if not evidence.floors:
        return
    from sightwalk.core.report.maps import attachments  # brings scipy with it
    from sightwalk.gui.plots.pictures import figures_picture

    for number, each in enumerate(files := list(attachments(evidence.floors))):
        advance("Writing the maps", number / len(files))
        made = each.content() if callable(each.content) else figures_picture([each.content])
        attach(folder, each.name, each.ending, made)
