"""The Wi-Fi channels, best first, each with what overlaps it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QWidget

from sightwalk.core.charts import Table
from sightwalk.core.interference.channel_use import (
    EXPLANATION,
    ChannelUse,
    advice,
    channels_table,
    overlapping,
    ranked,
    recommended,
)
from sightwalk.core.interference.sources import Findings
from sightwalk.core.measurements import Unit
from sightwalk.core.measurements.channels import Channel
from sightwalk.gui.widgets.basics import column, label
from sightwalk.gui.widgets.lists import TextTable


class ChannelsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.advice, self.table = label("", "title", wrap=True), TextTable("Channels")
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setStretchLastSection(True)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        explanation = label(EXPLANATION, "muted", wrap=True)
        self.setLayout(column(self.advice, (self.table, 1), explanation, margin=4))

    def show_uses(
        self, uses: Sequence[ChannelUse], found: Findings, link: Channel | None, unit: Unit
    ) -> None:
        self.advice.setText(advice(uses) or "This sweep covers no usual Wi-Fi channel whole.")
        table, best, rows = channels_table(uses, unit), recommended(uses), []
        for use, (name, *figures) in zip(ranked(uses), table.rows, strict=True):
            notes = ["★ recommended"] * (use == best) + ["link"] * (use.channel == link)
            names = ", ".join(each.name for each in overlapping(found, use.channel))
            rows.append([f"{name}  {', '.join(notes)}".strip(), *figures, names])
        columns = [name.replace(" (", "\n(") for name in table.columns]  # to fit a small window
        self.table.show_table(Table([*columns, "Overlapped by"], rows))
