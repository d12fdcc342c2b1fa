"""One feature in a window around each pixel, over the image on show."""

import operator
from functools import partial, reduce
from pathlib import Path

from PySide6.QtCore import QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFileDialog, QSlider

from lbpstudio.experiments.feature_maps import MAX_WINDOW, feature_maps, mappable_features
from lbpstudio.experiments.result import Result
from lbpstudio.features.extractor import Extractor, terms_of
from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.layers import Layer
from lbpstudio.gui.exporting import opening
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.measure.base import follow_choices
from lbpstudio.gui.measure.marks import ColorBar, overlay_colors, pattern_icon
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.views.base import LiveView, Services, View, Work
from lbpstudio.gui.widgets import LabelledSlider, caption, configured, plain_tip
from lbpstudio.gui.widgets.notices import Remedy
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.bins import example_code
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.feature_maps import pattern_features
from lbpstudio.project.words import counted
from lbpstudio.workspace.feature_views import FeatureView, feature_view, mapped_feature, save_feature_map
from lbpstudio.workspace.measurements import feature_titles, measured_by
from lbpstudio.workspace.state import Change

_WINDOWS = (3, 5, 7, 9, 11, 15, 21, 27, 35, 45, 63, 91, 127, 181, 255)
_NOTHING = "First-order statistics cannot be mapped. Patterns and co-occurrence features can."


def _titles(extractor: Extractor) -> dict[str, str]:
    named = feature_titles(extractor)
    return {name: named.get(name, title) for name, title in mappable_features(extractor).items()}


class FeatureList(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "What to map")
        self._extractor: Extractor | None = None
        self._titles, self._icons, self._filling = dict[str, str](), dict[str, partial[QIcon]](), False
        roles = {
            Role.DecorationRole: lambda name: self._icons[name]() if name in self._icons else None,
            Role.ToolTipRole: lambda name: plain_tip(self._titles[name]),
        }
        self.model = RowsModel[str](self, [Column("Feature", self._short_title, roles)])
        self.list = table_view(self.model, "The feature to map")
        self.list.setIconSize(QSize(22, 22))
        self.list.horizontalHeader().hide()
        self.list.setSelectionMode(self.list.SelectionMode.SingleSelection)
        self.list.selectionModel().currentRowChanged.connect(self._picked)
        self.side = LabelledSlider("Window", "px", "The side of the square around each pixel. A small one is noisy.")
        self.side.edited.connect(lambda side: self.workspace.set_measuring(window=int(side) | 1))
        self.column.addWidget(self.side)
        self.column.addWidget(self.list, 1)
        self.column.addWidget(
            caption("In classic LBP, white neighbors are at least as bright as the pixel in their middle.", wrap=True)
        )
        self.workspace.listen(Change.MEASURING, self._follow)
        self._follow()

    def _short_title(self, name: str) -> str:
        return self._titles[name].replace("Share of pattern", "Pattern")

    def _follow(self) -> None:
        project, self._filling = self.workspace.project, True
        if (extractor := measured_by(project)) != self._extractor:
            self._extractor, self._titles, self._icons = extractor, _titles(extractor), {}
            if terms := [term for term in terms_of(extractor) if isinstance(term, Descriptor)]:
                patterns = Settings(reduce(operator.add, terms)).patterns
                for name, feature in pattern_features(patterns).items():
                    stage, part = patterns.find_part(feature.part)
                    if feature.label is not None and part.bits:
                        self._icons[name] = partial(pattern_icon, stage, example_code(part, feature.label))
            self.model.fill(list(self._titles))
        if feature_name := mapped_feature(project):
            self.list.setCurrentIndex(self.model.index(self.model.rows.index(feature_name), 0))
        self.side.show_value(project.measuring.window, _WINDOWS, 2, (3, MAX_WINDOW))
        self._filling = False

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid() and not self._filling:
            self.workspace.set_measuring(feature=self.model.rows[index.row()])


