import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from lbpstudio import Descriptor, Sample, TextureClassifier, read_dataset
from lbpstudio.experiments.segment import segment
from lbpstudio.images.regions import Brush, Ellipse, Polygon, Rectangle, Stroke
from lbpstudio.images.sample import slide_image
from lbpstudio.images.slides import Slide
from lbpstudio.models.maps import slides
from lbpstudio.models.maps.features import tiles_of
from lbpstudio.models.maps.pixel_model import PixelModel, map_spec
from lbpstudio.project.entries import LabelledImage
from lbpstudio.runtime.tasks import Cancelled, Task
from tests.slides import tissue_at, write_slide

SIDE = 8192
STROKES = {"gravel": ((2500, 3000), (3000, 5000)), "grass": ((5000, 3000), (5500, 5000))}


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    return write_slide(tmp_path_factory.mktemp("slides") / "slide.svs", SIDE)


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    return write_slide(tmp_path_factory.mktemp("slides") / "huge.svs")


def painted(path, **preparation):
    dataset = read_dataset(path, **preparation)
    entry = dataset.images[0].entry
    references = (
        LabelledImage(replace(entry.amended(mask=Brush((Stroke(points, 150),))), region=number), name)
        for number, (name, points) in enumerate(STROKES.items(), 1)
    )
    return replace(dataset, references=tuple(references))


@pytest.fixture(scope="module")
def model(slide):
    samples = [entry.sample for entry, _ in painted(slide, resolution=8).references]
    return PixelModel.fit(samples, list(STROKES), np.arange(2), map_spec(samples))


def test_slides_that_are_read_together_get_one_resolution(slide, huge):
    def resolutions(*arguments, **options):
        dataset = read_dataset(*arguments, needs_classes=False, **options)
        return {entry.sample.known_pixel_size for entry, _ in (*dataset.images, *dataset.references)}

    assert resolutions(slide) == {1}
    assert resolutions([slide, huge]) == {8}
    assert resolutions([slide, huge], resolution=3) == {3}
    assert resolutions(slide, resolution=0.1) == {0.5}


def test_a_resolution_leaves_other_images_alone(tmp_path, texture):
    tifffile.imwrite(tmp_path / "a.tif", texture)
    assert np.array_equal(Sample(tmp_path / "a.tif", pixel_size=1, resolution=4).load().grey, texture)


@pytest.mark.parametrize("resolution", [2, 3.3])
@pytest.mark.parametrize(
    "region",
    [
        Rectangle(30_000, 20_000, 900, 700),
        Ellipse(30_000, 20_000, 900, 700),
        Polygon(((30_000, 20_000), (31_000, 20_000), (30_000, 20_800))),
        Brush((Stroke(((30_000, 20_000), (31_000, 20_500)), 150),)),
    ],
)
def test_a_region_keeps_its_area_at_any_resolution(huge, region, resolution):
    area = Sample(huge, region, resolution=resolution).load(0).mask.sum() * resolution**2
    assert area == pytest.approx(region.paint(region.bounds).sum() * 0.5**2, rel=0.03)


def test_a_pixel_is_the_same_in_every_part(slide):
    whole = Sample(slide, resolution=5.3).load()
    part = Sample(slide, resolution=5.3, crop=(3001, 1000, 5003, 500)).load()
    (top, left), (rows, columns) = part.origin, part.grey.shape
    assert np.array_equal(part.grey, whole.grey[top : top + rows, left : left + columns])


def test_tiles_give_the_untiled_map_and_glass_is_not_read(slide, model, monkeypatch):
    sample = model.convert(Sample(slide, resolution=8))
    marks = model.examples.paintings[0].marks
    untiled = model.mapper().map(sample.load(), marks)
    monkeypatch.setattr(slides, "tiles_of", lambda shape, side: tiles_of(shape, 128))
    tiled = model.texture_map(sample)
    assert np.array_equal(tiled.labels, untiled.labels)
    assert np.array_equal(tiled.unlike, untiled.unlike)

    monkeypatch.setattr(Slide, "_read_on_grid", None)
    corner = slide_image(replace(sample, crop=(0, SIDE - 900, 0, SIDE - 900)))
    assert (slides.map_slide(model.mapper(), corner).labels == -1).all()


def test_too_fine_a_map_is_refused_and_a_long_one_can_be_cancelled(huge, model):
    with pytest.raises(ValueError, match=r"30,000 × 30,000 pixels, and the limit is 230,000,000\. Choose 2 µm"):
        model.texture_map(Sample(huge, resolution=1))
    mapper, task = model.mapper(), Task(lambda: setattr(task, "cancelled", task.progress[1] > 0))
    with pytest.raises(Cancelled), task.running():
        slides.map_slide(mapper, slide_image(model.convert(Sample(huge, resolution=4))))
    assert task.progress[1] > 1


def test_outputs_are_in_true_micrometers_and_in_the_slides_coordinates(slide, tmp_path):
    dataset, region = painted(slide, resolution=8, crop=(1024, 0, 1600, 0)), Rectangle(3200, 3200, 1600, 800)
    maps = segment(dataset, TextureClassifier.preset().settings, folder=tmp_path, regions=region, geojson=True)
    rows = [dict(zip(maps.table.header, row, strict=True)) for row in maps.table.rows]
    assert {row["region_area_um2"] for row in rows} == {800 * 400}
    labels = tifffile.imread(tmp_path / "slide.svs.labels.tif")
    assert [row["area_um2"] for row in rows] == [8**2 * (labels == row["label"]).sum() for row in rows]
    assert Sample(tmp_path / "slide.svs.labels.tif").known_pixel_size == pytest.approx(8)
    features = json.loads((tmp_path / "slide.svs.map.geojson").read_text())["features"]
    corners = np.concatenate([feature["geometry"]["coordinates"][0] for feature in features])
    assert (*corners.min(axis=0), *corners.max(axis=0)) == (3200, 3200, 4800, 4000)


def test_a_saved_model_brings_its_resolution(slide, tmp_path):
    samples = [entry.sample for entry, _ in painted(slide, resolution=8).references]
    TextureClassifier(Descriptor()).fit(samples, list(STROKES)).save(tmp_path / "a.lbpmodel")
    loaded = TextureClassifier.load(tmp_path / "a.lbpmodel")
    texture_map = loaded.texture_map(read_dataset(slide).images[0].entry.sample)
    assert (texture_map.pixel_size, texture_map.labels.shape) == (8, (512, 512))
    assert np.array_equal(loaded.texture_map(slide).labels, texture_map.labels)
    middles = np.arange(512) * 16 + 8
    truth = tissue_at(middles[:, None], middles, SIDE)
    assert (np.array(texture_map.classes)[texture_map.labels] == np.array(["", *STROKES])[truth])[
        truth > 0
    ].mean() > 0.85
    assert list(loaded.predict([replace(sample, resolution=2) for sample in samples])) == list(STROKES)
