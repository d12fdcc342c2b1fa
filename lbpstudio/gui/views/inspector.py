"""How one pixel's label comes about."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.gui.figures import Figure
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.views.code_figure import CodeFigure
from lbpstudio.gui.views.working import shade_range
from lbpstudio.gui.widgets import Chooser, caption, plain_label, row
from lbpstudio.patterns.plan import Part, Stage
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
        self.rule, self.outcome = caption(), plain_label(wrap=False, role="small")
        self.drawing = CodeFigure()
        self.patch = self.drawing.patch
        self.patch.edited.connect(self._edit)
        self.header.addWidget(self.source)
        self.column.setSpacing(0)
        self.column.addWidget(self.drawing, 1)
        self.column.addLayout(row(self.rule, None, self.outcome))
        self.column.addWidget(self.caption)
        self._place = ""
        self.drawing.laid_out.connect(self._write_notes)
        services.pointer.moved.connect(self._follow_pointer)
        self.workspace.listen(Change.OPERATOR | Change.SHOWN | Change.PART, self._follow_settings)

    def _follow_settings(self) -> None:
        if self.services.pointer.labels is None:  # otherwise the new label map will set it off
            self.refresh()

    def type_in(self, patch: Array | None, covered: bool = False) -> None:
        self.drawing.covered = covered
        self._typed, self._has_image = patch, False
        self.refresh()

    @property
    def typed(self) -> Array | None:
        return self._typed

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
        self._place = ""
        stage, part = (view.stage, view.part) if view else self.workspace.descriptor.find_part(self.workspace.part)
        if typed is not None:
            if stage.margin > len(typed) // 2:
                self._place = "Mirrored to fit"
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
        y, x = map(int, view.frame.to_canvas(row + 0.5, column + 0.5)) if view.frame else (row, column)
        self._place = f"x {x + left}, y {y + top}" + (", pinned" if pointer.pinned else "; click to pin")
        return partial(_inspect, view, row, column)

    def _mark(self, stale: bool) -> None:
        self.stale = stale  # too quick for a badge, which would only flicker

    def display(self, inspection: "Inspection | None") -> None:
        self.drawing.present(inspection, self._typed is not None)

    def _write_notes(self) -> None:
        """A large figure holds the rule, the bin and the word on its shades itself."""
        working, inspection = None if self.drawing.is_large else self.drawing.working, self.drawing.inspection
        self.rule.setText(working.rule if working else "")
        self.outcome.setText(working.outcome if working and not self.drawing.covered else "")
        stretched = working and inspection and shade_range(inspection.patch) != (0, 255)
        self.caption.setText(" · ".join(filter(None, [self._place, "Shades are stretched" if stretched else ""])))

    def figure(self) -> Figure | None:
        """Laid out afresh, at full size."""
        if self.result is None:
            return None
        sheet = CodeFigure()
        sheet.resize(1000, 320)
        sheet.present(self.result)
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
