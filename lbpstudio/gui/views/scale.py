"""The scale response, the Gaussian that sums it up, and the classes' base scales."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtGui import QColor

from lbpstudio.gui import names
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.theme.palettes import BLUE, GREY, ORANGE, pen
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import Chooser, caption, plain_label, plain_tip, row
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.reports.charts import SERIES
from lbpstudio.scale.levels import LEVELS_PER_OCTAVE, METHODS, SIGMAS
from lbpstudio.workspace.edits import class_colors
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.verdicts import ScaleView, scale_view

_INNER = np.arange(1, len(SIGMAS) - 1)
_KEY = (
    "Grey: the response ξ. Blue: ξ damped and smoothed, with its first peak marked. Shaded: the range fitted. "
    "Orange: the Gaussian, σ ± u, and dots at the levels that get weight. Triangles: the classes' base scales, with "
    "adaptive radii. Select several images to overlay them."
)


def _level(sigma: float) -> float:
    return LEVELS_PER_OCTAVE * math.log2(sigma / SIGMAS[0])


class GrainSize(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services, "Grain size", "Estimating the scale", Change.SUBJECT | Change.SELECTION | Change.MATCHING
        )
        self.method = Chooser("How the scale is read from the response", quiet=True)
        self.method.chosen.connect(lambda name: self.workspace.configure_operator(scale_method=name))
        self.caption = plain_label(wrap=False, tone="amber")
        self.plot = Plot("", "")
        self.plot.setToolTip(_KEY)
        self.plot.legend_corner = (4, 2)
        self.plot.getAxis("bottom").setTicks([[(_level(sigma), str(sigma)) for sigma in (1, 2, 4, 8, 16, 32)]])
        self.plot.frame((0, len(SIGMAS) - 1), (0, 1.2))
        self.fitted = pg.LinearRegionItem(movable=False, brush=QColor(128, 128, 128, 22), pen=pg.mkPen(None))
        self.spread = pg.ErrorBarItem(x=np.zeros(1), y=np.zeros(1), pen=pen(ORANGE, width=2), beam=0.08)
        self.bases = pg.ScatterPlotItem(
            symbol="t1", size=11, pen=None, hoverable=True, tip=lambda x, y, data: plain_tip(data)
        )
        self.response, self.curve = pg.PlotCurveItem(pen=pen(GREY + "88")), pg.PlotCurveItem(pen=pen(BLUE, width=2))
        self.gaussian = pg.PlotCurveItem(pen=pen(ORANGE, width=2, dashed=True))
        self.weighted = pg.ScatterPlotItem(size=4, brush=ORANGE, pen=None)
        self.seed = pg.ScatterPlotItem(symbol="t", size=10, brush=BLUE, pen=None)
        self.overlays = [pg.PlotCurveItem(pen=pen(color, width=1.5)) for color in SERIES[2:]]
        self._items = (
            self.fitted,
            *self.overlays,
            self.response,
            self.curve,
            self.gaussian,
            self.weighted,
            self.seed,
            self.spread,
            self.bases,
        )
        self.plot.named_on_paper = [(self.response, "ξ"), (self.curve, "smoothed"), (self.gaussian, "fit")]
        for item in self._items:
            self.plot.addItem(item, ignoreBounds=True)
            item.hide()
        self.header.addWidget(self.caption)
        self.plot.hideAxis("left")  # the response has no unit, and is scaled to its peak
        self.plot.setAccessibleName("Plot of the scale response")
        key = [
            plain_label(text, False, "small", tone) for text, tone in (("— response", "accent"), ("- - fit", "amber"))
        ]
        self.column.addWidget(self.plot, 1)
        self.column.addLayout(row(*key, caption("σ, px"), None, self.method, spacing=4))
        self.workspace.listen(
            Change.OPERATOR | Change.REFERENCES,
            lambda: self.refresh_soon() if self.workspace.operator.scale == "adaptive" else None,
        )

    def refresh(self) -> None:
        if self.workspace.perturbation:
            self.refresh_at_intervals()  # the fit costs more than the map and the class together
        else:
            super().refresh()

    def work(self) -> Work | str:
        workspace = self.workspace
        self.method.offer(METHODS, workspace.operator.scale_method, names.SCALE_METHOD)
        others = workspace.selection if len(workspace.selection) > 1 else ()
        return (
            partial(scale_view, workspace.subject, others, workspace.operator, workspace.references)
            if workspace.subject
            else ""
        )

    def set_on_show(self, on_show: bool) -> None:
        super().set_on_show(on_show)
        self.services.pointer.scale_estimated.emit(
            self.result.estimate.scale if on_show and self.result and not self.stale else math.nan
        )

    def figure(self) -> Figure | None:
        return [self.plot] if self.result else None

    def display(self, view: ScaleView | None) -> None:
        self.caption.clear()
        self.caption.setToolTip("")
        self.services.pointer.scale_estimated.emit(view.estimate.scale if view and self._on_show else math.nan)
        self.plot.name_items(
            [(item, name) for item, (name, _) in zip(self.overlays, view.others if view else (), strict=False)]
        )
        for item in self._items:
            item.hide()
        if view is None:
            return
        estimate = view.estimate
        self.notice.say(estimate.reason and f"Unreliable. {estimate.reason}")
        top, levels = estimate.curve.max() or 1, np.linspace(0, len(SIGMAS) - 1, 200)
        self._draw(self.response, _INNER, estimate.response[_INNER] / top)
        self._draw(self.curve, _INNER, estimate.curve[_INNER] / top)
        for item, (_, other) in zip(self.overlays, view.others, strict=False):
            self._draw(item, _INNER, other.curve[_INNER] / (other.curve.max() or 1))
        colors = class_colors(self.workspace.project)
        self.bases.setData(
            [
                {"pos": (_level(scale), 0.04), "brush": colors.get(name, GREY), "data": f"{name}: σ = {scale:.2f}"}
                for name, scale in view.base_scales.items()
            ]
        )
        self.bases.show()
        if estimate.seed is not None:
            self._draw(self.seed, [estimate.seed], [estimate.curve[estimate.seed] / top + 0.09])
        if estimate.fit_levels:
            self.fitted.setRegion((estimate.fit_levels[0], estimate.fit_levels[-1]))
            self.fitted.show()
        if math.isnan(estimate.scale):
            return
        text = f"σ = {estimate.scale:.2f} px" + (
            f" = {estimate.scale * view.pixel_size:.3g} µm" if view.pixel_size else ""
        )
        if not math.isnan(estimate.deviation):
            height, weighted = estimate.height / top, estimate.weighted_levels
            self._draw(self.gaussian, levels, estimate.gaussian(levels) * height)
            self._draw(self.weighted, list(weighted), [weight * height for weight in weighted.values()])
            self.spread.setData(
                x=np.array([estimate.level]), y=np.array([0.607 * height]), width=2 * estimate.deviation
            )
            self.spread.show()
            self.caption.setToolTip(f"± {estimate.uncertainty:.2f} octaves")
        self.caption.setText(text)

    def _draw(self, item: Any, x: ArrayLike, y: ArrayLike) -> None:
        item.setData(np.asarray(x, float), np.asarray(y, float))
        item.show()
