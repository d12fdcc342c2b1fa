"""A project: all that a user has set up, as one immutable value."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lbpstudio.images.regions import Labelled
from lbpstudio.models.labels import one_spelling
from lbpstudio.models.settings import PRESETS, Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage, spelled_alike
from lbpstudio.project.folders import find_images
from lbpstudio.project.measuring import Measuring
from lbpstudio.project.notes import describe
from lbpstudio.project.splitter import FIVE_FOLDS, Splitter

PROJECT_SUFFIX, PROJECT_FORMAT = ".lbpstudio", "lbpstudio-project"


@dataclass(frozen=True)
class Project:
    images: tuple[Entry, ...] = ()
    regions: tuple[Entry, ...] = ()
    references: tuple[LabelledImage, ...] = ()
    classes: Mapping[Hashable, str] = field(default_factory=dict)  # by identity
    colors: Mapping[str, str] = field(default_factory=dict)  # by class, where the user chose one
    settings: Settings = PRESETS["default"].settings  # the recipe
    preparation: Mapping[str, Any] = field(default_factory=lambda: {"skip_background": True})  # for new images' samples
    window: int | None = None  # a texture map's coarsest pooling, if one was chosen
    splitter: Splitter = FIVE_FOLDS
    sources: tuple[Path, ...] = ()  # the class lists that its images came from
    operator: Settings = PRESETS["classic"].settings  # for looking at one image
    smallest: int = 0  # in pixels; smaller pieces of a texture map join their surroundings
    label_names: tuple[tuple[float, str], ...] = ()  # the class of each value in the label images
    measuring: Measuring = field(default_factory=Measuring)

    @property
    def notes(self) -> tuple[str, ...]:
        """What its classes, groups and masks are now, and where they came from."""
        return self.dataset().notes

    @property
    def entries(self) -> list[Entry]:
        """Each image and region once, whichever lists it is in."""
        listed = (*self.images, *self.regions, *(entry for entry, _ in self.references))
        return list({entry.identity: entry for entry in listed}.values())

    @property
    def labelled(self) -> list[LabelledImage]:
        """The images, each followed by its regions."""
        regions: dict[Hashable, list[Entry]] = {}
        for region in self.regions:
            regions.setdefault(region.image, []).append(region)
        entries = [entry for image in self.images for entry in (image, *regions.get(image.image, ()))]
        return [LabelledImage(entry, self.class_of(entry)) for entry in entries]

    def dataset(self, path: Path | None = None) -> Dataset:
        """What the workflows take, with the groups that the splitter gives. `path` is the project's own file."""
        images, references = spelled_alike(*map(self.splitter.grouped, (self.labelled, self.references)))
        sources = (*self.sources, path) if path else self.sources
        return Dataset(images, references, describe(images, references), sources=sources, label_names=self.label_names)

    def with_one_spelling(self) -> "Project":
        """Of each class and each group."""
        listed = (*self.images, *self.regions, *(entry for entry, _ in self.references))
        groups = {entry.sample.group for entry in listed if isinstance(entry.sample.group, str)}
        if all(one_spelling(names) == names for names in (list(set(self.classes.values())), list(groups))):
            return self
        before = [LabelledImage(entry, self.class_of(entry)) for entry in self.entries]
        [after] = spelled_alike(before)
        images = {image.entry.identity: image for image in after}
        names = {old.label: new.label for old, new in zip(before, after, strict=True)}
        return replace(
            self.with_entries(lambda entry: images[entry.identity].entry),
            references=tuple(images[entry.identity] for entry, _ in self.references),
            classes={identity: label for identity, (_, label) in images.items()},
            colors={names.get(label, label): color for label, color in self.colors.items()},
        )

    def class_of(self, entry: Entry) -> str:
        return self.classes.get(entry.identity, "")

    def with_entries(self, change: Callable[[Entry], Entry]) -> "Project":
        """Each entry changed once, in every list that has it."""
        before = self.entries
        changed = {entry.identity: change(entry) for entry in before}
        return replace(
            self,
            images=tuple(changed[entry.identity] for entry in self.images),
            regions=tuple(changed[entry.identity] for entry in self.regions),
            references=tuple(LabelledImage(changed[entry.identity], label) for entry, label in self.references),
            classes={changed[entry.identity].identity: self.class_of(entry) for entry in before},
        )

    def missing_files(self) -> list[Path]:
        files = dict.fromkeys(file for entry in self.entries for file in entry.files)
        return [file for file in files if not file.exists()]

    def relinked(self, folder: Path) -> "Project":
        """A missing file becomes the one in the folder whose path ends most like its own, if there is just one."""
        by_ending: dict[tuple[str, ...], list[Path]] = {}
        for file in find_images([folder]).files:
            for length in range(1, len(file.parts)):
                by_ending.setdefault(file.parts[-length:], []).append(file)
        claims: dict[Path, list[tuple[int, Path]]] = {}
        paired = [mask for entry in self.entries if (mask := entry.paired_mask) and not mask.exists()]
        for file in dict.fromkeys([*self.missing_files(), *paired]):
            length = next((n for n in range(len(file.parts), 0, -1) if file.parts[-n:] in by_ending), 0)
            if length and len(matches := by_ending[file.parts[-length:]]) == 1:
                claims.setdefault(matches[0], []).append((length, file))
        in_use, moved = {entry.sample.path for entry in self.entries}, {}
        for target, claimants in claims.items():
            (length, file), *others = sorted(claimants, reverse=True)
            if target not in in_use and not (others and others[0][0] == length):
                moved[file] = target

        def relink(entry: Entry) -> Entry:
            path, mask = entry.sample.path, entry.sample.mask
            if isinstance(mask, Labelled) and mask.path in moved:
                entry = entry.amended(mask=replace(mask, path=moved[mask.path]))
            elif isinstance(mask, str | Path) and Path(mask) in moved:
                entry = entry.amended(mask=str(moved[Path(mask)]))
            if entry.paired_mask is not None and entry.paired_mask in moved:
                entry = replace(entry, paired_mask=moved[entry.paired_mask])
            return entry.amended(source=moved[path]) if path is not None and path in moved else entry

        return self.with_entries(relink)
