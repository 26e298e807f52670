from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QColor, QImage, qGray

from sightwalk.core.charts import Chart, Heatmap, Line, Points
from sightwalk.core.measurements import Label
from sightwalk.gui.api import plot
from sightwalk.gui.services.theme import SUNLIGHT, THEMES, apply_theme
from sightwalk.gui.widgets.tile import Face, Shape, Tile

NAME = "<b>A & B</b>"
CHART = Chart(
    NAME,
    "Distance (m)",
    "Power (dBm)",
    [Line([1, 10], [-40, -70], NAME, "los"), Points([0, 2], [-50, float("-inf")])],
    log_x=True,
)


def test_an_svg_keeps_names_as_text(tmp_path):
    heatmap = Heatmap("Confusion", "x", "y", "%", [[12.5, 87.5]], [NAME], ["LOS", "NLOS"])
    plot([CHART, heatmap], tmp_path / "plot.svg")
    texts = [text.strip() for text in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()]
    assert texts.count(NAME) == 3
    assert {"Distance (m)", "87.5", "10"} <= set(texts)


def test_a_png_has_the_line_in_its_ink(tmp_path):
    plot([CHART], tmp_path / "plot.png")
    image = QImage(str(tmp_path / "plot.png"))
    middle = {image.pixelColor(image.width() // 2, y).name() for y in range(image.height())}
    assert SUNLIGHT.los in middle


def test_any_plot_on_screen_saves(technician, tmp_path):
    technician.start_with_card()
    technician.window.tasks.start(technician.live.timeline.save_as())
    technician.choose_file(tmp_path / "live.svg")
    technician.settle()
    assert "RSSI" in (tmp_path / "live.svg").read_text()


def luminance(colour):
    linear = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.getRgbF()]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_text_has_the_contrast_that_wcag_asks_for(theme):
    pairs = [(ink, "panel") for ink in ("text", "muted", "good", "warning", "alarm")]
    for pair in [*pairs, ("on_los", "los"), ("on_nlos", "nlos"), ("on_accent", "accent")]:
        dark, light = sorted(luminance(QColor(getattr(theme, name))) for name in pair)
        assert (light + 0.05) / (dark + 0.05) >= 4.5, pair


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_the_three_labels_differ_in_a_greyscale_screenshot(theme, qtbot):
    apply_theme(theme)
    qtbot.addWidget(tile := Tile())
    tile.resize(tile.sizeHint())
    greys = []
    for label in Label:
        tile.show_face(Face("My label", Shape.of(label), label.word))
        greys.append(qGray(tile.grab().toImage().pixel(tile.width() - 10, 20)))
    darkest, middle, lightest = sorted(greys)
    assert min(middle - darkest, lightest - middle) > 50
