"""Tab follows what is on screen, whatever the order in which it was built."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def _compare(first: QWidget, second: QWidget) -> int:
    a, b = first.geometry(), second.geometry()
    on_one_line = a.top() <= b.bottom() and b.top() <= a.bottom()
    return a.left() - b.left() if on_one_line else a.top() - b.top()


def _tab_stops(parent: QWidget) -> Iterator[QWidget]:
    """Left to right and top to bottom, with all of one card before the next."""
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    on_show = [child for child in children if child.isVisible() and not child.isWindow()]
    for child in sorted(on_show, key=cmp_to_key(_compare)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.focusProxy() is None:
            yield child
        yield from _tab_stops(child)


def order_tab_stops(window: QWidget) -> None:
    for earlier, later in pairwise(list(_tab_stops(window))):
        QWidget.setTabOrder(earlier, later)
