"""Small widgets that several panels share."""

from collections.abc import Callable, Mapping
from html import escape
from typing import TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QWidget

Object = TypeVar("Object", bound=QObject)


def configured(target: Object, **properties: object) -> Object:
    """Set Qt properties by name. Constructors take them too, but PySide6's type stubs omit the inherited ones."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise TypeError(f"{type(target).__name__} does not take {name}={value!r}")
    return target


def plain_label(text: str = "", wrap: bool = True) -> QLabel:
    """A label that never takes a file or class name for markup, and never widens its panel."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def plain_tip(text: str) -> str:
    """Tooltips are always open to markup, so users' text is escaped."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def button(text: str, tip: str, pressed: Callable[[], object]) -> QPushButton:
    widget = configured(QPushButton(text), toolTip=tip, autoDefault=False)
    widget.clicked.connect(lambda: pressed())
    return widget


def action(parent: QWidget, text: str, triggered: Callable[[], object], keys: str = "", local: bool = False) -> QAction:
    """An action on `parent`. A local one's shortcut works only while that widget has the focus."""
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    if local:
        made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    made.triggered.connect(lambda: triggered())
    parent.addAction(made)
    return made


def row(*widgets: QWidget, grow: QWidget | None = None) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is grow))
    return layout


class Chooser(QComboBox):
    """A combo box of names, each with a tooltip. `textActivated` reports what the user picks."""

    def __init__(self, tip: str, choices: Mapping[str, str] | None = None) -> None:
        super().__init__()
        configured(self, toolTip=tip, accessibleName=tip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setMaxVisibleItems(20)
        self._choices: list[tuple[str, str]] = []
        if choices:
            self.offer(choices, next(iter(choices)))

    def offer(self, choices: Mapping[str, str], current: str) -> None:
        with QSignalBlocker(self):
            if list(choices.items()) != self._choices:
                self._choices = list(choices.items())
                self.clear()
                for position, (name, tip) in enumerate(self._choices):
                    self.addItem(name)
                    self.setItemData(position, tip, Qt.ItemDataRole.ToolTipRole)
            self.setCurrentIndex(self.findText(current))


class Notice(QLabel):
    """A message inside a panel, hidden while there is none."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)

    def say(self, text: str, fault: bool = True) -> None:
        if text:
            tint = "221, 110, 20" if fault else "68, 119, 170"
            self.setStyleSheet(f"QLabel {{ background: rgba({tint}, 55); border-radius: 3px; padding: 4px }}")
        self.setText(text)
        self.setVisible(bool(text))
