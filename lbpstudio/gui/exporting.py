"""Everything that leaves the window: files, pictures and code."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from lbpstudio.experiments import batches
from lbpstudio.experiments.study import Study, write_study
from lbpstudio.experiments.sweep import Sweep
from lbpstudio.gui import figures
from lbpstudio.gui.jobs import JobQueue, JobRunner
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.widgets import Banner
from lbpstudio.reports.exports import Table, about, write_csv, write_labels
from lbpstudio.reports.report import write_page
from lbpstudio.workspace.maps import TextureView
from lbpstudio.workspace.state import Workspace

_CSV, _LABELS = {".csv": "CSV"}, {".tif": "TIFF", ".npy": "NumPy array"}


def ask_where(parent: QWidget, title: str, start: Path, kinds: dict[str, str]) -> Path | None:
    """The dialog adds the suffix itself, so that its question about replacing a file is about the right one."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    dialog = QFileDialog(parent, title, str(start.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(start.name)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


class Exporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace, runner: JobRunner, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._workspace, self._banner = window, workspace, banner
        self._folder: Path | None = None
        self.queue = JobQueue(runner)
        self.queue.failed.connect(banner.say)

    def ask(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        folder = self._folder or (self._workspace.path.parent if self._workspace.path else Path.home())
        path = ask_where(self._window, title, folder / name, kinds)
        self._folder = path.parent if path else self._folder
        return path

    def _write(self, title: str, name: str, kinds: dict[str, str], write: Callable[[Path], list[str] | None]) -> None:
        """`write` runs as a job, and returns what went wrong with single images."""
        if (path := self.ask(title, name, kinds)) is not None:
            self.queue.add(
                "Exporting",
                partial(write, path),
                lambda problems: self._banner.say(f"Saved {path}. {first_problems(problems or [])}", bool(problems)),
            )

    @property
    def _unperturbed(self) -> str:
        return " of the images as they are, without the perturbation" * bool(self._workspace.perturbation)

    def _lacks(self, needed: object, message: str) -> bool:
        if not needed:
            self._banner.say(message, fault=False)
        return not needed

    def features(self) -> None:
        project = self._workspace.project
        if not self._lacks(project.images, "Open some images first."):
            self._write(
                "Export features" + self._unperturbed,
                "features",
                _CSV | {".npz": "NumPy archive"},
                lambda path: batches.export_features(path, project.grouped, project.settings, project.references),
            )

    def results(self) -> None:
        project = self._workspace.project

        def write(path: Path) -> list[str]:
            entries = [entry for entry, _ in project.labelled]
            rows = batches.classify(entries, project.settings, project.references)
            write_csv(
                path,
                batches.results_table(rows, project.class_of),
                about(project.settings, entries, references=len(project.references)),
            )
            return [row.error for row in rows if row.error]

        if not self._lacks(project.images and project.references, "Results need images and references."):
            self._write("Export results" + self._unperturbed, "results", _CSV, write)

    def scales(self) -> None:
        project = self._workspace.project

        def write(path: Path) -> list[str]:
            table, problems = batches.scale_table(project.labelled, project.settings.scale_method)
            write_csv(path, table, about(None, project.images, method=project.settings.scale_method))
            return problems

        if not self._lacks(project.images, "Open some images first."):
            self._write("Export scale estimates" + self._unperturbed, "scales", _CSV, write)

    def label_map(self) -> None:
        entry, project, position = self._workspace.shown, self._workspace.project, self._workspace.part

        def write(path: Path) -> None:
            assert entry is not None
            stage, part = (descriptor := project.settings.descriptor).find_part(position)
            descriptor = batches.fitted(descriptor, project.references) if stage.learns_labels_of(part) else descriptor
            made = about(
                replace(project.settings, descriptor=descriptor),
                [entry],
                part=descriptor.parts[position],
                image=entry.name,
            )
            write_labels(path, descriptor.labels(entry.sample, position), made, entry.sample.known_pixel_size)

        if not self._lacks(entry, "Open an image first."):
            self._write("Export the label map", "labels", _LABELS, write)

    def texture_map(self, view: TextureView) -> None:
        project, entry, found = self._workspace.project, view.image.entry, view.found
        assert found is not None

        def write(path: Path) -> None:
            made = about(project.settings, [entry], window=project.window, classes=["(left out)", *view.classes])
            write_labels(path, found.numbered_from_one(), made, found.pixel_size)
            write_csv(
                path.with_name(path.name + ".areas.csv"),
                Table("Areas", batches.AREA_HEADER, batches.area_rows(entry, found, view.classes)),
                made,
            )

        self._write("Export the texture map and its areas", "texture-map", _LABELS, write)

    def study(self, study: Study) -> None:
        def write(path: Path) -> None:
            write_page(path, write_study(path.with_name(path.name + ".files"), study))

        self._write(
            "Export the report; its tables and figures go in a folder beside it",
            "evaluation",
            {".html": "Web page"},
            write,
        )

    def sweep(self, found: Sweep) -> None:
        made = about(found.rows[0].settings, self._workspace.images, splitter=found.splitter)
        self._write("Export the sweep", "sweep", _CSV, lambda path: write_csv(path, found.table, made))

    def copy_view(self, figure: figures.Figure | None) -> None:
        if figure is not None:
            QApplication.clipboard().setImage(figures.as_image(figure))

    def save_view(self, figure: figures.Figure | None) -> None:
        if figure is None:
            return
        if path := self.ask(
            "Save the view", "view", {".png": "PNG"} | ({".svg": "SVG"} if figures.is_vector(figure) else {})
        ):
            try:
                figures.save(figure, path)
                self._banner.say(f"Saved {path}.", fault=False)
            except OSError as error:
                self._banner.say(str(error))

    def copy_code(self, make: Callable[[], str]) -> None:
        def copy(code: str) -> None:
            QApplication.clipboard().setText(code)
            self._banner.say("Copied to the clipboard.", fault=False)

        if not self._lacks(self._workspace.images, "Open some images first."):
            self.queue.add("Writing the code", make, copy)
