"""The brush of the Map workspace. A stroke is drawn as it goes, and joins its class when it ends."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from lbpstudio.gui.canvas.canvas import Canvas
from lbpstudio.gui.canvas.drawing import BRUSH, ERASER, RegionEditor, Tools
from lbpstudio.gui.canvas.outlines import stroke_outline
from lbpstudio.gui.jobs import JobRunner
from lbpstudio.gui.theme.palettes import pen
from lbpstudio.images.regions import Brush, Labelled, Point, Region, Stroke
from lbpstudio.workspace import painting
from lbpstudio.workspace.state import Workspace

_DAB_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class Painter(RegionEditor):
    def __init__(self, canvas: Canvas, workspace: Workspace, tools: Tools, runner: JobRunner) -> None:
        super().__init__(canvas, workspace, tools, runner)
        self._wet = canvas.add(QGraphicsPathItem(), 5)
        self._wet.setPen(QPen(Qt.PenStyle.NoPen))
        self._stroke: Stroke | None = None
        canvas.pointed.connect(self._follow)

    @property
    def _disturbed(self) -> bool:
        return False  # the texture map always shows the image as it is

    @property
    def _paints(self) -> bool:
        """With no class, the brush draws a plain region."""
        return self._tools.tool == ERASER or (self._tools.tool == BRUSH and bool(self._tools.label))

    @property
    def _colors(self) -> dict[str, str]:
        return painting.classes_to_paint(self._workspace.project) if self._tools.label else {}

    def _style(self, item: QGraphicsPathItem, shape: Region, color: QColor | None, chosen: bool) -> None:
        """The map has the classes' colors too, so examples are told from it by a white edge."""
        item.setPen(pen("w", width=(1 if color else 2) + chosen, dashed=color is None))
        fill = QColor(color or "white")
        fill.setAlpha(0 if color is None or isinstance(shape, Labelled) else 200 if isinstance(shape, Brush) else 70)
        item.setBrush(fill)

    def _follow(self, pixel: tuple[int, int] | None) -> None:
        """The brush's ring is the keyboard's pointer too."""
        self._canvas.cursor_at = pixel
        if pixel is None:
            self._draft.setPath(QPainterPath())
        elif self._stroke is None and self._drag is None:
            self.move(QPointF(*pixel[::-1]))

    def press(self, point: QPointF, erasing: bool) -> bool:
        if not (self._usable and self._paints):
            return super().press(point, erasing)
        radius = self._canvas.brush_radius(self._tools.radius)
        self._stroke = Stroke((self._in_file(point),), radius, erasing or self._tools.tool == ERASER)
        colors = painting.classes_to_paint(self._workspace.project)
        ink = QColor("white" if self._stroke.erases else colors.get(self._tools.label, "white"))
        ink.setAlpha(120 if self._stroke.erases else 200)
        self._wet.setBrush(ink)
        self._wet.setPos(-self._origin)
        self._wet.setPath(stroke_outline(self._stroke))
        return True

    def move(self, point: QPointF) -> None:
        super().move(point)
        if self._stroke is not None:
            self._extend(self._stroke, self._in_file(point))

    def _extend(self, stroke: Stroke, to: Point) -> None:
        x, y = stroke.points[-1]
        if max(abs(to[0] - x), abs(to[1] - y)) >= max(1, stroke.radius / 3):
            self._stroke = stroke._replace(points=(*stroke.points, to))
            self._wet.setPath(stroke_outline(self._stroke))

    def release(self) -> None:
        super().release()
        stroke, self._stroke, image = self._stroke, None, self._workspace.current
        self._wet.setPath(QPainterPath())
        if stroke is not None and image is not None:
            painting.paint(self._workspace, image, self._tools.label, stroke)

    def key(self, event: QKeyEvent, step: tuple[int, int] | None) -> bool:
        """Enter or the space bar puts a dab at the pointer."""
        if event.key() not in _DAB_KEYS or not (self._usable and self._paints):
            return super().key(event, step)
        row, column = self._canvas.cursor_at or [length // 2 for length in self._canvas.shape]
        self.press(QPointF(column, row), False)
        self.release()
        return True
