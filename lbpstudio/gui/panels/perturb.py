"""Sliders that turn, zoom, blur and relight the image on show, and the curve of what that does to a histogram."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLabel

from lbpstudio.experiments.invariance import COMPARED, invariance_curve
from lbpstudio.gui.controls import NumberControl
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.panels.base import LivePanel, Panel, Services, Work
from lbpstudio.gui.plots import Plot
from lbpstudio.gui.widgets import Chooser, button, row, scrolling, set_quietly, spin_box
from lbpstudio.images.perturbation import KINDS, Perturbation
from lbpstudio.patterns.options import Domain, Option
from lbpstudio.reports.charts import Lines
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import fitted


class PerturbPanel(Panel):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.controls = {
            name: NumberControl(Option(name, kind.label, kind.help, "number", lambda _: None))
            for name, kind in KINDS.items()
        }
        form = QFormLayout(verticalSpacing=4)
        for name, control in self.controls.items():
            control.edited.connect(partial(self._edit, name))
            form.addRow(KINDS[name].label, control)
        self.seed = spin_box("Chooses the noise", 0, 9999, 0, partial(self._edit, "seed"))
        form.addRow("Seed", self.seed)
        self.reset = button("Reset", "Show the image as it is", lambda: self.workspace.perturb(Perturbation()))
        self.curve = button(
            "Invariance curve",
            "Plot the distance against the last slider moved, for several descriptors",
            lambda: services.bring_up("Invariance"),
        )
        self.column.addWidget(scrolling(form), 1)
        self.column.addLayout(row(self.reset, self.curve))
        self.workspace.listen(Change.SHOWN, self._display)
        self._display()

    def _edit(self, name: str, value: float) -> None:
        self.workspace.perturb(replace(self.workspace.perturbation, **{name: value}))  # type: ignore[arg-type]

    def _display(self) -> None:
        perturbation = self.workspace.perturbation
        for name, kind in KINDS.items():
            self.controls[name].display(
                getattr(perturbation, name), Domain(0, None, kind.low, kind.high), kind.steps(121)
            )
        set_quietly(self.seed, perturbation.seed)
        self.reset.setEnabled(bool(perturbation))


class InvariancePanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Perturbing", Change.CURRENT, costly=Change.DESCRIPTOR)
        self._last = Perturbation()
        self.kind = Chooser("The perturbation along the x axis", {name: kind.help for name, kind in KINDS.items()})
        self.kind.activated.connect(self.refresh)
        self.plot = Plot("", "")
        self.column.addLayout(row(QLabel("Distance under"), self.kind, grow=self.kind))
        self.column.addWidget(self.plot, 1)
        self.workspace.listen(Change.SHOWN, self._follow_slider)
        self._follow_slider()

    def choose(self, kind: str) -> None:
        if kind != self.kind.currentText():
            self.kind.setCurrentText(kind)
            self.refresh()

    def _follow_slider(self) -> None:
        before, self._last = self._last, self.workspace.perturbation
        if moved := [name for name, value in self._last.changes.items() if value != getattr(before, name)]:
            self.choose(moved[0])

    def work(self) -> Work | str:
        entry, descriptor, references, kind = (
            self.workspace.current,
            self.workspace.descriptor,
            self.workspace.references,
            self.kind.currentText(),
        )
        if entry is None:
            return "Open an image to perturb."
        mine = {} if descriptor in COMPARED.values() else {"yours": descriptor}
        return lambda: invariance_curve(
            entry.sample,
            kind,
            COMPARED | {name: fitted(chosen, references, entry.sample)[0] for name, chosen in mine.items()},
        )

    def display(self, chart: Lines | None) -> None:
        self.plot.draw_lines(chart)

    def figure(self) -> Figure | None:
        return self.result  # type: ignore[no-any-return]
