"""Writes a report, which takes no analysis and no Qt if the same one has been made before."""

from pathlib import Path

from sightwalk.core.report.materials import Materials
from sightwalk.core.storage import written_whole
from sightwalk.core.stored.store import stored


def write_report(materials: Materials, output: Path, *, force: bool = False) -> None:
    made = _report(materials, output.suffix.lower() == ".pdf")
    with written_whole(output, force=force) as draft:
        draft.write_bytes(made)


@stored
def _report(materials: Materials, is_pdf: bool) -> bytes:
    from sightwalk.core.report.content import report_of
    from sightwalk.core.report.evidence import gather
    from sightwalk.gui.report.page import as_html

    content = report_of(gather(materials))
    if not is_pdf:
        return as_html(content)
    from sightwalk.gui.report.pdf import as_pdf

    return as_pdf(content)
