"""The descriptor's controls, built from the table of options."""

import operator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QTabBar, QWidget

from lbpstudio.gui import names
from lbpstudio.gui.theme import GAP, PAD
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.controls import CONTROLS, NumberControl
from lbpstudio.gui.views.glyphs import NeighborhoodPicture
from lbpstudio.gui.widgets import (
    Chooser,
    Folded,
    action,
    caption,
    check_box,
    column,
    configured,
    menu_button,
    plain_label,
    scrolling,
)
from lbpstudio.models.settings import PRESETS, Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.options import OPTIONS, threshold_of
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import grey_units

_CUSTOM = "custom"
_BASIC = ("variant", "points", "radius", "threshold", "mapping")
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


class OperatorView(LiveView):
    """Edits the operator. Subclasses edit another descriptor. Its job finds the image's units, for the threshold."""

    def __init__(self, services: Services, title: str = "Operator") -> None:
        super().__init__(services, title, "", Change.CURRENT)
        self._grey_units = _BYTE_UNITS
        # For each tab, its term and that term before other variants narrowed it, so that going back loses nothing.
        self._origins: dict[int, tuple[Descriptor, Descriptor]] = {}
        self.preset = Chooser("Ready-made settings", quiet=True)
        self.preset.chosen.connect(lambda name: self.adopt(PRESETS[name].settings) if name in PRESETS else None)
        more, self.menu = menu_button("More commands for these settings")
        self.add_term = action(self.menu, "Add a second descriptor", self._add_term)
        self.remove_term = action(self.menu, "Remove this descriptor", self._remove_term)
        self.add_commands()
        self.header.addWidget(self.preset)
        self.header.addWidget(more)
        self.tabs = configured(QTabBar(), expanding=False, toolTip="The descriptor being edited")
        self.tabs.currentChanged.connect(self._display)
        self.rule, self.formula, self.citation = (caption(wrap=True) for _ in range(3))
        self.problem, self.picture = plain_label(role="small", tone="amber"), NeighborhoodPicture()
        self.options = {option.name: CONTROLS[option.kind](option) for option in OPTIONS}
        for name, control in self.options.items():
            control.edited.connect(partial(self._edit, name))
        self.default_threshold = check_box(
            "Automatic threshold", "Use the default, scaled to each image's range", self._toggle_default_threshold
        )
        variant, points, radius, threshold, mapping = (self.options[name] for name in _BASIC)
        expert = [control for name, control in self.options.items() if name not in _BASIC]
        self.more = Folded("More settings", column(*expert, self.formula, self.citation, spacing=10))
        self.sheet = column(
            self.tabs, column(variant, self.rule, spacing=4), self.picture, points, radius, threshold,
            self.default_threshold, mapping, self.more, None, self.problem, spacing=10,
        )  # fmt: skip
        self.sheet.setContentsMargins(PAD, 0, PAD, 0)
        self.column.setContentsMargins(0, 0, 0, GAP)
        self.column.addWidget(scrolling(self.sheet))
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 40)
        self.workspace.listen(Change.HISTORY | Change.PINNED, self._follow)
        self._shown: Settings | None = None
        self._follow()

    @property
    def settings(self) -> Settings:
        return self.workspace.operator

    def adopt(self, settings: Settings) -> None:
        self.workspace.adopt_operator(settings)

    def change(self, descriptor: PatternExtractor) -> None:
        self.workspace.configure_operator(descriptor=descriptor)

    def add_commands(self) -> None:
        action(self.menu, "Send to Classify as its recipe", partial(self.services.run, "operator.to_recipe"))
        action(self.menu, "Take Classify's recipe", partial(self.services.run, "recipe.to_operator"))

    def add_section(self, section: QWidget) -> None:
        self.sheet.insertWidget(self.sheet.count() - 2, section)

    def sizeHint(self) -> QSize:
        return QSize(300, 580)

    def work(self) -> Work | str:
        return partial(grey_units, self.workspace.current) if self.workspace.current else ""

    def _failed(self, error: Exception) -> None:
        self._show(None)  # the image's own view says why, and the controls must stay

    def display(self, units: tuple[float, float] | None) -> None:
        if units is not None:
            self._grey_units = units[0] or 255 / units[1], units[1]
            self._display()

    def _follow(self) -> None:
        if self.settings != self._shown:
            self._display()

    def _display(self) -> None:
        self._shown, terms = self.settings, self.settings.patterns.terms
        with QSignalBlocker(self.tabs):
            while self.tabs.count() != len(terms):
                self.tabs.addTab("") if self.tabs.count() < len(terms) else self.tabs.removeTab(self.tabs.count() - 1)
        for position, term in enumerate(terms):
            self.tabs.setTabText(position, term.variant.upper())
        self.remove_term.setEnabled(len(terms) > 1)
        self.tabs.setVisible(len(terms) > 1)
        preset = names.preset_of(self.settings)
        choices = {name: preset.purpose for name, preset in PRESETS.items()} | ({} if preset else {_CUSTOM: "Your own"})
        self.preset.offer(choices, preset or _CUSTOM, names.titled(choices, {}))

        term = terms[self.tabs.currentIndex()]
        variant, values = VARIANTS[term.variant], term.settings
        self.formula.setText(variant.formula.replace("; ", "\n"))
        self.citation.setText(variant.citation)
        span, levels_per_unit = self._grey_units if _in_grey_units(term) else _BYTE_UNITS
        threshold = threshold_of(values) / levels_per_unit if term.threshold is None else term.threshold
        self.rule.setText(names.RULE[term.variant])
        self.picture.present(term)
        self.default_threshold.setVisible(bool(variant.threshold))
        usual = Descriptor(term.variant).settings
        self.more.count_changes(sum(values[name] != usual[name] for name in values if name not in _BASIC))
        for option in OPTIONS:
            control, domain = self.options[option.name], option.domain(values)
            control.setVisible(domain is not None)
            if domain is None:
                continue
            if option.name == "threshold":
                low = span / 1000 if domain.low > 0 else max(domain.low, -span / 2)
                # Rounded as it is shown, so that confirming the text is no edit.
                control.display(float(f"{threshold:.6g}"), replace(domain, low=low, high=span))
                self.default_threshold.setChecked(term.threshold is None)
            else:
                control.display(values[option.name], domain)
            reason = domain.reason if domain.is_fixed else _why_unused(option.name, term)
            control.setEnabled(not (domain.is_fixed or reason))
            control.setToolTip(f"{option.help} Here {reason}." if reason else option.help)
        too_high = _in_grey_units(term) and threshold > span
        self.problem.setText(f"The threshold is above this image's whole range, {span:.4g}." if too_high else "")

    def _toggle_default_threshold(self) -> None:
        control = self.options["threshold"]
        assert isinstance(control, NumberControl)
        self._edit("threshold", None if self.default_threshold.isChecked() else control.spin.value())

    def _edit(self, name: str, value: Any) -> None:
        terms, position = list(self.settings.patterns.terms), self.tabs.currentIndex()
        try:
            terms[position] = self._edited(position, terms[position], name, value)
        except ValueError as error:
            self._display()
            self.problem.setText(str(error))
        else:
            self.change(self.settings.patterns.with_terms(terms))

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

    def _add_term(self) -> None:
        self.change(self.settings.patterns + Descriptor())
        self.tabs.setCurrentIndex(self.tabs.count() - 1)

    def _remove_term(self) -> None:
        kept = [term for n, term in enumerate(self.settings.patterns.terms) if n != self.tabs.currentIndex()]
        self.change(reduce(operator.add, kept))


class RecipeView(OperatorView):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Recipe")

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    def adopt(self, settings: Settings) -> None:
        self.workspace.adopt(settings)

    def change(self, descriptor: PatternExtractor) -> None:
        self.workspace.configure(descriptor=descriptor)

    def add_commands(self) -> None:
        action(self.menu, "Send to Explore as its operator", partial(self.services.run, "recipe.to_operator"))
        action(self.menu, "Take Explore's operator", partial(self.services.run, "operator.to_recipe"))
