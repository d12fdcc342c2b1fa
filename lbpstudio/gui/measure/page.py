"""Measure images and objects, map a feature, and compare conditions."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QWidget

from lbpstudio.gui.measure.answer import Answer
from lbpstudio.gui.measure.design import DesignCard
from lbpstudio.gui.measure.evidence import Dots, Patterns, Pictures
from lbpstudio.gui.measure.feature_map import FeatureList, FeatureMap
from lbpstudio.gui.measure.features import FeatureChoice, in_words
from lbpstudio.gui.measure.objects import ObjectPicture
from lbpstudio.gui.measure.table import MeasureTable
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.theme import GAP
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import following, preparation_chip
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.widgets import Chip, Segmented, button, column, row, splitter
from lbpstudio.workspace.conditions import is_experiment
from lbpstudio.workspace.state import Change

TABLE, MAP, COMPARE = "table", "map", "compare"
_VIEWS = {
    TABLE: ("Table", "A row of measurements for each image, region or labelled object"),
    MAP: ("Feature map", "See where in an image a feature is high"),
    COMPARE: ("Compare conditions", "Test whether your specimens differ, and in which patterns"),
}


class MeasurePage(Page):
    id = "measure"
    without_images = "Get a table of images or cells, map a feature, and test whether your specimens differ."
    samples = "tissue"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.view = Segmented("What to see", {name: title for name, (title, _) in _VIEWS.items()})
        for name, (_, tip) in _VIEWS.items():
            self.view.buttons[name].setToolTip(tip)
        self.view.chosen.connect(self.show_view)
        self._chip_row.addWidget(self.view)
        self._chip_row.addSpacing(GAP)
        features = Chip("What is measured", self._feature_choice)
        self.add_chips(
            preparation=preparation_chip(services),
            features=following(services, Change.MEASURING, features, self._words),
        )

        self.table = MeasureTable(services)
        self.picture = ObjectPicture(services, self.table)
        self.images, self.feature_map, self.features = ImageList(services), FeatureMap(services), FeatureList(services)
        self.design, self.dots, self.patterns = DesignCard(services), Dots(services), Patterns(services)
        self.answer, self.pictures = Answer(services, self.design), Pictures(services, self.dots, self.patterns)
        self.evidence = splitter(
            {splitter({self.dots: 290, self.patterns: 270}, vertical=True): 630, self.pictures: 390}
        )
        self.evidence.hide()
        findings = QWidget()
        findings.setLayout(column(self.answer, self.evidence, grow=self.evidence))
        self._bodies = {
            TABLE: splitter({self.table: 810, self.picture: 460}),
            MAP: splitter({self.images: 92, self.feature_map: 870, self.features: 310}),
            COMPARE: splitter({self.design: 240, findings: 1030}, fixed=self.design),
        }
        self._bodies[MAP].setStretchFactor(1, 1)
        self._views = QStackedWidget()
        for body in self._bodies.values():
            self._views.addWidget(body)
        self.set_body(self._views)

        self.export = button("Export table…", "Save the whole table", self.table.export, "primary")
        self.save_maps = button("Map all images…", "Save this map of every open image", self.feature_map.export_all)
        self.save_map = button(
            "Save map…", "Save the values as a floating-point TIFF", self.feature_map.export, "primary"
        )
        self.methods = button("Copy methods", "Copy a paragraph for a paper", self.answer.copy_methods)
        self.report = button("Save report…", "Save the figures, tables and methods", self.answer.export, "primary")
        self._buttons = {
            self.export: (TABLE, self.table),
            **dict.fromkeys((self.save_maps, self.save_map), (MAP, self.feature_map)),
            **dict.fromkeys((self.methods, self.report), (COMPARE, self.answer)),
        }
        self.tools.addLayout(row(*self._buttons))
        self.answer.answered.connect(self._present)
        for signal in (self.table.chosen, self.feature_map.mapped, self.answer.answered):
            signal.connect(self._enable)
        for _, view in self._buttons.values():
            view.channel.busy_changed.connect(self._enable)
        self._was_experiment = False
        self.workspace.listen(Change.IMAGES, self._lead)
        self.show_view(TABLE)
        self._lead()

    @property
    def _field(self) -> str:
        return "compared" if self.view.current == COMPARE else "measured"

    def _words(self) -> str:
        return in_words(self.workspace.project.measuring, self._field)

    def _feature_choice(self) -> QWidget:
        choice = FeatureChoice(self.services, lambda: self._field)
        self.chips["features"].clicked.connect(choice.follow)
        return choice

    def _lead(self) -> None:
        """Images that come with conditions are there to be compared."""
        was, self._was_experiment = self._was_experiment, is_experiment(self.workspace.project)
        if self._was_experiment and not was:
            self.show_view(COMPARE)

    def show_view(self, name: str) -> None:
        self.view.select(name)
        self._views.setCurrentWidget(self._bodies[name])
        self.chips["features"].say(self._words())
        self._enable()

    def _enable(self) -> None:
        for widget, (name, view) in self._buttons.items():
            widget.setVisible(name == self.view.current)
            widget.setEnabled(view.result is not None and (name == MAP or not view.channel.busy))

    def _present(self) -> None:
        if (outcome := self.answer.result) is not None:
            with QSignalBlocker(self.patterns):  # the pictures must not pair a new pattern with the old outcome
                for view in (self.dots, self.patterns, self.pictures):
                    view.present(outcome)
        self.evidence.setVisible(outcome is not None)
