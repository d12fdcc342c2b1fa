"""The table of images and regions, with their grain sizes or features."""

from PySide6.QtGui import Qt
from PySide6.QtWidgets import QHeaderView

from lbpstudio.experiments.features import Features, features
from lbpstudio.experiments.result import Result
from lbpstudio.experiments.scale import scale
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.shell.page import Page
from lbpstudio.gui.tables import Column, Role, RowsModel, sortable, table_view
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.chips import preparation_chip, recipe_chip
from lbpstudio.gui.widgets import Segmented, button, configured, row
from lbpstudio.workspace.state import Change

_KINDS = {"scales": "Grain size", "features": "Features"}
_HEADINGS = {
    "region": "Region",
    "class": "Class",
    "group": "Group",
    "scale": "Grain size σ (px)",
    "scale_um": "σ (µm)",
    "uncertainty": "± octaves",
    "reason": "Why it is unreliable",
}
_ROUNDED = ("scale", "uncertainty")
_MAX_FEATURES = 1000


class MeasureTable(LiveView):
    def __init__(self, services: Services) -> None:
        costly = Change.MODEL | Change.IMAGES | Change.REGIONS | Change.CLASSES | Change.SPLITTER
        super().__init__(services, "Images and regions", "Measuring", Change(0), costly)
        self.kind = Segmented("What to measure", _KINDS)
        self.kind.chosen.connect(self.refresh)
        self.model = RowsModel[int](self, [])
        self.table = sortable(table_view(self.model, "Measurements"))
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        configured(self.table.horizontalHeader(), stretchLastSection=True, defaultSectionSize=150)
        self.column.addWidget(self.table)
        services.thumbnails.arrived.connect(self.table.viewport().update)

    def work(self) -> Work | str:
        project = self.workspace.project
        if self.kind.current == "features":
            return lambda: features(project.dataset(), project.settings)
        return lambda: scale(project.dataset(), project.settings.scale_method)

    def display(self, result: Result | None) -> None:
        self.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        if result is None:
            self.model.fill([])
            return
        cells = dict(zip(result.table.header, zip(*result.table.rows, strict=True), strict=True))
        images = {(entry.where, entry.sample.page): entry for entry, _ in result.dataset.images if not entry.region}
        entries = [images[key] for key in zip(cells["file"], cells["page"], strict=True)]
        picture = {Role.DecorationRole: lambda n: self.services.thumbnails.icon(entries[n])}
        columns = [Column[int]("Image", lambda n: entries[n].name, picture)]
        columns += [
            Column(title, cells[name].__getitem__, style=".2f" if name in _ROUNDED else ".4g")
            for name, title in _HEADINGS.items()
            if any(cells.get(name, ()))
        ]
        scope = "1 row" if len(entries) == 1 else f"{len(entries):,} rows"
        if isinstance(result, Features):
            shown = zip(result.columns[:_MAX_FEATURES], result.values.T, strict=False)
            columns += [Column(name, values.item) for name, values in shown]
            scope += f", {len(result.columns):,} features"
            if len(result.columns) > _MAX_FEATURES:
                scope += f" (the first {_MAX_FEATURES:,} are shown)"
        self.model.columns = columns
        self.model.fill(range(len(entries)))
        self.table.setColumnWidth(0, 260)
        self.notice.say(first_problems(result.dataset.problems) or scope, bool(result.dataset.problems))


class MeasurePage(Page):
    id = "measure"
    without_images = "Get a table of grain sizes or features, with a row for each image and region."

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.add_chips(preparation=preparation_chip(services, of_recipe=True), recipe=recipe_chip(services))
        self.table = MeasureTable(services)
        self.export = button("Export table…", "Save the whole table", self._export, "primary")
        self.tools.addLayout(row(self.table.kind, self.export))
        self.set_body(self.table)

    def _export(self) -> None:
        self.services.run(f"export.{self.table.kind.current}")
