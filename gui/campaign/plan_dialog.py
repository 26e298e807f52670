"""The form for what a campaign's lead decides once."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import format_address, parse_address
from sightwalk.core.walks.campaign_file import Plan
from sightwalk.core.walks.paths import checked_name
from sightwalk.gui.widgets.basics import form
from sightwalk.gui.widgets.dialogs import Dialog
from sightwalk.gui.widgets.fields import NumberField, PathField

_USUAL_RULE = "NLOS when anything, my own body or glass included, is between the two antennas."


def parse_points(text: str) -> tuple[float, ...]:
    """Read distances such as `1, 2.5, 4` or `1; 2,5; 4`, unless a comma could be either."""
    text = re.sub(r"(?<=\d) ?m\b", "", text).strip()
    decimal_commas = ";" in text or (" " in text and not re.search(r", |\.", text))
    if decimal_commas:
        text = text.replace(",", ".")
    unclear = re.search(r"\d+,\d+", text)
    if unclear and "." not in text and (" " in text or text.count(",") == 1):
        raise FormatError(f"Is {unclear[0]} one point or two? Use a decimal point, or a space.")
    words = re.findall(r"[^;,\s]+", text)
    for word in words:
        if not re.fullmatch(r"\d*\.?\d+", word) or not float(word):
            raise FormatError(f"{word!r} is not a distance. Write metres, like 1, 2.5, 4.")
    return tuple(map(float, words))


class PlanDialog(Dialog):
    """With `inside`, it is for a new campaign, whose folder goes there unless another is chosen."""

    def __init__(self, parent: QWidget, plan: Plan, inside: Path | None = None) -> None:
        self.site = QLineEdit(plan.site, placeholderText="The building or floor")
        self.operator = QLineEdit(plan.operator)
        self.inside = PathField(inside) if inside else None
        self.transmitter = QLineEdit(format_address(plan.transmitter) if plan.transmitter else "")
        self.transmitter.setPlaceholderText("MAC address; empty takes the one heard most")
        self.channel = NumberField(plan.channel, 196, unset="Not stated")
        self.heights = [
            NumberField(metres, 999, unit="m", decimals=2, unset="Not stated")
            for metres in (plan.transmitter_height_m, plan.receiver_height_m)
        ]
        self.points = QLineEdit(", ".join(f"{metres:g}" for metres in plan.points_m))
        self.points.setPlaceholderText("In walking order, such as 1, 2, 4, 8, 16")
        self.dwell = NumberField(plan.dwell_s, 3600, unit="s", decimals=1)
        self.rule = QPlainTextEdit(plan.nlos_rule or (_USUAL_RULE if inside else ""))
        self.rule.setTabChangesFocus(True)
        self.rule.setFixedHeight(62)
        fields: dict[str, QWidget | None] = {
            "Site": self.site,
            "Make its folder in": self.inside,
            "Operator": self.operator,
            "Transmitter": self.transmitter,
            "Wi-Fi channel": self.channel,
            "Transmitter height": self.heights[0],
            "Receiver height": self.heights[1],
            "Distance points (m)": self.points,
            "Dwell at each point": self.dwell,
            "What counts as NLOS": self.rule,
        }
        title, verb = ("New campaign", "Create") if inside else ("Campaign details", "Save")
        super().__init__(parent, title, verb, form(fields))
        self.setMinimumWidth(560)
        self.site.setFocus()

    def changes(self) -> dict[str, Any]:
        address = self.transmitter.text().strip()
        return {
            "site": self.site.text().strip(),
            "operator": self.operator.text().strip(),
            "transmitter": parse_address(address) if address else None,
            "channel": int(self.channel.value()) or None,
            "transmitter_height_m": self.heights[0].value() or None,
            "receiver_height_m": self.heights[1].value() or None,
            "points_m": list(parse_points(self.points.text())),
            "dwell_s": self.dwell.value(),
            "nlos_rule": self.rule.toPlainText().strip(),
        }

    def folder(self) -> Path:
        """Give the new campaign's folder, named after its site."""
        assert self.inside
        name = re.sub(r'[<>:"/\\|?*]', "-", self.site.text()).strip(" .")
        if not name:
            raise FormatError("Name the site.")
        folder = self.inside.path / checked_name(name)
        if folder.exists() and any(folder.iterdir()):
            raise FormatError(f"{folder} exists already. Open it, or name the site differently.")
        return folder

    def check(self) -> None:
        self.changes()
        if self.inside:
            self.folder()
