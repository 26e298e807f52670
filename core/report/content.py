"""The report's sections in their order."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from sightwalk.core.report import data_quality
from sightwalk.core.report.evidence import Evidence
from sightwalk.core.report.findings.page import findings_page
from sightwalk.core.report.interferers import interferers
from sightwalk.core.report.line_of_sight import line_of_sight
from sightwalk.core.report.parts import Part, reworded
from sightwalk.core.report.path_loss import path_loss
from sightwalk.core.report.walks import overviews


class ReportContent(NamedTuple):
    title: str
    findings: list[Part]  # the opening page
    sections: list[Part]


def report_of(evidence: Evidence) -> ReportContent:
    source, listing, indicator = evidence.source, evidence.listing, evidence.indicator
    sections: list[Part] = []
    if evidence.floors:
        from sightwalk.core.report.maps import maps  # brings scipy with it

        sections += maps(evidence.floors)
    sections += [
        *interferers(evidence.library, evidence.air),
        *path_loss(evidence.fits),
        *(line_of_sight(indicator, evidence.selection.inputs) if indicator else ()),
        *overviews(evidence.selection, indicator, evidence.air),
        *data_quality.set_up(evidence.plan, listing.recordings, evidence.today),
        *data_quality.quality(listing),
        *data_quality.balance(evidence.taken),
    ]
    top = f"{source if source.is_dir() else source.parent}{os.sep}"

    def without_paths(parts: Iterable[Part]) -> list[Part]:
        return [reworded(part, lambda text: text.replace(top, "")) for part in parts]

    findings = without_paths(findings_page(evidence))
    return ReportContent(evidence.title, findings, without_paths(sections))
