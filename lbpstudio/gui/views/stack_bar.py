"""A slider for each axis of a stack, and its channels by name. It is there only for a stack."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from lbpstudio.gui.theme import PAD
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import Chooser, button, caption, configured, row
from lbpstudio.workspace import stacks
from lbpstudio.workspace.stacks import SCENE, Stack
from lbpstudio.workspace.state import Change

_AXES = {SCENE: "Scene", "T": "Time", "Z": "Slice", "M": "Tile", "P": "Position"}
_ALL = "all"


class AxisSlider(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.axis, self.label, self.place = "", caption(), caption()
        self.slider = configured(QSlider(Qt.Orientation.Horizontal), pageStep=1, minimumWidth=50)
        self.slider.valueChanged.connect(self._count)
        self.setLayout(row(self.label, self.slider, self.place, grow=self.slider))

    def show_axis(self, axis: str, length: int, position: int, tip: str) -> None:
        self.axis, name = axis, _AXES.get(axis, "Page" if axis[0] in "QI" else axis)
        self.label.setText(name)
        configured(self.slider, accessibleName=name, toolTip=tip or f"{name} ({axis}) on show")
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(length - 1)
                self.slider.setValue(position)
        self.place.setFixedWidth(self.place.fontMetrics().horizontalAdvance(f"{'0' * len(str(length))} of {length} "))
        self._count()

    def _count(self) -> None:
        self.place.setText(f"{self.slider.value() + 1} of {self.slider.maximum() + 1}")


class StackBar(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workspace, self._reading = services.workspace, services.runner.channel()
        self._stack: Stack | None = None
        self.sliders: list[AxisSlider] = []
        self._channel_label = caption("Analyze")
        self.channel = Chooser("The channel that is analyzed", quiet=True)
        self.channel.chosen.connect(self._choose_channel)
        self.all_pages = button("Open all pages", "List each page as an image", self._open_all, "link")
        self._line = row(self._channel_label, self.channel, self.all_pages, spacing=PAD)
        self._line.setContentsMargins(PAD, 2, PAD, 4)
        self._line.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.setLayout(self._line)
        self.hide()
        self._reading.finished.connect(self._display)
        self._reading.failed.connect(lambda: self._display(None))  # the image's own view says why
        self._workspace.listen(Change.CURRENT, self._follow)
        self._follow()

    def _follow(self) -> None:
        if (entry := self._workspace.current) is None or entry.sample.path is None:
            self._reading.drop()
            self._display(None)
        else:
            self._reading.request(partial(stacks.stack_of, entry))

    def _display(self, stack: Stack | None) -> None:
        if stack is not None and (stack.entry is not self._workspace.current or stacks.settle(self._workspace, stack)):
            return
        self._stack = stack
        self.setVisible(stack is not None)
        if stack is None:
            return
        for _ in range(len(self.sliders), len(stack.axes)):
            self.sliders.append(slider := AxisSlider())
            slider.slider.valueChanged.connect(partial(self._turn, slider))
            self._line.insertWidget(len(self.sliders) - 1, slider, 1)
        for number, slider in enumerate(self.sliders):
            slider.setVisible(number < len(stack.axes))
        for slider, (axis, length) in zip(self.sliders, stack.axes.items(), strict=False):
            slider.show_axis(
                axis, length, stack.source.position[axis], stack.source.scene.name if axis == SCENE else ""
            )
        self.all_pages.setVisible(bool(stack.axes))
        self._channel_label.setVisible(bool(stack.channels))
        self.channel.setVisible(bool(stack.channels))
        titles = {str(n): name for n, name in enumerate(stack.channels.values())} | {_ALL: "All channels"}
        chosen = stack.entry.sample.channel
        matches = (str(n) for n, channel in enumerate(stack.channels) if str(chosen).casefold() in _names(n, channel))
        self.channel.offer(dict.fromkeys(titles, ""), next(matches, _ALL), titles)

    def _turn(self, moved: AxisSlider, value: int) -> None:
        if (stack := self._stack) is not None:
            # The header of the last move may not be back yet, so the sliders say where the page is.
            every = {one.axis: one.slider.value() for one in self.sliders[: len(stack.axes)] if one.axis != SCENE}
            stacks.turn_to(self._workspace, stack, {SCENE: value} if moved.axis == SCENE else every)

    def _choose_channel(self, choice: str) -> None:
        if (stack := self._stack) is not None:
            channels = tuple(stack.channels)
            stacks.choose_channel(self._workspace, stack.entry, channels if choice == _ALL else channels[int(choice)])

    def _open_all(self) -> None:
        if self._stack is not None:
            stacks.open_all_pages(self._workspace, self._stack)


def _names(number: int, channel: object) -> tuple[str, str]:
    return str(number), str(channel).casefold()
