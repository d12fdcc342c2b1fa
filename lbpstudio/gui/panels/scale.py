"""The scale response and the Gaussian that sums it up."""

import math
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from lbpstudio.gui.colors import BLUE, GREY, ORANGE
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.plots import Plot
from lbpstudio.gui.widgets import Chooser, plain_label, row
from lbpstudio.scale.estimate import ScaleEstimate, estimate_scale
from lbpstudio.scale.levels import LEVELS_PER_OCTAVE, METHODS, SIGMAS
from lbpstudio.workspace.state import Change


class ScalePanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Estimating the scale", Change.CURRENT | Change.CLASSIFIER)
        self.method = Chooser("How the scale is read from the response", METHODS)
        self.method.textActivated.connect(lambda name: self.workspace.configure(scale_method=name))
        self.caption = plain_label(wrap=False)
        self.plot = Plot("σ (pixels)", "Response ξ")
        ticks = [(LEVELS_PER_OCTAVE * math.log2(sigma / SIGMAS[0]), str(sigma)) for sigma in (1, 2, 4, 8, 16, 32)]
        self.plot.getAxis("bottom").setTicks([ticks])
        self.response = self.plot.plot(pen=pg.mkPen(GREY))
        self.curve = self.plot.plot(pen=pg.mkPen(BLUE, width=2))
        self.gaussian = self.plot.plot(pen=pg.mkPen(ORANGE, width=2, style=Qt.PenStyle.DashLine))
        self.plot.frame((0, len(SIGMAS) - 1), (0, 1.2))
        self.column.addLayout(row(self.method, self.caption, grow=self.caption))
        self.column.addWidget(self.plot, 1)

    def work(self) -> Work | str:
        entry, method = self.workspace.current, self.workspace.settings.scale_method
        self.method.offer(METHODS, method)
        return partial(estimate_scale, entry.sample, method) if entry else ""

    def display(self, estimate: ScaleEstimate | None) -> None:
        for item in (self.response, self.curve, self.gaussian, self.caption):
            item.clear()
        if estimate is None:
            return
        self.notice.say(estimate.reason and f"Unreliable. {estimate.reason}")
        top, levels = estimate.curve.max() or 1, np.linspace(0, len(SIGMAS) - 1, 200)
        self.response.setData(np.arange(1, 48), estimate.response[1:-1] / top)
        self.curve.setData(np.arange(1, 48), estimate.curve[1:-1] / top)
        self.gaussian.setData(levels, estimate.gaussian(levels) * estimate.height / top)
        self.caption.setText(f"σ = {estimate.scale:.2f} px ± {estimate.uncertainty:.2f} octaves")
