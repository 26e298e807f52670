"""What is wrong with a window as it stands: parts cut off, nameless, or with no sign of focus."""

from itertools import combinations

import numpy as np
from pyqtgraph import AxisItem
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QKeySequenceEdit,
    QLabel,
    QLineEdit,
    QProgressBar,
    QScrollArea,
    QScrollBar,
    QTabBar,
    QTreeView,
    QWidget,
)

from sightwalk.gui.plots.canvas import Canvas
from sightwalk.gui.widgets.basics import ElidedLabel

_COMPOUND = (QComboBox, QAbstractSpinBox, QLineEdit, QKeySequenceEdit, QTabBar, QAbstractItemView)
_CONTROLS = (*_COMPOUND, QAbstractButton, QAbstractSlider, QAbstractScrollArea, QProgressBar)


def parts(widget):
    """Every widget that shows in a window, but for the insides of Qt's own controls."""
    for child in widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        if child.isVisible() and not child.isWindow():
            yield child
            if not isinstance(child, _COMPOUND):
                yield from parts(child)


def describe(widget):
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
    owners, parent = [], widget
    while parent := parent.parentWidget():
        owners += [type(parent).__name__] * type(parent).__module__.startswith("sightwalk")
    return f"{type(widget).__name__} {(text or widget.accessibleName())[:40]!r} in {owners[0]}"


def cut_off(window):
    shown = list(parts(window))
    faults = [f"{describe(each)} {fault}" for each in shown if (fault := _cut(each))]
    leaves = [each for each in shown if isinstance(each, (*_CONTROLS, QLabel))]
    for one, other in combinations(leaves, 2):
        if one.parentWidget() is other.parentWidget() and one.geometry().intersects(
            other.geometry()
        ):
            faults.append(f"{describe(one)} overlaps {describe(other)}")
    return faults


def _cut(widget):
    parent, room = widget.parentWidget(), widget.parentWidget().rect()
    if isinstance(area := parent.parentWidget(), QScrollArea) and area.widget() is widget:
        room.setHeight(room.height() + area.verticalScrollBar().maximum())
        room.translate(widget.pos())
    if not widget.size().isEmpty() and not room.contains(widget.geometry()):
        return f"runs off {type(parent).__name__}"
    if isinstance(widget, QLabel) and widget.wordWrap():
        return "lacks lines" * (widget.heightForWidth(widget.width()) > widget.height())
    if isinstance(widget, ElidedLabel):
        return "has no tool tip" * bool(widget.text() and not widget.toolTip())
    if isinstance(widget, QLabel | QAbstractButton | QTabBar) and type(widget).__name__ != "Tile":
        wanted = widget.sizeHint()
        short = wanted.width() > widget.width() or wanted.height() > widget.height()
        return f"has {widget.size().toTuple()} of {wanted.toTuple()}" * short
    if isinstance(widget, Canvas):
        axes = (item for item in widget.scene().items() if isinstance(item, AxisItem))
        return "has an axis's name off its middle" * any(map(_is_off_centre, axes))
    if isinstance(widget, QTreeView):
        scrolls = widget.horizontalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        if not scrolls and widget.header().length() > widget.viewport().width():
            return "loses a column"
    if isinstance(widget, QAbstractItemView) and widget.model().rowCount() > 1:
        first, second = (widget.visualRect(widget.model().index(row, 0)) for row in (0, 1))
        return "has rows that overlap" * first.intersects(second)
    return ""


def _is_off_centre(axis):
    """Such a name runs off the plot, or into the name of the next."""
    if not (axis.isVisible() and axis.label.isVisible() and axis.orientation in ("left", "right")):
        return False
    middle = axis.label.mapRectToParent(axis.label.boundingRect()).center().y()
    return abs(middle - axis.size().height() / 2) > 3


def nameless(window):
    """A name has a word in it, and is not the control's present value."""

    def name(widget):
        if isinstance(widget, QComboBox):  # for which Qt gives the chosen entry
            return widget.accessibleName()
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)

    controls = (each for each in parts(window) if isinstance(each, _CONTROLS))
    plain = QScrollBar, QScrollArea, QHeaderView, QTabBar  # whose own parts have the names
    return [
        f"{describe(each)} has no name"
        for each in controls
        if not isinstance(each, plain) and sum(map(str.isalpha, name(each))) < 2
    ]


def focus_unseen(window):
    """List what Tab can reach with no change to be seen along its edges or under its text."""
    faults = []
    for each in list(parts(window)):
        takes_focus = each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
        if each.isEnabled() and takes_focus:
            if held := QApplication.focusWidget():
                held.clearFocus()
            before = each.grab().toImage()
            each.setFocus(Qt.FocusReason.TabFocusReason)
            if _changed_pixels(before, each.grab().toImage()) < 60:
                faults.append(f"{describe(each)} shows no focus")
            each.clearFocus()
    return faults


def _changed_pixels(before, after):
    one, other = (np.asarray(image.constBits(), int).reshape(-1, 4) for image in (before, after))
    return np.count_nonzero(np.abs(one - other).max(axis=1) > 60)
