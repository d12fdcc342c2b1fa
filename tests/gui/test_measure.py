"""The Measure workspace, worked as a user does. What it saves is what the commands write."""

import csv

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from scipy.ndimage import gaussian_filter
from typer.testing import CliRunner

from lbpstudio import GLCM, Dataset, Descriptor, FirstOrder, Sample, read_dataset
from lbpstudio.cli.commands import app as commands
from lbpstudio.experiments.compare import compare
from lbpstudio.experiments.measure import measure
from lbpstudio.gui.measure.answer import NO_CONDITIONS, TOO_FEW
from lbpstudio.project.project_file import load_project, save_project
from tests.gui.finish import faults


def texture(random, blur):
    values = gaussian_filter(random.normal(size=(64, 64)), blur)
    return (128 + 30 * values / values.std()).clip(0, 255).astype(np.uint8)


@pytest.fixture
def study(tmp_path):
    """Five control and five treated mice, with two tiles each."""
    (folder := tmp_path / "study").mkdir()
    random, lines = np.random.default_rng(0), ["file,mouse,treatment,cage,weight"]
    for mouse in range(10):
        blur = (1 if mouse < 5 else 2) + mouse / 50
        for tile in "ab":
            tifffile.imwrite(folder / (name := f"x{mouse}_{tile}.tif"), texture(random, blur))
            lines.append(f"{name},M{mouse},{'control' if mouse < 5 else 'treated'},C{mouse % 5},{10 * blur:.1f}")
    (folder / "study.csv").write_text("\n".join(lines))
    return folder / "study.csv"


@pytest.fixture
def cells(study):
    """The same, with a label image beside each tile. Tiles b have fewer cells, and object 99 is one pixel."""
    for file in list(study.parent.glob("*.tif")):
        labels = np.arange(1, 17, dtype=np.uint16).reshape(4, 4).repeat(16, axis=0).repeat(16, axis=1)
        labels[labels > (16 if file.stem.endswith("a") else 3)] = 0
        labels[0, 0] = 99
        tifffile.imwrite(file.with_name(f"{file.stem}_mask.tif"), labels)
    header, *lines = study.read_text().splitlines()
    study.write_text("\n".join([f"{header},mask", *(f"{line},{line[:4]}_mask.tif" for line in lines)]))
    return study


def run(*words):
    result = CliRunner().invoke(commands, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


def opened(app, path, view):
    app.drop(path)
    page = app.window.go("measure")
    app.click(page.view.buttons[view])
    return page


def test_a_list_of_conditions_is_compared_as_the_command_does(app, study, tmp_path):
    app.drop(study)
    page = app.window.go("measure")
    app.settle()
    assert (page.view.current, page.design.by.current, page.design.specimen.current) == (
        "compare",
        "treatment",
        "mouse",
    )
    assert page.answer.sentence.text() == "The texture differs between the conditions (p = 0.0079)."
    assert len(page.dots.dots.points()) == 10
    assert [tile.lit.isVisible() for tile in page.pictures.tiles] == [True, True]
    app.click(page.methods)
    assert QApplication.clipboard().text() == compare(read_dataset(study)).methods
    app.save_as(tmp_path / "window.html", page.report.click)
    run("compare", study, "--by", "treatment", "-o", tmp_path / "command")
    tables = list((tmp_path / "command").glob("*.csv"))
    assert len(tables) > 3
    for table in tables:
        assert (tmp_path / "window.html.files" / table.name).read_text() == table.read_text()

    plot, names = page.dots.plot, [specimen.name for specimen in page.dots.specimens]
    dot = plot.mapFromScene(plot.getViewBox().mapViewToScene(page.dots.dots.points()[names.index("M9")].pos()))
    app.qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=dot)
    app.settle()
    assert [tile.caption.text() for tile in page.pictures.tiles] == ["x9_a.tif", "x9_b.tif"]


def test_other_designs(app, study, tmp_path):
    page = opened(app, study, "compare")
    app.choose(page.design.specimen, "cage")
    assert page.answer.result.test.paired == 5
    assert "too few specimens" in page.answer.sentence.text()
    assert "smallest p" in page.answer.caveats.text()
    app.click(page.design.paired)
    assert page.answer.result.summary in run("compare", study, "--specimen", "cage", "--unpaired")
    app.choose(page.design.specimen, "mouse")
    page.design.conditions.item(0).setCheckState(Qt.CheckState.Unchecked)
    app.settle()
    assert page.answer.message == TOO_FEW
    assert not page.report.isEnabled()
    app.click(page.answer.empty.buttons[0])
    assert page.report.isEnabled()
    app.choose(page.design.by, "weight")
    assert page.answer.result.summary in run("compare", study, "--by", "weight", "--unpaired")
    assert page.answer.number.text().startswith("R² = 0.9")
    assert not page.patterns.isVisible()
    assert [tile.caption.text() for tile in page.pictures.tiles] == ["weight 10.0", "weight 21.8"]


def test_conditions_and_specimens_can_be_pointed_at(app, study):
    for file in study.parent.glob("*.tif"):
        file.rename(file.with_name(f"{'fine' if file.name < 'x5' else 'coarse'}_{file.name}"))
    study.unlink()
    page = opened(app, sorted(study.parent.iterdir())[0], "compare")
    assert page.answer.message in (NO_CONDITIONS, TOO_FEW)
    app.drop(study.parent)
    app.click(page.design.point)
    app.click(page.design.reading.classes.buttons[0])
    app.click(page.design.reading.groups.buttons[1])
    assert page.answer.result.test.sizes == [5, 5]
    assert not page.answer.name_them.isVisible()


