import nibabel
import numpy as np
import pytest
import tifffile
from PySide6.QtCore import QRectF

from lbpstudio import Descriptor, Sample
from lbpstudio.images.stains import as_stains
from lbpstudio.project.project_file import load_project, save_project
from lbpstudio.workspace import slide_views
from tests.slides import write_slide


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    return write_slide(tmp_path_factory.mktemp("slides") / "slide.svs", 8192)


@pytest.fixture
def opened(app, slide):
    app.workspace.project.preparation["resolution"] = 8
    app.drop(slide)
    return app


def choose_resolution(app, text, page="explore"):
    app.type(app.chip("preparation", page).resolution.lineEdit(), text, enter=True)


def test_a_slide_is_seen_in_full_detail_and_analyzed_at_its_resolution(opened, slide, tmp_path):
    app, card = opened, opened.viewer.image
    assert (card.canvas.shape, card.canvas.pixel_size, app.viewer.map.result.shape) == ((8192, 8192), 0.5, (512, 512))
    assert app.window.page.chips["preparation"].text() == "Grey · 8 µm a pixel"
    app.draw("rectangle", (3000, 3000), (4000, 4200))
    region = app.workspace.region.sample.mask
    assert region.bounds == pytest.approx((3000, 4200, 3000, 4000), abs=40)

    choose_resolution(app, "4")
    assert app.workspace.region.sample.mask == region
    assert np.allclose(app.histogram.result.shares, Descriptor().histogram(Sample(slide, region, resolution=4)))
    save_project(app.workspace.project, tmp_path / "a.lbpstudio")
    assert {entry.sample.resolution for entry in load_project(tmp_path / "a.lbpstudio").entries} == {4}

    card.canvas.box.setRange(QRectF(4100, 4100, 100, 100))
    app.wait(lambda: card.detail.layer.isVisible() and card.detail.layer._source[-1] == 1)
    shades, _, top, left, _ = card.detail.layer._source
    stored = tifffile.imread(slide)[int(top) : int(top) + 99, int(left) : int(left) + 99]
    assert np.array_equal(shades[:99, :99], stored)


def test_a_large_slide_is_mapped_in_view_and_exported_whole(opened, tmp_path, monkeypatch):
    app = opened
    for name, value in {"INTERACTIVE": 1 << 16, "_PART_SIDE": 192, "_PART_GRID": 64}.items():
        monkeypatch.setattr(slide_views, name, value)
    app.bring_up("texture_map")
    for name, x in (("Texture 1", 3000), ("Texture 2", 5200)):
        app.classes.choose(name)
        app.drag(app.texture_map.canvas, (x, 3000), (x, 5000))
    assert all(region.sample.mask.strokes[0].radius > 50 for region in app.workspace.project.regions)
    view = app.texture_map.result
    assert (view.texture_map.labels.shape, view.frame[1:]) == ((128, 128), (3072, 3072, 16))
    app.save_as(tmp_path / "map.tif", app.window.page.export.click)
    labels = tifffile.imread(tmp_path / "map.tif")
    assert (labels.shape, labels[0, 0], labels[256, 150], labels[256, 360]) == ((512, 512), 0, 1, 2)


def test_sliders_move_through_a_stack_and_regions_stay_with_their_page(app, tmp_path):
    stack = np.random.default_rng(0).integers(0, 4000, (2, 5, 2, 64, 64), np.uint16)
    tifffile.imwrite(tmp_path / "a.ome.tif", stack, metadata={"axes": "TZCYX", "Channel": {"Name": ["DAPI", "GFP"]}})
    app.drop(tmp_path / "a.ome.tif")
    bar, (time, depth) = app.viewer.stack, (one.slider for one in app.viewer.stack.sliders)
    assert app.window.page.chips["preparation"].text() == "DAPI"
    assert np.array_equal(app.viewer.image.result.pixels.grey, stack[0, 2, 0])
    app.draw("rectangle", (10, 10), (40, 40))
    time.setValue(1)
    depth.setValue(4)
    app.settle()
    app.choose(bar.channel, "1")
    assert np.array_equal(app.viewer.image.result.pixels.grey, stack[1, 4, 1])
    assert [entry.name for entry in app.workspace.images] == ["a.ome.tif", "a.ome.tif [2]"]
    assert not app.workspace.regions_on_show
    time.setValue(0)
    depth.setValue(2)
    app.settle()
    assert len(app.workspace.regions_on_show) == 1
    app.click(bar.all_pages)
    assert sorted(entry.name for entry in app.workspace.images) == [f"a.ome.tif [{page}]" for page in range(10)]


def test_opening_a_stack_is_undone_in_one_step(app, tmp_path, texture):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([texture, ~texture]))
    app.drop(tmp_path / "a.tif")
    app.workspace.undo()
    app.settle()
    assert not app.workspace.images


def test_stains_are_chosen_or_typed(opened):
    card = opened.chip("preparation")
    opened.choose(card.channel, "dab")
    opened.choose(card.stains, "h-dab")
    assert opened.workspace.current.sample.stains == as_stains("h-dab")
    assert card.stains.currentText() == "H-DAB"
    opened.type(card.stains.lineEdit(), "hematoxylin=0.6,0.7,0.3 dab=0.3,0.5,0.8", enter=True)
    assert opened.workspace.current.sample.stains.dab == (0.3, 0.5, 0.8)


def test_each_scene_has_its_own_axes_and_channels(app, tmp_path, texture):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as writer:
        writer.write(np.stack([texture, ~texture]), metadata={"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}})
        writer.write(np.stack([texture // n for n in range(2, 7)]), metadata={"axes": "ZYX"})
    app.drop(tmp_path / "a.ome.tif")
    app.viewer.stack.sliders[0].slider.setValue(1)
    app.settle()
    assert [one.label.text() for one in app.viewer.stack.sliders] == ["Scene", "Slice"]
    assert np.array_equal(app.viewer.image.result.pixels.grey, texture // 2)


def test_ct_is_shown_in_a_fixed_window_whatever_its_extremes(app, tmp_path):
    values = np.repeat(np.array([-3024, -1000, -250, 500, 3000], np.int16), 8 * 40).reshape(40, 40, 1)
    nibabel.save(nibabel.Nifti1Image(values.repeat(3, axis=2), np.eye(4)), tmp_path / "ct.nii.gz")
    app.drop(tmp_path / "ct.nii.gz")
    assert np.unique(app.viewer.image.result.shades).tolist() == [0, 127, 255]
    nibabel.save(nibabel.Nifti1Image(values.repeat(3, axis=2) - 3001, np.eye(4)), tmp_path / "inverted.nii.gz")
    app.drop(tmp_path / "inverted.nii.gz")
    assert len(np.unique(app.viewer.image.result.shades)) == 5
