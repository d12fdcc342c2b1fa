"""Annotation files beside images, in class lists and in projects."""

import csv

import numpy as np
import pytest
import tifffile
from PIL import Image
from roifile import ROI_TYPE, ImagejRoi
from typer.testing import CliRunner

from lbpstudio import read_dataset
from lbpstudio.cli.commands import app
from lbpstudio.images.annotations import write_geojson
from lbpstudio.images.regions import Rectangle, Shape
from lbpstudio.project.project import Project
from lbpstudio.project.project_file import load_project, save_project

LEFT, RIGHT = Rectangle(0, 0, 60, 64), Rectangle(68, 0, 60, 64)


def image(path, seed=0):
    path.parent.mkdir(exist_ok=True, parents=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (64, 128), np.uint8)
    pixels[:, 64:] = pixels[:1, 64:]
    Image.fromarray(pixels).save(path)
    return path


def annotated(path, seed=0):
    write_geojson(image(path, seed).with_suffix(".geojson"), [(LEFT, "", "noise"), (RIGHT, "Edge", "stripes")])
    return path


def cells(path, *names, page=0):
    for name in names:
        ImagejRoi(roitype=ROI_TYPE.OVAL, right=30, bottom=30, name=name, position=page).tofile(path)


def listing(images):
    return [(entry.caption, label) for entry, label in images]


def test_regions_bear_the_classes(tmp_path):
    path = annotated(tmp_path / "slide1.png")
    image(tmp_path / "slide2.png")
    (tmp_path / "slide2.json").write_text('{"scanner": 1}\n{"scanner": 2}')
    regions = [("slide1.png: noise 1", "noise"), ("slide1.png: Edge", "stripes")]
    for paths in (tmp_path, sorted(tmp_path.iterdir())):
        dataset = read_dataset(paths)
        assert listing(dataset.images) == [("slide1.png", ""), *regions, ("slide2.png", "")]
        assert not dataset.problems
    assert listing(read_dataset(tmp_path, references=path).references) == regions


@pytest.mark.parametrize("name", ["a.roi", "a.zip", "A_RoiSet.zip", "a.png.roi", "rois/a.zip"])
def test_regions_of_one_kind_take_their_images_class(name, tmp_path):
    image(tmp_path / "control" / "b.png")
    (image(tmp_path / "treated" / "a.png").parent / name).parent.mkdir(exist_ok=True)
    cells(tmp_path / "treated" / name, "cell 1")
    assert listing(read_dataset(tmp_path).images) == [("b.png", "control"), ("a.png", ""), ("a.png: cell 1", "treated")]
    masked = read_dataset(tmp_path, masks=True).images
    assert listing(masked) == [("b.png", "control"), ("a.png", "treated")]
    assert masked[1].entry.sample.load().mask.sum() == 716


def test_a_class_list_gives_masks_classes_and_groups(tmp_path):
    annotated(tmp_path / "a.png"), annotated(tmp_path / "b.png")
    (tmp_path / "list.csv").write_text("path,class,patient,roi\na.png,x,1,a.geojson\nb.png,y,2,\n")
    images = read_dataset(tmp_path / "list.csv").images
    assert listing(images) == [("a.png", "x"), ("b.png", ""), ("b.png: noise 1", "y"), ("b.png: Edge", "y")]
    assert images[0].entry.sample.load().mask.sum() == 2 * 60 * 64
    assert images[3].entry.sample.group == "2"


def test_regions_lie_on_their_pages(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 40, 40), np.uint8))
    cells(tmp_path / "a.zip", "cell", page=3)
    assert [entry.caption for entry, _ in read_dataset(tmp_path).images] == ["a.tif [2]", "a.tif [2]: cell"]


def test_a_selection_named_after_its_image_gives_no_class(tmp_path):
    for folder, name in (("oak", "first"), ("ash", "second")):
        cells(image(tmp_path / folder / f"{name}.png").with_suffix(".roi"), name)
    assert [label for entry, label in read_dataset(tmp_path).images if entry.region] == ["ash", "oak"]


def test_a_damaged_file_is_a_problem(tmp_path):
    image(tmp_path / "a.png").with_suffix(".geojson").write_text("[{")
    assert "a.geojson as GeoJSON" in read_dataset(tmp_path).problems[0]


def test_annotations_train_a_map(tmp_path):
    annotated(tmp_path / "a.png")
    arguments = ["segment", image(tmp_path / "b.png", 1), "-r", tmp_path / "a.png", "--window", "16"]
    outcome = CliRunner().invoke(app, list(map(str, [*arguments, "-o", tmp_path / "out"])))
    assert outcome.exit_code == 0, outcome.output
    rows = csv.DictReader((tmp_path / "out" / "areas.csv").read_text().splitlines())
    assert {row["class"]: float(row["share"]) for row in rows} == pytest.approx(
        {"noise": 0.5, "stripes": 0.5}, abs=0.08
    )


def test_a_project_keeps_shapes_and_stains(tmp_path):
    whole, region, _ = (entry for entry, _ in read_dataset(annotated(tmp_path / "a.png"), stains="h-dab").images)
    region = region.amended(mask=Shape(np.random.default_rng(0).uniform(0, 60, (2, 2, 5, 2))))
    save_project(Project((whole,), (region,), preparation={"stains": whole.sample.stains}), tmp_path / "a.lbpstudio")
    project = load_project(tmp_path / "a.lbpstudio")
    assert project.regions[0].sample.key == region.sample.key
    assert project.preparation["stains"] == str(whole.sample.stains)