class FeatureMap(LiveView):
    mapped = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Feature map", "Mapping", Change.CURRENT, Change.REFERENCES)
        follow_choices(self, "measured", "feature", "window", refresh=self.refresh)
        self._style = ".4g"
        self.canvas = Canvas("Feature map", photograph=True)
        self.overlay, self.bar = self.canvas.add(Layer(), 1), ColorBar()
        self.canvas.pointed.connect(self._point)
        self.opacity = configured(QSlider(Qt.Orientation.Horizontal), maximum=100, value=65, maximumWidth=90)
        configured(self.opacity, accessibleName="Opacity", toolTip="The opacity of the map")
        self.opacity.valueChanged.connect(self._paint)
        self.header.addWidget(caption("Opacity"))
        self.header.addWidget(self.opacity)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.bar)

    def work(self) -> Work | str:
        entry, project = self.workspace.current, self.workspace.project
        self.title.setText(entry.name if entry else "Feature map")
        if entry is None:
            return "Open an image to map a feature."
        return partial(feature_view, project, entry) if mapped_feature(project) else _NOTHING

    def remedies(self, message: str) -> list[Remedy]:
        is_changed = message and self.workspace.project.measuring.measured is not None
        return [("Map the usual features", partial(self.workspace.set_measuring, measured=None))] if is_changed else []

    def figure(self) -> Figure | None:
        return [self.canvas, self.bar] if self.result else None

    def display(self, view: FeatureView | None) -> None:
        if view is not None:
            title, side = _titles(measured_by(self.workspace.project)).get(view.feature, ""), view.window
            self._style = ".1%" if title.startswith("Share") else ".4g"
            unit = " in bits" if "entropy" in title else ""
            self.canvas.pixel_size = view.image.pixel_size
            self.canvas.show_shades(view.image.shades, counted=view.image.pixels.mask)
            self.bar.say(f"{title}{unit}, in a window of {side} × {side} px", view.limits, self._style)
            self._paint()
            self._point(self.canvas.cursor_at)
        self.mapped.emit()

    def _paint(self) -> None:
        if view := self.result:
            self.overlay.present(view.shades, overlay_colors(self.opacity.value() / 100), step=view.step)

    def _point(self, pixel: tuple[int, int] | None) -> None:
        if (view := self.result) is None:
            return
        if pixel is None or not all(at < end for at, end in zip(pixel, self.canvas.shape, strict=True)):
            self.canvas.mark(None)
            self.notice.say("Point at the map to read its value.", fault=False)
            return
        self.canvas.mark(pixel)
        value = float(view.values[pixel[0] // view.step, pixel[1] // view.step])
        self.notice.say(
            f"x {pixel[1]}, y {pixel[0]}:  {f'{value:{self._style}}' if value == value else 'no value'}", False
        )

    def export(self) -> None:
        entry, project = self.workspace.current, self.workspace.project
        assert entry is not None
        name, kinds = f"{Path(entry.name).stem}-feature-map", {".tif": "32-bit floating-point TIFF"}
        self.services.exporter.save("Save the map", name, kinds, partial(save_feature_map, project, entry))

    def export_all(self) -> None:
        project, project_file, exporter = self.workspace.project, self.workspace.path, self.services.exporter
        if not (
            name := QFileDialog.getExistingDirectory(self, "A folder for the maps", self.services.opener.last_folder)
        ):
            return

        def work() -> Result:
            extractor, feature = measured_by(project), mapped_feature(project)
            return feature_maps(project.dataset(project_file), extractor, feature, project.measuring.window, 1, name)

        def report(result: Result) -> None:
            problems = result.dataset.problems
            text = f"Saved {counted(len(list(result.table.rows)), 'map')} in {name}. {first_problems(problems)}"
            exporter.say(text, bool(problems), ("Show the folder", opening(Path(name))))

        exporter.queue.add("Mapping the images", work, report)
