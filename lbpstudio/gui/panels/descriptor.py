"""The descriptor's controls, built from the table of options."""

import operator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFormLayout, QLabel, QTabBar, QToolButton

from lbpstudio.gui.controls import CONTROLS, NumberControl
from lbpstudio.gui.panels.base import Panel, Services
from lbpstudio.gui.widgets import Chooser, check_box, configured, plain_label, row, scrolling
from lbpstudio.models.settings import PRESETS
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.options import OPTIONS, threshold_of
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.workspace.state import Change

_CUSTOM = "custom"
_BYTE_UNITS = (255.0, 1.0)  # the grey span and the levels per unit of an 8-bit image


def _in_grey_units(term: Descriptor) -> bool:
    return not (term.normalize or term.relative_threshold)


def _why_unused(name: str, term: Descriptor) -> str:
    """Why turning this switch on would change no histogram, or "". A switch that is on can always be turned off."""
    if name not in ("normalize", "relative_threshold") or term.settings[name] or threshold_of(term.settings):
        return ""
    return "" if name == "normalize" and term.contrast else "it has no effect without a threshold"


def _with_variant(term: Descriptor, variant: str) -> Descriptor:
    """The term with another variant. If that has too many bins, settings go back to their defaults until it fits."""
    changed = term.replace(variant=variant)
    for name in ("radius", "mapping", "points", "grid", "contrast"):
        if changed.plan.fits:
            break
        smaller = changed.replace(**{name: None})
        if smaller.plan.bins < changed.plan.bins:
            changed = smaller
    return changed


class DescriptorPanel(Panel):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._grey_units = _BYTE_UNITS
        # For each tab, its term and that term before other variants narrowed it, so that going back loses nothing.
        self._origins: dict[int, tuple[Descriptor, Descriptor]] = {}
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
        self.default_threshold = check_box(
            "Auto", "Use the default threshold, scaled to each image's range", self._toggle_default_threshold
        )
        self.controls["threshold"].line.addWidget(self.default_threshold)
        self.form.insertRow(1, self.formula)
        self.form.insertRow(2, self.citation)
        scroller = scrolling(self.form)
        scroller.setMinimumWidth(self.fontMetrics().averageCharWidth() * 40)

        self.column.addLayout(row(QLabel("Preset"), self.preset, self.add_button, grow=self.preset))
        self.column.addWidget(self.tabs)
        self.column.addWidget(scroller, 1)
        self.workspace.listen(Change.DESCRIPTOR | Change.CLASSIFIER, self._display)
        self._display()

    def set_grey_units(self, span: float, levels_per_unit: float) -> None:
        """The threshold's range and default follow the image on show."""
        if (units := (span or 255 / levels_per_unit, levels_per_unit)) != self._grey_units:
            self._grey_units = units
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
        span, levels_per_unit = self._grey_units if _in_grey_units(term) else _BYTE_UNITS
        threshold = threshold_of(values) / levels_per_unit if term.threshold is None else term.threshold
        for option in OPTIONS:
            control, domain = self.controls[option.name], option.domain(values)
            self.form.setRowVisible(control, domain is not None)
            if domain is None:
                continue
            if option.name == "threshold":
                low = span / 1000 if domain.low > 0 else max(domain.low, -span / 2)
                # Rounded as it is shown, so that confirming the text is no edit.
                control.display(float(f"{threshold:.6g}"), replace(domain, low=low, high=span))
                self.default_threshold.setVisible(domain.default is None)
                self.default_threshold.setChecked(term.threshold is None)
            else:
                control.display(values[option.name], domain)
            reason = domain.reason if domain.is_fixed else _why_unused(option.name, term)
            control.setEnabled(not (domain.is_fixed or reason))
            control.setToolTip(f"{option.help} Here {reason}." if reason else option.help)
        too_high = _in_grey_units(term) and threshold > span
        self.notice.say(f"The threshold is above this image's whole range, {span:.4g}." if too_high else "")

    def _toggle_default_threshold(self) -> None:
        control = self.controls["threshold"]
        assert isinstance(control, NumberControl)
        self._edit("threshold", None if self.default_threshold.isChecked() else control.spin.value())

    def _edit(self, name: str, value: Any) -> None:
        terms, position = list(self.workspace.descriptor.terms), self.tabs.currentIndex()
        try:
            terms[position] = self._edited(position, terms[position], name, value)
        except ValueError as error:
            self._display()
            self.notice.say(str(error))
        else:
            self.workspace.configure(descriptor=self.workspace.descriptor.with_terms(terms))

    def _edited(self, position: int, term: Descriptor, name: str, value: Any) -> Descriptor:
        last, origin = self._origins.get(position, (term, term))
        if last != term:  # changed elsewhere, such as by a preset or undo
            origin = term
        if name == "variant":
            edited = _with_variant(origin, value)
        else:
            edited = term.replace(**{name: value})
            try:
                origin = origin.replace(**{name: value})
            except ValueError:  # the setting belongs to the new variant alone
                origin = edited
        self._origins[position] = edited, origin
        return edited

    def _adopt_preset(self, name: str) -> None:
        if name in PRESETS:
            self.workspace.adopt(PRESETS[name].settings)

    def _add_term(self) -> None:
        self.workspace.configure(descriptor=self.workspace.descriptor + Descriptor())
        self.tabs.setCurrentIndex(self.tabs.count() - 1)

    def _remove_term(self, position: int) -> None:
        kept = [term for other, term in enumerate(self.workspace.descriptor.terms) if other != position]
        self.workspace.configure(descriptor=reduce(operator.add, kept))
