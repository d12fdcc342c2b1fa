"""Buttons, fields and layouts in one call each."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QSpinBox,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from lbpstudio.gui.theme import GAP, set_icon

ARROWS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}

Object = TypeVar("Object", bound=QObject)
Layout = TypeVar("Layout", bound=QBoxLayout)
Item = QWidget | QLayout | None  # None is free room

_STYLE_PROPERTIES = ("kind", "role", "tone")  # what the style sheet selects by


def configured(target: Object, **properties: object) -> Object:
    """Set Qt properties by name. Constructors take them too, but PySide6's type stubs omit the inherited ones."""
    for name, value in properties.items():
        if not target.setProperty(name, value) and name not in _STYLE_PROPERTIES:
            raise TypeError(f"{type(target).__name__} does not take {name}={value!r}")
    return target


class PushButton(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt takes only the space bar, unless the button is a dialog's default."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, tip: str, pressed: Callable[[], object], kind: str = "plain", icon: str = "") -> QPushButton:
    """The kinds are plain, primary (one a page), accent, link and row."""
    widget = configured(PushButton(f" {text}" if icon else text), toolTip=tip, autoDefault=False, kind=kind)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: pressed())
    if icon:
        set_icon(widget, icon, {"primary": "on_accent", "accent": "accent", "link": "accent"}.get(kind, "muted"))
    return widget


def icon_button(icon: str, name: str, pressed: Callable[[], object] | None = None) -> QToolButton:
    widget = configured(QToolButton(), toolTip=name, accessibleName=name)
    set_icon(widget, icon)
    if pressed is not None:
        widget.clicked.connect(lambda: pressed())
    return widget


def menu_button(name: str, icon: str = "ellipsis") -> tuple[QToolButton, QMenu]:
    widget = icon_button(icon, name)
    widget.setMenu(menu := configured(QMenu(widget), toolTipsVisible=True))
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget, menu


def action(parent: QWidget, text: str, triggered: Callable[[], object], keys: str = "", local: bool = False) -> QAction:
    """An action on `parent`. A local one's shortcut works only while that widget has the focus."""
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    if local:
        made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    made.triggered.connect(lambda: triggered())
    parent.addAction(made)
    return made


def spin_box(tip: str, low: int, high: int, value: int, changed: Callable[[int], object], **more: object) -> QSpinBox:
    spin = configured(QSpinBox(), minimum=low, maximum=high, value=value, keyboardTracking=False)
    spin.setMinimumWidth(60)  # room for its widest number would widen the column that holds it
    configured(spin, toolTip=tip, accessibleName=tip, **more)
    spin.valueChanged.connect(changed)
    return ignore_passing_wheel(spin)


def set_quietly(widget: QSpinBox | QSlider, value: int) -> None:
    with QSignalBlocker(widget):
        widget.setValue(value)


def check_box(text: str, tip: str, toggled: Callable[[], object]) -> QCheckBox:
    box = configured(QCheckBox(text), toolTip=tip)
    box.clicked.connect(lambda: toggled())
    return box


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


def ignore_passing_wheel(widget: Object) -> Object:
    """Scrolling a column of controls must not change whichever one passes under the pointer."""
    widget.installEventFilter(_WheelGuard(widget))
    return configured(widget, focusPolicy=Qt.FocusPolicy.StrongFocus)


def _filled(layout: Layout, items: tuple[Item, ...], grow: Item, spacing: int) -> Layout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, int(item is grow))
        else:
            layout.addLayout(item, int(item is grow))
    return layout


def row(*items: Item, grow: Item = None, spacing: int = GAP) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, grow, spacing)


def column(*items: Item, grow: Item = None, spacing: int = GAP) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, grow, spacing)


def splitter(shares: dict[QWidget, int], vertical: bool = False, fixed: QWidget | None = None) -> QSplitter:
    """`shares` are the widgets' sizes in a window of 1366 × 768. They grow in proportion, apart from a `fixed` one."""
    result = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    configured(result, handleWidth=GAP, childrenCollapsible=False)
    for position, widget in enumerate(shares):
        result.addWidget(widget)
        if fixed is not None:
            result.setStretchFactor(position, int(widget is not fixed))
    result.setSizes(list(shares.values()))
    return result


def rule() -> QFrame:
    return configured(QFrame(), kind="rule")


def scrolling(layout: QLayout) -> QScrollArea:
    sheet = configured(QWidget(), kind="sheet")
    sheet.setLayout(layout)
    scroller = configured(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
    scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroller.setWidget(sheet)
    return scroller
