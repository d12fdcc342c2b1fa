"""ImageJ's and QuPath's files give the pixels that were drawn, and GeoJSON gives them back."""

import gzip
import json
import pickle
import zipfile

import numpy as np
import pytest
import tifffile
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi
from skimage.measure import label as label_pieces
from skimage.measure import points_in_poly

from lbpstudio import Descriptor, Sample
from lbpstudio.images import scanlines
from lbpstudio.images.annotations import read_regions, reading, write_geojson, write_map_geojson
from lbpstudio.images.regions import Brush, Ellipse, Polygon, Rectangle, Shape, Stroke
from lbpstudio.runtime.arrays import Box

BOX = Box(0, 60, 0, 70)
IMAGE = np.random.default_rng(0).integers(0, 256, BOX.shape, np.uint8)


def square(x, y, side):
    return [[x, y], [x + side, y], [x + side, y + side], [x, y + side], [x, y]]


def feature(geometry=None, **properties):
    geometry = {"type": "Polygon", "coordinates": [square(2, 3, 10)]} | (geometry or {})
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def roi(kind=ROI_TYPE.RECT, **fields):
    return ImagejRoi(roitype=kind, **{"left": 5, "top": 10, "right": 45, "bottom": 30} | fields)


def outline(kind, corners, **fields):
    points = np.array(corners)
    return roi(kind, left=0, top=0, integer_coordinates=points, n_coordinates=len(points), **fields)


def composite(*steps):
    path = np.concatenate(steps).astype(np.float32)
    return roi(multi_coordinates=path, shape_roi_size=len(path))


def saved(path, content):
    path.write_text(json.dumps(content))
    return path


@pytest.mark.parametrize("at_once", [50, 1 << 21])
def test_a_shape_has_the_pixels_whose_centers_are_inside(at_once, monkeypatch):
    monkeypatch.setattr(scanlines, "_CROSSINGS_AT_ONCE", at_once)
    parts = np.random.default_rng(1).uniform(-10, 80, (3, 2, 7, 2))
    centers = np.indices(BOX.shape)[::-1].reshape(2, -1).T + 0.5
    expected = np.any([points_in_poly(centers, a) ^ points_in_poly(centers, b) for a, b in parts], 0).reshape(BOX.shape)
    assert np.array_equal(Shape(parts).paint(BOX), expected)
    assert np.array_equal(Shape(parts).paint(Box(20, 31, 33, 50)), expected[20:31, 33:50])


def test_a_shape_is_a_value():
    shape = Shape([[square(0.25, 0, 100_000), square(70_000, 70_000, 5)]])
    assert {shape, pickle.loads(pickle.dumps(shape)), eval(repr(shape))} == {shape}
    assert shape != Shape([[square(0.25, 0, 100_000)], [square(70_000, 70_000, 5)]])
    assert shape.paint(Box(69_995, 70_005, 69_995, 70_005)).sum() == 75
    assert not Shape([]).paint(BOX).any()


@pytest.mark.parametrize(
    ("selection", "area"),
    [
        (roi(), 800),
        (roi(ROI_TYPE.OVAL, right=15, bottom=20), 80),
        (roi(rounded_rect_arc_size=10), 780),
        (outline(ROI_TYPE.POLYGON, [(0, 0), (10, 0), (0, 10)]), 55),
        (outline(ROI_TYPE.TRACED, square(3, 3, 7)), 49),
        (ImagejRoi.frompoints(np.array(square(0.6, 0.6, 4.8))), 16),
        (roi(ROI_TYPE.LINE, x1=10, y1=20, x2=30, y2=20, stroke_width=5), 105),
        (outline(ROI_TYPE.POLYLINE, [(10, 20), (20, 20), (20, 20), (30, 20)], stroke_width=5), 105),
        (composite([0, 0, 0, 1, 9, 0, 1, 9, 9, 1, 0, 9, 4], [0, 2, 2, 1, 4, 2, 1, 4, 4, 1, 2, 4, 4]), 77),
        (composite([0, 0, 0, 2, 30, 60, 60, 0, 4]), pytest.approx(1200, rel=0.01)),
        (outline(ROI_TYPE.POLYGON, square(10, 10, 30)[:4], options=ROI_OPTIONS.SPLINE_FIT), pytest.approx(1372, 0.01)),
    ],
)
def test_selections_as_masks(selection, area, tmp_path):
    selection.tofile(tmp_path / "a.roi")
    assert Sample(IMAGE, mask=tmp_path / "a.roi").load().mask.sum() == area


