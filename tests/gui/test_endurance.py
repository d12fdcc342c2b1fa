"""A seeded random walk over the window's real commands."""

import random
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QDialog

from lbpstudio import TextureClassifier
from lbpstudio.experiments.fitting import fit_model
from lbpstudio.gui.views.controls import ChoiceControl, NumberControl, RadiiControl, SwitchControl
from lbpstudio.project.bundled import bundled
from lbpstudio.project.entries import unzip
from tests.benchmarks.measuring import memory
from tests.gui.driver import VIEWS


class Walk:
    def __init__(self, app, folder, texture, seed):
        self.app, self.folder, self.random = app, folder, random.Random(seed)
        self.settle, app.settle = app.settle, QApplication.processEvents  # the driver must not wait for jobs
        Image.fromarray(texture).save(folder / "small.png")
        Image.fromarray(texture[:4, :5]).save(folder / "tiny.png")
        np.save(folder / "holes.npy", np.where(texture > 200, np.nan, texture / 255))
        np.save(folder / "stack.npy", np.stack([texture, ~texture]))
        (folder / "broken.png").write_bytes(b"\x89PNG")
        self.sources = [*sorted(folder.glob("*.[pn][np][gy]")), *sorted(bundled("samples", "tissue").glob("[aes]*"))]
        app.workspace.path = folder / "walk.lbpstudio"

    def pick(self, chooser):
        if chooser.isEnabled() and chooser.count():
            self.app.choose(chooser, chooser.itemData(self.random.randrange(chooser.count())))

    def open(self):
        self.app.drop(self.random.choice(self.sources))

    def show(self):
        if rows := self.app.images.model.rowCount():
            self.app.images.list.setCurrentIndex(self.app.images.model.index(self.random.randrange(rows), 0))

    def remove(self):
        self.app.images.list.actions()[-1].trigger()

    def references(self):
        (self.app.gallery.reference_button if self.random.random() < 0.8 else self.app.gallery.remove_button).click()
        for dialog in self.app.window.findChildren(QDialog):
            if dialog.isVisible():
                dialog.accept()

    def parameter(self):
        control = self.random.choice(
            [own for own in self.app.operator.options.values() if not own.isHidden() and own.isEnabled()]
        )
        if isinstance(control, ChoiceControl):
            self.pick(control.chooser)
        elif isinstance(control, SwitchControl):
            control.box.click()
        elif isinstance(control, NumberControl | RadiiControl):
            control.slider.setValue(int(control.slider.maximum() * self.random.random() * 0.35))

    def choose(self):
        app = self.app
        choosers = app.operator.preset, app.chip("matching").distance, app.chip("matching").scale, app.viewer.map.part
        self.pick(
            self.random.choice(
                (*choosers, app.histogram.mode, app.chip("recipe", "classify").distance, app.inspector.source)
            )
        )

    def prepare(self):
        panel = self.app.chip("preparation")
        self.random.choice(
            [
                panel.background.click,
                lambda: panel.crop[0].setValue(self.random.choice([0, 0, 9])),
                lambda: self.app.choose(
                    panel.channel, self.random.choice(["grey", "grey", "eosin", "red, green, blue"])
                ),
            ]
        )()

    def perturb(self):
        slider = self.random.choice(list(self.app.perturb.sliders.values())).slider
        slider.setValue(
            self.random.randrange(slider.maximum())
        ) if self.random.random() < 0.4 else self.app.perturb.reset.click()

    def draw(self):
        canvas = self.app.texture_map.canvas if self.app.window.page.id == "map" else self.app.viewer.image.canvas
        points = [[self.random.uniform(0, length) for length in canvas.shape[::-1]] for _ in range(3)]
        self.app.draw(self.random.choice(list(self.app.viewer.tool_bar.choices)), *points, canvas=canvas)
        self.app.qtbot.keyClick(
            canvas, self.random.choice([Qt.Key.Key_Return, Qt.Key.Key_Space, Qt.Key.Key_Delete, Qt.Key.Key_Up])
        )

    def look(self):
        self.app.bring_up(self.random.choice([*VIEWS, *["viewer"] * 6]))

    def command(self):
        self.app.command(
            self.random.choice(["undo", "undo", "redo", "cancel", "project.save", "classify", "zoom.in", "zoom.fit"])
        )

    def run(self, steps):
        moves = [
            self.open,
            self.show,
            self.remove,
            self.references,
            self.parameter,
            self.choose,
            self.prepare,
            self.perturb,
            self.draw,
            self.look,
            self.command,
        ]
        for step in range(steps):
            self.random.choices(moves, [2, 3, 2, 2, 5, 4, 1, 2, 3, 4, 5])[0]()
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if step % 25 == 24:
                self.check()

    def check(self):
        """Once the window is at rest, what it shows is what a fresh computation gives."""
        app, workspace = self.app, self.app.workspace
        app.bring_up("viewer", "histogram", "class_card")
        for panel in app.window.live_views:
            if panel.retry.isVisible():
                panel.retry.click()
        self.settle()
        assert not [panel.message for panel in app.window.live_views if "Unexpected" in panel.message]
        assert "Unexpected" not in app.window.banner.notice.text()
        for panel in (app.viewer.image, app.viewer.map):
            assert panel.result is None or panel.result.entry is workspace.shown
        if (view := app.histogram.result) is not None:
            assert [term.settings for term in view.descriptor.terms] == [
                term.settings for term in workspace.descriptor.terms
            ]
            assert np.array_equal(view.shares, view.descriptor.histogram(workspace.subject.sample))
        if (found := app.class_card.result) is not None and workspace.operator.scale == "fixed":
            model = TextureClassifier(**vars(workspace.operator))
            model.fit(*unzip(fit_model(workspace.project.dataset(), workspace.operator)[1].references))
            assert found.row.predicted == model.predict([workspace.subject.sample])[0]


def test_a_short_walk_that_closes_in_the_middle_of_a_job(app, tmp_path, texture, caplog):
    walk = Walk(app, tmp_path, texture, 0)
    walk.run(250)
    app.command("samples.photographs")
    assert app.window.runner.busy
    assert not [record for record in caplog.records if record.name.startswith("lbpstudio")]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_long_walk_levels_off_in_memory(app, tmp_path, texture, caplog):
    walk, sizes = Walk(app, tmp_path, texture, 1), []
    for _ in range(10):
        walk.run(2000)
        sizes.append(round(memory("VmRSS")))
        print("MB", sizes, "peak", round(memory("VmHWM")), flush=True)
        assert not [record for record in caplog.records if record.name.startswith("lbpstudio")]
    assert max(sizes[7:]) < 1.2 * max(sizes[:7])
