"""The images by class, with references and mistakes marked. References are chosen here."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, qGray
from PySide6.QtWidgets import QLineEdit, QWidget

from lbpstudio.gui.classify.grid import Grid, Section, Tile
from lbpstudio.gui.names import of_probability
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import action, button, caption, column, configured, menu_button, row
from lbpstudio.models.labels import class_order
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.words import counted
from lbpstudio.reports.colors import color_each
from lbpstudio.workspace import edits
from lbpstudio.workspace.scoring import Outcome, Scoring
from lbpstudio.workspace.state import Change, Workspace

_UNSCORED = Outcome()


def class_colors(workspace: Workspace, labels: Iterable[str] = ()) -> dict[str, str]:
    names = {*workspace.project.classes.values(), *labels} - {""}
    usual = {name: QColor(color) for name, color in color_each(sorted(names, key=class_order)).items()}
    # The darkest would vanish in the dark theme.
    lifted = {name: (color.lighter(175) if qGray(color.rgb()) < 80 else color).name() for name, color in usual.items()}
    return lifted | {**workspace.project.colors}


def sections_of(
    workspace: Workspace, entries: Iterable[Entry], scoring: Scoring | None, whole: bool = True
) -> list[Section]:
    """Mistakes and strangers come first in their class, and new images go by what they were called."""
    outcomes, references = scoring.outcomes if scoring else {}, {entry.identity for entry, _ in workspace.references}
    members: dict[tuple[bool, str], list[tuple[Entry, Outcome]]] = {}
    for entry in entries:
        outcome = outcomes.get(entry.identity, _UNSCORED)
        label = "" if outcome.is_new else workspace.class_of(entry)
        members.setdefault((bool(label), label or outcome.predicted), []).append((entry, outcome))
    colors, sections = class_colors(workspace, (name for _, name in members)), []
    for known, name in sorted(members, key=lambda key: (key[0], class_order(key[1]))):
        images = sorted(members[known, name], key=lambda image: (image[1].right is not False, not _is_unlike(image[1])))
        tiles = [Tile(entry, entry.identity in references, *_mark(outcome, known)) for entry, outcome in images]
        scored = [outcome.right for _, outcome in images if outcome.right is not None]
        lines = [counted(len(tiles), "image" if known or not name else "new image")]
        if scored and whole:
            lines = [f"{sum(scored):,} of {len(scored):,} right"]
        if whole and (chosen := sum(tile.is_reference for tile in tiles)):
            lines.append(counted(chosen, "reference"))
        title = name if known else f"Called {name}" if name else "No class"
        sections.append(Section(title, "\n".join(lines), colors.get(name, ""), tiles))
    return sections


def _is_unlike(outcome: Outcome) -> bool:
    return outcome.prediction is not None and outcome.prediction.unlike


def _mark(outcome: Outcome, known: bool) -> tuple[str, str]:
    if outcome.right is False:
        return f"× {outcome.predicted}", "danger"
    if (prediction := outcome.prediction) is None:
        return "", ""
    if prediction.unlike:
        return "unlike all", "amber"
    return "" if known or prediction.probability is None else of_probability(prediction.probability), "accent"


def following_grid(services: Services, name: str, folding: bool = False) -> Grid:
    """A grid that shows and sets the current image."""
    grid, workspace = Grid(services.thumbnails, name, folding), services.workspace
    grid.picked.connect(workspace.show)
    workspace.listen(Change.SUBJECT, lambda: grid.mark_current(workspace.region or workspace.current))
    grid.mark_current(workspace.region or workspace.current)
    return grid


class Gallery(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self.workspace = services, services.workspace
        self._scoring: Scoring | None = None
        self._stale = True
        self.grid = following_grid(services, "Images by class", folding=True)
        self.grid.selection_changed.connect(self._name_buttons)
        self.filter = configured(
            QLineEdit(), placeholderText="Filter by name", accessibleName="Filter the images by name"
        )
        configured(
            self.filter, clearButtonEnabled=True, maximumWidth=190, toolTip="Show only names that hold this (Ctrl+F)"
        )
        self.filter.textChanged.connect(self._filtered)
        self.count = caption()
        tip = "The others are then judged by these. It takes the selected images, or all that are shown."
        self.reference_button = button("Use as references", tip, self._make_references)
        self.remove_button = button("", "They stay open, and no file is deleted", self._remove_references, "link")
        more, menu = menu_button("More about these images")
        menu.addActions(
            [
                action(self.grid, "Set classes…", self.correct_classes, "F2", local=True),
                action(self.grid, "Add a folder of references…", services.opener.ask_for_references),
                action(self.grid, "Close the selected images", self._close, "Del", local=True),
            ]
        )
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        foot = row(self.filter, self.count, self.remove_button, self.reference_button, more, grow=self.count)
        self.setLayout(column(self.grid, foot, grow=self.grid))
        self.workspace.listen(Change.IMAGES | Change.REGIONS | Change.CLASSES | Change.REFERENCES, self._fill)

    def present(self, scoring: Scoring | None) -> None:
        self._scoring = scoring
        self._fill()

    def showEvent(self, event: object) -> None:
        if self._stale:
            self._fill()

    def _filtered(self) -> None:
        self.grid.select([])
        self._fill()

    def _fill(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.grid.present(sections_of(self.workspace, self._listed(), self._scoring))

    def _listed(self) -> list[Entry]:
        wanted = self.filter.text().casefold()
        return [entry for entry in self.workspace.project.entries if wanted in entry.caption.casefold()]

    def _chosen(self) -> list[LabelledImage]:
        entries = self.grid.selected.values() or self._listed()
        return [LabelledImage(entry, self.workspace.class_of(entry)) for entry in entries]

    def _selected_references(self) -> list[Entry]:
        return [entry for entry, _ in self.workspace.references if entry.identity in self.grid.selected]

    def _name_buttons(self) -> None:
        listed, selected = sum(len(section.tiles) for section in self.grid.sections), len(self.grid.selected)
        references, count = len(self.workspace.references), selected or listed
        words = [counted(listed, "image") if listed else "No name holds this text"]
        words += [f"{selected:,} selected"] if selected else []
        self.count.setText(
            " · ".join([*words, f"{counted(references, 'reference')}, marked R"] if references else words)
        )
        which = (
            "as a reference"
            if count == 1
            else f"{'these' if selected or self.filter.text() else 'all'} {count:,} as references"
        )
        configured(self.reference_button, text=f"Use {which}" if count else "Use as references", enabled=count > 0)
        self.reference_button.setVisible(self.workspace.model_file is None)
        chosen = len(self._selected_references())
        text = f"Remove {counted(chosen, 'reference')}" if chosen else "Clear references"
        configured(self.remove_button, text=text, visible=references > 0)

    def use_as_references(self) -> None:
        self.services.opener.offer_references(self._chosen())

    def correct_classes(self) -> None:
        self.services.opener.correct_classes(self._chosen())

    def _make_references(self) -> None:
        chosen = self._chosen()
        if all(label for _, label in chosen):
            edits.add_references(self.workspace, chosen)
            self.filter.clear()
            self.grid.select([])
        else:
            self.use_as_references()

    def _remove_references(self) -> None:
        everyone = [entry for entry, _ in self.workspace.references]
        edits.remove_references(self.workspace, self._selected_references() or everyone)

    def _close(self) -> None:
        edits.remove_images(self.workspace, [entry for entry in self.grid.selected.values() if not entry.region])
