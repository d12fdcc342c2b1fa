"""Everything that leaves the window: files, pictures and code."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from lbpstudio.experiments.evaluate import Study
from lbpstudio.experiments.features import features
from lbpstudio.experiments.map_outputs import save_likeness, save_map
from lbpstudio.experiments.result import Result, check_output
from lbpstudio.experiments.scale import scale
from lbpstudio.experiments.train import train
from lbpstudio.gui import figures
from lbpstudio.gui.jobs import JobQueue, JobRunner
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.widgets import Banner
from lbpstudio.images.annotations import write_geojson
from lbpstudio.images.regions import Region
from lbpstudio.models.settings import MODEL_SUFFIX
from lbpstudio.project.bundled import bundled
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage
from lbpstudio.reports.exports import make_metadata, write_labels
from lbpstudio.reports.report import write_folder, write_page
from lbpstudio.workspace.edits import class_colors
from lbpstudio.workspace.maps import TextureView
from lbpstudio.workspace.scoring import classify_open
from lbpstudio.workspace.state import Workspace
from lbpstudio.workspace.views import fitted

_CSV, _LABELS = {".csv": "CSV"}, {".tif": "TIFF", ".npy": "NumPy array"}


def ask_where(parent: QWidget, title: str, start: Path, kinds: dict[str, str]) -> Path | None:
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    dialog = QFileDialog(parent, title, str(start.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(start.name)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    suffix = filters.get(dialog.selectedNameFilter(), next(iter(kinds)))
    dialog.deleteLater()
    if chosen is None or chosen.suffix.lower().replace(".tiff", ".tif") in kinds:
        return chosen
    # Qt adds no suffix to a name that holds a dot, so it has not asked about replacing this file either.
    chosen = chosen.with_name(chosen.name + suffix)
    question = f"{chosen.name} already exists. Do you want to replace it?"
    replaces = not chosen.exists() or QMessageBox.question(parent, title, question) == QMessageBox.StandardButton.Yes
    return chosen if replaces else None


def opening(path: Path) -> Callable[[], object]:
    return partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path)))


class Exporter(QObject):
    def __init__(self, window: QWidget, workspace: Workspace, runner: JobRunner, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._workspace, self._banner = window, workspace, banner
        self._folder: Path | None = None
        self.say = banner.say
        self.queue = JobQueue(runner)
        self.queue.failed.connect(banner.say)

    @property
    def _usual_folder(self) -> Path:
        """The project's, or else the one above the images, so that results are not later opened as images."""
        workspace = self._workspace
        if workspace.path is not None:
            return workspace.path.parent
        ends = [entry.sample.path for entry in (*workspace.images[:1], *workspace.images[-1:]) if entry.sample.path]
        if not ends or ends[0].is_relative_to(bundled("samples")):
            return Path.home()
        return next((folder for folder in ends[0].parents if ends[-1].is_relative_to(folder)), Path.home()).parent

    def ask(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        folder = self._folder or self._usual_folder
        path = ask_where(self._window, title, folder / name, kinds)
        self._folder = path.parent if path else self._folder
        return path

    def _write(
        self, title: str, name: str, kinds: dict[str, str], write: Callable[[Dataset, Path], Sequence[str] | None]
    ) -> None:
        """`write` runs as a job, and returns what went wrong with single images."""
        project, project_file = self._workspace.project, self._workspace.path
        if (path := self.ask(title, name, kinds)) is None:
            return

        def work() -> Sequence[str]:
            dataset = project.dataset(project_file)
            check_output(path, [path.suffix.lower()], dataset)
            return write(dataset, path) or ()

        remedy = ("Open it", opening(path)) if path.suffix == ".html" else ("Show the folder", opening(path.parent))
        self.queue.add(
            "Exporting",
            work,
            lambda problems: self.say(f"Saved {path}. {first_problems(problems)}", bool(problems), remedy),
        )

    def save(self, title: str, name: str, kinds: dict[str, str], write: Callable[[Path], None]) -> None:
        self._write(title, name, kinds, lambda _, path: write(path))

    def _run(self, title: str, name: str, kinds: dict[str, str], workflow: Callable[[Dataset], Result]) -> None:
        def write(dataset: Dataset, path: Path) -> Sequence[str]:
            result = workflow(dataset)
            result.save(path)
            return result.dataset.problems

        if not self._lacks(self._workspace.images, "Open some images first."):
            unperturbed = " of the images as they are, without the perturbation" if self._workspace.perturbation else ""
            self._write(title + unperturbed, name, kinds, write)

    def _lacks(self, needed: object, message: str) -> bool:
        if not needed:
            self._banner.say(message, fault=False)
        return not needed

    def features(self) -> None:
        kinds = _CSV | {".npz": "NumPy archive"}
        self._run("Export features", "features", kinds, partial(features, settings=self._workspace.settings))

    def results(self) -> None:
        workspace = self._workspace
        judge = workspace.model_file.model if workspace.model_file else workspace.settings
        known = workspace.model_file or any(workspace.project.classes.values())
        if not self._lacks(known, "Results need references, images with classes, or a model."):
            self._run("Export results", "results", _CSV, partial(classify_open, settings=judge))

    def model(self) -> None:
        project, project_file = self._workspace.project, self._workspace.path
        if (path := self.ask("Save the model", "model", {MODEL_SUFFIX: "LBP Studio model"})) is None:
            return

        def work() -> Result:
            dataset = project.dataset(project_file)
            check_output(path, [MODEL_SUFFIX], dataset)
            result = train(dataset, project.settings, project.splitter, project.window)
            result.save(path)
            return result

        def saved(result: Result) -> None:
            problems = result.dataset.problems
            self._banner.say(f"Saved {path}. {result.summary} {first_problems(problems)}", bool(problems))

        self.queue.add("Training the model", work, saved)

    def scales(self) -> None:
        self._run(
            "Export scale estimates", "scales", _CSV, partial(scale, method=self._workspace.settings.scale_method)
        )

    def label_map(self) -> None:
        entry, settings, position = self._workspace.shown, self._workspace.operator, self._workspace.part

        def write(dataset: Dataset, path: Path) -> None:
            assert entry is not None
            descriptor, sample = settings.patterns, entry.sample
            stage, part = descriptor.find_part(position)
            if stage.learns_labels_of(part):
                descriptor, sample = fitted(descriptor, dataset.references, sample)
            details = {"part": descriptor.parts[position], "image": entry.name}
            shown = Dataset((LabelledImage(entry, ""),))
            metadata = make_metadata(replace(settings, descriptor=descriptor), shown, **details)
            write_labels(path, descriptor.labels(sample, position), metadata, sample.known_pixel_size)

        if not self._lacks(entry, "Open an image first."):
            self._write("Export the label map", "labels", _LABELS, write)

    def texture_map(self, view: TextureView, colors: Sequence[str], region: Region | None) -> None:
        project, entry = self._workspace.project, view.image.entry.amended(resolution=view.entry.sample.resolution)

        def write(dataset: Dataset, path: Path) -> None:
            if view.likeness is not None:
                save_likeness(path, view.entry, view.likeness, dataset)
            elif view.texture_map is not None:
                details = {"window": project.window, "smallest": project.smallest}
                save_map(
                    path,
                    entry,
                    view.whole() if view.whole else view.texture_map,
                    colors,
                    region,
                    geojson=True,
                    dataset=dataset,
                    settings=project.settings,
                    **details,
                )

        title = "Export the likeness" if view.likeness else "Export the map; its overlay and tables go beside it"
        self._write(title, f"{Path(entry.name).stem}-{'likeness' if view.likeness else 'map'}", _LABELS, write)

    def regions(self) -> None:
        workspace = self._workspace
        colors, entries = class_colors(workspace.project), workspace.regions_on_show
        regions = [(entry.sample.mask, entry.title, workspace.class_of(entry), entry.sample.page) for entry in entries]
        if not self._lacks(regions, "This image has no regions."):
            name, kinds = f"{Path(entries[0].name).stem}-regions", {".geojson": "GeoJSON"}
            self._write("Export the regions", name, kinds, lambda _, path: write_geojson(path, regions, colors))

    def study(self, study: Study) -> None:
        def write(dataset: Dataset, path: Path) -> None:
            write_page(path, write_folder(path.with_name(path.name + ".files"), study.report, dataset.files))

        self._write(
            "Export the report; its tables and figures go in a folder beside it",
            "evaluation",
            {".html": "Web page"},
            write,
        )

    def table(self, result: Result) -> None:
        self.save("Export the table", result.table.title.lower(), _CSV, result.save)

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
                check_output(path, [path.suffix.lower()], self._workspace.project.dataset(self._workspace.path))
                figures.save(figure, path)
                self._banner.say(f"Saved {path}.", fault=False)
            except (ValueError, OSError) as error:
                self._banner.say(str(error))

    def copy_code(self, make: Callable[[], str]) -> None:
        def copy(code: str) -> None:
            QApplication.clipboard().setText(code)
            self._banner.say("Copied to the clipboard.", fault=False)

        if not self._lacks(self._workspace.images, "Open some images first."):
            self.queue.add("Writing the code", make, copy)
