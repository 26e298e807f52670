"""The two themes. Blue is LOS and orange is NLOS, far enough apart in lightness for greyscale."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from sightwalk.core.charts import Ink
from sightwalk.resources import resource


@dataclass(frozen=True)
class Theme:
    name: str
    window: str
    panel: str
    raised: str
    selected: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    los: str
    on_los: str
    nlos: str
    on_nlos: str
    good: str
    warning: str
    alarm: str
    alarm_fill: str
    series: tuple[str, ...]
    colour_map: str

    def ink(self, ink: Ink) -> QColor:
        colour = self.series[ink % len(self.series)] if isinstance(ink, int) else vars(self)[ink]
        return QColor(colour)


DARK = Theme(
    name="Dark",
    window="#0d1117",
    panel="#151b24",
    raised="#212a36",
    selected="#27405c",
    border="#2d3847",
    text="#e8edf3",
    muted="#9aa8b8",
    faint="#5d6b7c",
    accent="#7cc4ff",
    on_accent="#06192b",
    los="#9bd3ff",
    on_los="#06192b",
    nlos="#dd7210",
    on_nlos="#170b00",
    good="#62d6a4",
    warning="#f2c14e",
    alarm="#ff8a80",
    alarm_fill="#c62828",
    series=("#5fdcc0", "#f4e27a", "#b08cf0", "#f27fa5", "#9ccc65", "#d7a97a", "#8fa8ff", "#c8d0da"),
    colour_map="viridis",
)

SUNLIGHT = Theme(
    name="Sunlight",
    window="#eceff3",
    panel="#ffffff",
    raised="#f4f6f9",
    selected="#cfe2fa",
    border="#9aa5b3",
    text="#000000",
    muted="#38424f",
    faint="#7c8795",
    accent="#0a469c",
    on_accent="#ffffff",
    los="#0a469c",
    on_los="#ffffff",
    nlos="#e88a10",
    on_nlos="#000000",
    good="#0b6b43",
    warning="#7a4b00",
    alarm="#a31212",
    alarm_fill="#b71c1c",
    series=("#00796b", "#a67c00", "#4a1f94", "#c2185b", "#4f7d1c", "#6d4c41", "#3f5fd0", "#263238"),
    colour_map="cividis",
)

THEMES = {theme.name: theme for theme in (DARK, SUNLIGHT)}


def application() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return app


def current_theme() -> Theme:
    return THEMES.get(application().property("theme"), DARK)


def apply_theme(theme: Theme) -> None:
    """Restyle the application. Every widget then gets a StyleChange event."""
    app = application()
    if app.property("theme") is None:
        app.setStyle("Fusion")
        font = app.font()
        font.setPixelSize(13)
        app.setFont(font)
    app.setProperty("theme", theme.name)
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    for roles, colour in [
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), theme.text),
        ((role.Base, role.AlternateBase), theme.panel),
        ((role.Highlight,), theme.selected),
        ((role.PlaceholderText,), theme.faint),
        ((role.Link, role.Accent), theme.accent),
    ]:
        for each in roles:
            palette.setColor(each, QColor(colour))
    app.setPalette(palette)
    pictures = {name: resource(f"{name}.svg").as_posix() for name in ("chevron", "tick")}
    style = Template(resource("theme.qss").read_text("utf-8"))
    app.setStyleSheet(style.substitute(asdict(theme), **pictures))