def test_rows_and_objects_select_each_other(app, cells, tmp_path):
    page = opened(app, cells, "table")
    table, picture = page.table, page.picture
    assert (table.title.text(), table.unmeasured.text()) == ("210 rows", "20 without features")
    titles = [field.title for field in table.model.fields]
    assert titles[:4] == ["Image", "Object", "treatment", "mouse"]
    app.drag(picture.canvas, (24, 24))
    assert table.result.measurements.rows[table.row].object == 6
    assert np.nanmin(picture.outline.xData) == 16
    app.choose(picture.color, "Contrast (GLCM)")
    assert picture.bar.texts[1] == "Contrast (GLCM)"
    table.table.sortByColumn(titles.index("Contrast (GLCM)"), Qt.SortOrder.DescendingOrder)
    app.settle()
    result = table.result.measurements
    assert table.row == np.nanargmax(result.features[:, result.feature_names.index("glcm_contrast")])
    assert picture.title.text() == result.rows[table.row].image.entry.name
    app.click(table.unmeasured)
    assert "Nothing is left to count" in picture.about.text()

    app.click(app.chip("features", "measure").grain)
    assert "Grain size σ (px)" in [field.title for field in table.model.fields]
    app.save_as(tmp_path / "window.csv", page.export.click)
    run("measure", cells, "-o", tmp_path / "command.csv")
    run("scale", cells, "-o", tmp_path / "command.grain-size.csv")
    for ending in (".csv", ".grain-size.csv"):
        assert (tmp_path / f"window{ending}").read_text() == (tmp_path / f"command{ending}").read_text()
    app.choose(table.objects, "image")
    assert table.title.text() == "20 rows"


def test_the_feature_map_is_the_commands(app, study, tmp_path):
    page = opened(app, study.parent / "x0_a.tif", "map")
    features = page.features
    features.list.setCurrentIndex(features.model.index(features.model.rows.index("glcm_contrast"), 0))
    app.type(features.side.spin, "20", enter=True)
    app.save_as(tmp_path / "window.tif", page.save_map.click)
    run("feature-map", study.parent / "x0_a.tif", "--feature", "contrast", "--window", 21, "-o", tmp_path / "maps")
    expected = tifffile.imread(next((tmp_path / "maps").glob("*.tif")))
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "window.tif"), expected, strict=True)
    app.hover(page.feature_map.canvas, 30, 40)
    assert page.feature_map.notice.text() == f"x 40, y 30:  {expected[30, 40]:.4g}"
    app.workspace.set_measuring(measured=Descriptor("ltp") + Descriptor(radius=2))
    app.settle()
    assert page.feature_map.result.feature == features.model.rows[0]
    app.workspace.set_measuring(measured=FirstOrder())
    app.settle()
    assert not page.save_map.isEnabled()
    app.click(page.feature_map.empty.buttons[0])
    assert page.save_map.isEnabled()


def test_choices_are_undone_and_saved(app, study, tmp_path):
    page = opened(app, study, "table")
    choice, chip = app.chip("features", "measure"), page.chips["features"]
    chip.popover.open()
    app.type(choice.range, "9 to 3", enter=True)
    assert "a low value and then a higher one" in choice.problem.text()
    app.type(choice.range, "0 to 255", enter=True)
    assert chip.words == "LBP + GLCM, 32 bins from 0 to 255"
    assert faults(chip.popover) == []
    app.workspace.set_measuring(left_out=("control",), by="cage")
    save_project(app.workspace.project, tmp_path / "saved.lbpstudio")
    assert load_project(tmp_path / "saved.lbpstudio").measuring == app.workspace.project.measuring
    app.workspace.undo()
    app.workspace.undo()
    assert (chip.words, choice.range.text()) == ("LBP + GLCM, 32 bins", "")


@pytest.mark.parametrize("source", ["cells", "tissue"])
def test_each_view_is_finished(app, cells, source):
    app.drop(cells) if source == "cells" else app.window.opener.open_samples("tissue")
    app.settle()
    page = app.window.go("measure")
    for size in ((1366, 768), (1920, 1080)):
        for name, button in page.view.buttons.items():
            app.window.resize(*size)
            app.click(button)
            app.qtbot.wait(20)
            assert (name, app.window.size().toTuple(), faults(app.window)) == (name, size, [])


def test_a_specimen_is_the_mean_of_its_objects(cells, tmp_path):
    output = run("compare", cells, "--glcm", "-o", tmp_path / "report")
    assert "190 in all" in output
    assert "20 objects" in output
    table = measure(read_dataset(cells), GLCM())
    mice = np.array([row.image.entry.sample.group for row in table.rows])
    with (tmp_path / "report" / "specimen-features.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    assert len(rows) == 10
    for mouse, _, *values in rows:
        np.testing.assert_allclose(np.array(values, float), np.nanmean(table.features[mice == mouse], axis=0), 1e-6)
    methods = compare(read_dataset(cells), None, GLCM()).methods
    assert "Each object was described by the 25 features" in methods
    assert "references" not in methods
    run("evaluate", cells, "--glcm", "-o", tmp_path / "evaluation")
    assert "deviation among the references" in (tmp_path / "evaluation" / "report.html").read_text("utf-8")


def test_many_objects_do_not_make_up_for_specimens():
    random, labels = np.random.default_rng(0), np.arange(1, 17).reshape(4, 4).repeat(16, axis=0).repeat(16, axis=1)
    samples = [Sample(texture(random, blur), mask=labels) for blur in (1, 1, 1, 2, 2, 2)]
    assert compare(Dataset.of(samples, list("aaabbb")), None, GLCM()).p_value == pytest.approx(0.1)
