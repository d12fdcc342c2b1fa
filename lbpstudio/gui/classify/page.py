"""The images and references, with their results, a cross-validation and a sweep."""

from PySide6.QtWidgets import QTabWidget

from lbpstudio.gui.classify.evaluate import EvaluatePanel
from lbpstudio.gui.classify.references import ReferencesPanel
from lbpstudio.gui.classify.results import ResultsPanel
from lbpstudio.gui.classify.sweep import SweepPanel
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import matching_chip, preparation_chip, recipe_chip
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.widgets import button, splitter
from lbpstudio.workspace.state import Change


class ClassifyPage(Page):
    id, title, icon = "classify", "Classify", "layout-grid"
    without_images = "With a folder for each class, you get a score and see the mistakes."
    samples = "tissue"

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.add_chips(
            preparation=preparation_chip(services),
            recipe=recipe_chip(services),
            matching=matching_chip(services, of_recipe=True),
        )
        self.images, self.references = ImageList(services), ReferencesPanel(services)
        self.results, self.evaluate, self.sweep = ResultsPanel(services), EvaluatePanel(services), SweepPanel(services)
        self.reference_button = button(
            "Use as references…", "The selected images, or all listed ones (Ctrl+R)", self.images.use_as_references
        )
        self.tools.addWidget(button("Classes…", "See and correct the images' classes", self.images.correct_classes))
        self.tools.addWidget(self.reference_button)
        self.tabs = QTabWidget()
        for view in (self.evaluate, self.results, self.sweep):
            self.tabs.addTab(view, view.title.text())
        self.workspace.listen(Change.REFERENCES, self._follow_references)
        self._follow_references()
        lists = splitter({self.images: 420, self.references: 260}, vertical=True)
        self.set_body(splitter({lists: 260, self.tabs: 1020}, fixed=lists))

    def _follow_references(self) -> None:
        self.tabs.setCurrentWidget(self.results if self.workspace.references else self.evaluate)
