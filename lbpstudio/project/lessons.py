"""Lessons: TOML files of steps that each set up the window. docs/teaching.md describes them."""

import tomllib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lbpstudio.images.perturbation import KINDS, Perturbation
from lbpstudio.models.settings import PRESETS, Settings
from lbpstudio.models.settings_json import settings_from_json, settings_to_json
from lbpstudio.project.bundled import bundled
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.project.reading import read_files
from lbpstudio.runtime.checks import one_of, whole_in
from lbpstudio.runtime.storage import read_text


class _Step(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    text: str
    image: str | None = None
    preset: str | None = None
    descriptor: dict[str, Any] | None = None
    classifier: dict[str, Any] = {}
    references: list[str] = []
    perturbation: dict[str, float] = {}
    part: int = 0
    bins: list[int] = []
    pixel: tuple[int, int] | None = None
    patch: list[list[float]] | None = None
    curve: str | None = None
    pin: bool = False
    show: list[
        Literal[
            "Descriptor",
            "Prepare",
            "Perturb",
            "Classification",
            "Histogram",
            "Results",
            "Inspector",
            "Scale",
            "Invariance",
            "Compare",
            "Texture map",
            "Evaluate",
            "Sweep",
        ]
    ] = []


class _Lesson(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    images: list[str] = Field(min_length=1)
    step: list[_Step] = Field(min_length=1)


class Step(NamedTuple):
    """The image and the settings carry over from the step before, unless this one names its own."""

    given: _Step
    image: Entry
    settings: Settings
    references: list[LabelledImage]
    perturbation: Perturbation


class Lesson(NamedTuple):
    title: str
    images: list[LabelledImage]
    steps: list[Step]


def read_lesson(path: Path) -> Lesson:
    text = read_text(path)
    try:
        return _resolved(
            _Lesson.model_validate(tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))), path.parent
        )
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        raise ValueError(f"Cannot use the lesson {path}: at {where}: {first['msg']}.") from None
    except ValueError as error:
        raise ValueError(f"Cannot use the lesson {path}: {error}") from None


def _resolved(lesson: _Lesson, folder: Path) -> Lesson:
    images: list[LabelledImage] = []
    for name in lesson.images:
        name = name.replace("\\", "/")
        path = folder / name if (folder / name).exists() else bundled("samples", name)
        dataset = read_files([path], Project().preparation)
        if dataset.problems:
            raise ValueError(f"{name!r} is no image or folder of images beside it, nor among the samples.")
        images += dataset.images

    def matching(pattern: str) -> list[LabelledImage]:
        if matches := [image for image in images if Path(image.entry.where).match(pattern)]:
            return matches
        raise ValueError(f"none of its images is named like {pattern!r}.")

    steps, image, settings = [], images[0].entry, PRESETS["classic"].settings
    for step in lesson.step:
        image = matching(step.image)[0].entry if step.image else image
        if step.preset:  # in a lesson, `default` keeps meaning the recipe that its text was written about
            settings = PRESETS[one_of("preset", "fast" if step.preset == "default" else step.preset, PRESETS)].settings
        stored = settings_to_json(settings) | step.classifier
        settings = settings_from_json(stored if step.descriptor is None else stored | {"descriptor": step.descriptor})
        _, part = settings.patterns.find_part(step.part)
        for label in step.bins:
            whole_in("a bin", label, 0, part.bins - 1)
        for name in (*step.perturbation, *filter(None, [step.curve])):
            one_of("perturbation", name, KINDS)
        if step.patch is not None and (
            len(step.patch) % 2 == 0 or any(len(row) != len(step.patch) for row in step.patch)
        ):
            raise ValueError("a patch must be square, with an odd number of rows.")
        references = list(dict.fromkeys(match for pattern in step.references for match in matching(pattern)))
        steps.append(Step(step, image, settings, references, Perturbation(**step.perturbation)))  # type: ignore[arg-type]
    return Lesson(lesson.title, images, steps)
