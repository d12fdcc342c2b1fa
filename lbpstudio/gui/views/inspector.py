"""How one pixel's label comes about."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QTextBrowser, QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.patch_view import PatchView
from lbpstudio.gui.widgets import Chooser, caption, configured, row
from lbpstudio.patterns.bins import bin_name, rotate_right, transitions
from lbpstudio.patterns.plan import Part, Stage
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import MapView, map_view

if TYPE_CHECKING:
    from lbpstudio.patterns.inspection import Inspection

_IMAGE, _EDITED = "image", "edited"
_BLANKS = {"blank3": 3, "blank5": 5}
_TITLES = {_IMAGE: "From the image", "blank3": "Blank 3×3", "blank5": "Blank 5×5", _EDITED: "Edited"}


class Inspector(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Pixel", "", Change(0))
        self._typed: Array | None = None
        self._has_image = True  # whether the typed patch is an edited piece of the image, whose means then apply
        self._last_pixel: tuple[int, int] | None = None
        self.source = Chooser("Inspect a pixel of the image, or type a patch of your own", quiet=True)
        self.source.chosen.connect(self._choose)
        self.caption = caption()
        self.patch = PatchView()
        self.patch.edited.connect(self._edit)
        self.steps = configured(
            QTextBrowser(), frameShape=QFrame.Shape.NoFrame, accessibleName="The steps to the label"
        )
        self.steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        sides = QHBoxLayout()
        sides.addWidget(self.patch, 4)
        sides.addWidget(self.steps, 5)
        self.header.addWidget(self.source)
        self.steps.document().setDefaultFont(theme.font("small"))
        self.steps.document().setDocumentMargin(0)
        self.column.addLayout(sides, 1)
        self.column.addWidget(self.caption)
        services.pointer.moved.connect(self._follow_pointer)
        self.workspace.listen(Change.OPERATOR | Change.SHOWN | Change.PART, self._follow_settings)

    def _follow_settings(self) -> None:
        if self.services.pointer.labels is None:  # otherwise the new label map will set it off
            self.refresh()

    def type_in(self, patch: Array | None) -> None:
        self._typed, self._has_image = patch, False
        self.refresh()

    def _choose(self, name: str) -> None:
        if name != _EDITED:
            self.type_in(np.zeros((_BLANKS[name],) * 2) if name in _BLANKS else None)

    def _edit(self, patch: Array) -> None:
        self._has_image, self._typed = self._has_image or self._typed is None, patch
        self.refresh()

    def _follow_pointer(self) -> None:
        pointer = self.services.pointer
        if pointer.pinned and pointer.pinned != self._last_pixel:  # a click goes back to the image
            self._typed = None
        self._last_pixel = pointer.pixel or self._last_pixel
        self.refresh()

    def work(self) -> Work | str:
        view, typed, pointer = self.services.pointer.labels, self._typed, self.services.pointer
        choices = dict.fromkeys([_IMAGE, *_BLANKS] if typed is None else [_IMAGE, *_BLANKS, _EDITED], "")
        self.source.offer(choices, _IMAGE if typed is None else _EDITED, _TITLES)
        self.caption.clear()
        stage, part = (view.stage, view.part) if view else self.workspace.descriptor.find_part(self.workspace.part)
        if typed is not None:
            if stage.margin > len(typed) // 2:
                self.caption.setText("mirrored to fit")
            return partial(_inspect_patch, typed, stage, part, view if self._has_image else None)
        if (entry := self.workspace.shown) is None:
            return "Open an image and point at a pixel, or choose a blank patch."
        if view is None:  # no label map is on show
            labels = partial(map_view, entry, self.workspace.descriptor, self.workspace.part, self.workspace.references)
            return partial(_inspect_anew, labels, pointer.pinned)
        row, column = (
            min(at, end - 1)
            for at, end in zip(
                pointer.pixel or self._last_pixel or [n // 2 for n in view.shape], view.shape, strict=True
            )
        )
        top, _, left, _ = view.entry.sample.crop or (0, 0, 0, 0)
        self.caption.setText(f"x {column + left}, y {row + top}" + (", pinned" if pointer.pinned else "; click to pin"))
        return partial(_inspect, view, row, column)

    def _mark(self, stale: bool) -> None:
        self.stale = stale  # too quick for a badge, which would only flicker

    def display(self, inspection: "Inspection | None") -> None:
        self.patch.present(inspection)
        position = self.steps.verticalScrollBar().value()
        self.steps.setHtml(_steps(inspection) if inspection else "")
        self.steps.verticalScrollBar().setValue(position)

    def figure(self) -> Figure | None:
        """Laid out afresh, with room for the whole table."""
        if self.result is None:
            return None
        sheet, patch, steps = QWidget(), PatchView(), QLabel(_steps(self.result), textFormat=Qt.TextFormat.RichText)
        patch.present(self.result)
        patch.setFixedSize(260, 260)
        sheet.setLayout(row(patch, steps))
        sheet.setContentsMargins(6, 6, 10, 6)
        sheet.adjustSize()
        return [sheet]


def _inspect(view: MapView, row: int, column: int) -> "Inspection":
    from lbpstudio.patterns.inspection import inspect

    return inspect(view.run, view.stage, view.part, view.means, row, column)


def _inspect_anew(labels: Callable[[], MapView], pixel: tuple[int, int] | None) -> "Inspection":
    view = labels()
    row, column = np.minimum(pixel or np.array(view.shape) // 2, np.array(view.shape) - 1).tolist()
    return _inspect(view, row, column)


def _inspect_patch(patch: Array, stage: Stage, part: Part, view: MapView | None) -> "Inspection":
    from lbpstudio.patterns.inspection import inspect_patch

    return inspect_patch(patch, stage, part, view.means, view.run.scene) if view else inspect_patch(patch, stage, part)


def _number(value: float) -> str:
    return f"{round(value, 10) + 0:.{5 if abs(value) >= 1000 else 4}g}".replace("-", "−")


def _steps(inspection: "Inspection") -> str:
    stage, part, test, width = inspection.stage, inspection.part, inspection.test, inspection.part.bits
    label = (
        ""
        if inspection.label is None
        else f"<b>Bin&nbsp;{inspection.label}</b> {escape(bin_name(stage, part, inspection.label))}"
    )
    lines, center = [], f"c = {_number(inspection.center)}" + (" after filtering" if stage.probe.filters else "")
    if test is None:
        lines += [
            f"{stage.contrast} = {_number(inspection.contrast or 0)}",
            label or "Its bins are learned from references.",
        ]
        head, rows = ["p", "gₚ"], [[str(p), _number(value)] for p, value in enumerate(inspection.samples)]
    else:
        level = test.level if test.level in ("0", "½") else f"{test.level} = {_number(inspection.level)}"
        lines.append(f"{center}; 1 if {escape(test.quantity)} {escape(test.relation)} {escape(level)}")
        if width:
            lines.append(f"Code {inspection.code:0{width}b}₂ = {inspection.code}")
        if width and len(VARIANTS[stage.variant].mappings) > 1:
            smallest, turns = min((rotate_right(inspection.code, turns, width), turns) for turns in range(width))
            lines.append(f"Turned by {turns}: {smallest:0{width}b}₂ = {smallest}")
            label = f"{transitions(inspection.code, width)} changes (U) → {label}"
        lines.append(label)
        beside = len(inspection.bits) == len(inspection.samples) and test.quantity != "gₚ"
        head = ["p", "gₚ", test.quantity, "bit"] if beside else ["p", test.quantity, "bit"]
        rows = [
            [str(p), *([_number(inspection.samples[p])] if beside else []), _number(value), str(bit)]
            for p, (value, bit) in enumerate(zip(inspection.compared, inspection.bits, strict=True))
        ]
    cells = (
        "".join(f"<{tag} align='right'>&nbsp;{escape(cell)}</{tag}>" for cell in texts)
        for tag, texts in [("th", head), *(("td", texts) for texts in rows)]
    )
    return "<br>".join(lines) + f"<table width='100%' cellspacing='2'><tr>{'</tr><tr>'.join(cells)}</tr></table>"
