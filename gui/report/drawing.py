"""Draws figures and whole walks at the width of the report's page."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg

from sightwalk.core.charts import Figure, Heatmap, Map
from sightwalk.core.measurements import Labels, Walk
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.report.parts import WalkOverview
from sightwalk.gui.plots.canvas import as_png, as_svg, small_font
from sightwalk.gui.plots.items import label_bars
from sightwalk.gui.plots.maps.symbols import LOOKS
from sightwalk.gui.plots.pictures import (
    map_height,
    off_screen,
    paper_view,
    start_qt_without_display,
)
from sightwalk.gui.plots.timeline import MAX_ANTENNAS, SPARE_ROW, Timeline
from sightwalk.gui.report import WIDTH
from sightwalk.gui.services.theme import SUNLIGHT

_OVERVIEW_ROWS = 1500  # about one for each of the picture's pixels
_DISTANCE_HEIGHT = 64
_HALF_PAGE = 430  # less a caption and a remark. Only a tall floor gets more
_MOST_NUMBERED_NOTES = 40  # more would cover each other


def drawn(part: Figure | WalkOverview) -> bytes:
    """A figure's title is left to the page, where it can be searched for and linked to."""
    start_qt_without_display()
    if isinstance(part, WalkOverview):
        view, height = _timeline(part), _height(part.walk)
    else:
        view, height = paper_view(replace(part, title="")), _figure_height(part)
    with off_screen(view, WIDTH, height):
        return as_png([view])


def walk_picture(walk: Walk, *, svg: bool = False) -> bytes:
    start_qt_without_display()
    with off_screen(_timeline(WalkOverview(walk, Labels())), WIDTH, _height(walk)) as timeline:
        return (as_svg if svg else as_png)([timeline])


def _figure_height(figure: Figure) -> int:
    if isinstance(figure, Map):
        height = map_height(figure, WIDTH)
        return height if height > 1.3 * _HALF_PAGE else min(height, _HALF_PAGE)
    return 170 if isinstance(figure, Heatmap) else 240


def _height(walk: Walk) -> int:
    csi = 150 + 35 * min(walk.packets.largest_shape[1], MAX_ANTENNAS) if len(walk.packets) else 0
    spectrum = (70 if csi else 150) if len(walk.sweeps) else 0
    return 90 + max(int(csi) + spectrum, 100) + (_DISTANCE_HEIGHT if _has_distances(walk) else 0)


def _has_distances(walk: Walk) -> bool:
    return bool(np.isfinite(walk.marks.distance_m).any())


def _timeline(overview: WalkOverview) -> Timeline:
    walk = overview.walk
    timeline = Timeline(f"Time in {walk.name} (s)", SUNLIGHT)
    if _has_distances(walk):
        _add_distances(timeline, walk)
    timeline.set_view(0, walk.duration_s or 1)
    packets = walk.packets[:: 1 + len(walk.packets) // _OVERVIEW_ROWS]
    sweeps = walk.sweeps[:: 1 + len(walk.sweeps) // _OVERVIEW_ROWS]
    timeline.show_csi(CsiTrace.of(packets), walk.info.rssi_unit)
    timeline.show_sweeps(sweeps, walk.info.spectrum_unit)
    if len(sweeps) and not len(packets):
        timeline.hide_rssi()
    timeline.show_labels(walk.labels, walk.gaps)
    timeline.show_verdicts(label_bars(overview.verdicts))
    timeline.set_guess(overview.is_guess)
    _add_notes(timeline, walk)
    return timeline


def _add_distances(timeline: Timeline, walk: Walk) -> None:
    plot, marks = timeline.add_row(SPARE_ROW, "Metres", stretch=0), walk.marks
    farthest_m = float(np.nanmax(marks.distance_m)) or 1.0
    plot.setFixedHeight(_DISTANCE_HEIGHT - 4)
    plot.setYRange(-0.15 * farthest_m, 1.15 * farthest_m, padding=0)
    plot.getAxis("left").setTicks([[(0, "0"), (farthest_m, f"{farthest_m:.3g}")]])
    plot.showGrid(y=True, alpha=0.22)
    pen = pg.mkPen(timeline.theme.text, width=2 if len(marks) <= 1000 else 1)
    curve = pg.PlotCurveItem(marks.time_s, marks.distance_m, pen=pen, connect="finite")
    plot.addItem(curve, ignoreBounds=True)


def _add_notes(timeline: Timeline, walk: Walk) -> None:
    """Flag each note on the label strip's upper edge, with its number in the table of notes."""
    if not walk.notes:
        return
    plot, look = timeline.strip_plot, LOOKS["note"]
    plot.setFixedHeight(plot.maximumHeight() + 20)
    plot.setYRange(0, 3, padding=0)
    for number, note in enumerate(walk.notes, 1):
        words = f"{number}" if len(walk.notes) <= _MOST_NUMBERED_NOTES else ""
        anchor = note.time_s / timeline.view_s[1], 0.5  # which keeps it inside at either end
        flag = pg.TextItem(words, look.edge, anchor=anchor, fill=look.fill)
        flag.textItem.document().setDocumentMargin(2)
        flag.setFont(small_font())
        flag.setPos(note.time_s, 2.5)
        plot.addItem(flag, ignoreBounds=True)
