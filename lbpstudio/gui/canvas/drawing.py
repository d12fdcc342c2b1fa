"""Drawing, selecting and moving regions on a canvas."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem

from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.outlines import outline, traced
from lbpstudio.gui.jobs import JobRunner
from lbpstudio.gui.theme.palettes import pen
from lbpstudio.images.regions import Brush, Ellipse, Labelled, Point, Polygon, Rectangle, Region, Shape, Stroke
from lbpstudio.project.entries import Entry
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change, Workspace

SELECT, BRUSH, ERASER = "select", "brush", "eraser"
TOOLS = {
    SELECT: "Pan, pin a pixel, or select and move a region (V)",
    "rectangle": "Drag a rectangle (R)",
    "ellipse": "Drag an ellipse (E)",
    "polygon": "Click the corners; double-click or Enter closes it (P)",
    BRUSH: "Paint. Shift erases, and [ and ] change the size (B)",
    ERASER: "Erase what was painted (X)",
}
UNCLASSED = "#ffdd44"
_GRIP = 7  # screen pixels
_MANY = 200  # more regions than this are drawn as one item for each class


class Tools(QObject):
    """What the next stroke draws, on whichever canvas."""

    changed = Signal()

    def __init__(self, parent: QObject, tool: str = SELECT, radius: int = 12) -> None:
        super().__init__(parent)
        self.tool, self.radius = tool, radius
        self.label = ""  # the class of new regions

    def set(self, **values: object) -> None:
        vars(self).update(values)
        self.changed.emit()


def _grips(shape: Region) -> list[Point]:
    if isinstance(shape, Rectangle):
        return [(x, y) for y in (shape.y, shape.y + shape.height) for x in (shape.x, shape.x + shape.width)]
    return list(shape.corners) if isinstance(shape, Polygon) else []


def _spanning(kind: type[Rectangle], first: Point, second: Point) -> Rectangle:
    (left, right), (top, bottom) = map(sorted, zip(first, second, strict=True))
    return kind(left, top, max(right - left, 1), max(bottom - top, 1))


def _moved(shape: Region, right: int, down: int) -> Region:
    def shifted(points: tuple[Point, ...]) -> tuple[Point, ...]:
        return tuple((x + right, y + down) for x, y in points)

    if isinstance(shape, Rectangle):
        return replace(shape, x=shape.x + right, y=shape.y + down)
    if isinstance(shape, Brush):
        return Brush(tuple(stroke._replace(points=shifted(stroke.points)) for stroke in shape.strokes))
    return Polygon(shifted(shape.corners)) if isinstance(shape, Polygon) else shape


class RegionEditor(QObject):
    """Shows the current image's regions on a canvas and edits them there. A drag is one step to undo."""

    def __init__(self, canvas: Canvas, workspace: Workspace, tools: Tools, runner: JobRunner) -> None:
        super().__init__(canvas)
        self._canvas, self._workspace, self._tools = canvas, workspace, tools
        self._drag: Callable[[Point], Region | None] | None = None
        self._gesture: Hashable = None
        self._is_new, self._shows_examples = False, True
        self._corners: list[Point] = []
        self._items: list[QGraphicsPathItem] = []
        self._paths: dict[Region, QPainterPath] = {}
        self._draft = canvas.add(QGraphicsPathItem(), 5)
        self._draft.setPen(pen(UNCLASSED, width=1.5, dashed=True))
        self._grip_marks = canvas.add(pg.ScatterPlotItem(symbol="s", size=_GRIP, pen="k", brush="w"), 6)
        self._tracing = runner.channel()
        self._tracing.finished.connect(self._add_traced)
        canvas.editor = self
        tools.changed.connect(self._tool_changed)
        workspace.listen(Change.SUBJECT | Change.REGIONS | Change.CLASSES | Change.REFERENCES, self._display)
        workspace.listen(Change.CURRENT, self._tool_changed)
        self._display()

    @property
    def _origin(self) -> QPointF:
        crop = self._workspace.current and self._workspace.current.sample.crop
        return QPointF(crop[2], crop[0]) if crop else QPointF()

    @property
    def _disturbed(self) -> bool:
        return bool(self._workspace.perturbation)

    @property
    def _colors(self) -> dict[str, str]:
        """For the classes that have none yet, when a region is added."""
        return {}

    @property
    def _usable(self) -> bool:
        current = self._workspace.current
        return (
            current is not None and current.sample.dimensions == 2 and all(self._canvas.shape) and not self._disturbed
        )

    @property
    def _selected(self) -> Region | None:
        region = self._workspace.region
        return region.sample.mask if region and isinstance(region.sample.mask, Region) else None

    def _in_file(self, point: QPointF) -> Point:
        rows, columns = self._canvas.shape
        inside = QPointF(min(max(point.x(), 0), columns), min(max(point.y(), 0), rows)) + self._origin
        return round(inside.x()), round(inside.y())

    def show_examples(self, shown: bool) -> None:
        """The regions that have a class."""
        if shown != self._shows_examples:
            self._shows_examples = shown
            self._display()

    def _add_traced(self, paths: dict[Region, QPainterPath]) -> None:
        self._paths |= paths
        self._display()

    def _display(self) -> None:
        regions = [] if self._disturbed else self._workspace.regions_on_show
        regions = [region for region in regions if self._shows_examples or not self._workspace.class_of(region)]
        shapes = [region.sample.mask for region in regions if isinstance(region.sample.mask, Region)]
        if untraced := [shape for shape in shapes if isinstance(shape, Labelled) and shape not in self._paths]:
            self._tracing.request(lambda: {shape: traced(shape) for shape in untraced})
        self._paths = {shape: outline(shape, self._paths) for shape in shapes if shape not in untraced}
        colors, together = edits.class_colors(self._workspace.project) if regions else {}, len(shapes) > _MANY
        drawn: dict[object, tuple[QPainterPath, Region, str | None, bool]] = {}
        for region, shape in zip(regions, shapes, strict=True):
            color, chosen = colors.get(self._workspace.class_of(region)), region is self._workspace.region
            key = (color, type(shape), chosen) if together else region.identity
            drawn.setdefault(key, (QPainterPath(), shape, color, chosen))[0].addPath(
                self._paths.get(shape, QPainterPath())
            )
        self._items += [self._canvas.add(QGraphicsPathItem(), 4) for _ in range(len(self._items), len(drawn))]
        for item in self._items[len(drawn) :]:
            item.hide()
        for item, (path, shape, color, chosen) in zip(self._items, drawn.values(), strict=False):
            item.setPath(path)
            item.setPos(-self._origin)
            self._style(item, shape, QColor(color) if color else None, chosen)
            item.show()
        grips = _grips(self._selected) if self._selected and regions else []
        self._grip_marks.setData(pos=np.array(grips, float).reshape(-1, 2) - self._origin.toTuple())

    def _style(self, item: QGraphicsPathItem, shape: Region, color: QColor | None, chosen: bool) -> None:
        color = color or QColor(UNCLASSED)
        item.setPen(pen(color, width=1 + (not isinstance(shape, Labelled)) + chosen))
        color.setAlpha(70 if chosen else 35)
        item.setBrush(color)

    def _tool_changed(self) -> None:
        self._corners, self._drag = [], None
        self._draft.setPath(QPainterPath())
        self._canvas.viewport().setCursor(
            Qt.CursorShape.ArrowCursor if self._tools.tool == SELECT else Qt.CursorShape.CrossCursor
        )

    def press(self, point: QPointF, erasing: bool) -> bool:
        if not self._usable:
            return False
        start, shape, tool = self._in_file(point), self._selected, self._tools.tool
        self._gesture, self._is_new = object(), False
        reach = _GRIP * self._canvas.box.viewPixelSize()[0]
        grip = next(
            (
                n
                for n, (x, y) in enumerate(_grips(shape) if shape else [])
                if max(abs(x - start[0]), abs(y - start[1])) <= reach
            ),
            None,
        )
        if tool == "polygon":
            self._corners.append(start)
        elif tool == BRUSH:
            self._begin_stroke(start, erasing)
        elif isinstance(shape, Rectangle) and grip is not None:
            self._drag = partial(_spanning, type(shape), _grips(shape)[3 - grip])
        elif isinstance(shape, Polygon) and grip is not None:
            self._drag = lambda to: Polygon((*shape.corners[:grip], to, *shape.corners[grip + 1 :]))
        elif tool != SELECT:
            self._drag, self._is_new = partial(_spanning, Ellipse if tool == "ellipse" else Rectangle, start), True
        elif (hit := self._region_at(point)) is not None and isinstance(grabbed := hit.sample.mask, Region):
            self._workspace.show(hit)
            self._drag = lambda to: _moved(grabbed, to[0] - start[0], to[1] - start[1])
        else:
            return False
        return True

    def _begin_stroke(self, start: Point, erasing: bool) -> None:
        """A stroke extends the selected brush region, unless that region has another class."""
        shape, region = self._selected, self._workspace.region
        same = region is not None and (erasing or self._tools.label in ("", self._workspace.class_of(region)))
        earlier, points = shape.strokes if isinstance(shape, Brush) and same else (), list[Point]()

        radius = self._canvas.brush_radius(self._tools.radius)

        def extend(to: Point) -> Region | None:
            if points and max(abs(to[0] - points[-1][0]), abs(to[1] - points[-1][1])) < radius / 3:
                return None
            points.append(to)
            return Brush((*earlier, Stroke(tuple(points), radius, erasing)))

        if earlier or not erasing:
            self._drag, self._is_new = extend, not earlier
            self._apply(extend(start))

    def _apply(self, shape: Region | None) -> None:
        workspace = self._workspace
        if shape is None or workspace.current is None:
            return
        if self._is_new:
            if min(shape.bounds.shape) > 2:
                self._is_new = False
                region = edits.region_of(workspace.current, shape, self._tools.label)
                edits.add_regions(workspace, [region], self._colors, self._gesture)
        elif workspace.region is not None and shape != self._selected:
            edits.change_region(workspace, workspace.region.amended(mask=shape), self._gesture)

    def move(self, point: QPointF) -> None:
        if not self._usable:
            return
        at = self._in_file(point)
        if self._drag is not None:
            self._apply(self._drag(at))
        if self._tools.tool in ("polygon", BRUSH, ERASER):
            brush = Brush((Stroke((at,), self._canvas.brush_radius(self._tools.radius)),))
            self._draft.setPath(outline(Polygon((*self._corners, at)) if self._tools.tool == "polygon" else brush))
            self._draft.setPos(-self._origin)

    def release(self) -> None:
        self._drag = None

    def click(self, point: QPointF) -> None:
        if self._usable:
            self._workspace.show(self._workspace.current)

    def _region_at(self, point: QPointF) -> Entry | None:
        """The region at this point: the selected one if possible, or else the uppermost."""
        candidates = filter(None, [self._workspace.region, *reversed(self._workspace.regions_on_show)])
        drawn = (
            (region, shape)
            for region in candidates
            if isinstance(shape := region.sample.mask, Rectangle | Polygon | Brush | Shape)
        )
        hits = (region for region, shape in drawn if outline(shape, self._paths).contains(point + self._origin))
        return next(hits, None)

    def finish(self) -> bool:
        corners = tuple(dict.fromkeys(self._corners))
        self._tool_changed()
        if len(corners) > 2:
            self._is_new = True
            self._apply(Polygon(corners))
        return self._tools.tool != SELECT

    def key(self, event: QKeyEvent, step: tuple[int, int] | None) -> bool:
        """Enter closes a polygon, or puts a shape at the pointer. Ctrl and an arrow move the region."""
        key, region, shape, tool = event.key(), self._workspace.region, self._selected, self._tools.tool
        if not self._usable:
            return False
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and tool in ("rectangle", "ellipse"):
            (row, column), half = (
                self._canvas.cursor_at or [length // 2 for length in self._canvas.shape],
                self._canvas.brush_radius(32),
            )
            first, second = (self._in_file(QPointF(column + by, row + by)) for by in (-half, half))
            self._gesture, self._is_new = object(), True
            self._apply(_spanning(Ellipse if tool == "ellipse" else Rectangle, first, second))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finish()
        elif key in (Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight):
            self._tools.set(radius=min(max(self._tools.radius + (2 if key == Qt.Key.Key_BracketRight else -2), 1), 200))
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and region is not None:
            edits.remove_regions(self._workspace, [region])
        elif step and shape is not None and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._gesture, self._is_new = "nudging", False
            self._apply(_moved(shape, step[1], step[0]))
        else:
            return False
        return True
