"""Small widgets that several panels share."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from itertools import zip_longest
from typing import TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QFont, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QWidget,
)

ARROWS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}

Object = TypeVar("Object", bound=QObject)


def configured(target: Object, **properties: object) -> Object:
    """Set Qt properties by name. Constructors take them too, but PySide6's type stubs omit the inherited ones."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise TypeError(f"{type(target).__name__} does not take {name}={value!r}")
    return target


def plain_label(text: str = "", wrap: bool = True, bold: bool = False) -> QLabel:
    """A label that never takes a file or class name for markup, and never widens its panel."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    if bold:
        font = QFont()  # only its weight is set, so its size goes on following the application's
        font.setBold(True)
        label.setFont(font)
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


def scrolling(layout: QLayout) -> QScrollArea:
    sheet = QWidget()
    sheet.setLayout(layout)
    layout.setContentsMargins(0, 0, 2, 0)
    scroller = configured(QScrollArea(), widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
    scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroller.setWidget(sheet)
    return scroller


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


def spin_box(tip: str, low: int, high: int, value: int, changed: Callable[[int], object], **more: object) -> QSpinBox:
    spin = configured(
        QSpinBox(),
        minimum=low,
        maximum=high,
        value=value,
        keyboardTracking=False,
        toolTip=tip,
        accessibleName=tip,
        **more,
    )
    spin.valueChanged.connect(changed)
    return spin


def set_quietly(widget: QSpinBox | QSlider, value: int) -> None:
    with QSignalBlocker(widget):
        widget.setValue(value)


def check_box(text: str, tip: str, toggled: Callable[[], object]) -> QCheckBox:
    box = configured(QCheckBox(text), toolTip=tip)
    box.clicked.connect(lambda: toggled())
    return box


class Banner(QWidget):
    """A message for the whole window, with what can be done about it. One that is no error times out."""

    def __init__(self) -> None:
        super().__init__()
        self.notice = Notice()
        self._remedies: tuple[tuple[str, Callable[[], object]], ...] = ()
        self.buttons = [button("", "", partial(self._apply, position)) for position in range(2)]
        self._fading = QTimer(self, singleShot=True, interval=8000)
        self._fading.timeout.connect(self.hide)
        self.setLayout(
            row(self.notice, *self.buttons, button("Hide", "Hide this message", self.hide), grow=self.notice)
        )
        self.hide()

    def say(self, text: str, fault: bool = True, *remedies: tuple[str, Callable[[], object]]) -> None:
        self.notice.say(text, fault)
        self._remedies = remedies
        for widget, remedy in zip_longest(self.buttons, remedies):
            widget.setVisible(remedy is not None)
            widget.setText(remedy[0] if remedy else "")
        self._fading.stop() if fault or remedies else self._fading.start()
        self.setVisible(bool(text))

    def _apply(self, position: int) -> None:
        self.hide()
        self._remedies[position][1]()


class Notice(QLabel):
    """A message inside a panel, hidden while there is none."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=4)
        self._tint = QColor()
        self.hide()
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)

    def say(self, text: str, fault: bool = True) -> None:
        self._tint = QColor(221, 110, 20, 55) if fault else QColor(68, 119, 170, 55)
        self.setText(text)
        self.setVisible(bool(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Avoids a style sheet, which would keep the font and colors of the theme in which it was set."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._tint)
        super().paintEvent(event)
