"""What a first start shows: the way to a first walk, or to the demo."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from sightwalk.gui.widgets.basics import STRETCH, button, card, column, label, row

_ABOUT = (
    "Walk a building with a Wi-Fi radio and a spectrum analyzer. Sightwalk finds where the link "
    "is blocked, what interferes with it, and how far it reaches."
)
_WALK = (
    "1. Name the site.\n2. Choose the radio, the analyzer, or both.\n"
    "3. Check that data is coming in, and record."
)
_DEMO = "No instruments are needed. A simulated office has walks, a floor plan and a hidden source."
_FILES = "Or drop a campaign's folder, a walk or a log on this window."
_WIDTH = 680


class Welcome(QWidget):
    def __init__(self, first_walk: Callable[[], object], demo: Callable[[], object]) -> None:
        super().__init__()
        self.first_walk = button("Set up a first walk…", first_walk, "primary")
        self.demo = button("Open the demo", demo)
        ways = [
            card("With instruments", _paragraph(_WALK), self.first_walk, margin=16, spacing=12),
            card("To look around", _paragraph(_DEMO), self.demo, margin=16, spacing=12),
        ]
        title, about = label("Welcome to Sightwalk", "figure"), label(_ABOUT, "hint", wrap=True)
        middle = QWidget()
        middle.setMaximumWidth(_WIDTH)
        cards = row(*((way, 1) for way in ways), spacing=12)
        middle.setLayout(column(title, about, cards, label(_FILES, "muted", wrap=True), spacing=14))
        self.setLayout(column(STRETCH, row(STRETCH, (middle, 100), STRETCH), STRETCH, margin=12))
        self.setFocusProxy(self.first_walk)


def _paragraph(text: str) -> tuple[QWidget, int]:
    made = label(text, wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    return made, 1
