"""The report as one page of HTML that needs nothing from outside."""

from base64 import b64encode
from html import escape

from sightwalk.core.report.content import ReportContent
from sightwalk.gui.report.elements import anchors_of, findings_html, section_elements, style


def as_html(content: ReportContent) -> bytes:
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
    ).encode(errors="replace")


def _inline(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
