"""Shows how classes were read from folders or names, lets them be corrected, and asks where it is unclear."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QRadioButton, QVBoxLayout, QWidget

from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.widgets import Chooser, configured, plain_label, plain_tip
from lbpstudio.models.labels import class_order, one_spelling
from lbpstudio.project.choices import NONE, Ambiguous
from lbpstudio.project.classes import RULES
from lbpstudio.project.entries import LabelledImage

_AS_THEY_ARE = "As listed"
_CLASSES_NAMED = 15


class ReadingDialog(QDialog):
    """Asks which of several plausible readings is meant."""

    def __init__(self, parent: QWidget, doubt: Ambiguous, use: Callable[[str], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("How to read the images")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        texts = {
            answer: f"{RULES[answer].title if doubt.option == 'classes_from' and answer in RULES else answer}: {names}"
            for answer, names in doubt.answers.items()
        }
        self.answers = {
            answer: QRadioButton(text.replace("&", "&&")) for answer, text in (texts | {NONE: "None of these"}).items()
        }
        next(iter(self.answers.values())).setChecked(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: use(next(answer for answer, box in self.answers.items() if box.isChecked())))
        layout = QVBoxLayout(self)
        for widget in (plain_label(doubt.question), *self.answers.values(), buttons):
            layout.addWidget(widget)


class ClassDialog(QDialog):
    def __init__(
        self, parent: QWidget, title: str, labelled: Sequence[LabelledImage], use: Callable[[list[LabelledImage]], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(540, 520)
        self._entries = [entry for entry, _ in labelled]
        self._given = [label for _, label in labelled]
        self._labels = list(self._given)

        rules = {_AS_THEY_ARE: "The classes that these images have now"} | {rule.title: "" for rule in RULES.values()}
        self.rule = Chooser("Where the class is written", rules)
        self.rule.textActivated.connect(self._reread)
        self.filter = configured(
            QLineEdit(), placeholderText="All names", toolTip="Leave out the files whose names lack this text"
        )
        self.filter.textChanged.connect(self._list)
        self.typed = configured(
            QLineEdit(), placeholderText="Class", toolTip="Give this class to the selected rows, or to all"
        )
        self.typed.textEdited.connect(self._assign)
        self.model = RowsModel[int](
            self,
            [
                Column(
                    "File", lambda n: self._entries[n].name, {Role.ToolTipRole: lambda n: plain_tip(self._where(n))}
                ),
                Column("Class (double-click to edit)", lambda n: self._labels[n], edit=self._edit),
            ],
        )
        self.table = table_view(self.model, "Files and their classes")
        self.summary = plain_label()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: use([LabelledImage(self._entries[n], self._labels[n]) for n in self.model.rows]))

        form = QFormLayout()
        form.addRow("&Read classes from", self.rule)
        form.addRow("Only &names containing", self.filter)
        form.addRow("&Set selected rows to", self.typed)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        for widget in (self.table, self.summary, self.buttons):
            layout.addWidget(widget)
        self._list()

    def _where(self, position: int) -> str:
        return self._entries[position].where

    def _reread(self, title: str) -> None:
        files = [Path(self._where(position)) for position in range(len(self._entries))]
        self._labels = next((rule.read(files) for rule in RULES.values() if rule.title == title), list(self._given))
        self._summarize()

    def _list(self) -> None:
        wanted = self.filter.text().casefold()
        self.model.fill([n for n, entry in enumerate(self._entries) if wanted in entry.name.casefold()])
        self._summarize()

    def _edit(self, row: int, label: str) -> None:
        self._labels[self.model.rows[row]] = label
        self._summarize()

    def _assign(self, label: str) -> None:
        selected = [self.model.rows[index.row()] for index in self.table.selectionModel().selectedRows()]
        for position in selected or self.model.rows:
            self._labels[position] = label.strip()
        self._summarize()

    def _summarize(self) -> None:
        labels = [self._labels[position] for position in self.model.rows]
        names, blank = sorted(set(one_spelling(labels)) - {""}, key=class_order), labels.count("")
        listed = ", ".join(names[:_CLASSES_NAMED]) + (", …" if len(names) > _CLASSES_NAMED else ".")
        text = f"Images: {len(labels) - blank}. Classes: {len(names)}" + (f", namely {listed}" if names else ".")
        self.summary.setText(text + (f" Without a class: {blank}." if blank else ""))
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(bool(labels))
        self.table.viewport().update()
