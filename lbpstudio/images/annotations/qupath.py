"""GeoJSON as QuPath writes it, in its present and earlier forms."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from lbpstudio.images.annotations.objects import Drawn, NoAnnotations
from lbpstudio.images.regions import Shape
from lbpstudio.runtime.arrays import Array

_WITHOUT_AREA = {"Point": "point", "MultiPoint": "point", "LineString": "line", "MultiLineString": "line"}
_TYPES = ("FeatureCollection", "Feature", "GeometryCollection", "Polygon", "MultiPolygon", *_WITHOUT_AREA)
_DETECTIONS = ("detection", "cell", "tile", "PathDetectionObject", "PathCellObject", "PathTileObject")
_ANNOTATIONS = ("annotation", "tmaCore", "tma_core", "PathAnnotationObject", "TMACoreObject")
_NO_CLASSES = ("Region*", "Unclassified")  # QuPath's own classifiers do not learn from these
_ELLIPSE_POINTS = 720


def read_geojson(text: str | bytes) -> list[Drawn]:
    content = json.loads(text)
    items = content if isinstance(content, list) else [content]
    if not all(isinstance(item, dict) and (item.get("type") in _TYPES or "geometry" in item) for item in items):
        raise NoAnnotations("it holds no GeoJSON features. In QuPath, use File ▸ Export objects as GeoJSON.")
    return list(_objects(items))


def _objects(items: list[Any]) -> Iterator[Drawn]:
    for item in items:
        if item.get("type") == "FeatureCollection":
            yield from _objects(item["features"])
            continue
        properties = item.get("properties") or {}
        geometry = item.get("geometry") if "geometry" in item or item.get("type") == "Feature" else item
        if geometry:
            yield _drawn(
                geometry, properties, properties.get("objectType") or properties.get("object_type") or item.get("id")
            )
        yield from _objects(properties.get("childObjects") or [])


def _drawn(geometry: dict[str, Any], properties: dict[str, Any], object_type: object) -> Drawn:
    parts = list(_parts(geometry))
    if parts and geometry.get("isEllipse"):  # the polygon only stands in for the ellipse in its bounds
        low, high, angles = parts[0][0].min(0), parts[0][0].max(0), np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS + 1)[1:]
        parts = [[(low + high + (high - low) * np.column_stack([np.cos(angles), np.sin(angles)])).round(3) / 2]]
    kind = "missing core" if properties.get("isMissing") else _WITHOUT_AREA.get(geometry["type"], "")
    # QuPath leaves out the plane of an object that lies on the first.
    plane = geometry.get("plane") or ({"z": 0, "t": 0} if object_type in (*_ANNOTATIONS, *_DETECTIONS) else {})
    classification = properties.get("classification") or properties.get("class")
    label = _class_name(classification)
    return Drawn(
        None if kind else Shape(parts),
        kind or "polygon",
        _text(properties.get("name")),
        "" if label in _NO_CLASSES else label,
        _color(classification),
        {axis.upper(): int(plane[axis]) for axis in "zt" if plane.get(axis, -1) >= 0},
        object_type in _DETECTIONS,
    )


def _parts(geometry: dict[str, Any]) -> Iterator[list[Array]]:
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _parts(member)
    elif kind in ("Polygon", "MultiPolygon"):
        for rings in [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]:
            yield [np.array(ring, np.float64)[:, :2] for ring in rings if ring]
    elif kind not in _WITHOUT_AREA:
        raise ValueError(f"{kind!r} is no type of geometry")


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _class_name(classification: object) -> str:
    """A derived class is spelled as QuPath shows it, "Tumor: Positive"."""
    if isinstance(classification, dict):
        names = classification.get("names") or [classification.get("parentClass"), classification.get("name")]
        return _class_name(names)
    if isinstance(classification, list):
        return ": ".join(filter(None, map(_class_name, classification)))
    return _text(classification)


def _color(classification: object) -> str:
    match classification:
        case {"color": [int(red), int(green), int(blue), *_]}:
            return f"#{red & 255:02x}{green & 255:02x}{blue & 255:02x}"
        case {"colorRGB": int(packed)} | {"color": int(packed)}:
            return f"#{packed & 0xFFFFFF:06x}"
    return ""
