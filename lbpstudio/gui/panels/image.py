"""The image on show, with its regions and what was left out of it."""

from collections.abc import Sequence
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Signal
from PySide6.QtWidgets import QGraphicsEllipseItem, QWidget

from lbpstudio.gui.canvas import Canvas
from lbpstudio.gui.colors import ORANGE
from lbpstudio.gui.drawing import RegionEditor
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.widgets import button, check_box, plain_label, plain_tip, row, spin_box
from lbpstudio.images.pages import Undecided
from lbpstudio.images.regions import Brush, Polygon, Rectangle
from lbpstudio.images.units import levels_per_unit
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import ImageView, image_view


class ImagePanel(LivePanel):
    shown = Signal(float, float)  # the image's grey span, and its 8-bit levels per unit

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Reading the image", Change.SHOWN)
        self.title = plain_label(wrap=False)
        self.stretch = check_box("Stretch", "Raise the contrast on screen. The analysis is not affected.", self.refresh)
        self._undecided = "page"
        self.page = spin_box("Which to take, counted from 0", 0, 0, 0, int)
        self.page_button = button("Take it", "Use only this one", lambda: self._decide([self.page.value()]))
        self.pages_button = button(
            "Take all",
            "List each page as an image, or concatenate all channels",
            lambda: self._decide(range(self.page.maximum() + 1)),
        )
        self._page_chooser = QWidget()
        self._page_chooser.setLayout(row(self.page, self.page_button, self.pages_button))
        self._page_chooser.hide()
        self.canvas = Canvas("Image", photograph=True)
        self.editor = RegionEditor(self.canvas, self.workspace, services.tools, services.runner)
        self.circle = self.canvas.add(QGraphicsEllipseItem(), 3)
        self.circle.setPen(pg.mkPen(ORANGE, width=2))
        self.circle.hide()
        self._sigma = 0.0
        self.facts = plain_label(wrap=False)
        self.column.insertLayout(0, row(self.title, self.stretch, grow=self.title))
        self.column.addWidget(self._page_chooser)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.facts)
        self.channel.failed.connect(self._offer_choice)

    def work(self) -> Work | str:
        entry = self.workspace.shown
        self.title.setText(entry.name if entry else "")
        return partial(image_view, entry, self.stretch.isChecked()) if entry else ""

    def display(self, view: ImageView | None) -> None:
        before = self.canvas.shape
        self._page_chooser.hide()
        self.facts.clear()
        if view is None:
            self.canvas.show_shades(None)
        else:
            self.canvas.pixel_size = view.pixel_size
            self.canvas.show_shades(view.shades, counted=view.pixels.mask)
            rows, columns = view.shades.shape
            size = [f"{view.pixel_size:.4g} µm a pixel"] if view.pixel_size else []
            self.facts.setText(", ".join((f"{columns}×{rows}", view.pixels.depth, *view.pixels.notes, *size)))
            self.facts.setToolTip(plain_tip(self.facts.text()))
            if self.canvas.shape != before:
                self.canvas.fit()
            self.shown.emit(view.span, levels_per_unit(view.pixels))
            self.show_scale(self._sigma)

    def figure(self) -> Figure | None:
        return [self.canvas] if self.result else None

    def show_scale(self, sigma: float) -> None:
        """A circle of radius σ in the middle of the image or region; none for NaN."""
        region, (rows, columns) = self.workspace.region, self.canvas.shape
        x, y, self._sigma = columns / 2, rows / 2, sigma
        if (
            region is not None
            and region is self.workspace.subject
            and self.result is not None
            and isinstance(shape := region.sample.mask, Rectangle | Polygon | Brush)
        ):
            bounds, (top, left) = shape.bounds, self.result.pixels.origin
            x, y = (bounds.left + bounds.right) / 2 - left, (bounds.top + bounds.bottom) / 2 - top
        self.circle.setVisible(sigma > 0)
        if sigma > 0:
            self.circle.setRect(QRectF(x - sigma, y - sigma, 2 * sigma, 2 * sigma))

    def _offer_choice(self, error: Exception) -> None:
        if isinstance(error, Undecided):
            self._undecided = error.noun
            self.page.setPrefix(f"{error.noun} ")
            self.page.setMaximum(error.count - 1)
            self._page_chooser.show()

    def _decide(self, numbers: Sequence[int]) -> None:
        if (entry := self.workspace.current) is None:
            return
        if self._undecided == "page":
            edits.split_into_pages(self.workspace, entry, numbers)
        else:
            edits.prepare(self.workspace, entry, channel=tuple(numbers))
