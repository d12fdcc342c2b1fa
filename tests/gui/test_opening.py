"""What the window says and asks when folders and lists are opened."""

import numpy as np
import pytest
from PIL import Image

from lbpstudio.project.project_file import save_project


@pytest.fixture
def make(tmp_path, photographs):
    def write(*names):
        for n, name in enumerate(names):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            mask = np.pad(np.full((40, 40), 255, np.uint8), 20)
            Image.fromarray(mask if "_mask" in name else photographs["grass"][40 * n :][:80, :80]).save(tmp_path / name)

    return write


def classes(app):
    return [label for _, label in app.workspace.project.labelled]


def test_a_split_is_shown_and_its_masks_apply_at_a_click(app, make, tmp_path):
    make(*(f"set/{part}/{name}" for part in ("train", "test") for name in ("a/1.png", "a/1_mask.png", "b/1.png")))
    app.drop(tmp_path / "set")
    banner, workspace = app.window.banner, app.workspace
    assert banner.isVisible()
    assert "2 classes (a, b) from the folders" in banner.notice.text()
    assert (len(workspace.references), workspace.project.splitter.kind) == (2, "test")
    app.click(banner.buttons[0])
    app.bring_up("viewer")
    assert app.viewer.image.result.pixels.mask.sum() == 40 * 40
    assert workspace.references[0].entry.sample.mask.endswith("1_mask.png")
    assert "2 masks applied" in workspace.project.notes[0]
    for title in ("texture_map", "score", "comparison", "viewer", "scale", "classes"):
        app.bring_up(title)
    app.draw("rectangle", (25, 25), (55, 55))
    assert len(workspace.project.regions) == 1
    assert "Unexpected" not in banner.notice.text()


def test_two_readings_are_asked_about(app, make, tmp_path):
    make("set/ash/dry/1.png", "set/ash/wet/1.png", "set/oak/dry/1.png", "set/oak/wet/1.png")
    app.drop(tmp_path / "set")
    assert not app.workspace.images
    app.dialog().answers["second-folder"].click()
    app.accept()
    assert classes(app) == ["dry", "wet", "dry", "wet"]


def test_a_list_of_references_informs_the_open_images(app, make, tmp_path):
    make("set/tumor/1.png", "set/tumor/2.png", "set/stroma/3.png", "lists/a_mask.png", "week2/IMG_0001.jpg")
    (tmp_path / "lists" / "list.csv").write_text("file,class,patient,mpp,mask\n1.png,Tumor,P1,0.5,a_mask.png")
    app.drop(tmp_path / "set")
    app.window.opener.open_references([tmp_path / "lists" / "list.csv"])
    app.settle()
    app.accept()
    [(entry, label)] = app.workspace.references
    assert entry is app.workspace.images[1]
    assert (label, entry.sample.group, entry.sample.pixel_size) == ("tumor", "P1", 0.5)
    assert entry.sample.mask.endswith("a_mask.png")
    app.drop(tmp_path / "week2")
    assert classes(app) == ["stroma", "tumor", "tumor", ""]


def test_a_project_opens_without_its_suffix(app, make, tmp_path):
    make("set/a/1.png", "set/b/1.png")
    app.drop(tmp_path / "set")
    save_project(app.workspace.project, tmp_path / "study v1.2")
    app.drop(tmp_path / "study v1.2")
    assert (app.workspace.path, classes(app)) == (tmp_path / "study v1.2", ["a", "b"])
