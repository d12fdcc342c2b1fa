import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt

from lbpstudio import Sample
from lbpstudio.images.regions import Brush, Ellipse, Polygon, Rectangle
from lbpstudio.workspace import edits
from tests.gui.driver import LEFT


@pytest.fixture
def mosaic_app(app):
    app.command("samples.mosaic.png")
    return app


def shapes(app):
    return [region.sample.mask for region in app.workspace.project.regions]


def test_each_tool_draws_and_a_drag_is_one_step_to_undo(mosaic_app, qtbot):
    app, canvas = mosaic_app, mosaic_app.viewer.image.canvas
    app.draw("rectangle", (20, 20), (60, 60), (120, 100))
    app.draw("ellipse", (220, 230), (350, 370))
    app.draw("brush", (40, 300), (60, 400), (90, 480))
    for corner in ((400, 400), (500, 420), (440, 500)):
        app.draw("polygon", corner) if corner == (400, 400) else app.drag(canvas, corner)
    qtbot.keyClick(canvas, Qt.Key.Key_Return)
    assert list(map(type, shapes(app))) == [Rectangle, Ellipse, Brush, Polygon]
    assert tuple(vars(shapes(app)[0]).values()) == pytest.approx((20, 20, 100, 80), abs=3)
    assert app.chip("regions").model.rowCount() == 4
    for left in (3, 2, 1, 0):
        app.command("undo")
        assert len(shapes(app)) == left
    app.command("redo")
    assert len(shapes(app)) == 1


def test_the_panels_follow_a_region_while_it_is_dragged(mosaic_app, qtbot):
    app, canvas = mosaic_app, mosaic_app.viewer.image.canvas
    app.draw("rectangle", (20, 20), (120, 120))
    before, scale = app.histogram.result.shares, app.scale.result.estimate.scale
    app.viewer.tool_bar.choices["select"].click()
    app.drag(canvas, (70, 70), (290, 300), release=False)
    (moved,) = shapes(app)
    assert (moved.x, moved.y) == pytest.approx((240, 250), abs=4)
    expected = app.workspace.descriptor.histogram(Sample(app.workspace.current.sample.path, moved))
    assert np.array_equal(app.histogram.result.shares, expected)
    assert not np.allclose(before, expected)
    assert app.scale.result.estimate.scale != scale
    qtbot.mouseRelease(canvas.viewport(), LEFT)


def test_a_label_image_becomes_references(mosaic_app, tmp_path):
    app, labels = mosaic_app, np.zeros((512, 512), np.uint8)
    labels[10:100, 50:300], labels[300:500, 10:100] = 3, 7
    tifffile.imwrite(tmp_path / "labels.tif", labels)
    tifffile.imwrite(tmp_path / "small.tif", labels[:200])
    app.window.opener.open_regions(tmp_path / "labels.tif")
    app.settle()
    assert [label for _, label in app.workspace.references] == ["Label 3", "Label 7"]
    expected = app.workspace.descriptor.histogram(app.workspace.current.sample.path, labels == 7)
    assert np.allclose(app.histogram.result.shares, expected)
    app.window.opener.open_regions(tmp_path / "small.tif")
    app.settle()
    assert "shape" in app.window.banner.notice.text()


def test_a_bar_is_hatched_reported_and_put_back(app, tmp_path, photographs):
    image = np.vstack([photographs["gravel"], np.zeros((60, 512), np.uint8)])
    tifffile.imwrite(tmp_path / "a.tif", image, imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    app.drop(tmp_path / "a.tif")
    assert "information bar left out (60 rows), 0.25 µm a pixel" in app.viewer.image.facts.text()
    assert app.viewer.image.canvas.hatching.isVisible()
    assert "µm" in app.scale.caption.text()
    app.chip("preparation").background.click()
    app.settle()
    assert app.viewer.image.result.pixels.mask is None
    app.type(app.chip("preparation").crop[1], "60", enter=True)
    app.type(app.chip("preparation").pixel_size, "500 nm", enter=True)
    assert app.viewer.image.facts.text() == "512×512, 8-bit, 0.5 µm a pixel"


def test_channels_are_chosen_for_the_whole_set(tissue_app):
    app = tissue_app
    app.workspace.show(app.workspace.images[0])
    app.choose(app.chip("preparation").channel, "hematoxylin, eosin")
    assert len(app.histogram.result.shares) == 20
    assert app.class_card.result.row.is_reference
    app.choose(app.histogram.mode, "whole")


def test_known_pixel_sizes_reach_areas_and_comparisons(app, tmp_path, photographs):
    for name, count in (("a.tif", 4), ("b.tif", 2)):
        tifffile.imwrite(
            tmp_path / name, photographs["gravel"], imagej=True, resolution=(count, count), metadata={"unit": "um"}
        )
    app.drop(tmp_path / "a.tif", tmp_path / "b.tif")
    edits.add_regions(app.workspace, [edits.region_of(app.workspace.current, Rectangle(10, 10, 80, 40), "")])
    app.settle()
    assert app.histogram.caption.text() == "Region 1, 200 µm²"
    app.workspace.show(app.workspace.images[0])
    app.workspace.pin()
    app.workspace.show(app.workspace.images[1])
    app.bring_up("comparison")
    assert [side.labels.shape for side in app.comparison.result.sides] == [(256, 256), (512, 512)]


def test_a_file_of_unrelated_channels_shows_them_all_and_analyzes_one(app, tmp_path, texture):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([texture, ~texture]), imagej=True, metadata={"axes": "CYX"})
    app.drop(tmp_path / "a.tif")
    assert app.viewer.image.result.shades.shape == (*texture.shape, 3)
    assert np.array_equal(app.viewer.image.result.pixels.grey, texture)
    app.choose(app.viewer.stack.channel, "1")
    assert np.array_equal(app.viewer.image.result.pixels.grey, ~texture)
