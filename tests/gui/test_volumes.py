import csv

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from lbpstudio import read_dataset
from lbpstudio.experiments.measure import measure
from lbpstudio.gui.window import PAGES
from tests.cli.test_volume_commands import write


@pytest.fixture
def scans(tmp_path, rng):
    """Two classes that differ only along z."""
    mask = np.zeros((16, 40, 40), np.int16)
    mask[2:7, 5:35, 5:35] = 1
    for name, blur in (("control", 0.3), ("treated", 2)):
        for number in range(5):
            values = gaussian_filter(rng.normal(size=mask.shape), (blur, 1, 1))
            write(tmp_path / "scans" / name / f"{name}{number}.nii.gz", (200 * values / values.std()).astype(np.int16))
            write(tmp_path / "scans" / name / f"{name}{number}_mask.nii.gz", mask)
    return tmp_path / "scans"


def test_several_scans_open_as_volumes_in_every_workspace(app, scans, tmp_path):
    app.drop(scans)
    assert [entry.sample.dimensions for entry in app.workspace.images] == [3] * 10
    said = {}
    for page in PAGES:
        app.window.go(page.id)
        app.settle()
        said |= {view.title.text(): view.message for view in app.window.live_views if view.isVisible()}
        assert not [message for message in said.values() if "Unexpected" in message or "2-D" in message]
    assert app.viewer.image.result.pixels.mask.sum() == 900
    assert app.viewer.map.result.values.shape == (40, 40)
    assert "slice by slice" in app.texture_map.message
    assert app.score.study.evaluation.accuracy == 1
    page = app.window.go("measure")
    for name in page.view.buttons:
        app.click(page.view.buttons[name])
        assert not [view.message for view in app.window.live_views if view.isVisible() and "Unexp" in view.message]
    app.click(page.view.buttons["table"])
    app.save_as(tmp_path / "window.csv", page.export.click)
    measure(read_dataset(scans)).save(tmp_path / "python.csv")
    window, python = (
        list(csv.reader((tmp_path / f"{name}.csv").read_text().splitlines())) for name in ("window", "python")
    )
    assert window == python
    assert len(window) == 11


def test_a_lone_scan_opens_by_slices_and_the_way_can_be_changed(app, scans):
    app.drop(scans / "control" / "control0.nii.gz")
    assert app.workspace.current.sample.page == 8
    app.command("scans.volumes")
    assert [(entry.sample.dimensions, entry.sample.page) for entry in app.workspace.images] == [(3, None)]
    app.command("scans.slices")
    assert [entry.sample.dimensions for entry in app.workspace.images] == [2]
    app.command("undo")
    assert [entry.sample.dimensions for entry in app.workspace.images] == [3]
