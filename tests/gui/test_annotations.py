import shutil

import numpy as np

from lbpstudio.images.annotations import read_regions, write_geojson
from lbpstudio.images.regions import Rectangle, Shape
from lbpstudio.project.bundled import bundled
from lbpstudio.project.project_file import load_project, save_project

FRAME = Shape([[[(20, 280), (140, 280), (140, 480), (20, 480)], [(60, 340), (100, 340), (100, 400), (60, 400)]]])
EXAMPLES = [(Rectangle(150, 15, 200, 100), "Top", "brick"), (FRAME, "Left", "grass")]


def test_a_dropped_file_teaches_the_map_and_is_exported_again(app, tmp_path):
    app.command("samples.mosaic.png")
    app.bring_up("texture_map")
    write_geojson(tmp_path / "a.geojson", [*EXAMPLES, (Rectangle(900, 0, 9, 9), "Far", "grass")], {"brick": "#aa0000"})
    for _ in range(2):
        app.drop(tmp_path / "a.geojson")
    assert "Outside the image or on other pages: 1" in app.window.banner.notice.text()
    assert [(entry.title, label) for entry, label in app.workspace.references] == [("Top", "brick"), ("Left", "grass")]
    assert app.texture_map.colors[0] == "#aa0000"
    assert app.texture_map.result.texture_map.labels[[50, 480], [450, 300]].tolist() == [0, 1]
    app.save_as(tmp_path / "b.geojson", app.window.exporter.regions)
    _, (region, name, label, _) = read_regions(tmp_path / "b.geojson")
    assert (name, label) == ("Left", "grass")
    assert np.array_equal(region.paint(FRAME.bounds), FRAME.paint(FRAME.bounds))


def test_annotations_beside_an_image_become_its_regions(app, tmp_path):
    shutil.copy(bundled("samples", "mosaic.png"), tmp_path / "wall.png")
    cells = [(Rectangle(200 + 5 * (n % 50), 200 + 5 * (n // 50), 4, 4), "", "") for n in range(300)]
    write_geojson(tmp_path / "wall.geojson", [*EXAMPLES, *cells])
    for _ in range(2):
        app.drop(tmp_path / "wall.png")
    project = app.workspace.project
    assert (len(project.images), len(project.regions), len(project.references)) == (1, 302, 2)
    assert sum(item.isVisible() for item in app.viewer.image.editor._items) == 3
    save_project(project, tmp_path / "p.lbpstudio")
    stored = load_project(tmp_path / "p.lbpstudio").regions
    assert [entry.sample.mask for entry in stored] == [entry.sample.mask for entry in project.regions]
