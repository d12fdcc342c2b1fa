"""GeoJSON for QuPath. Outlines follow the pixels' edges, so that every program counts the same pixels in them."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.images.annotations.objects import Annotation
from lbpstudio.images.annotations.tracing import runs_of, trace
from lbpstudio.images.regions import MAX_COORDINATE, Region
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.checks import real_in
from lbpstudio.runtime.storage import replacing
from lbpstudio.runtime.tasks import check_cancelled

_PIXELS_AT_ONCE = 1 << 22

Colors = Mapping[str, str] | None


def write_geojson(
    path: str | os.PathLike[str], regions: Iterable[Annotation | tuple[Any, ...] | Region], colors: Colors = None
) -> None:
    """Save regions as annotations that QuPath imports.

    Parameters
    ----------
    path : str or path-like
        The file to write, usually ending in .geojson.
    regions : iterable of Annotation, tuple or Region
        Each region, optionally followed by its name, class and page. The page becomes QuPath's z.
    colors : dict, optional
        For each class, a color such as "#c80000".

    Examples
    --------
    >>> from lbpstudio.images.annotations import write_geojson
    >>> from lbpstudio.images.regions import Ellipse
    >>> write_geojson("spot.geojson", [(Ellipse(20, 20, 10, 10), "Spot", "Tumor")], {"Tumor": "#c80000"})
    >>> int(Sample("tissue/tumor/tumor-1.png", mask="spot.geojson").load().mask.sum())
    80
    """
    features = []
    for item in regions:
        region, name, label, page = Annotation(item) if isinstance(item, Region) else Annotation(*item)
        bounds = region.bounds
        rows, starts, ends, _ = runs_of(region.paint(band).view(np.int8) - 1 for band in _bands(bounds))
        corner = np.array([bounds.left, bounds.top])
        polygons = [[ring + corner for ring in polygon] for polygon in trace(rows, starts, ends)]
        features += [_feature(polygons, name, label, page, colors)] if polygons else []
    _write(Path(path), features)


def write_map_geojson(
    path: str | os.PathLike[str],
    labels: Array,
    classes: Sequence[object] | Array,
    colors: Colors = None,
    scale: float | tuple[float, float] = 1,
    offset: tuple[float, float] = (0, 0),
    page: int | None = None,
) -> None:
    """Save a texture map as annotations that QuPath imports, one for each class.

    Parameters
    ----------
    path : str or path-like
        The file to write, usually ending in .geojson.
    labels : ndarray
        For each pixel, the position of its class in `classes`, or −1 to leave it out.
    classes : sequence
        The names of the classes.
    colors : dict, optional
        For each class, a color such as "#c80000".
    scale : float or (float, float), default 1
        How many pixels of the image one pixel of the map is wide, or wide and high. It is at least 1.
    offset : (float, float), default (0, 0)
        The x and y of the map's top left corner in the image.
    page : int, optional
        The page of a stack, which becomes QuPath's z.

    Examples
    --------
    >>> from lbpstudio.images.annotations import read_regions, write_map_geojson
    >>> write_map_geojson("map.geojson", np.array([[0, 0, 1], [0, -1, 1]]), ["Tumor", "Stroma"], scale=16)
    >>> [(label, region.bounds.shape) for region, _, label, _ in read_regions("map.geojson")]
    [('Tumor', (32, 32)), ('Stroma', (32, 16))]
    """
    labels = np.asarray(labels)
    if labels.ndim != 2 or labels.dtype.kind not in "bui":
        raise ValueError(f"The labels must be a 2-D array of whole numbers, not {labels.ndim}-D and {labels.dtype}.")
    if labels.size and labels.max() >= len(classes):
        raise ValueError(f"The labels go up to {labels.max()}, but only {len(classes)} classes are named, from 0 up.")
    factors = np.array([real_in("scale", factor, 1, MAX_COORDINATE) for factor in np.broadcast_to(scale, 2).tolist()])
    corner = np.array([real_in("offset", value, -MAX_COORDINATE, MAX_COORDINATE) for value in offset])
    runs, features = runs_of(labels[band.slices] for band in _bands(Box.of(labels.shape))), []
    runs = runs[:, np.argsort(runs[3], kind="stable")]
    numbers, firsts = np.unique(runs[3], return_index=True)
    for number, (rows, starts, ends, _) in zip(numbers, np.split(runs, firsts[1:], axis=1), strict=False):
        check_cancelled()
        # A pixel of the image goes to the pixel of the map that its center lies in.
        polygons = [
            [np.ceil(ring * factors + (corner - 0.5)).astype(np.int64) for ring in polygon]
            for polygon in trace(rows, starts, ends)
        ]
        features.append(_feature(polygons, "", str(classes[number]), page, colors))
    _write(Path(path), features)


def _bands(box: Box) -> Iterator[Box]:
    rows = max(1, _PIXELS_AT_ONCE // max(box.shape[1], 1))
    for top in range(box.top, box.bottom, rows) if box.shape[1] else ():
        check_cancelled()
        yield box._replace(top=top, bottom=min(top + rows, box.bottom))


def _feature(polygons: list[list[Array]], name: str, label: object, page: int | None, colors: Colors) -> str:
    closed = [[[*ring.tolist(), ring[0].tolist()] for ring in polygon] for polygon in polygons]
    geometry: dict[str, Any] = {"type": "MultiPolygon", "coordinates": closed}
    if len(closed) == 1:
        geometry = {"type": "Polygon", "coordinates": closed[0]}
    if page is not None:
        geometry["plane"] = {"c": -1, "z": int(page), "t": 0}
    properties: dict[str, Any] = {"objectType": "annotation"} | ({"name": str(name)} if name else {})
    if label not in (None, ""):
        properties["classification"] = _classification(str(label), (colors or {}).get(str(label)))
    return json.dumps({"type": "Feature", "geometry": geometry, "properties": properties}, separators=(",", ":"))


def _classification(label: str, color: str | None) -> dict[str, Any] | str:
    """QuPath refuses a class that has a name and no color, but takes the bare name."""
    if color is None:
        return label
    if not re.fullmatch("#[0-9a-fA-F]{6}", str(color)):
        raise ValueError(f'The color of {label} must be written as "#rrggbb", not {color!r}.')
    return {"name": label, "color": list(bytes.fromhex(color[1:]))}


def _write(path: Path, features: list[str]) -> None:
    with replacing(path) as file:
        file.write(('{"type":"FeatureCollection","features":[\n' + ",\n".join(features) + "\n]}\n").encode())
