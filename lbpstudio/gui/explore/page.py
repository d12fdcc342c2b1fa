"""One image and one operator: the label map, the histogram, the grain size, and the class or a pixel."""

from PySide6.QtWidgets import QStackedWidget, QTabBar

from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import matching_chip, operator_chip, perturbation_chip, preparation_chip, regions_chip
from lbpstudio.gui.views.class_card import ClassCard
from lbpstudio.gui.views.histogram import Histogram
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.views.inspector import Inspector
from lbpstudio.gui.views.operator import OperatorView
from lbpstudio.gui.views.perturb import PerturbationSliders
from lbpstudio.gui.views.scale import GrainSize
from lbpstudio.gui.views.viewer import Viewer
from lbpstudio.gui.widgets import Folded, button, column, configured, splitter
from lbpstudio.workspace.state import Change


class ExplorePage(Page):
    id = "explore"
    without_images = "See the pattern at each pixel, and how often each occurs."

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.add_chips(
            preparation=preparation_chip(services),
            regions=regions_chip(services),
            operator=operator_chip(services),
            matching=matching_chip(services),
            perturbation=perturbation_chip(services),
        )
        self.images, self.viewer, self.operator = ImageList(services), Viewer(services), OperatorView(services)
        self.histogram, self.scale = Histogram(services), GrainSize(services)
        self.class_card, self.inspector = ClassCard(services), Inspector(services)
        self.tools.addLayout(self.viewer.switch)
        self.tools.addWidget(button("Use in Classify", "Make this operator Classify's recipe", self._send))
        self.sliders = PerturbationSliders(services)
        self.disturb = Folded("Disturb the image", column(self.sliders))
        self.operator.add_section(self.disturb)
        self.workspace.listen(Change.SHOWN, self._count_changes)
        self._count_changes()

        self._details, self.tabs = QStackedWidget(), configured(QTabBar(), toolTip="The image's class, or one pixel")
        for view in (self.class_card, self.inspector):
            self.tabs.addTab(view.title.text())
            self._details.addWidget(view)
            view.title.hide()
        self.tabs.currentChanged.connect(self._show_detail)
        self.tabs.setCurrentIndex(int(not self.workspace.references))
        self._show_detail()
        self.workspace.listen(Change.REFERENCES, lambda: self.tabs.setCurrentIndex(int(not self.workspace.references)))
        services.pointer.moved.connect(self._follow_pin)
        self._pinned = services.pointer.pinned

        below = splitter({self.histogram: 340, self.scale: 255, self._details: 325})
        middle = splitter({self.viewer: 476, below: 204}, vertical=True)
        self.set_body(body := splitter({self.images: 92, middle: 920, self.operator: 256}))
        body.setStretchFactor(1, 1)

    def _send(self) -> None:
        self.services.run("operator.to_recipe")
        self.services.go("classify")

    def _count_changes(self) -> None:
        self.disturb.count_changes(len(self.workspace.perturbation.changes), "amber")

    def _show_detail(self) -> None:
        self._details.setCurrentIndex(position := self.tabs.currentIndex())
        had_focus = self.tabs.hasFocus()
        (self.class_card, self.inspector)[position].header.insertWidget(0, self.tabs)
        if had_focus:
            self.tabs.setFocus()

    def _follow_pin(self) -> None:
        before, self._pinned = self._pinned, self.services.pointer.pinned
        if self._pinned not in (None, before):
            self.tabs.setCurrentIndex(1)
