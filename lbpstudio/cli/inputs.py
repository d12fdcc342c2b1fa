"""The images that a command was given, prepared as its options say."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from lbpstudio.cli.options import Given, settings_from, words_of
from lbpstudio.images.channels import parse_channels
from lbpstudio.images.pages import SeveralPages
from lbpstudio.models.settings import Settings
from lbpstudio.project.classes import RULES
from lbpstudio.project.collection import collect
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import PROJECT_SUFFIX, Project
from lbpstudio.project.splitter import Splitter
from lbpstudio.runtime.checks import one_of


class Inputs:
    """A project among the paths gives its images, its references, its preparation and its settings."""

    def __init__(
        self, paths: Sequence[Path], references: Sequence[Path] | None, given: Given, problems: list[str]
    ) -> None:
        self._given, self._problems = given, problems
        self._named = [*(references or ()), *paths]
        self._projects = {path: _load(path) for path in self._named if path.suffix.lower() == PROJECT_SUFFIX}
        self.project = next(iter(self._projects.values()), None)
        self.images = self._read(paths, as_references=False)
        if not self.images:
            raise ValueError("There are no images to work on.")
        self.references = self._read(
            references or [path for path in paths if path in self._projects], as_references=True
        )

    @cached_property
    def settings(self) -> Settings:
        return settings_from(self._given, self.project.settings if self.project else None)

    def usable_references(self) -> list[LabelledImage]:
        from lbpstudio.models.evaluation import screen

        self._problems += [
            f"{entry.where} is no reference, as it has no class." for entry, label in self.references if not label
        ]
        known = [own for own in self.references if own.label]
        kept, problems = screen([entry.sample for entry, _ in known], self.settings.descriptor)
        self._problems += problems
        if not len(kept):
            raise ValueError("There are no usable references. Name some with --references.")
        return [known[n] for n in kept]

    def check_output(self, path: Path) -> None:
        """Before the work, not after it."""
        if not path.parent.is_dir():
            raise OSError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.suffix.lower() not in (".csv", ".npz"):
            raise ValueError(f"Cannot write {path}: the name must end in .csv, or for features in .npz.")
        if path.exists() and any(own.is_file() and path.samefile(own) for own in self._named):
            raise ValueError(f"{path} is one of the inputs. Choose another name for the output.")

    def _read(self, paths: Sequence[Path], as_references: bool) -> list[LabelledImage]:
        given, rule = self._given, self._given.get("classes_from")
        changes: dict[str, Any] = {
            name: parse(given[name])
            for name, parse in (("channel", parse_channels), ("crop", words_of))
            if given.get(name)
        }
        changes |= {"pixel_size": given["pixel_size"]} if given.get("pixel_size") is not None else {}
        changes |= {"skip_background": False} if given.get("keep_background") else {}
        labelled, problems = collect(
            [path for path in paths if path not in self._projects],
            rule and one_of("--classes-from", rule, RULES),
            **(self.project or Project()).preparation,
        )
        self._problems += problems
        for stored in (self._projects[path] for path in paths if path in self._projects):
            labelled += stored.splitter.grouped(stored.references if as_references else stored.labelled)
        if given.get("group_folder") is not None:
            labelled = Splitter(groups="folder", level=given["group_folder"]).grouped(labelled)
        elif given.get("group_pattern"):
            labelled = Splitter(groups="pattern", pattern=given["group_pattern"]).grouped(labelled)
        return [
            LabelledImage(page, label)
            for entry, label in labelled
            for page in self._pages(entry.amended(**changes) if changes else entry)
        ]

    def _pages(self, entry: Entry) -> list[Entry]:
        page = self._given.get("page")
        if page is None or entry.sample.page is not None or entry.sample.path is None:
            return [entry]
        if page.isdecimal():
            return [entry.amended(page=int(page))]
        if page != "all":
            raise ValueError(f"--page must be a number from 0 up, or all, not {page!r}.")
        try:
            entry.sample.load()
        except SeveralPages as stack:
            return [entry.on_page(number) for number in range(stack.count)]
        except (ValueError, OSError):
            pass  # it is reported when its turn comes
        return [entry]


def _load(path: Path) -> Project:
    from lbpstudio.project.project_file import load_project

    return load_project(path)