def test_a_roi_set_names_what_it_passes_over(tmp_path):
    path = tmp_path / "RoiSet.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("0010-0020.roi", roi().tobytes())
        archive.writestr("b.roi", roi(name="tumor-2", left=25, right=55, position=3).tobytes())
        archive.writestr("c.roi", roi(name="0001-0002", group=4).tobytes())
        archive.writestr("mark.roi", outline(ROI_TYPE.POINT, [(3, 4)]).tobytes())
        archive.writestr("look.roi", roi(ROI_TYPE.LINE, subtype=ROI_SUBTYPE.ARROW, x2=9, stroke_width=4).tobytes())
        archive.writestr("__MACOSX/._b.roi", b"junk")
    with pytest.warns(UserWarning, match="point 'mark', arrow 'look'"):
        regions = read_regions(path)
    assert [item[1:] for item in regions] == [
        ("0010-0020", "", None),
        ("tumor-2", "tumor", 2),
        ("0001-0002", "Group 4", None),
    ]
    union = Rectangle(5, 10, 50, 20)
    assert np.array_equal(Descriptor().histogram(Sample(IMAGE, path)), Descriptor().histogram(Sample(IMAGE, union)))


@pytest.mark.parametrize(
    ("classification", "label", "color"),
    [
        ({"name": "Tumor", "color": [200, 0, 0]}, "Tumor", "#c80000"),
        ({"name": "Tumor", "colorRGB": -3670016}, "Tumor", "#c80000"),
        ({"names": ["Tumor", "Positive"]}, "Tumor: Positive", None),
        ({"name": "Positive", "parentClass": {"name": "Tumor"}}, "Tumor: Positive", None),
        ("Tumor", "Tumor", None),
        ({"name": "Region*"}, "", None),
    ],
)
def test_classifications(classification, label, color, tmp_path):
    annotations = reading.read_annotations(saved(tmp_path / "a.geojson", feature(classification=classification)))
    assert (annotations.regions[0].label, annotations.colors.get(label)) == (label, color)


