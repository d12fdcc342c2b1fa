"""Two images or two operators side by side, and what a disturbance does to them."""

from functools import partial

from PySide6.QtWidgets import QWidget

from lbpstudio.gui import names
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.theme import GAP
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.views.chips import following, operator_chip, perturbation_chip, preparation_chip
from lbpstudio.gui.views.comparison import Comparison
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.views.operator import OperatorView
from lbpstudio.gui.views.perturb import InvarianceCurve, PerturbationCard
from lbpstudio.gui.widgets import Chip, action, button, row, splitter
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.project.entries import Entry
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import first_map


class _ImagesOfA(ImageList):
    @property
    def picked(self) -> Entry | None:
        return self.workspace.pinned.entry

    def pick(self, entry: Entry) -> None:
        self.workspace.set_pinned(entry=entry)


class _OperatorOfA(OperatorView):
    @property
    def settings(self) -> Settings:
        return Settings(self.workspace.pinned.descriptor or self.workspace.descriptor)

    def adopt(self, settings: Settings) -> None:
        self.change(settings.patterns)

    def change(self, descriptor: PatternExtractor) -> None:
        before, after = (
            [part.name for _, part in one.plan.parts.values()] for one in (self.settings.patterns, descriptor)
        )
        self.workspace.set_pinned(
            descriptor=descriptor, part=self.workspace.pinned.part if before == after else first_map(descriptor)
        )

    def add_commands(self) -> None:
        action(self.menu, "Follow B's operator", partial(self.workspace.set_pinned, descriptor=None))


class ComparePage(Page):
    id = "compare"
    without_images = "Compare two images, two operators, or an image with a disturbed copy."

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        workspace = self.workspace
        self.add_chips(preparation=preparation_chip(services), perturbation=perturbation_chip(services))
        self.comparison, self.invariance = Comparison(services), InvarianceCurve(services)
        self.perturbation = PerturbationCard(services, "Disturb B")
        self.pin = button("Copy B to A", "Keep B's image and operator as A", workspace.pin)
        self.follow = button(
            "A follows B", "Make A the undisturbed B", partial(workspace.set_pinned, entry=None, descriptor=None)
        )
        self.tools.addLayout(row(self.follow, self.pin))
        first, second = self.comparison.cards
        self.image_a = following(
            services,
            Change.PINNED,
            Chip("The image of A", partial(self._picker, _ImagesOfA)),
            lambda: workspace.pinned.entry.caption if workspace.pinned.entry else "B's image, undisturbed",
        )
        self.operator_a = following(
            services,
            Change.PINNED,
            Chip("The operator of A", partial(_OperatorOfA, services, "Operator of A")),
            lambda: names.of_descriptor(workspace.pinned.descriptor) if workspace.pinned.descriptor else "B's operator",
        )
        self.image_b = following(
            services,
            Change.CURRENT,
            Chip("The image of B", partial(self._picker, ImageList)),
            lambda: workspace.current.name if workspace.current else "",
        )
        for chip in (self.image_a, self.image_b):
            chip.setMaximumWidth(220)  # a long file name must leave room for the operator
        first.controls.addLayout(row(self.image_a, self.operator_a, None))
        second.controls.addLayout(row(self.image_b, operator_chip(services), None))
        above, below = splitter({first: 505, second: 505}), splitter({self.comparison: 505, self.invariance: 505})
        middle = splitter({above: 335, below: 345}, vertical=True)
        self.set_body(splitter({middle: 1020, self.perturbation: 256}, fixed=self.perturbation))

    def _picker(self, kind: type[ImageList]) -> QWidget:
        images = kind(self.services)
        images.setContentsMargins(GAP, GAP, GAP, GAP)
        images.setMinimumSize(360, 400)
        return images
