"""A slider under its name, with a value that can be typed and its unit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QLocale, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSizePolicy, QSlider, QWidget

from lbpstudio.gui.widgets.basics import column, configured, ignore_passing_wheel, row
from lbpstudio.gui.widgets.text import caption, plain_label


class SliderRow(QWidget):
    """The slider moves over a list of stops. `field` shows the value."""

    edited = Signal(object)

    def __init__(self, label: str, unit: str, tip: str, field: QWidget) -> None:
        super().__init__(toolTip=tip)
        self._stops: Sequence[float] = []
        self.slider = configured(ignore_passing_wheel(QSlider(Qt.Orientation.Horizontal)), accessibleName=label)
        self.slider.valueChanged.connect(lambda position: self.edited.emit(self._stops[position]))
        configured(field, kind="value", accessibleName=label, alignment=Qt.AlignmentFlag.AlignRight)
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        field.setMinimumWidth(44)
        self.label, self.unit = caption(label), plain_label(unit, wrap=False)
        self.line = row(self.label, field, self.unit, grow=field, spacing=2)
        self.setLayout(column(self.line, self.slider, spacing=1))

    def place(self, value: float, stops: Sequence[float]) -> None:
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

    def sizeHint(self) -> QSize:
        return QSize(60, self.fontMetrics().height() + 4)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class LabelledSlider(SliderRow):
    def __init__(self, label: str, unit: str, tip: str) -> None:
        spin = configured(ignore_passing_wheel(_ShortSpinBox()), keyboardTracking=False)
        super().__init__(label, unit, tip, spin)
        self.spin = spin
        spin.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        spin.setLocale(QLocale.c())
        spin.valueChanged.connect(lambda value: self.edited.emit(value))

    def show_value(
        self, value: float, stops: Sequence[float], step: int = 0, limits: tuple[float, float] | None = None
    ) -> None:
        """A `step` allows only whole numbers. `limits` are for typed values; by default they are the outer stops."""
        low, high = limits or (stops[0], stops[-1])
        self.place(value, stops)
        with QSignalBlocker(self.spin):
            self.spin.setDecimals(0 if step else 12)
            self.spin.setRange(min(low, value), max(high, value))
            self.spin.setSingleStep(step or 10.0 ** np.floor(np.log10((high - low or 1) / 25)))
            self.spin.setValue(value)
