"""Choosing what is measured: patterns, co-occurrence features, first-order statistics and grain size."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from lbpstudio.experiments.measure import USUAL
from lbpstudio.experiments.specimens import GRAIN
from lbpstudio.features.extractor import Extractor, terms_of
from lbpstudio.features.first_order import FirstOrder
from lbpstudio.features.glcm import GLCM
from lbpstudio.gui import names
from lbpstudio.gui.theme import GAP
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.views.operator import OperatorView
from lbpstudio.gui.widgets import Chooser, action, button, caption, check_box, column, labelled, plain_label, row
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.project.measuring import Measuring
from lbpstudio.workspace.state import Change

_KINDS = {
    Descriptor: ("Local binary patterns (LBP)", "The share of each small pattern of light and dark"),
    GLCM: ("Co-occurrence features (GLCM)", "The 25 Haralick features, as the IBSI defines them"),
    FirstOrder: ("First-order statistics", "The mean, the variance and 16 more statistics of the pixel values"),
}
_BINNINGS = {"levels": "A fixed number of bins", "bin_width": "Bins of a fixed width", "whole": "Each value is a level"}
_DIRECTIONS = {"averaged": "Averaged", "merged": "Merged into one matrix"}
_FIRST_WIDTH = 25


def extractor_in(chosen: Measuring, field: str) -> Extractor:
    return chosen.compared or GRAIN if field == "compared" else chosen.measured or USUAL


def in_words(chosen: Measuring, field: str) -> str:
    terms = terms_of(extractor_in(chosen, field))
    words = [_of_term(term, briefly=len(terms) > 1) for term in terms]
    return " + ".join([*words, "grain size"] if chosen.grain_size and field == "measured" else words)


def _of_term(term: Extractor, briefly: bool) -> str:
    if isinstance(term, GLCM):
        bins = f"{term.levels} bins" if term.levels else f"bins of {term.bin_width:g}" if term.bin_width else "unbinned"
        return f"GLCM, {bins}" + (" from {:g} to {:g}".format(*term.grey_range) if term.grey_range else "")
    if isinstance(term, Descriptor) and briefly:
        return term.variant.upper()
    return "First-order" if isinstance(term, FirstOrder) else names.of_descriptor(term)


def _numbers(field: QLineEdit) -> list[float]:
    try:
        numbers = [float(word) for word in field.text().replace(",", " ").replace(" to ", " ").split()]
    except ValueError:
        raise ValueError(f"{field.accessibleName()}: write numbers only.") from None
    return [int(number) if number.is_integer() else number for number in numbers]


class _Patterns(OperatorView):
    def __init__(self, services: Services, choice: "FeatureChoice") -> None:
        self._choice = choice
        super().__init__(services, "Patterns")
        self.preset.hide()

    @property
    def settings(self) -> Settings:
        return Settings(self._choice.terms(Descriptor))

    def change(self, descriptor: PatternExtractor) -> None:
        self._choice.use(Descriptor, descriptor)

    def add_commands(self) -> None:
        action(self.menu, "Take Explore's operator", lambda: self.change(self.workspace.descriptor))


class FeatureChoice(QWidget):
    """`field` says which of Measure's two extractors is being edited."""

    def __init__(self, services: Services, field: Callable[[], str]) -> None:
        super().__init__()
        self.workspace, self._field, self.card = services.workspace, field, View(services, "What is measured")
        self._remembered: dict[type, Extractor] = {kind: kind() for kind in _KINDS}
        self.kinds = {kind: check_box(*texts, partial(self._toggle, kind)) for kind, texts in _KINDS.items()}
        self.grain = check_box(
            "Grain size",
            "The dominant scale of each image or region",
            lambda: self.workspace.set_measuring(grain_size=self.grain.isChecked()),
        )
        self.binning = Chooser("How the grey values are binned", dict.fromkeys(_BINNINGS, ""), _BINNINGS)
        self.binning.chosen.connect(self._change_binning)
        self.directions = Chooser("How the directions are joined", dict.fromkeys(_DIRECTIONS, ""), _DIRECTIONS)
        self.directions.chosen.connect(lambda name: self._edit(lambda: {"aggregation": name}))
        self.bins, self.range, self.distances = QLineEdit(), QLineEdit(), QLineEdit()
        self.range.setPlaceholderText("Darkest to brightest of each row")
        self.range.setToolTip("Such as 0 to 255. With it, a faint texture differs from a strong one.")
        self.bins.setAccessibleName("The number or width of the bins")
        self.bins.editingFinished.connect(lambda: self._edit(self._typed_bins))
        self.range.editingFinished.connect(
            lambda: self._edit(lambda: {"grey_range": tuple(_numbers(self.range)) or None})
        )
        self.distances.editingFinished.connect(lambda: self._edit(lambda: {"distances": _numbers(self.distances)}))
        self.bins.setFixedWidth(60)
        self.glcm = QWidget()
        self.glcm.setLayout(
            column(
                column(caption("Grey levels"), row(self.binning, self.bins, grow=self.binning), spacing=3),
                labelled("Range of grey values", self.range),
                labelled("Distances (px)", self.distances),
                labelled("The four directions", self.directions),
            )
        )
        self.glcm.setContentsMargins(22, 0, 0, GAP)
        self.problem, self.patterns = plain_label(role="small", tone="amber"), _Patterns(services, self)
        self.usual = button("Back to the usual", "Measure what the command does by default", self._reset, "link")
        lbp, glcm, first_order = self.kinds.values()
        self.card.column.addLayout(
            column(lbp, glcm, self.glcm, first_order, self.grain, self.problem, None, row(self.usual, None))
        )
        self.card.setMinimumWidth(310)
        self.setLayout(row(self.card, self.patterns, spacing=0))
        self.workspace.listen(Change.MEASURING, self.follow)
        self.follow()

    def _chosen(self, kind: type) -> list[Extractor]:
        extractor = extractor_in(self.workspace.project.measuring, self._field())
        return [term for term in terms_of(extractor) if isinstance(term, kind)]

    def terms(self, kind: type) -> Extractor:
        """Those in use, or else the last that were, so that turning a kind off and on loses nothing."""
        if chosen := self._chosen(kind):
            self._remembered[kind] = reduce(operator.add, chosen)
        return self._remembered[kind]

    def use(self, kind: type, extractor: Extractor | None) -> None:
        parts = {known: self.terms(known) if self._chosen(known) else None for known in _KINDS} | {kind: extractor}
        total = reduce(operator.add, [part for part in parts.values() if part is not None])
        self.workspace.set_measuring(**{self._field(): total})

    def _toggle(self, kind: type) -> None:
        self.use(kind, None if self._chosen(kind) else self.terms(kind))

    def _reset(self) -> None:
        self.workspace.set_measuring(**{self._field(): None})

    def _change_binning(self, name: str) -> None:
        whole = {"levels": None, "bin_width": None, "grey_range": None}
        self._edit(lambda: whole if name == "whole" else {name: GLCM().levels if name == "levels" else _FIRST_WIDTH})

    def _typed_bins(self) -> dict[str, Any]:
        if len(numbers := _numbers(self.bins)) != 1 or not numbers[0]:
            raise ValueError("Write one number above 0 for the bins.")
        return {self.binning.current: numbers[0]}

    def _edit(self, changes: Callable[[], dict[str, Any]]) -> None:
        glcm = terms_of(self.terms(GLCM))[0]
        assert isinstance(glcm, GLCM)
        try:
            if (changed := glcm.replace(**changes())) != glcm:
                self.use(GLCM, changed)
        except ValueError as error:
            self.follow()
            self.problem.setText(str(error))

    def follow(self) -> None:
        chosen, is_table = self.workspace.project.measuring, self._field() == "measured"
        in_use, glcm = [kind for kind in _KINDS if self._chosen(kind)], terms_of(self.terms(GLCM))[0]
        assert isinstance(glcm, GLCM)
        for kind, box in self.kinds.items():
            box.setChecked(kind in in_use)
            box.setEnabled(in_use != [kind])
        self.card.title.setText("What is measured" if is_table else "What is compared")
        self.problem.setText("")
        self.grain.setChecked(chosen.grain_size and is_table)
        self.grain.setVisible(is_table)
        self.usual.setEnabled(getattr(chosen, self._field()) is not None)
        self.glcm.setEnabled(GLCM in in_use)
        self.patterns.setEnabled(Descriptor in in_use)
        self.patterns._follow()
        size = glcm.levels or glcm.bin_width
        self.binning.select("levels" if glcm.levels else "bin_width" if glcm.bin_width else "whole")
        self.bins.setText(f"{size:.12g}" if size else "")
        self.range.setText("{:.12g} to {:.12g}".format(*glcm.grey_range) if glcm.grey_range else "")
        for field in (self.bins, self.range):
            field.setEnabled(bool(size))
        self.distances.setText(", ".join(map(str, glcm.distances)))
        self.directions.select(glcm.aggregation)
