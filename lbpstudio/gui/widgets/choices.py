"""Choosing one of several. Each choice has an id, which is never the text that is shown."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QFrame, QSizePolicy, QStyledItemDelegate

from lbpstudio.gui.theme import set_icon
from lbpstudio.gui.widgets.basics import PushButton, configured, ignore_passing_wheel, row

Texts = Mapping[str, str]  # by id

_FRAME = 30  # a quiet chooser's padding and arrow


class Chooser(QComboBox):
    """`choices` gives each id a tooltip, and `titles` its text. A `quiet` one has no frame, for a card's title line."""

    chosen = Signal(str)  # by the user

    def __init__(
        self, tip: str, choices: Texts | None = None, titles: Texts | None = None, quiet: bool = False
    ) -> None:
        super().__init__()
        configured(ignore_passing_wheel(self), toolTip=tip, accessibleName=tip, maxVisibleItems=20)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet
        if quiet:
            configured(self, kind="quiet", sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
            self.setMinimumWidth(60)
        else:
            self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.setMinimumContentsLength(6)
        self._items: list[tuple[str, str, str]] = []
        self.activated.connect(self.updateGeometry)
        self.activated.connect(lambda: self.chosen.emit(self.current))
        if choices:
            self.offer(choices, next(iter(choices)), titles)

    @property
    def current(self) -> str:
        return str(self.currentData() or self.currentText())

    def offer(self, choices: Texts, current: str, titles: Texts | None = None) -> None:
        items = [(name, titles.get(name, name) if titles else name, tip) for name, tip in choices.items()]
        if items != self._items:
            self._items = items
            with QSignalBlocker(self):
                self.clear()
                for position, (name, title, tip) in enumerate(items):
                    self.addItem(title, name)
                    self.setItemData(position, tip, Qt.ItemDataRole.ToolTipRole)
        self.select(current)

    def select(self, name: str) -> None:
        if (position := self.findData(name)) != self.currentIndex():
            with QSignalBlocker(self):
                self.setCurrentIndex(position)
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        """A quiet one is as wide as its present text, so that its arrow stays beside it."""
        if self.property("kind") != "quiet":
            return super().sizeHint()
        return QSize(self.fontMetrics().horizontalAdvance(self.currentText()) + _FRAME, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(self.sizeHint())

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 16)
        super().showPopup()


class Segmented(QFrame):
    """A few choices side by side. With `icons`, the titles become tooltips."""

    chosen = Signal(str)  # by the user

    def __init__(self, name: str, titles: Texts, icons: Texts | None = None) -> None:
        super().__init__()
        configured(self, kind="segments", accessibleName=name, toolTip=name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = {key: PushButton("" if icons else title) for key, title in titles.items()}
        self._group = QButtonGroup(self)
        for key, segment in self.buttons.items():
            configured(segment, kind="segment", checkable=True, accessibleName=titles[key])
            segment.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._group.addButton(segment)
            if icons:
                set_icon(segment, icons[key], side=14)
                segment.setToolTip(titles[key])
        self.setLayout(row(*self.buttons.values(), spacing=0))
        self.select(next(iter(titles)))
        self._group.buttonClicked.connect(lambda: self.chosen.emit(self.current))

    @property
    def current(self) -> str:
        return next(key for key, segment in self.buttons.items() if segment.isChecked())

    def select(self, key: str) -> None:
        self.buttons[key].setChecked(True)
