"""ImageJ's selections as the pixels that ImageJ measures in them."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.images.annotations.objects import Drawn
from lbpstudio.images.regions import MAX_COORDINATE, Ellipse, Rectangle, Region, Shape
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from roifile import ImagejRoi

_MOVE, _CLOSE = 0, 4
_POINTS_OF_STEP = {_MOVE: 1, 1: 1, 2: 2, 3: 3, _CLOSE: 0}  # the steps of a Java path; 2 and 3 are Bézier curves
_CURVE_POINTS = 64
_MOST_SPLINE_POINTS = 100_000


def read_roi(content: bytes, stem: str) -> Drawn:
    """The class is the name without its number, or else the group. The ROI Manager's own names are only numbers."""
    from roifile import ImagejRoi

    roi = ImagejRoi.frombytes(content)
    name = roi.name or stem
    label = name.rstrip("0123456789-_.#() ").strip() or (f"Group {roi.group}" if roi.group else "")
    if roi.group and re.fullmatch("roi|selection|untitled", label, re.IGNORECASE):
        label = f"Group {roi.group}"
    positions = {"Z": roi.z_position, "T": roi.t_position}
    positions = positions if roi.c_position or any(positions.values()) else {"": roi.position}
    plane = {axis: position - 1 for axis, position in positions.items() if position > 0}
    kind = roi.subtype.name if roi.subtype.name in ("TEXT", "ARROW", "IMAGE") else roi.roitype.name
    color = "#" + roi.stroke_color[1:].hex() if roi.stroke_color and any(roi.stroke_color) else ""
    return Drawn(_region(roi, kind), "line" if "LINE" in kind else kind.lower(), name, label, color, plane)


def _region(roi: "ImagejRoi", kind: str) -> Region | None:
    frame = roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top
    if roi.subpixelrect and roi.multi_coordinates is None:  # ImageJ measures it in whole pixels all the same
        if not np.abs([roi.xd, roi.yd, roi.widthd, roi.heightd]).max() <= MAX_COORDINATE:
            raise ValueError("its bounds are out of range")
        frame = int(roi.xd), int(roi.yd), math.ceil(roi.widthd), math.ceil(roi.heightd)
    if roi.multi_coordinates is not None:
        return Shape([_outlines(roi.multi_coordinates.astype(np.float64))])
    if kind == "RECT":
        return _rounded(*frame, roi.rounded_rect_arc_size) if roi.rounded_rect_arc_size > 0 else Rectangle(*frame)
    if kind == "OVAL":
        return Ellipse(*frame)
    if kind in ("POLYGON", "FREEHAND", "TRACED"):
        return Shape([[_corners(roi, closed=True)]])
    width = roi.float_stroke_width or roi.stroke_width
    if kind in ("LINE", "POLYLINE", "FREELINE") and width > 1:
        return _band(_corners(roi, closed=False), width)
    return None


def _corners(roi: "ImagejRoi", closed: bool) -> Array:
    from roifile import ROI_OPTIONS

    corners = np.asarray(roi.coordinates(), np.float64)
    return _spline(corners, closed) if roi.options & ROI_OPTIONS.SPLINE_FIT and len(corners) > 2 else corners


def _spline(nodes: Array, closed: bool) -> Array:
    """The file has only the nodes. ImageJ spaces them by the square roots of their distances."""
    from scipy.interpolate import CubicSpline

    nodes = np.vstack([nodes, nodes[:1]]) if closed else nodes
    distances = np.hypot(*np.diff(nodes, axis=0).T)
    positions = np.append(0, np.maximum(np.sqrt(distances), 0.001).cumsum())
    curve = CubicSpline(positions, nodes, bc_type="periodic" if closed else "natural")
    return np.asarray(curve(np.linspace(0, positions[-1], int(np.clip(distances.sum() / 2, 100, _MOST_SPLINE_POINTS)))))


def _rounded(x: int, y: int, width: int, height: int, diameter: int) -> Shape:
    radii = np.minimum(diameter, [width, height]) / 2
    center, reach = np.array([x + width / 2, y + height / 2]), np.array([width, height]) / 2 - radii
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, _CURVE_POINTS)) * np.pi / 2
    sides = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])[:, None]
    return Shape([[(center + sides * reach + radii * np.dstack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)]])


def _outlines(path: Array) -> list[Array]:
    """Those of a composite selection. roifile's own conversion refuses curves."""
    outlines: list[list[list[float]]] = []
    values, position = path.tolist(), 0
    while position < len(values):
        step = values[position]
        end = position + 1 + 2 * _POINTS_OF_STEP[step]
        points = [values[n : n + 2] for n in range(position + 1, end, 2)]
        if step == _MOVE:
            outlines.append(points)
        elif step != _CLOSE:
            outlines[-1] += points if len(points) == 1 else _bezier(np.array([outlines[-1][-1], *points])).tolist()
        position = end
    return [np.array(outline) for outline in outlines]


def _bezier(controls: Array) -> Array:
    points, share = controls[:, None], np.linspace(0, 1, _CURVE_POINTS + 1)[1:, None]
    while len(points) > 1:
        points = points[:-1] * (1 - share) + points[1:] * share
    return np.asarray(points[0])


def _band(points: Array, width: float) -> Shape:
    """As Line to Area makes it: a rectangle along each segment, and bevels between. Lines run through pixel centers."""
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))] + 0.5
    if len(points) < 2:
        return Shape([])
    directions = np.diff(points, axis=0)
    directions /= np.hypot(*directions.T)[:, None]
    points[[0, -1]] += 0.5 * np.array([-directions[0], directions[-1]])
    sides, starts, ends = directions[:, ::-1] * [width / 2, -width / 2], points[:-1], points[1:]
    segments = np.stack([starts + sides, ends + sides, ends - sides, starts - sides], axis=1)
    bevels = points[1:-1, None] + np.stack([sides[:-1], sides[1:], -sides[:-1], -sides[1:]], axis=1)
    return Shape([outline] for outline in (*segments, *bevels))
