"""The ways that images come in: dialogs, drops, the clipboard, recent paths and the samples."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QMimeData, QObject, QSettings, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from lbpstudio.gui.class_dialog import ClassDialog, ReadingDialog
from lbpstudio.gui.jobs import JobQueue, JobRunner
from lbpstudio.images.annotations.reading import ANNOTATION_SUFFIXES, is_annotation_file
from lbpstudio.images.readers.formats import IMAGE_SUFFIXES
from lbpstudio.images.sample import Sample
from lbpstudio.models.settings import MODEL_SUFFIX
from lbpstudio.project.bundled import bundled
from lbpstudio.project.choices import GUESSES, NONE, Ambiguous, Choices
from lbpstudio.project.class_lists import LIST_SUFFIXES
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.notes import describe
from lbpstudio.project.project import Project
from lbpstudio.project.reading import is_project, read_files
from lbpstudio.workspace import edits
from lbpstudio.workspace.region_files import RegionFile, read_region_file
from lbpstudio.workspace.scoring import with_classes_of
from lbpstudio.workspace.state import ModelFile, Workspace

IMAGE_FILTER = f"Images ({' '.join(f'*{suffix}' for suffix in IMAGE_SUFFIXES)});;All files (*)"
_LIST_FILTER = f"Class lists ({' '.join(f'*{suffix}' for suffix in LIST_SUFFIXES)})"
_OPTION_HINT = re.compile(r" \(--[^()]*\)")  # for those who type commands
_RECENT_KEPT = 10
_PROBLEMS_SHOWN = 3


def local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def first_problems(problems: Sequence[str]) -> str:
    more = len(problems) - _PROBLEMS_SHOWN
    return "\n".join([*problems[:_PROBLEMS_SHOWN], f"And {more:,} more."] if more > 0 else problems)


class Opener(QObject):
    problem = Signal(str, bool, object)  # for the banner: the text, whether it is a fault, and a remedy or None
    project_wanted = Signal(object)
    lesson_wanted = Signal(object)
    model_opened = Signal()

    def __init__(self, window: QWidget, workspace: Workspace, runner: JobRunner, preferences: QSettings) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self._pasted = count(1)
        self._queue = JobQueue(runner)
        self._queue.failed.connect(self._complain)

    @property
    def recent(self) -> list[Path]:
        stored = self._preferences.value("recent", [], list)
        return [Path(path) for path in stored] if isinstance(stored, list) else []

    @property
    def last_folder(self) -> str:
        return str(self.recent[0].parent) if self.recent else ""

    def remember(self, paths: Sequence[Path]) -> None:
        recent = dict.fromkeys([*(path.absolute() for path in paths[:_RECENT_KEPT]), *self.recent])
        self._preferences.setValue("recent", [str(path) for path in recent][:_RECENT_KEPT])

    def open(self, paths: Sequence[Path]) -> None:
        self.remember(paths)
        if project := next(filter(is_project, paths), None):
            self.project_wanted.emit(project)
            return
        if lesson := next((path for path in paths if path.suffix.lower() == ".toml"), None):
            self.lesson_wanted.emit(lesson)
            return
        if self._workspace.current is not None and all(map(is_annotation_file, paths)):
            for path in paths:
                self.open_regions(path)
            return
        if models := [path for path in paths if path.suffix.lower() == MODEL_SUFFIX]:
            self._queue.add("Opening the model", partial(_load_model, models[0]), self._use_model)
            if not (paths := [path for path in paths if path not in models]):
                return

        def add(dataset: Dataset) -> None:
            model_file = self._workspace.model_file
            if self._is_trying_out() and len(dataset.images) > len(paths):
                self._workspace.start(Project())  # samples and a lesson's settings must not slip into a study
                self._workspace.use_model(model_file)
            edits.add_images(self._workspace, dataset)
            self._report(with_classes_of(model_file.model, dataset) if model_file else dataset)

        self._list(paths, add, known=None if self._is_trying_out() else self._workspace.project)

    def _use_model(self, model_file: ModelFile) -> None:
        self._workspace.use_model(model_file)
        self.model_opened.emit()

    def ask_for_model(self) -> None:
        kinds = f"Models (*{MODEL_SUFFIX})"
        if name := QFileDialog.getOpenFileName(self._window, "Open a model", self.last_folder, kinds)[0]:
            self.open([Path(name)])

    def ask_for_regions(self, label: str = "") -> None:
        kinds = " ".join(f"*{suffix}" for suffix in (*ANNOTATION_SUFFIXES, *IMAGE_SUFFIXES))
        filters = f"Regions and label images ({kinds});;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Open regions", self.last_folder, filters)[0]:
            self.open_regions(Path(name), label)

    def open_regions(self, path: Path, label: str = "") -> None:
        """For the image on show. Regions that bring no class get this one."""

        def add(read: RegionFile) -> None:
            edits.add_regions(self._workspace, read.regions, read.colors)
            self.problem.emit(read.note, False, None)

        if (image := self._workspace.current) is not None:
            self._queue.add("Reading the regions", partial(read_region_file, path, image, label), add)

    def read_scans(self, volumes: str) -> None:
        """Open all images again: each scan or stack as a volume with this view, or for "none" slice by slice."""
        workspace = self._workspace
        masks = (entry.paired_mask for entry in workspace.images)
        files = dict.fromkeys(filter(None, (*(entry.sample.path for entry in workspace.images), *masks)))
        self._list(list(workspace.project.sources or files), partial(edits.read_again, workspace), volumes=volumes)

    def open_references(self, paths: Sequence[Path]) -> None:
        def offer(dataset: Dataset) -> None:
            self._report(dataset)
            self.offer_references(dataset.images, dataset.sources)

        self._list(paths, offer, self._workspace.project, as_references=True)

    def offer_references(self, labelled: Sequence[LabelledImage], sources: Sequence[Path] = ()) -> None:
        if labelled:
            add = partial(edits.add_references, self._workspace, sources=sources)
            ClassDialog(self._window, "Add references", labelled, add).open()

    def correct_classes(self, labelled: Sequence[LabelledImage]) -> None:
        if labelled:
            ClassDialog(self._window, "Classes", labelled, partial(edits.set_classes, self._workspace)).open()

    def open_samples(self, name: str) -> None:
        def add(dataset: Dataset) -> None:
            workspace, had_work = self._workspace, self._workspace.unsaved or self._workspace.path
            edits.add_images(workspace, dataset)
            if not had_work:
                workspace.mark_saved(workspace.project, None)

        self._list([bundled("samples", name)], add)

    def ask_for_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self._window, "Open images", self.last_folder, IMAGE_FILTER)[0]:
            self.open([Path(name) for name in names])

    def ask_for_list(self, as_references: bool = False) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open a class list", self.last_folder, _LIST_FILTER)[0]:
            (self.open_references if as_references else self.open)([Path(name)])

    def ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of images", self.last_folder):
            self.open([Path(name)])

    def ask_for_references(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Add a folder of references", self.last_folder):
            self.open_references([Path(name)])

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData())

    def take(self, data: QMimeData | None) -> None:
        """Open what was dropped or pasted."""
        if data is not None and local_paths(data):
            self.open(local_paths(data))
        elif data is not None and data.hasImage():
            entry = Entry(
                Sample(_as_array(data.imageData()), **self._workspace.project.preparation),
                f"Pasted {next(self._pasted)}",
            )
            edits.add_images(self._workspace, Dataset((LabelledImage(entry, ""),)))
        else:
            self._complain("The clipboard holds no image and no files.")

    def _is_trying_out(self) -> bool:
        """Whether only samples are open, with no work done on them."""
        workspace, samples = self._workspace, bundled("samples")
        untouched = bool(workspace.images) and workspace.path is None and not workspace.unsaved
        return untouched and all(Path(entry.where).is_relative_to(samples) for entry in workspace.images)

    def _complain(self, text: str) -> None:
        self.problem.emit(text, True, None)

    def _report(self, dataset: Dataset) -> None:
        """Say how the images were read, and offer the masks that lie beside them."""
        has_masks = any(entry.paired_mask and entry.sample.mask is None for entry, _ in dataset.images)
        remedy = ("Apply the masks", partial(edits.apply_paired_masks, self._workspace)) if has_masks else None
        notes = [_OPTION_HINT.sub("", note) for note in dataset.notes]
        notes += ["Measure uses the masks anyway."] if has_masks else []
        if any(entry.sample.dimensions == 3 for entry, _ in dataset.images):
            remedy = "Show slice by slice", partial(self.read_scans, NONE)
        lines = filter(None, [first_problems(dataset.problems), *notes])
        self.problem.emit("\n".join(lines), bool(dataset.problems), remedy)

    def _list(
        self,
        paths: Sequence[Path],
        use: Callable[[Dataset], object],
        known: Project | None = None,
        as_references: bool = False,
        choices: Choices = GUESSES,
        volumes: str | None = None,
    ) -> None:
        """Read the paths in the background, asking where they can be read in several ways.

        Unless `volumes` says otherwise, scans are volumes, but a lone one without a mask opens by slices.
        """
        preparation = self._workspace.project.preparation
        model_file, first = self._workspace.model_file, self._workspace.images[:1]
        joins_volumes = bool(model_file and model_file.model.spec.volumes) or any(
            e.sample.dimensions == 3 for e in first
        )

        def gather() -> Dataset | Ambiguous:
            joined = [*known.labelled, *known.references] if known else []
            read = partial(read_files, paths, preparation, choices, joined, as_references=as_references)
            try:
                dataset = read(volumes=volumes or "auto")
                lone = dataset.images[0].entry.sample if len(dataset.images) == 1 else None
                if lone and lone.dimensions == 3 and lone.mask is None and not (volumes or joins_volumes):
                    dataset = read(volumes=NONE)
            except Ambiguous as doubt:
                return doubt
            for entry, _ in dataset.images:
                entry.identity  # noqa: B018  (worked out here, not on the window's thread)
            return dataset.adding(
                describe((), dataset.images) if as_references else describe(dataset.images, dataset.references)
            )

        def listed(outcome: Dataset | Ambiguous) -> None:
            if isinstance(outcome, Dataset):
                use(outcome)
                return

            def answered(answer: Any) -> None:
                self._list(paths, use, known, as_references, replace(choices, **{outcome.option: answer}), volumes)

            ReadingDialog(self._window, outcome, answered).open()

        self._queue.add("Looking for images", gather, listed)


def _load_model(path: Path) -> ModelFile:
    from lbpstudio.models.model_file import load_model

    return ModelFile(path, load_model(path))


def _as_array(picture: QImage) -> np.ndarray:
    deep = picture.depth() > 32 or picture.format() == QImage.Format.Format_Grayscale16
    picture = picture.convertToFormat(QImage.Format.Format_RGBA64 if deep else QImage.Format.Format_RGBA8888)
    values = np.frombuffer(picture.constBits(), np.uint16 if deep else np.uint8)
    return values.reshape(picture.height(), picture.width(), 4).copy()
