"""Sliders that turn, zoom, blur and relight the image on show, and the curve of what that does to a histogram."""

import math
from dataclasses import replace
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from lbpstudio.experiments.invariance import COMPARED, invariance_curve
from lbpstudio.gui import names
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.theme.palettes import GREY, pen
from lbpstudio.gui.views.base import WORKING, LiveView, Services, View, Work
from lbpstudio.gui.widgets import (
    Chooser,
    LabelledSlider,
    button,
    column,
    configured,
    row,
    scrolling,
    set_quietly,
    spin_box,
)
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.images.perturbation import KINDS, Perturbation
from lbpstudio.reports.charts import Lines
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import fitted

_SERIES_TITLES = {
    "lbp, none": "LBP, every code",
    "lbp, riu2": "LBP, uniform",
    "ltp, riu2": "LTP",
    "mrelbp": "MRELBP",
    "yours": "Your operator",
}


class PerturbationSliders(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self.workspace = services.workspace
        self.sliders = {
            name: LabelledSlider(kind.label, names.UNITS.get(name, ""), kind.help) for name, kind in KINDS.items()
        }
        self._stops = {name: kind.steps(121) for name, kind in KINDS.items()}
        for name, control in self.sliders.items():
            control.edited.connect(partial(self._edit, name))
            if getattr(Perturbation(), name) != KINDS[name].low:
                configured(control.slider, kind="centered")
        self.seed = spin_box("Chooses the noise", 0, 9999, 0, partial(self._edit, "seed"), prefix="Noise seed ")
        self.reset = button("Reset", "Show the image as it is", lambda: self.workspace.perturb(Perturbation()))
        self.setLayout(column(*self.sliders.values(), row(self.seed, self.reset, grow=self.seed), None, spacing=10))
        self.workspace.listen(Change.SHOWN, self._display)
        self._display()

    def _edit(self, name: str, value: float) -> None:
        self.workspace.perturb(replace(self.workspace.perturbation, **{name: value}))  # type: ignore[arg-type]

    def _display(self) -> None:
        perturbation = self.workspace.perturbation
        for name, control in self.sliders.items():
            control.show_value(getattr(perturbation, name), self._stops[name])
        set_quietly(self.seed, perturbation.seed)
        self.reset.setEnabled(bool(perturbation))


class PerturbationCard(View):
    def __init__(self, services: Services, title: str = "Disturb the image") -> None:
        super().__init__(services, title)
        self.sliders = PerturbationSliders(services)
        self.column.addWidget(scrolling(column(self.sliders)))

    def sizeHint(self) -> QSize:
        return QSize(260, 430)


class InvarianceCurve(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Distance from the original", "Perturbing", Change.CURRENT, costly=Change.OPERATOR)
        self._last = Perturbation()
        tips = {name: kind.help for name, kind in KINDS.items()}
        self.kind = Chooser("The perturbation along the x axis", tips, names.titled(KINDS, {}), quiet=True)
        self.kind.chosen.connect(self.refresh)
        self.plot, self.marker = Plot("", "Hellinger distance"), pg.InfiniteLine(pen=pen(GREY, 1.5, dashed=True))
        self.header.addWidget(self.kind)
        self.column.addWidget(self.plot, 1)
        self.workspace.listen(Change.SHOWN, self._follow_slider)
        self._follow_slider()

    def choose(self, kind: str) -> None:
        if kind != self.kind.current:
            self.kind.select(kind)
            self.refresh()

    def _follow_slider(self) -> None:
        before, self._last = self._last, self.workspace.perturbation
        if moved := [name for name, value in self._last.changes.items() if value != getattr(before, name)]:
            self.choose(moved[0])
        amount = getattr(self._last, self.kind.current)
        self.marker.setValue(math.log2(amount) if KINDS[self.kind.current].geometric else amount)

    def work(self) -> Work | str:
        entry, descriptor, references, kind = (
            self.workspace.current,
            self.workspace.descriptor,
            self.workspace.references,
            self.kind.current,
        )
        if entry is None:
            return "Open an image to perturb."
        if self.result is None:
            self.show_empty(WORKING)
        mine = {} if descriptor in COMPARED.values() else {"yours": descriptor}
        return lambda: invariance_curve(
            entry.sample,
            kind,
            COMPARED | {name: fitted(chosen, references, entry.sample)[0] for name, chosen in mine.items()},
        )

    def display(self, chart: Lines | None) -> None:
        if chart is not None:
            unit = names.UNITS.get(self.kind.current)
            series = {_SERIES_TITLES.get(name, name): values for name, values in chart.series.items()}
            chart = chart._replace(series=series, x_label=f"{chart.x_label} ({unit})" if unit else chart.x_label)
        self.plot.draw_lines(chart)
        self.plot.addItem(self.marker, ignoreBounds=True)
        self._follow_slider()

    def figure(self) -> Figure | None:
        return self.result  # type: ignore[no-any-return]
