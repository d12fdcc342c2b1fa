"""The descriptor's controls, built from the table of options."""

import operator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFormLayout, QLabel, QTabBar, QToolButton

from lbpstudio.gui.controls import CONTROLS
from lbpstudio.gui.panels.base import Panel, Services
from lbpstudio.gui.widgets import Chooser, configured, plain_label, row, scrolling
from lbpstudio.models.settings import PRESETS
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.options import OPTIONS, Domain
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.workspace.state import Change

_CUSTOM = "custom"
_BYTE_SPAN = 255.0


def _in_grey_units(term: Descriptor) -> bool:
    return not (term.normalize or term.relative_threshold)


class DescriptorPanel(Panel):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._grey_span = _BYTE_SPAN
        self.preset = Chooser("Ready-made settings for the descriptor and the classifier")
        self.preset.textActivated.connect(self._adopt_preset)
        self.add_button = configured(
            QToolButton(), text="+", toolTip="Add another descriptor; their histograms are concatenated"
        )
        self.add_button.clicked.connect(self._add_term)
        self.tabs = configured(
            QTabBar(), tabsClosable=True, expanding=False, drawBase=False, toolTip="The descriptor being edited"
        )
        self.tabs.currentChanged.connect(self._display)
        self.tabs.tabCloseRequested.connect(self._remove_term)
        self.formula = plain_label()
        self.citation = plain_label()
        self.citation.setForegroundRole(QPalette.ColorRole.PlaceholderText)

        self.form = QFormLayout(verticalSpacing=4)
        self.controls = {option.name: CONTROLS[option.kind](option) for option in OPTIONS}
        for option in OPTIONS:
            control = self.controls[option.name]
            control.edited.connect(partial(self._edit, option.name))
            if option.kind in ("switch", "subset"):
                self.form.addRow(control)
            else:
                self.form.addRow(option.label, control)
        self.form.insertRow(1, self.formula)
        self.form.insertRow(2, self.citation)
        scroller = scrolling(self.form)
        scroller.setMinimumWidth(self.fontMetrics().averageCharWidth() * 40)

        self.column.addLayout(row(QLabel("Preset"), self.preset, self.add_button, grow=self.preset))
        self.column.addWidget(self.tabs)
        self.column.addWidget(scroller, 1)
        self.workspace.listen(Change.DESCRIPTOR | Change.CLASSIFIER, self._display)
        self._display()

    def set_grey_span(self, span: float) -> None:
        """The threshold's range follows the image on show."""
        if (span := span or _BYTE_SPAN) != self._grey_span:
            self._grey_span = span
            self._display()

    def _display(self) -> None:
        terms, settings = self.workspace.descriptor.terms, self.workspace.settings
        with QSignalBlocker(self.tabs):
            while self.tabs.count() != len(terms):
                self.tabs.addTab("") if self.tabs.count() < len(terms) else self.tabs.removeTab(self.tabs.count() - 1)
        for position, term in enumerate(terms):
            self.tabs.setTabText(position, term.variant)
        self.tabs.setVisible(len(terms) > 1)
        preset = next((name for name, preset in PRESETS.items() if preset.settings == settings), _CUSTOM)
        choices = {name: preset.purpose for name, preset in PRESETS.items()}
        self.preset.offer(choices | {_CUSTOM: "Your own settings"} if preset == _CUSTOM else choices, preset)

        term = terms[self.tabs.currentIndex()]
        variant, values = VARIANTS[term.variant], term.settings
        self.formula.setText(variant.formula.replace("; ", "\n"))
        self.citation.setText(variant.citation)
        for option in OPTIONS:
            control, domain = self.controls[option.name], option.domain(values)
            self.form.setRowVisible(control, domain is not None)
            if domain is not None:
                control.display(
                    values[option.name], self._within_image(domain) if option.name == "threshold" else domain
                )
                control.setEnabled(not domain.is_fixed)
                control.setToolTip(f"{option.help} Here {domain.reason}." if domain.is_fixed else option.help)
        too_high = term.threshold is not None and _in_grey_units(term) and term.threshold > self._grey_span
        self.notice.say(f"The threshold is above this image's whole range, {self._grey_span:.4g}." if too_high else "")

    def _within_image(self, domain: Domain) -> Domain:
        span = (
            self._grey_span if _in_grey_units(self.workspace.descriptor.terms[self.tabs.currentIndex()]) else _BYTE_SPAN
        )
        return replace(domain, low=span / 1000 if domain.low > 0 else max(domain.low, -span / 2), high=span)

    def _edit(self, name: str, value: Any) -> None:
        terms, position = list(self.workspace.descriptor.terms), self.tabs.currentIndex()
        try:
            terms[position] = terms[position].replace(**{name: value})
        except ValueError as error:
            self._display()
            self.notice.say(str(error))
        else:
            self.workspace.configure(descriptor=self.workspace.descriptor.with_terms(terms))

    def _adopt_preset(self, name: str) -> None:
        if name in PRESETS:
            self.workspace.adopt(PRESETS[name].settings)

    def _add_term(self) -> None:
        self.workspace.configure(descriptor=self.workspace.descriptor + Descriptor())
        self.tabs.setCurrentIndex(self.tabs.count() - 1)

    def _remove_term(self, position: int) -> None:
        kept = [term for other, term in enumerate(self.workspace.descriptor.terms) if other != position]
        self.workspace.configure(descriptor=reduce(operator.add, kept))
