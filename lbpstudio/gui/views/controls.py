"""A control for each kind of descriptor option. Each shows a value and reports what the user asks for."""

import re
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from lbpstudio.gui import names
from lbpstudio.gui.widgets import (
    Chooser,
    LabelledSlider,
    caption,
    check_box,
    column,
    configured,
    labelled,
    row,
    spin_box,
)
from lbpstudio.gui.widgets.sliders import SliderRow
from lbpstudio.patterns.options import Domain, Option, as_radii

_OFF = "off"
_SLIDER_STOPS = 120
_RADIUS_STOPS = [n / 10 for n in range(5, 40)] + [n / 4 for n in range(16, 32)] + [n / 2 for n in range(16, 32)]


class Control(QWidget):
    edited = Signal(object)

    def __init__(self, option: Option) -> None:
        super().__init__(toolTip=option.help)
        self.option, self.label = option, names.LABELS.get(option.name, option.label)

    def display(self, value: Any, domain: Domain) -> None:
        raise NotImplementedError


class ChoiceControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.chooser = Chooser(option.help)
        self.chooser.chosen.connect(lambda name: self.edited.emit(None if name == _OFF else name))
        self.setLayout(labelled(self.label, self.chooser))

    def display(self, value: str | None, domain: Domain) -> None:
        choices = {**({_OFF: ""} if self.option.kind == "optional choice" else {}), **(domain.choices or {})}
        self.chooser.offer(choices, value or _OFF, names.titled(choices, names.CHOICES.get(self.option.name, {})))


class SwitchControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.box: QCheckBox = check_box(self.label, "", lambda: self.edited.emit(self.box.isChecked()))
        self.setLayout(row(self.box))

    def display(self, value: bool, domain: Domain) -> None:
        self.box.setChecked(value)


class SubsetControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.boxes: dict[str, QCheckBox] = {}
        self._list = column(caption(self.label), spacing=4)
        self.setLayout(self._list)

    def display(self, value: tuple[str, ...], domain: Domain) -> None:
        if list(self.boxes) != list(domain.choices or ()):
            for box in self.boxes.values():
                box.hide()
                box.deleteLater()
            self.boxes = {name: check_box(name.capitalize(), "", self._report) for name in domain.choices or ()}
            for box in self.boxes.values():
                self._list.addWidget(box)
        for name, box in self.boxes.items():
            box.setChecked(name in value)
            box.setEnabled(value != (name,))

    def _report(self) -> None:
        self.edited.emit([name for name, box in self.boxes.items() if box.isChecked()])


class PairControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.spins = [spin_box(f"Cells {way}", 1, 1, 1, self._report, suffix=f" {way}") for way in ("high", "wide")]
        self.setLayout(column(caption(self.label), row(*self.spins), spacing=3))

    def _report(self, _: int) -> None:
        self.edited.emit([spin.value() for spin in self.spins])

    def display(self, value: tuple[int, int], domain: Domain) -> None:
        for spin, cells in zip(self.spins, value, strict=True):
            with QSignalBlocker(spin):
                spin.setRange(int(domain.low), int(domain.high))
                spin.setValue(cells)


class NumberControl(Control):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.row = LabelledSlider(self.label, names.UNITS.get(option.name, ""), "")
        self.row.edited.connect(self.edited)
        self.slider, self.spin = self.row.slider, self.row.spin
        self.setLayout(row(self.row))

    def display(self, value: float, domain: Domain) -> None:
        self.row.show_value(value, _stops(domain), domain.step, (domain.low, domain.high))


class RadiiControl(Control):
    """The slider moves the first radius, and any others in proportion. The field takes a list."""

    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self._proportions: list[float] = [1]
        self._whole = False
        self.field = configured(QLineEdit(), toolTip="One radius, or several such as 1, 2, 4")
        self.field.editingFinished.connect(self._typed)
        self.row = SliderRow(self.label, names.UNITS[option.name], "", self.field)
        self.row.edited.connect(self._slid)
        self.slider = self.row.slider
        self.setLayout(row(self.row))

    def display(self, value: float | tuple[float, ...], domain: Domain) -> None:
        radii, self._whole = as_radii(value), bool(domain.step)
        if not self.slider.isSliderDown():
            self._proportions = [radius / radii[0] for radius in radii]
        low, high = domain.low / min(self._proportions), domain.high / max(self._proportions)
        stops = range(1, 65) if self._whole else [*_RADIUS_STOPS, *range(16, 65)]
        self.row.place(radii[0], [stop for stop in stops if low <= stop <= high] or [radii[0]])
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
