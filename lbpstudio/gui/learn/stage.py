"""The views and controls that a step is about. Each is built when a step first asks for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QAbstractSlider, QComboBox, QFrame, QGraphicsView, QWidget

from lbpstudio.gui import names
from lbpstudio.gui.classify.sweep import SweepPanel
from lbpstudio.gui.learn.classes import Nearest, Score
from lbpstudio.gui.learn.color import ColorBins, Planes
from lbpstudio.gui.map.areas import Areas
from lbpstudio.gui.map.texture_map import TextureMap
from lbpstudio.gui.theme import GAP, PAD
from lbpstudio.gui.views.base import WORKING, Services
from lbpstudio.gui.views.class_card import ClassCard
from lbpstudio.gui.views.comparison import Comparison
from lbpstudio.gui.views.histogram import Histogram
from lbpstudio.gui.views.image import ImageCard
from lbpstudio.gui.views.images import ImageList
from lbpstudio.gui.views.inspector import Inspector
from lbpstudio.gui.views.label_map import LabelMap
from lbpstudio.gui.views.operator import OperatorView
from lbpstudio.gui.views.perturb import InvarianceCurve, PerturbationCard, PerturbationSliders
from lbpstudio.gui.views.prepare import Preparation
from lbpstudio.gui.views.scale import GrainSize
from lbpstudio.gui.views.viewer import Viewer
from lbpstudio.gui.widgets import Chooser, LabelledSlider, column, configured, labelled, row
from lbpstudio.images.channels import CHANNEL_NAMES, parse_channels
from lbpstudio.images.perturbation import KINDS
from lbpstudio.models.settings import MAX_WINDOW, MIN_WINDOW, PRESETS
from lbpstudio.workspace.state import Change, Step

if TYPE_CHECKING:
    from lbpstudio.project import lessons

_RESULTS: dict[str, Callable[[Services], QWidget]] = {
    "histogram": Histogram,
    "inspector": Inspector,
    "grain": GrainSize,
    "curve": InvarianceCurve,
    "compare": Comparison,
    "class": ClassCard,
    "nearest": Nearest,
    "score": Score,
    "search": SweepPanel,
    "texture map": TextureMap,
    "opponents": partial(Planes, stains=False),
    "stains": partial(Planes, stains=True),
    "colors": ColorBins,
}
_PANELS: dict[str, Callable[[Services], QWidget]] = {
    "operator": OperatorView,
    "preparation": Preparation,
    "perturbation": PerturbationCard,
}
_SLOW = ("curve", "nearest", "score")
_PANEL_LETTERS = 44  # a panel's width
_WINDOWS = (12, 18, 24, 36, 48, 72, 96, 144, 192)


def views_on_show(page: QWidget) -> list[str]:
    """By the names that a lesson gives them."""
    kinds = {"image": ImageCard, "map": LabelMap, **_RESULTS}
    on_show = [view for view in page.findChildren(QWidget) if view.isVisible()]
    return [name for name, kind in kinds.items() if any(type(view) is kind for view in on_show)]


class Stage(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self.workspace = services, services.workspace
        self._views: dict[str, QWidget] = {}
        self._holders: dict[str, QWidget] = {}
        self.controls: dict[str, Any] = {}
        self.viewer = Viewer(services)
        self._results, self._panels, self._strip = row(), column(), row(None, None, spacing=3 * PAD)
        self._middle = row(self.viewer, self._results)
        self._whole = row(self._middle, self._panels, grow=self._middle)
        self._bar = configured(QFrame(), kind="card", accessibleName="This step's controls")
        self._bar.setLayout(self._strip)
        self._strip.setContentsMargins(PAD, GAP, PAD, GAP)
        self.setLayout(column(self._whole, self._bar, grow=self._whole))

    def view(self, name: str) -> Any:
        if name in ("image", "map"):
            return getattr(self.viewer, name)
        if name not in self._views:
            made = self._views[name] = (_RESULTS | _PANELS).get(name, ImageList)(self.services)
            made.hide()
            if name in _RESULTS:
                self._results.addWidget(made, 1)
                if isinstance(made, TextureMap):
                    self._panels.addWidget(self.areas)
            elif name in _PANELS:
                self._panels.addWidget(made)
            else:
                made.setFixedWidth(made.minimumWidth())
                self._whole.insertWidget(0, made)
        return self._views[name]

    def present(self, step: "lessons.Step") -> None:
        shown, given = step.views, step.given
        pictures, results = {"image", "map"} & {*shown}, [name for name in shown if name in _RESULTS]
        for name in sorted({*self._views, *shown, "image", "map"}, key=lambda name: name in shown):
            self.view(name).setVisible(name in shown)
        for position, name in enumerate(results):
            self._results.insertWidget(position, self.view(name), 1)
        if "texture map" in self._views:
            self.areas.setVisible("texture map" in shown)
        for panel in map(self._panels.itemAt, range(self._panels.count())):
            if panel is not None and (card := panel.widget()) is not None:
                card.setMinimumWidth(self.fontMetrics().averageCharWidth() * _PANEL_LETTERS)
        self.viewer.setVisible(bool(pictures))
        self._follow_image()
        self.viewer.tool_bar.setVisible(step.version == 1)
        stacked = len(pictures) == 2 and len(results) + len(_PANELS.keys() & {*shown}) > 1
        self._middle.setDirection(self._middle.Direction.TopToBottom if stacked else self._middle.Direction.LeftToRight)
        self._middle.setStretch(0, 5 if stacked else 4 * len(pictures))
        self._middle.setStretch(1, 0 if not results else 5 if stacked or len(pictures) == 2 else 10)
        for name in given.controls:
            if name not in self._holders:
                self._add_control(name)
            self._strip.removeWidget(self._holders[name])
            self._strip.insertWidget(self._strip.count() - 1, self._holders[name], 3)
        for name, holder in self._holders.items():
            holder.setVisible(name in given.controls)
        self._bar.setVisible(bool(given.controls))
        self.show_patch(given.patch, given.predict is not None and given.predict.covered)
        if "inspector" in shown:
            self.view("inspector").title_line.setVisible(given.patch is None or step.version == 1)
        if given.curve:
            self.view("curve").choose(given.curve)
        for view in (self.view(name) for name in shown if name in _SLOW):
            if view.stale or not view.settled:  # an earlier step's result would contradict this step's text
                view.channel.drop()
                view.show_empty(WORKING)
                view.refresh()
        for kind in (QAbstractSlider, QComboBox, QGraphicsView):  # after a click, a clicker's arrows still turn steps
            for widget in self.findChildren(kind):
                if widget.focusPolicy() != Qt.FocusPolicy.NoFocus and not widget.property("editable"):
                    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_image()

    def hideEvent(self, event: QHideEvent) -> None:
        self.viewer.map.set_on_show(False)

    def _follow_image(self) -> None:
        """Lighting a bin's pixels on the image takes the labels, even while their map is hidden."""
        self.viewer.map.set_on_show(self.viewer.isVisible())

    def show_patch(self, patch: list[list[float]] | None, covered: bool = False) -> None:
        self.view("inspector").type_in(None if patch is None else np.array(patch, float), covered)

    @cached_property
    def areas(self) -> Areas:
        return Areas(self.services, self.view("texture map"), with_controls=False)

    @cached_property
    def _operator(self) -> OperatorView:
        """Never shown. It lends its controls and keeps them up to date, as do the sliders."""
        view = OperatorView(self.services)
        view.setParent(self)
        view.hide()
        view.set_on_show(True)
        return view

    @cached_property
    def _sliders(self) -> PerturbationSliders:
        sliders = PerturbationSliders(self.services)
        sliders.setParent(self)
        sliders.hide()
        return sliders

    def _add_control(self, name: str) -> None:
        control: QWidget
        if name in KINDS:
            control = self._sliders.sliders[name]
        elif name.startswith("operator."):
            control = self._operator.options[name.removeprefix("operator.")]
        else:
            makers = {"image": self._image, "preset": self._preset, "channel": self._channel, "window": self._window}
            control, follow = makers[name]()
            self.workspace.listen(Change.HISTORY | Change.CURRENT, follow)
            follow()
        holder = self._holders[name] = configured(QWidget(), maximumWidth=440)
        holder.setLayout(labelled(control.toolTip(), control) if isinstance(control, Chooser) else column(control))
        self.controls[name] = control

    def _image(self) -> tuple[QWidget, Callable[[], None]]:
        workspace, chooser = self.workspace, Chooser("Image")
        chooser.chosen.connect(lambda position: workspace.show(workspace.images[int(position)]))

        def follow() -> None:
            titles = {str(n): entry.name for n, entry in enumerate(workspace.images)}
            current = (str(n) for n, entry in enumerate(workspace.images) if entry is workspace.current)
            chooser.offer(titles, next(current, ""), titles)

        return chooser, follow

    def _preset(self) -> tuple[QWidget, Callable[[], None]]:
        purposes = {name: preset.purpose for name, preset in PRESETS.items()}
        chooser = Chooser("Recipe", purposes, names.titled(PRESETS, names.PRESET))

        def adopt(name: str) -> None:
            settings = PRESETS[name].settings
            self.workspace.commit(Step.RECIPE, replace(self.workspace.project, settings=settings, operator=settings))

        chooser.setPlaceholderText("Changed for this step")
        chooser.chosen.connect(adopt)
        return chooser, lambda: chooser.select(names.preset_of(self.workspace.operator) or "")

    def _channel(self) -> tuple[QWidget, Callable[[], None]]:
        workspace = self.workspace
        chooser = Chooser("Channel", dict.fromkeys(CHANNEL_NAMES, ""), names.titled(CHANNEL_NAMES, {}))

        def choose(name: str) -> None:
            had_work, channel = workspace.unsaved, parse_channels(name)
            workspace.commit(Step.LESSON, workspace.project.with_entries(lambda entry: entry.amended(channel=channel)))
            if not had_work and workspace.path is None:
                workspace.mark_saved(workspace.project, None)

        chooser.chosen.connect(choose)
        return chooser, lambda: chooser.select(str((workspace.current and workspace.current.sample.channel) or "grey"))

    def _window(self) -> tuple[QWidget, Callable[[], None]]:
        slider = LabelledSlider("Window", "px", "The side of the square that decides each place's class")
        slider.edited.connect(lambda side: self.workspace.set_window(int(side)))
        return slider, lambda: slider.show_value(
            self.workspace.project.window or 96, _WINDOWS, 6, (MIN_WINDOW, MAX_WINDOW)
        )
