"""The design of a comparison: what gives the conditions, and what a specimen is."""

from collections import Counter

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from lbpstudio.gui.classify.reading import Reading
from lbpstudio.gui.measure.base import DATA, objects_chooser
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import Chooser, Popover, button, caption, check_box, column, configured, labelled, row, rule
from lbpstudio.models.statistics.groups import MAX_CONDITIONS
from lbpstudio.workspace.conditions import design_of
from lbpstudio.workspace.differences import is_regression
from lbpstudio.workspace.measurements import has_masks
from lbpstudio.workspace.state import Change

_AS_READ = "\0"  # no heading is this
_KINDS = {"categories": "Compare as conditions", "numbers": "Predict the number"}
_NAME = Qt.ItemDataRole.UserRole


class DesignCard(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Your study")
        change = self.workspace.set_measuring
        self._popover: Popover | None = None
        self.by, self.specimen = (
            Chooser("What gives each image's condition"),
            Chooser("What names each image's specimen"),
        )
        self.by.chosen.connect(lambda name: change(by=name.strip(_AS_READ), kind="auto", left_out=()))
        self.specimen.chosen.connect(lambda name: change(specimen=name.strip(_AS_READ)))
        self.kind = Chooser("What to do with the numbers", dict.fromkeys(_KINDS, ""), _KINDS)
        self.kind.chosen.connect(lambda name: change(kind=name))
        self.conditions = configured(QListWidget(), accessibleName="The conditions to compare", kind="bare")
        self.conditions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.conditions.itemChanged.connect(self._leave_out)
        self.paired = check_box(
            "Paired, where a name recurs",
            "A specimen that occurs under several conditions is compared with itself. Turn this off if the specimens "
            "were numbered anew in each condition.",
            lambda: change(paired=self.paired.isChecked()),
        )
        self.alike = check_box(
            "Ignore how they were imaged",
            "Compare across pixel sizes, bit depths and JPEG or not. A difference may then come from those.",
            lambda: change(imaged_alike=self.alike.isChecked()),
        )
        self.objects = objects_chooser(services, quiet=False)
        self._masks = QWidget()
        self._masks.setLayout(labelled("Within the masks, describe", self.objects))
        self.point = button(
            "Point at the names…", "Take them from a part of the name or path", self.point_at_names, "link"
        )
        listed = button("Open a class list…", "A table with a row for each image", services.opener.ask_for_list, "link")
        why = "The animal, patient or culture. Its images are averaged, and count as one."
        self.column.addLayout(
            column(
                labelled("Conditions", self.by), self.kind, self.conditions, rule(),
                labelled("Specimens", self.specimen), caption(why, wrap=True), self.paired, self.alike, self._masks,
                rule(), column(row(self.point, None), row(listed, None), spacing=2), None,
            )
        )  # fmt: skip
        self.setMinimumWidth(self.alike.sizeHint().width() + 30)
        self.alike.hide()
        self.workspace.listen(DATA | Change.MEASURING, lambda: self._follow() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def point_at_names(self) -> None:
        if self._popover is None:
            self.reading = Reading(self.services)
            self.reading.notes.hide()
            self._popover = popover = Popover(self.title_line, self.reading)
            self.reading.filled.connect(popover.open)
            # What is pointed at takes the place of a column.
            self.workspace.listen(Change.SPLITTER, lambda: self._give_way(popover, specimen=""))
            self.workspace.listen(Change.CLASSES, lambda: self._give_way(popover, by="", left_out=()))
        self.reading.refill()

    def _give_way(self, popover: Popover, **changes: object) -> None:
        if popover.isVisible():
            self.workspace.set_measuring(**changes)

    def _follow(self) -> None:
        project = self.workspace.project
        design, chosen = design_of(project), project.measuring
        classes = "The classes" if design.has_classes else "None yet"
        groups = "Each image is one" if not design.has_groups else "From the paths"
        for chooser, current, same, title in (
            (self.by, design.by, design.class_column, classes),
            (self.specimen, design.specimen, design.group_column, groups),
        ):
            names = design.headings if same else [_AS_READ, *design.headings]
            chooser.offer(dict.fromkeys(names, ""), current or _AS_READ, {_AS_READ: title})
        regresses = is_regression(project, design)
        self.kind.setVisible(design.variable is not None and len(design.variable.numbers) > 1)
        self.kind.select("numbers" if regresses else "categories")
        self._masks.setVisible(has_masks(project))
        self.paired.setEnabled(design.has_groups or bool(design.specimen))
        self.paired.setChecked(chosen.paired)
        self.alike.setChecked(chosen.imaged_alike)
        counts = Counter(design.variable.levels if design.variable else ())
        self._list({} if regresses else {name: counts[name] for name in design.conditions[: 2 * MAX_CONDITIONS]})

    def _list(self, counts: dict[str, int]) -> None:
        with QSignalBlocker(self.conditions):
            if [item.data(_NAME) for item in self._items] != list(counts):
                self.conditions.clear()
                for name in counts:
                    QListWidgetItem(self.conditions).setData(_NAME, name)
            for item, (name, count) in zip(self._items, counts.items(), strict=True):
                is_in = name not in self.workspace.project.measuring.left_out
                item.setSizeHint(QSize(0, self.fontMetrics().height() + 8))
                item.setText(f"{name}  ({count:,} {'image' if count == 1 else 'images'})")
                item.setCheckState(Qt.CheckState.Checked if is_in else Qt.CheckState.Unchecked)
        self.conditions.setVisible(bool(counts))
        self.conditions.setFixedHeight(max(self.conditions.sizeHintForRow(0), 0) * min(len(counts), 8) + 6)

    @property
    def _items(self) -> list[QListWidgetItem]:
        return [self.conditions.item(position) for position in range(self.conditions.count())]

    def _leave_out(self) -> None:
        names = (item.data(_NAME) for item in self._items if item.checkState() != Qt.CheckState.Checked)
        self.workspace.set_measuring(left_out=tuple(names))
