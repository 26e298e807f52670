"""A report's parts as pieces of HTML, which a browser and Qt can both lay out."""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from sightwalk.core.charts import Figure, Table
from sightwalk.core.progress import advance
from sightwalk.core.report.parts import (
    Anchor,
    Answer,
    Caution,
    CrossReference,
    Heading,
    Part,
    WalkOverview,
)
from sightwalk.gui.report import WIDTH
from sightwalk.gui.report.pictures import picture_of
from sightwalk.resources import resource

_PNG_SIZE_AT = 16  # bytes
_NUMBER_AND_UNIT = re.compile(r"(?<=\d) (?=(?:dBm?|[MG]Hz|m²?|min|[sh])\b)|(?<=\b[xy]) (?=-?\d)")


class Element(NamedTuple):
    html: str  # of a picture, its description
    png: bytes = b""

    def with_source(self, source: str) -> str:
        if not self.png:
            return self.html
        width, height = struct.unpack_from(">II", self.png, _PNG_SIZE_AT)
        size = f'width="{WIDTH}" height="{height * WIDTH // width}"'
        return f'<p class="picture"><img {size} alt="{self.html}" src="{source}"></p>'


def style() -> str:
    return resource("report.css").read_text("utf-8")


def anchors_of(sections: Sequence[Part]) -> dict[str, str]:
    """Give each place that can be linked to a name. Its key may hold paths, and is never shown."""
    keys = (_key(part) for part in sections)
    return {key: f"at-{number}" for number, key in enumerate(dict.fromkeys(filter(None, keys)), 1)}


def section_elements(sections: Sequence[Part], anchors: Mapping[str, str]) -> Iterator[Element]:
    key = ""
    for number, part in enumerate(sections):
        if isinstance(part, Figure | WalkOverview):
            advance("Drawing the report", number / len(sections))
        key = _key(part) or key
        if not isinstance(part, Anchor):
            yield from _elements(part, anchors.get(key, ""))
            key = ""


def findings_html(
    findings: Sequence[Part],
    sections: Sequence[Part],
    anchors: Mapping[str, str],
    pages: Mapping[str, int],
) -> str:
    """End with the contents. On paper, a link also gives the page of its anchor."""

    def link(to: CrossReference) -> str:
        anchor = anchors[to.key]
        words = to.words + (f", page {pages[anchor]}" if pages else "")
        return f'<a href="#{anchor}">{escape(words).replace(" ", "&nbsp;")}</a>'

    def html(part: Part) -> str:
        if not isinstance(part, Answer):
            return "".join(each.html for each in _elements(part, ""))
        answer = f"<b>{_unbroken(part.lead)}</b> " if part.lead else ""
        return f'<p class="finding">{answer}{_unbroken(part.grounds)} {link(part.link)}</p>'

    titles = [part.text for part in sections if isinstance(part, Heading) and part.level == 2]
    contents = " · ".join(link(CrossReference(title, title)) for title in titles)
    return "\n".join([*map(html, findings), f'<p class="contents">The evidence: {contents}</p>'])


def _unbroken(text: str) -> str:
    return _NUMBER_AND_UNIT.sub("\N{NO-BREAK SPACE}", escape(text))


def _key(part: Part) -> str:
    if isinstance(part, Heading) and part.level == 2:
        return part.text
    return part.key if isinstance(part, Anchor) else ""


def _elements(part: Part, anchor: str) -> Iterator[Element]:
    match part:
        case Heading(text, level):
            yield _heading(text, level, anchor)
        case str():
            yield Element(f"<p>{escape(part)}</p>")
        case Caution(text):
            yield Element(f'<p class="caution">{escape(text)}</p>')
        case Table():
            yield Element(f'<div class="table">{part.as_html()}</div>')
        case WalkOverview(walk):
            yield Element(escape(f"{walk.name} over time"), picture_of(part))
        case Anchor() | Answer():
            raise TypeError(f"{part} has no element of its own.")
        case _:
            yield _heading(part.title, 4, anchor)
            yield Element(escape(part.title), picture_of(part))


def _heading(text: str, level: int, anchor: str) -> Element:
    inner = f'<a name="{anchor}">{escape(text)}</a>' if anchor else escape(text)
    return Element(f"<h{level}>{inner}</h{level}>")
