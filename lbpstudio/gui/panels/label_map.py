"""The label map of the image on show."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGraphicsRectItem, QLabel

from lbpstudio.gui.canvas import Canvas
from lbpstudio.gui.colors import heat_colors, is_categorical, label_colors
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.legend import Legend
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.widgets import Chooser, check_box, row
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import LARGE, MapView, adapted_descriptor, map_view, scale_map_view

STRONGEST_SCALE = "strongest scale σ"


def show_labels(canvas: Canvas, view: MapView, grey: bool = False) -> Array:
    """Returns the colors used."""
    part = None if view.measure else view.part
    colors = heat_colors() if view.measure == "σ" else label_colors(part, is_categorical(part) and not grey)
    canvas.show_shades(view.shades, colors, view.usable, (view.shape, view.box, view.step))
    return colors


class MapPanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Labelling", Change.SHOWN | Change.DESCRIPTOR | Change.PART)
        self._shows_scale = False
        self._requested: Box | None = None  # the part in view, when the map was last asked for
        self.part = Chooser("Which of the descriptor's label maps to show")
        self.part.activated.connect(self._choose)
        self.grey = check_box(
            "Grey", "Show the labels as shades from lowest to highest, not as colors", lambda: self.display(self.result)
        )
        self.adapted = check_box("Adapted", "Use the radius that the winning class was given", self.refresh)
        self.adapted.hide()
        self.heading = QLabel("Labels")
        self.canvas = Canvas("Label map")
        self._counted_area = self.canvas.add(QGraphicsRectItem(), 3)
        self._counted_area.setPen(pg.mkPen("w", style=Qt.PenStyle.DashLine))
        self.legend = Legend()
        self.column.insertLayout(0, row(self.heading, self.part, self.adapted, self.grey, grow=self.part))
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.legend)
        self.canvas.box.sigRangeChanged.connect(self._view_moved)
        self.workspace.listen(Change.REFERENCES | Change.CLASSIFIER, self._model_changed)

    def _choose(self, position: int) -> None:
        self._shows_scale = position == self.part.count() - 1
        self.workspace.show_part(self.workspace.part if self._shows_scale else position)

    def _model_changed(self) -> None:
        if (
            self.workspace.descriptor.needs_fit
            or not self.adapted.isHidden()
            or self.workspace.settings.scale == "adaptive"
        ):
            self.refresh()

    def _view_moved(self) -> None:
        view: MapView | None = self.result
        if view is not None and view.shape[0] * view.shape[1] > LARGE and self.canvas.in_view != self._requested:
            self.refresh_soon()

    def work(self) -> Work | str:
        workspace = self.workspace
        entry, settings, position, references = (
            workspace.shown,
            workspace.settings,
            workspace.part,
            workspace.references,
        )
        parts = settings.patterns.plan.parts
        several = len(settings.patterns.terms) > 1
        names = [
            (f"{n}. {stage.variant} " if several else "") + f"{part.name}, R = {stage.radius:g}"
            for n, (stage, part) in enumerate(parts.values(), 1)
        ]
        choices = dict(zip(names, parts, strict=True)) | {
            STRONGEST_SCALE: "The level at which each pixel responds most"
        }
        self.part.offer(choices, STRONGEST_SCALE if self._shows_scale else names[position])
        self.adapted.setVisible(settings.scale == "adaptive" and bool(references))
        if entry is None:
            return ""
        adapt, scales = not self.adapted.isHidden() and self.adapted.isChecked(), self._shows_scale
        in_view = self._requested = self.canvas.in_view

        def compute() -> MapView:
            descriptor = adapted_descriptor(entry, settings, references) if adapt else settings.patterns
            view = map_view(entry, descriptor, position, references, in_view)
            return scale_map_view(view) if scales else view

        return compute

    def display(self, view: MapView | None) -> None:
        margin = 0 if view is None else view.run.plan.margin
        self._counted_area.setVisible(view is not None and min(view.shape) > 2 * margin)
        if view is None:
            self.canvas.show_shades(None)
            self.legend.show_map(None)
        else:
            self.heading.setText(
                f"R = {view.stage.radius:.3g}" if self.adapted.isChecked() and not self.adapted.isHidden() else "Labels"
            )
            self.grey.setEnabled(not view.measure and is_categorical(view.part))
            self.legend.show_map(view, show_labels(self.canvas, view, self.grey.isChecked()))
            self._counted_area.setRect(QRectF(0, 0, *view.shape[::-1]).adjusted(margin, margin, -margin, -margin))
        self.services.pointer.set(labels=view)

    def figure(self) -> Figure | None:
        return [self.canvas, self.legend] if self.result else None
