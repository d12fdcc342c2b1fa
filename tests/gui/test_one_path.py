"""Each workflow gives the same table in the window, on the command line and in Python, on an awkward project."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from lbpstudio import Descriptor, TextureClassifier, TextureFeatures, read_dataset
from lbpstudio.cli.commands import app as command_line
from lbpstudio.experiments.classify import classify
from lbpstudio.experiments.evaluate import evaluate
from lbpstudio.experiments.features import features
from lbpstudio.experiments.scale import scale
from lbpstudio.experiments.segment import segment
from lbpstudio.experiments.sweep import Grid, sweep
from lbpstudio.images.regions import Ellipse, Rectangle
from lbpstudio.workspace import edits


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def study(app, tmp_path, photographs):
    """Three classes from four patients, with information bars, regions and a broken reference."""
    for name, photograph in photographs.items():
        (tmp_path / "set" / name).mkdir(parents=True)
        for patient, (top, left) in enumerate([(0, 0), (0, 256), (256, 0), (256, 256)]):
            tile = photograph[top : top + 200, left : left + 240]
            barred = np.pad(tile, ((0, 40), (0, 0))) if patient % 2 else tile
            Image.fromarray(barred).save(tmp_path / "set" / name / f"patient{patient}.png")
    broken = tmp_path / "set" / "grass" / "patient0 again.png"
    shutil.copy(tmp_path / "set" / "grass" / "patient0.png", broken)
    broken.write_bytes(broken.read_bytes()[:300])
    app.drop(tmp_path / "set")
    workspace = app.workspace
    workspace.adopt(TextureClassifier(Descriptor(radius=(1, 3)), "chi2").settings)
    workspace.set_splitter(folds=4, groups="pattern", pattern=r"patient(\d)")
    edits.add_references(workspace, [image for image in workspace.project.labelled if "patient0" in image.entry.name])
    shapes = (Ellipse(20, 20, 120, 100), "brick"), (Rectangle(9, 9, 70, 70), "")
    edits.add_regions(workspace, [edits.region_of(workspace.images[1], *shape) for shape in shapes])
    app.save_as(tmp_path / "study", lambda: app.command("project.save"))
    return tmp_path / "study.lbpstudio"


def test_every_workflow_gives_one_table(app, study, tmp_path):
    exporter, settings, dataset = app.window.exporter, app.workspace.settings, read_dataset(study)

    def command(name, output):
        outcome = CliRunner().invoke(command_line, [name, str(study), "-o", str(tmp_path / output)])
        assert outcome.exit_code == 1, outcome.output
        assert "patient0 again.png: it is in PNG format, but is damaged" in outcome.output
        return outcome.output

    for name, export, result in (
        ("features", exporter.features, features(dataset, settings)),
        ("classify", exporter.results, classify(dataset, settings)),
        ("scale", exporter.scales, scale(dataset)),
    ):
        app.save_as(tmp_path / f"{name}-window.csv", export)
        assert "patient0 again.png" in app.window.banner.notice.text()
        assert "information bar" in command(name, f"{name}-command.csv")
        result.save(tmp_path / f"{name}-python.csv")
        window, *others = (table(tmp_path / f"{name}-{front}.csv") for front in ("window", "command", "python"))
        assert others == [window, window]
        assert [row["group"] for row in window] == list("011123" + "0123" * 2)
        assert [row["region"] for row in window[:4]] == ["", "", "Region 1", "Region 2"]

    app.bring_up("methods")
    app.save_as(tmp_path / "window.html", app.methods.export.click)
    result = evaluate(dataset, settings, app.workspace.project.splitter)
    result.save(tmp_path / "python")
    assert app.score.study.summary == result.summary in command("evaluate", "command")
    assert "4 groups kept whole" in result.summary
    for name in ("predictions.csv", "confusion.csv", "classes.csv"):
        window, *others = (table(tmp_path / folder / name) for folder in ("window.html.files", "command", "python"))
        assert others == [window, window]

    app.bring_up("texture_map")
    app.save_as(tmp_path / "map.tif", app.window.page.export.click)
    command("segment", "maps-command")
    segment(dataset, settings, folder=tmp_path / "maps-python")
    areas = table(tmp_path / "maps-command" / "areas.csv")
    assert areas == table(tmp_path / "maps-python" / "areas.csv")
    assert table(tmp_path / "map.tif.areas.csv") == [row for row in areas if row["file"] == app.workspace.current.where]

    app.bring_up("sweep")
    app.click(app.sweep.run)
    grid = Grid([Descriptor(name) for name in ("lbp", "ltp", "clbp")], [1, 2, 3], ["chi2", "hellinger"])
    assert app.sweep.result.table == sweep(dataset, settings, grid).table


def test_the_estimators_give_the_workflows_numbers(app, study):
    dataset, settings = read_dataset(study), app.workspace.settings
    result = classify(dataset, settings)
    samples = [row.entry.sample for row in result.predictions if not row.error]
    references, classes = zip(*((entry.sample, label) for entry, label in result.dataset.references), strict=True)
    model = TextureClassifier(**vars(settings)).fit(references, classes)
    assert model.class_distances(samples).min(axis=1).tolist() == [row[2] for row in result.table.rows]
    assert np.array_equal(
        TextureFeatures(settings.descriptor).fit_transform(samples), features(dataset, settings).values
    )
