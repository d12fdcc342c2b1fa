"""The recipe and the test, as their chips open them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QMouseEvent, QStandardItemModel
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QRadioButton, QWidget

from lbpstudio.gui import names
from lbpstudio.gui.theme import GAP
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import (
    Chooser,
    Folded,
    button,
    caption,
    check_box,
    column,
    configured,
    row,
    set_quietly,
    spin_box,
)
from lbpstudio.models.settings import COLOR, DISTANCES, PRESETS, RULES, SCALES, Settings
from lbpstudio.workspace.state import Change, Workspace

_RULES = {
    "neighbors": "Nearest references (k-NN)",
    "auto": "Automatic",
    "logistic": "Logistic regression",
    "svm": "Support vector machine (SVM)",
}
_PRESETS = names.titled(PRESETS, names.PRESET)
_PURPOSES = {name: preset.purpose for name, preset in PRESETS.items()} | {
    "default": "For any magnification, rotation, focus and light, in color if the images have it",
    "classic": "Uniform patterns of 8 points at radius 1, and the nearest reference",
}
_TESTS = {
    "test": ("By the references", "The other images with a class are the test set"),
    "folds": ("By folds", "Each part of the set is judged by the other parts"),
    "leave-one-out": ("Leaving one out", "Each image, or each group, is judged by all the others"),
}


def testing_words(workspace: Workspace) -> str:
    splitter = workspace.project.splitter
    if splitter.kind == "test" and workspace.references:
        return "Tested by the references"
    return "Tested leaving one out" if splitter.kind == "leave-one-out" else "Tested by folds"


def _is_possible(settings: Settings, **changes: Any) -> bool:
    try:
        changed = replace(settings, **changes)
    except ValueError:
        return False
    return (changed.scale, changed.distance) != ("adaptive", "learned")


def _enable(chooser: Chooser, possible: Mapping[str, bool]) -> None:
    model = chooser.model()
    assert isinstance(model, QStandardItemModel)
    for name, enabled in possible.items():
        model.item(chooser.findData(name)).setEnabled(enabled)


class _Explained(QWidget):
    """A choice above what it is for. A click on either picks it."""

    def __init__(self, choice: QRadioButton, purpose: str) -> None:
        super().__init__()
        self._choice, words = choice, caption(purpose, wrap=True)
        words.setIndent(22)
        self.setLayout(column(choice, words, spacing=0))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._choice.click()


class Recipe(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Recipe")
        self.setMinimumWidth(440)
        configure = self.workspace.configure
        self.presets = {name: configured(QRadioButton(title), autoExclusive=False) for name, title in _PRESETS.items()}
        for name, choice in self.presets.items():
            choice.clicked.connect(partial(self._adopt, name))
            self.column.addWidget(_Explained(choice, _PURPOSES[name]))
        self.rule = Chooser("What decides the class", RULES, _RULES)
        self.scale = Chooser("How to cope with a change of magnification", SCALES, names.SCALE)
        self.distance = Chooser("The distance between histograms", DISTANCES, names.DISTANCE)
        self._choosers = {
            "rule": (self.rule, RULES),
            "scale": (self.scale, SCALES),
            "distance": (self.distance, DISTANCES),
        }
        for field, (chooser, _) in self._choosers.items():
            chooser.chosen.connect(lambda name, field=field: configure(**{field: name}))
        self.color = check_box(
            "Use it if all references have it", "It needs fixed or varied references", self._set_color
        )
        self.k = spin_box("How many nearest references vote", 1, 999, 1, lambda k: configure(k=k))
        self.alarms = configured(
            QDoubleSpinBox(), decimals=1, minimum=0.1, maximum=50.0, suffix=" %", keyboardTracking=False
        )
        tip = "The share of ordinary images that may be flagged as unlike every reference"
        configured(self.alarms, toolTip=tip, accessibleName="False alarms")
        self.alarms.valueChanged.connect(lambda percent: configure(false_alarm_rate=round(percent / 100, 3)))
        self.patterns = caption()
        send = button("Edit in Explore", "Make these patterns Explore's operator", self._send, "link")
        form = QFormLayout()
        form.addRow("Patterns", row(self.patterns, send, grow=self.patterns))
        for text, control in (
            ("Rule", self.rule),
            ("Color", self.color),
            ("Magnification", self.scale),
            ("Distance", self.distance),
            ("References that vote, k", self.k),
            ("False alarms", self.alarms),
        ):
            form.addRow(text, control)
        self.expert = Folded("Expert settings", form)
        self.expert.toggle.clicked.connect(lambda: QTimer.singleShot(0, self, self.window().adjustSize))
        self.column.addWidget(self.expert)
        self.column.setSpacing(GAP)
        self.workspace.listen(Change.DESCRIPTOR | Change.CLASSIFIER, self._display)
        self._display()

    def _adopt(self, name: str) -> None:
        self.workspace.adopt(PRESETS[name].settings)
        self._display()

    def _set_color(self) -> None:
        self.workspace.configure(color=COLOR if self.color.isChecked() else None)

    def _send(self) -> None:
        self.window().hide()
        self.services.run("recipe.to_operator")
        self.services.go("explore")

    def _display(self) -> None:
        settings = self.workspace.settings
        for name, choice in self.presets.items():
            choice.setChecked(name == names.preset_behind(settings))
        for field, (chooser, choices) in self._choosers.items():
            chooser.select(getattr(settings, field))
            _enable(chooser, {name: _is_possible(settings, **{field: name}) for name in choices})
        takes_color = settings.scale in ("fixed", "varied")
        configured(self.color, checked=takes_color and settings.color is not None, enabled=takes_color)
        self.k.setEnabled(_is_possible(settings, k=2))
        set_quietly(self.k, settings.k)
        with QSignalBlocker(self.alarms):
            self.alarms.setValue(100 * settings.false_alarm_rate)
        self.patterns.setText(names.of_descriptor(settings.descriptor))
        self.expert.count_changes(names.changes_from_preset(settings))


class Testing(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "How it is tested")
        self.setMinimumWidth(380)
        change = self.workspace.set_splitter
        self.kinds = {kind: configured(QRadioButton(title), toolTip=tip) for kind, (title, tip) in _TESTS.items()}
        for kind, choice in self.kinds.items():
            choice.clicked.connect(lambda _=False, kind=kind: change(kind=kind))
            self.column.addWidget(_Explained(choice, _TESTS[kind][1]))
        tip = "The number of folds; fewer are made if the classes are too small"
        self.folds = spin_box(tip, 2, 100, 5, lambda count: change(folds=count))
        self.seed = spin_box("Another seed deals other folds", 0, 9999, 0, lambda seed: change(seed=seed))
        form = QFormLayout()
        form.addRow("Folds", self.folds)
        form.addRow("Seed", self.seed)
        self.column.addLayout(form)
        self.column.setSpacing(GAP)
        self.workspace.listen(Change.SPLITTER | Change.REFERENCES, self._display)
        self._display()

    def _display(self) -> None:
        splitter, has_references = self.workspace.project.splitter, bool(self.workspace.references)
        kind = "folds" if splitter.kind == "test" and not has_references else splitter.kind
        self.kinds["test"].setEnabled(has_references)
        self.kinds[kind].setChecked(True)
        for spin, value in ((self.folds, splitter.folds), (self.seed, splitter.seed)):
            spin.setEnabled(kind == "folds")
            set_quietly(spin, min(max(value, 0), spin.maximum()))
