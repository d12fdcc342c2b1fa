"""The outlines of regions, as Qt's paths."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPath, QPainterPathStroker, QPolygonF

from lbpstudio.images.regions import Brush, Ellipse, Polygon, Rectangle, Region, Shape, Stroke


def outline(shape: Region, known: dict[Region, QPainterPath] | None = None) -> QPainterPath:
    """With the outlines that are `known`, a painted region costs only its newest stroke."""
    if known and shape in known:
        return known[shape]
    path = QPainterPath()
    if isinstance(shape, Rectangle):
        (path.addEllipse if isinstance(shape, Ellipse) else path.addRect)(
            QRectF(shape.x, shape.y, shape.width, shape.height)
        )
    elif isinstance(shape, Polygon):
        path.addPolygon(QPolygonF([QPointF(*corner) for corner in shape.corners]))
        path.closeSubpath()
    elif isinstance(shape, Shape):
        for ring in (ring for part in shape.parts for ring in part):
            path.addPath(pg.arrayToQPath(*np.vstack([ring, ring[:1]]).T))
    elif isinstance(shape, Brush):
        strokes = shape.strokes
        if known and (earlier := Brush(strokes[:-1])) in known:
            path, strokes = known[earlier], strokes[-1:]
        for stroke in strokes:
            painted = stroke_outline(stroke).simplified()
            path = path.subtracted(painted) if stroke.erases else path.united(painted)
    return path


def stroke_outline(stroke: Stroke) -> QPainterPath:
    (last_x, last_y), line, pen = stroke.points[-1], QPainterPath(), QPainterPathStroker()
    # The small last step gives a single dab a line to put its caps on.
    line.addPolygon(QPolygonF([QPointF(x + 0.5, y + 0.5) for x, y in (*stroke.points, (last_x + 0.01, last_y))]))
    pen.setWidth(2 * stroke.radius + 1)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return pen.createStroke(line)


def traced(shape: Region) -> QPainterPath:
    """The borders of any region, found from its pixels, at no more than a screen's resolution."""
    bounds = shape.bounds
    step = max(1, max(bounds.shape) // 1024)
    inside = np.pad(shape.paint(bounds)[::step, ::step], 1)
    rows, columns = np.nonzero(inside[1:, 1:-1] != inside[:-1, 1:-1])
    downs, rights = np.nonzero(inside[1:-1, 1:] != inside[1:-1, :-1])
    x = np.concatenate([np.c_[columns, columns + 1].ravel(), np.c_[rights, rights].ravel()]) * step + bounds.left
    y = np.concatenate([np.c_[rows, rows].ravel(), np.c_[downs, downs + 1].ravel()]) * step + bounds.top
    return QPainterPath(pg.arrayToQPath(x / 1, y / 1, "pairs"))
