"""Finds the faults of finish in whatever is on show. Each function yields a sentence for each fault."""

from itertools import combinations

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from lbpstudio.gui import names
from lbpstudio.gui.widgets import Notice
from lbpstudio.gui.widgets.text import Line

CONTROLS = (
    QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QGraphicsView, QLineEdit,
    QPlainTextEdit, QTabBar, QTextEdit,
)  # fmt: skip
PLAIN_WORDS = {"none", "default", "fast", "number", "nearest"}
IDENTIFIERS = {*names.VARIANT, *names.MAPPING, *names.DISTANCE, *names.SCALE, *names.CONTRAST} - PLAIN_WORDS


def on_show(root, kinds):
    return [
        widget
        for widget in root.findChildren(QWidget)
        if isinstance(widget, kinds) and widget.isVisible() and widget.window() is root.window()
    ]


def controls(root):
    """Without the parts of other controls, such as a spin box's field."""
    return [
        widget
        for widget in on_show(root, CONTROLS)
        if not isinstance(widget, QScrollBar | QHeaderView)
        and not isinstance(widget.parent(), QAbstractSpinBox | QComboBox | QLineEdit | QTabBar)
    ]


def texts(widget):
    if isinstance(widget, QComboBox):
        return [widget.itemText(position) for position in range(widget.count())]
    if isinstance(widget, QTabBar):
        return [widget.tabText(position) for position in range(widget.count())]
    return [widget.text()] if isinstance(widget, QLabel | QAbstractButton) and widget.text() else []


def describe(widget):
    return f"{type(widget).__name__} {widget.accessibleName() or ', '.join(texts(widget)) or widget.toolTip()!r}"


def _is_squeezed(widget):
    if isinstance(widget, Notice):  # a message may be of any length, and a click shows all of it
        return False
    if isinstance(widget, Line):
        return widget.is_cut or widget.height() < widget.fontMetrics().height()
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height()
    if isinstance(widget, QComboBox):
        return widget.fontMetrics().horizontalAdvance(widget.currentText()) + 24 > widget.width()
    return widget.sizeHint().width() > widget.width() or widget.fontMetrics().height() > widget.height()


def _sticks_out(widget):
    """Beyond the edge of anything that holds it, unless it can be scrolled into view."""
    holder = widget
    while not holder.isWindow():
        holder = holder.parentWidget()
        area = QRect(widget.mapTo(holder, QPoint()), widget.size())
        if isinstance(holder.parentWidget(), QScrollArea):
            return area.right() > holder.width()
        if not holder.rect().contains(area):
            return True
    return False


def _written(root):
    return [widget for widget in on_show(root, QWidget) if any(texts(widget))]


def clipped(root):
    for widget in _written(root):
        if _is_squeezed(widget) or _sticks_out(widget):
            yield f"clipped: {describe(widget)}"


def overlapping(root):
    seen = {
        widget: widget.visibleRegion().boundingRect().translated(widget.mapTo(root, QPoint()))
        for widget in (*_written(root), *controls(root))
    }
    for (first, here), (second, there) in combinations(seen.items(), 2):
        if here.intersects(there) and not first.isAncestorOf(second) and not second.isAncestorOf(first):
            yield f"overlapping: {describe(first)} and {describe(second)}"


def raw_identifiers(root):
    for widget in _written(root):
        for text in texts(widget):
            if IDENTIFIERS & {phrase.strip() for phrase in text.replace("·", ",").split(",")}:
                yield f"raw identifier: {text!r} in {describe(widget)}"


def unnamed(root):
    labelled = {label.buddy() for label in on_show(root, QLabel)}
    for widget in controls(root):
        speaks = isinstance(widget, QAbstractButton | QTabBar) and any(texts(widget))
        if not (widget.accessibleName() or speaks or widget in labelled):
            yield f"unnamed: {describe(widget)}"


def tab_stops(window):
    """What Tab visits in one round."""
    window.activateWindow()
    QTest.qWaitForWindowActive(window)
    window.setFocus()
    stops = []
    while True:
        QTest.keyClick(QApplication.focusWidget() or window, Qt.Key.Key_Tab)
        if QApplication.focusWidget() in stops:
            return stops
        stops.append(QApplication.focusWidget())


def unreachable(root):
    """Of buttons that exclude each other, Tab reaches one and the arrow keys the rest."""

    def stop_of(widget):
        if isinstance(widget, QAbstractButton):
            return widget.group() or (widget.parent() if widget.autoExclusive() else widget)
        return widget

    reached = set(map(stop_of, tab_stops(root.window())))
    for widget in controls(root):
        if widget.isEnabled() and stop_of(widget) not in reached:
            yield f"unreachable: {describe(widget)}"


def faults(root):
    checks = clipped, overlapping, raw_identifiers, unnamed, unreachable
    return [fault for check in checks for fault in check(root)]
