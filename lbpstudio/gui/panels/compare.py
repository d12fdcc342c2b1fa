"""A pinned image and descriptor (A) against those on show (B)."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel

from lbpstudio.gui.canvas import Canvas, link
from lbpstudio.gui.colors import BLUE, GREY, ORANGE, swatch
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.panels.label_map import show_labels
from lbpstudio.gui.plots import Plot
from lbpstudio.gui.tables import Column, RowsModel, table_view
from lbpstudio.gui.widgets import button, check_box, plain_label, plain_tip, row
from lbpstudio.workspace.comparison import ComparisonView, compare
from lbpstudio.workspace.state import Change

_MAX_STEPS = 4096


class ComparePanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services, "Comparing", Change.SUBJECT | Change.DESCRIPTOR | Change.PART | Change.PINNED, Change.REFERENCES
        )
        self.pin = button(
            "Pin B as A", "Keep what is on show as A. Then choose another image or descriptor.", self.workspace.pin
        )
        self.images = check_box(
            "Images", "Show the images in place of their label maps", lambda: self.display(self.result)
        )
        self.hint = plain_label("B follows your choices.", wrap=False)
        self.titles = [plain_label(wrap=False), plain_label(wrap=False)]
        self.canvases = [Canvas("A"), Canvas("B")]
        link(*self.canvases)
        self.plot = Plot("Label", "Share")
        self.distances = RowsModel[tuple[str, float]](
            self, [Column("Distance", lambda named: named[0]), Column("B to A", lambda named: named[1])]
        )
        sides, below = QGridLayout(), QHBoxLayout()
        for position, (title, canvas, color) in enumerate(zip(self.titles, self.canvases, (BLUE, ORANGE), strict=True)):
            sides.addLayout(row(QLabel(pixmap=swatch(color)), title, grow=title), 0, position)
            sides.addWidget(canvas, 1, position)
        below.addWidget(self.plot, 5)
        below.addWidget(table_view(self.distances, "Distances between the whole histograms"), 2)
        self.column.insertLayout(0, row(self.pin, self.hint, self.images, grow=self.hint))
        self.column.addLayout(sides, 3)
        self.column.addLayout(below, 2)

    def work(self) -> Work | str:
        workspace = self.workspace
        if (side := workspace.side) is None:
            return "Open an image to compare."
        if workspace.pinned is None:
            QTimer.singleShot(0, self, workspace.pin)
        return partial(compare, (workspace.pinned or side, side), workspace.references)

    def figure(self) -> Figure | None:
        pointed = [canvas for canvas in self.canvases if canvas.underMouse()]
        return [*pointed] or [*self.titles, self.plot] if self.result else None

    def display(self, view: ComparisonView | None) -> None:
        self.plot.clear()
        self.distances.fill(list(view.distances.items()) if view else [])
        for title, canvas in zip(self.titles, self.canvases, strict=True):
            title.clear()
            if view is None:
                canvas.show_shades(None)
        if view is None:
            return
        for letter, shown, title, canvas in zip("AB", view.sides, self.titles, self.canvases, strict=True):
            entry, stage, part = shown.side.entry, shown.labels.stage, shown.labels.part
            changed = f" ({entry.sample.perturbation})" if entry.sample.perturbation else ""
            changed += f" at {entry.sample.resample_to:.4g} µm a pixel" if entry.sample.resample_to else ""
            title.setText(
                f"{letter}: {entry.caption}{changed}\n"
                f"{stage.variant} {part.name}, {part.mapping}, P = {len(stage.probe.offsets)}, R = {stage.radius:g}"
            )
            title.setToolTip(plain_tip(repr(shown.side.descriptor)))
            if self.images.isChecked():
                canvas.show_shades(shown.image.shades)
            else:
                show_labels(canvas, shown.labels)
        first, second = (shown.shares for shown in view.sides)
        curves = [("A", first, BLUE), ("B", second, ORANGE)]
        if view.distances and len(first) == len(second):
            curves.append(("B − A", second - first, GREY))
        named = []
        for name, shares, color in reversed(curves):
            shares = shares[:_MAX_STEPS]
            fill = {"fillLevel": 0, "brush": color + "66"} if color == GREY else {}
            curve = pg.PlotCurveItem(
                np.arange(len(shares) + 1) - 0.5,
                shares,
                stepMode="center",
                pen=pg.mkPen(color, width=1 if fill or len(shares) > 64 else 2),
                **fill,
            )
            self.plot.addItem(curve)
            named.append((curve, name))
        self.plot.name_items(named[::-1])
        length, values = (
            min(max(len(first), len(second)), _MAX_STEPS),
            np.concatenate([shares for _, shares, _ in curves]),
        )
        self.plot.frame((-0.6, 1.25 * length), (1.1 * min(values.min(), 0), 1.1 * values.max()), keep_zoom=True)
        self.plot.getAxis("bottom").setTicks([[(n, str(n)) for n in range(0, length, -(-length // 12))]])
        if not view.distances:
            self.notice.say(
                "The two histograms have different bins, so there is no distance between them.", fault=False
            )
