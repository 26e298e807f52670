"""The report as one file: a page of HTML that needs nothing from outside, or a PDF."""

from base64 import b64encode
from html import escape
from pathlib import Path

from sightwalk.core.report.content import ReportContent
from sightwalk.core.storage import written_whole
from sightwalk.gui.report.elements import anchors_of, findings_html, section_elements, style


def write_report(content: ReportContent, output: Path, *, force: bool = False) -> None:
    if output.suffix.lower() == ".pdf":
        from sightwalk.gui.report.pdf import as_pdf  # brings Qt with it

        made = as_pdf(content)
    else:
        made = as_html(content).encode(errors="replace")
    with written_whole(output, force=force) as draft:
        draft.write_bytes(made)


def as_html(content: ReportContent) -> str:
    anchors = anchors_of(content.sections)
    sections = "\n".join(
        each.with_source(_inline(each.png)) for each in section_elements(content.sections, anchors)
    )
    findings = findings_html(content.findings, content.sections, anchors, {})
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(content.title)}</title>\n<style>\n{style()}</style></head>\n"
        f'<body>\n<div class="findings">\n{findings}\n</div>\n{sections}\n</body></html>\n'
    )


def _inline(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
