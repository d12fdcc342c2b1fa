"""A lesson's text beside the views that its step is about."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from lbpstudio.gui.classify.evaluate import EvaluatePanel
from lbpstudio.gui.classify.results import ResultsPanel
from lbpstudio.gui.classify.sweep import SweepPanel
from lbpstudio.gui.learn.lesson import LessonPanel
from lbpstudio.gui.map.texture_map import TextureMap
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import matching_chip, operator_chip, perturbation_chip, preparation_chip
from lbpstudio.gui.views.class_card import ClassCard
from lbpstudio.gui.views.comparison import Comparison
from lbpstudio.gui.views.histogram import Histogram
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.views.inspector import Inspector
from lbpstudio.gui.views.lesson_list import lesson_list
from lbpstudio.gui.views.operator import OperatorView
from lbpstudio.gui.views.perturb import InvarianceCurve, PerturbationCard
from lbpstudio.gui.views.prepare import Preparation
from lbpstudio.gui.views.scale import GrainSize
from lbpstudio.gui.views.viewer import Viewer
from lbpstudio.gui.widgets import column, row, splitter

# By the names that a lesson's `show` uses.
_CONTROLS = ("Descriptor", "Prepare", "Perturb")
_VIEWS: dict[str, Callable[[Services], QWidget]] = {
    "Descriptor": OperatorView,
    "Prepare": Preparation,
    "Perturb": PerturbationCard,
    "Classification": ClassCard,
    "Histogram": Histogram,
    "Results": ResultsPanel,
    "Inspector": Inspector,
    "Scale": GrainSize,
    "Invariance": InvarianceCurve,
    "Compare": Comparison,
    "Texture map": TextureMap,
    "Evaluate": EvaluatePanel,
    "Sweep": SweepPanel,
}


class LearnPage(Page):
    id, title, icon = "learn", "Learn", "graduation-cap"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.add_chips(
            preparation=preparation_chip(services),
            operator=operator_chip(services),
            matching=matching_chip(services, of_recipe=False),
            perturbation=perturbation_chip(services),
        )
        self.lesson, self.images, self.viewer = LessonPanel(services), ImageList(services), Viewer(services)
        self.tools.addLayout(self.viewer.switch)
        self._views: dict[str, QWidget] = {}
        self._below, self._beside = splitter({}), splitter({}, vertical=True)
        left = splitter({self.lesson: 460, self.images: 220}, vertical=True)
        middle = splitter({self.viewer: 380, self._below: 300}, vertical=True)
        self._stage = splitter({left: 290, middle: 730, self._beside: 256})
        self._body, self._choice = QStackedWidget(), QWidget()
        self._choice.setLayout(column(None, row(None, lesson_list(services), None), None))
        self._body.addWidget(self._choice)
        self._body.addWidget(self._stage)
        self.set_body(self._body)
        self.lesson.stepped.connect(self._follow)
        self.lesson.ended.connect(lambda: self._body.setCurrentWidget(self._choice))

    def view(self, name: str) -> Any:
        if name not in self._views:
            self._views[name] = _VIEWS[name](self.services)
            self._views[name].hide()
            (self._beside if name in _CONTROLS else self._below).addWidget(self._views[name])
        return self._views[name]

    def _follow(self, step: Any) -> None:
        """A step that names no controls, or no results, keeps those of the step before."""
        assert self.lesson.lesson is not None
        controls, results = ["Descriptor"], ["Histogram"]
        for earlier in self.lesson.lesson.steps[: self.lesson.position + 1]:
            controls = [name for name in earlier.given.show if name in _CONTROLS] or controls
            results = [name for name in earlier.given.show if name not in _CONTROLS] or results
        for name in dict.fromkeys([*self._views, *controls, *results]):
            self.view(name).setVisible(name in (*controls, *results))
        self.viewer.setVisible(not {"Evaluate", "Sweep", "Texture map"} & {*results})
        self._below.setSizes([1000] * self._below.count())
        self.view("Inspector").type_in(None if step.patch is None else np.array(step.patch, float))
        if step.curve:
            self.view("Invariance").choose(step.curve)
        self._body.setCurrentWidget(self._stage)