def test_each_wrapping_gives_the_same(tmp_path):
    item = feature({"type": "MultiPolygon", "coordinates": [[square(0, 0, 10), square(2, 2, 3)], [square(20, 0, 2)]]})
    paths = [
        saved(tmp_path / f"{n}.geojson", content)
        for n, content in enumerate([item, [item], {"type": "FeatureCollection", "features": [item]}, item["geometry"]])
    ]
    (tmp_path / "a.geojson.gz").write_bytes(gzip.compress(paths[0].read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(paths[0], "a.geojson")
    for path in (*paths, tmp_path / "a.geojson.gz", tmp_path / "a.zip"):
        assert Sample(IMAGE, path).load().mask.sum() == 95


def test_an_ellipse_is_not_its_polygon(tmp_path):
    [(region, *_)] = read_regions(saved(tmp_path / "a.geojson", feature({"isEllipse": True})))
    assert np.array_equal(region.paint(BOX), Ellipse(2, 3, 10, 10).paint(BOX))


def test_annotations_come_before_detections(tmp_path):
    cells = [feature(objectType="cell"), feature(object_type="detection"), feature() | {"id": "PathCellObject"}]
    assert len(read_regions(saved(tmp_path / "cells.geojson", cells))) == 3
    path = saved(tmp_path / "a.geojson", feature(objectType="annotation", name="Area", childObjects=cells))
    with pytest.warns(UserWarning, match=r"detections \(3\)"):
        assert [item.name for item in read_regions(path)] == ["Area"]
    assert len(read_regions(path, objects="all")) == 4


def test_planes_become_the_pages_of_the_stack(tmp_path):
    stack = tmp_path / "stack.tif"
    tifffile.imwrite(stack, np.tile(IMAGE, (2, 5, 1, 1)), imagej=True, metadata={"axes": "TZYX"})
    items = [feature(objectType="annotation"), feature({"plane": {"c": -1, "z": 2, "t": 1}, "isEllipse": True})]
    path = saved(tmp_path / "a.geojson", items)
    assert [item.page for item in read_regions(path, stack)] == [0, 7]
    assert [Sample(stack, path, page).load().mask.sum() for page in (0, 7)] == [100, 80]
    with pytest.raises(ValueError, match="no region with an area on page 1"):
        Sample(stack, path, 1).load()
    with pytest.raises(ValueError, match="depth and in time"):
        read_regions(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.roi", b"Iout", "an ImageJ ROI: it is damaged"),
        ("a.roi", outline(ROI_TYPE.POLYGON, square(0, 0, 9)).tobytes()[:70], "damaged"),
        ("a.zip", b"PK", "a zip"),
        ("a.geojson", b'{"type": "Feature"', "GeoJSON: it is damaged"),
        ("a.geojson", b'{"shapes": []}', "no GeoJSON features"),
        ("a.geojson", b'{"type": "Polygon"}', "'coordinates' is missing"),
        ("a.geojson", b'{"type": "Polygon", "coordinates": [[[0, NaN]]]}', "pair of numbers"),
        ("a.geojson.gz", gzip.compress(b" " * 2000), "past the limit"),
    ],
    ids=range(8),
)
def test_bad_files(name, content, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TEXT_BYTES", 1000)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read_regions(tmp_path / name)


def test_regions_come_back_from_geojson(tmp_path):
    brush = Brush((Stroke(((10, 10), (50, 40)), 8), Stroke(((30, 25),), 3, True)))
    shapes = [Rectangle(-3, 2, 9, 9), Ellipse(5, 5, 31, 20), Polygon(((0, 0), (40, 30), (40, 0), (0, 30))), brush]
    path = tmp_path / "a.geojson"
    write_geojson(path, [(shape, 'µ "1"', "Tumor: 1+", 2) for shape in shapes], {"Tumor: 1+": "#0a0b0c"})
    regions, colors, _ = reading.read_annotations(path)
    assert colors == {"Tumor: 1+": "#0a0b0c"}
    for shape, (region, *facts) in zip(shapes, regions, strict=True):
        assert np.array_equal(region.paint(BOX.grown(9)), shape.paint(BOX.grown(9)))
        assert facts == ['µ "1"', "Tumor: 1+", 2]


@pytest.mark.parametrize("scale", [1, 4, 2.3])
def test_a_map_comes_back_from_valid_polygons(scale, tmp_path):
    labels = np.random.default_rng(2).choice([-1, 0, 2], (30, 40), p=[0.15, 0.65, 0.2])
    write_map_geojson(tmp_path / "a.geojson", labels, "abc", scale=scale, offset=(100, 7))
    rows, columns = (((np.arange(round(n * scale)) + 0.5) / scale + 1e-9).astype(int) for n in labels.shape)
    regions = read_regions(tmp_path / "a.geojson")
    assert [item.label for item in regions] == ["a", "c"]
    for (region, *_), number in zip(regions, (0, 2), strict=True):
        painted = region.paint(Box(0, len(rows), 0, len(columns)).moved(7, 100))
        assert np.array_equal(painted, labels[np.ix_(rows, columns)] == number)
        assert len(region.parts) == label_pieces(labels == number, connectivity=1).max()
        for part in region.parts:
            assert all(len(np.unique(ring, axis=0)) == len(ring) - 1 for ring in part)
            areas = [(ring[:-1, 0] * ring[1:, 1] - ring[1:, 0] * ring[:-1, 1]).sum() for ring in part]
            assert areas[0] > 0 > max(areas[1:], default=-1)


def test_classes_are_written_in_the_forms_that_qupath_takes(tmp_path):
    write_map_geojson(tmp_path / "a.geojson", np.array([[0, 1]]), ["a", "b"], {"a": "#ff0001"})
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert [item["properties"]["classification"] for item in features] == [{"name": "a", "color": [255, 0, 1]}, "b"]


def test_an_empty_map_and_a_wrong_one(tmp_path):
    write_map_geojson(tmp_path / "a.geojson", np.full((4, 4), -1), ["a"])
    assert read_regions(tmp_path / "a.geojson") == []
    with pytest.raises(ValueError, match="only 1 classes"):
        write_map_geojson(tmp_path / "a.geojson", np.ones((4, 4), int), ["a"])
