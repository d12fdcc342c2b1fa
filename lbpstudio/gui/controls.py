"""A control for each kind of descriptor option. Each shows a value and reports what the user asks for."""

import re
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QLocale, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QHBoxLayout, QLineEdit, QSlider, QSpinBox, QWidget

from lbpstudio.gui.widgets import Chooser, configured
from lbpstudio.patterns.options import Domain, Option, as_radii

_OFF = "off"
_SLIDER_STOPS = 120
_RADIUS_STOPS = [n / 10 for n in range(5, 40)] + [n / 4 for n in range(16, 32)] + [n / 2 for n in range(16, 32)]


class Control(QWidget):
    edited = Signal(object)
    field: QWidget | None = None  # keeps the width of a short number in any font

    def __init__(self, option: Option) -> None:
        super().__init__(toolTip=option.help)
        self.option = option
        self.line = QHBoxLayout(self)
        self.line.setContentsMargins(0, 0, 0, 0)
        self.line.setSpacing(4)

    def put(self, widget: QWidget, stretch: int = 0) -> None:
        widget.setAccessibleName(self.option.label)
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(self)
        self.line.addWidget(widget, stretch)
        if self.focusProxy() is None:
            self.setFocusProxy(widget)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the panel must not change whichever control passes under the pointer."""
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Polish, QEvent.Type.FontChange) and self.field is not None:
            self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00025") + 24)
        return super().event(event)

    def report(self, value: object) -> None:
        self.edited.emit(value)

    def display(self, value: Any, domain: Domain) -> None:
        raise NotImplementedError


class ChoiceControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.chooser = Chooser(option.help)
        self.chooser.textActivated.connect(lambda name: self.edited.emit(None if name == _OFF else name))
        self.put(self.chooser, 1)

    def display(self, value: str | None, domain: Domain) -> None:
        off = {_OFF: ""} if self.option.kind == "optional choice" else {}
        self.chooser.offer({**off, **(domain.choices or {})}, value or _OFF)


class SwitchControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.box = QCheckBox(option.label)
        self.box.clicked.connect(lambda: self.report(self.box.isChecked()))
        self.put(self.box)

    def display(self, value: bool, domain: Domain) -> None:
        self.box.setChecked(value)


class SubsetControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.boxes: dict[str, QCheckBox] = {}

    def display(self, value: tuple[str, ...], domain: Domain) -> None:
        if list(self.boxes) != list(domain.choices or ()):
            for box in self.boxes.values():
                box.hide()
                box.deleteLater()
            self.boxes = {name: QCheckBox(name) for name in domain.choices or ()}
            for box in self.boxes.values():
                box.clicked.connect(self._report_boxes)
                self.line.addWidget(box)
        for name, box in self.boxes.items():
            box.setChecked(name in value)
            box.setEnabled(value != (name,))

    def _report_boxes(self) -> None:
        self.edited.emit([name for name, box in self.boxes.items() if box.isChecked()])


class PairControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.spins = [configured(QSpinBox(), suffix=suffix, keyboardTracking=False) for suffix in (" high", " wide")]
        for spin in self.spins:
            spin.setMinimumWidth(40)
            spin.valueChanged.connect(lambda: self.edited.emit([spin.value() for spin in self.spins]))
            self.put(spin, 1)

    def display(self, value: tuple[int, int], domain: Domain) -> None:
        for spin, count in zip(self.spins, value, strict=True):
            with QSignalBlocker(spin):
                spin.setRange(int(domain.low), int(domain.high))
                spin.setValue(count)


class _SliderControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self._stops: list[float] = []
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.valueChanged.connect(lambda position: self._slid(self._stops[position]))
        self.put(self.slider, 1)

    def _slid(self, stop: float) -> None:
        self.edited.emit(stop)

    def _place(self, value: float, stops: list[float]) -> None:
        if self.slider.isSliderDown():  # the stops must not change during a drag
            return
        self._stops = stops
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(stops) - 1)
            self.slider.setValue(int(np.abs(np.subtract(stops, value)).argmin()))


class _ShortSpinBox(QDoubleSpinBox):
    """Holds any precision, but shows no trailing zeros."""

    def textFromValue(self, value: float) -> str:
        return np.format_float_positional(value, 6, fractional=False, trim="-")

    def validate(self, text: str, position: int) -> Any:
        return super().validate(text.replace(",", "."), position)


class NumberControl(_SliderControl):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.spin = configured(_ShortSpinBox(), keyboardTracking=False)
        self.spin.setLocale(QLocale.c())
        self.field = self.spin
        self.spin.valueChanged.connect(self.report)
        self.put(self.spin)

    def display(self, value: float, domain: Domain, stops: list[float] | None = None) -> None:
        self._place(value, stops or _stops(domain))
        with QSignalBlocker(self.spin):
            self.spin.setDecimals(0 if domain.step else 12)
            self.spin.setRange(min(domain.low, value), max(domain.high, value))
            self.spin.setSingleStep(domain.step or 10.0 ** np.floor(np.log10((domain.high - domain.low or 1) / 25)))
            self.spin.setValue(value)


class RadiiControl(_SliderControl):
    """The slider moves the first radius, and any others in proportion. The field takes a list."""

    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self._proportions: list[float] = [1]
        self._whole = False
        self.field: QLineEdit = configured(QLineEdit(), toolTip="One radius, or several such as 1, 2, 4")
        self.field.editingFinished.connect(self._typed)
        self.put(self.field)

    def display(self, value: float | tuple[float, ...], domain: Domain) -> None:
        radii, self._whole = as_radii(value), bool(domain.step)
        if not self.slider.isSliderDown():
            self._proportions = [radius / radii[0] for radius in radii]
        low, high = domain.low / min(self._proportions), domain.high / max(self._proportions)
        stops = range(1, 65) if self._whole else [*_RADIUS_STOPS, *range(16, 65)]
        self._place(radii[0], [stop for stop in stops if low <= stop <= high] or [radii[0]])
        self.field.setText(", ".join(f"{radius:g}" for radius in radii))
        self.field.setCursorPosition(0)

    def _slid(self, stop: float) -> None:
        radii = (round(stop * proportion, 0 if self._whole else 4) for proportion in self._proportions)
        self.edited.emit(list(dict.fromkeys(radii)))

    def _typed(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            try:
                radii: object = [float(word) for word in re.findall(r"[^\s,;]+", self.field.text())]
            except ValueError:
                radii = self.field.text()  # the descriptor says what is wrong with it
            self.edited.emit(radii)


def _stops(domain: Domain) -> list[float]:
    """Whole steps where there are few; otherwise round values, closer together at the low end."""
    if domain.step and domain.high - domain.low <= _SLIDER_STOPS * domain.step:
        return list(range(int(domain.low), int(domain.high) + 1, domain.step))
    if domain.low == -domain.high:
        return [float(stop) for stop in np.linspace(domain.low, domain.high, _SLIDER_STOPS + 1)]
    low = max(domain.low, 0)
    values = low + (domain.high - low) * np.linspace(0, 1, _SLIDER_STOPS) ** 2
    rounded = {round(value) if domain.step else float(f"{value:.2g}") for value in values}
    return sorted({min(max(stop, low), domain.high) for stop in rounded})


CONTROLS: dict[str, type[Control]] = {
    "choice": ChoiceControl,
    "optional choice": ChoiceControl,
    "switch": SwitchControl,
    "subset": SubsetControl,
    "pair": PairControl,
    "number": NumberControl,
    "numbers": RadiiControl,
}
