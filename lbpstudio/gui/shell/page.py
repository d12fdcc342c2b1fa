"""The base class of a workspace's page."""

from functools import partial
from importlib import import_module
from typing import ClassVar, NamedTuple

from PySide6.QtWidgets import QStackedLayout, QWidget

from lbpstudio.gui.theme import GAP
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import Chip, EmptyState, column, plain_label, row
from lbpstudio.workspace.state import Change


class Page(QWidget):
    """A strip of chips above a body. Set the class attributes, fill both, and list the page in `window.PAGES`."""

    id: ClassVar[str]
    without_images: ClassVar[str] = ""  # said in place of the page while nothing is open
    samples: ClassVar[str] = "photographs"  # offered then

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self.workspace = services, services.workspace
        self.chips: dict[str, Chip] = {}
        self._chip_row, self.tools = row(spacing=6), row()  # the left and the right of the strip
        self._whole, self._stack = column(row(self._chip_row, None, self.tools)), QStackedLayout(self)
        self._whole.setContentsMargins(GAP, GAP, GAP, GAP)
        self._stack.addWidget(filled := QWidget())
        filled.setLayout(self._whole)
        if self.without_images:
            opener = services.opener
            remedies = ("Open a folder…", opener.ask_for_folder), ("Open images…", opener.ask_for_files)
            samples = "Try the samples", partial(opener.open_samples, self.samples)
            self._stack.addWidget(EmptyState("Drop images or a folder here", self.without_images, *remedies, samples))
            self.workspace.listen(Change.CURRENT | Change.REFERENCES, self._check_empty)
            self._check_empty()

    def _check_empty(self) -> None:
        self._stack.setCurrentIndex(int(self.workspace.current is None and not self.workspace.references))

    def add_chips(self, **chips: Chip) -> None:
        """In the order in which they act on an image."""
        for name, chip in chips.items():
            if self.chips and chip.clear_button is None:
                self._chip_row.addWidget(plain_label("›", wrap=False, tone="muted"))
            self._chip_row.addWidget(chip)
            self.chips[name] = chip

    def set_body(self, body: QWidget) -> None:
        self._whole.addWidget(body, 1)


class PageKind(NamedTuple):
    """What the rail and the menus know of a page. Its module is loaded at the first visit, to keep the start quick."""

    id: str  # also the name of its folder
    title: str
    icon: str  # a name from lucide.dev
    class_name: str

    def build(self, services: Services) -> Page:
        kind: type[Page] = getattr(import_module(f"lbpstudio.gui.{self.id}.page"), self.class_name)
        return kind(services)
