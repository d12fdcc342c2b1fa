"""Lessons: TOML files of steps that each set up the window. docs/teaching.md describes them."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lbpstudio.images.channels import parse_channels
from lbpstudio.images.perturbation import KINDS, Perturbation
from lbpstudio.models.settings import MAX_WINDOW, MIN_WINDOW, PRESETS, Settings
from lbpstudio.models.settings_json import settings_from_json, settings_to_json
from lbpstudio.patterns.options import OPTIONS
from lbpstudio.project.bundled import bundled
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.project.reading import read_files
from lbpstudio.runtime.checks import one_of, whole_in
from lbpstudio.runtime.storage import read_text, replacing

PANELS = ("operator", "preparation", "perturbation")  # whole cards of controls
VIEWS = (
    "image", "map", "inspector", "histogram", "grain", "curve", "compare", "class", "nearest", "score", "search",
    "texture map", "opponents", "stains", "colors", "images", *PANELS,
)  # fmt: skip
CONTROLS = ("image", "preset", "channel", "window", *KINDS, *(f"operator.{option.name}" for option in OPTIONS))

# The names in `show` of a lesson without a version.
_FIRST_NAMES = {
    "Descriptor": "operator",
    "Prepare": "preparation",
    "Perturb": "perturbation",
    "Classification": "class",
    "Histogram": "histogram",
    "Results": "score",
    "Inspector": "inspector",
    "Scale": "grain",
    "Invariance": "curve",
    "Compare": "compare",
    "Texture map": "texture map",
    "Evaluate": "score",
    "Sweep": "search",
}
_Patch = list[list[Annotated[float, Field(allow_inf_nan=False)]]]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Question(_Table):
    """The patch and the perturbation take effect once the answer is out. Until then `covered` hides the bits."""

    question: str
    choices: list[str] = Field(min_length=2, max_length=5)
    answer: str
    explanation: str = ""
    covered: bool = False
    patch: _Patch | None = None
    perturbation: dict[str, float] | None = None


class _Example(_Table):
    label: str = Field(alias="class")
    box: tuple[int, int, int, int]  # x, y, width, height


class _Step(_Table):
    title: str
    text: str
    version: Literal[1, 2] | None = None
    images: list[str] = []
    classes: dict[str, str] = {}
    image: str | None = None
    channel: str = "grey"
    crop: tuple[int, int, int, int] | None = None
    preset: str | None = None
    descriptor: dict[str, Any] | None = None
    classifier: dict[str, Any] = {}
    references: list[str] = []
    examples: list[_Example] = []
    window: int | None = Field(None, ge=MIN_WINDOW, le=MAX_WINDOW)
    perturbation: dict[str, float] = {}
    part: int = 0
    bins: list[int] = []
    pixel: tuple[int, int] | None = None
    patch: _Patch | None = None
    curve: str | None = None
    pin: bool = False
    show: list[str] = []
    controls: list[str] = []
    predict: Question | None = None


class _Lesson(_Table):
    title: str
    version: Literal[1, 2] = 1
    images: list[str] = []
    step: list[_Step] = Field(min_length=1)


class Step(NamedTuple):
    """The image, the settings and the views carry over from the step before, unless this one names its own."""

    given: _Step
    image: Entry
    settings: Settings
    references: list[LabelledImage]
    perturbation: Perturbation
    views: list[str]
    version: int


class Lesson(NamedTuple):
    title: str
    images: list[LabelledImage]
    steps: list[Step]
    path: Path


def read_lesson(path: Path) -> Lesson:
    return _parsed(_text_of(path), path)


def add_step(path: Path, step: Mapping[str, Any]) -> Lesson:
    """Start a lesson, or append to its text. The file is written only if the result plays."""
    text = _text_of(path) if path.exists() else ""
    text = text if text.strip() else f"title = {_toml(path.stem)}\nversion = 2\n"
    values = {"version": 2, **step}  # the lesson may be of the first version
    text += "\n[[step]]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in values.items())
    lesson = _parsed(text, path)
    with replacing(path) as file:
        file.write(text.encode())
    return lesson


def name_in_lesson(image: Path, lesson: Path) -> str:
    """Relative where that is possible, so that a lesson can be passed on with its folder."""
    image = image.absolute()
    homes = (home for home in (lesson.absolute().parent, bundled("samples")) if image.is_relative_to(home))
    return next((image.relative_to(home) for home in homes), image).as_posix()


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{_toml(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)  # TOML writes strings, numbers and booleans as JSON does


def _text_of(path: Path) -> str:
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n")


def _parsed(text: str, path: Path) -> Lesson:
    try:
        return _resolved(_Lesson.model_validate(tomllib.loads(text)), path)
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        raise ValueError(f"Cannot use the lesson {path}: at {where}: {first['msg']}.") from None
    except ValueError as error:
        raise ValueError(f"Cannot use the lesson {path}: {error}") from None


def _read_images(name: str, folder: Path) -> list[LabelledImage]:
    name = name.replace("\\", "/")
    dataset = read_files(
        [folder / name if (folder / name).exists() else bundled("samples", name)], Project().preparation
    )
    if dataset.problems or not dataset.images:
        raise ValueError(f"{name!r} is no image or folder of images beside it, nor among the samples.")
    return list(dataset.images)


def _resolved(lesson: _Lesson, path: Path) -> Lesson:
    names = dict.fromkeys([*lesson.images, *(name for step in lesson.step for name in step.images)])
    listed = {name: _read_images(name, path.parent) for name in names}
    for step in lesson.step:
        for name, label in step.classes.items():
            listed[name] = [image._replace(label=label) for image in listed[one_of("listed image", name, listed)]]
    images = list({image.entry.identity: image for group in listed.values() for image in group}.values())
    if not images:
        raise ValueError('it lists no images. Add a line such as images = ["photographs"].')

    so_far = [image for name in lesson.images for image in listed[name]]

    def matching(pattern: str) -> list[LabelledImage]:
        """Among those listed so far, so that a step that is added later changes no earlier one's references."""
        if matches := listed.get(pattern) or [image for image in so_far if Path(image.entry.where).match(pattern)]:
            return matches
        raise ValueError(f"none of its images is named like {pattern!r}.")

    steps, image, settings, views = [], images[0].entry, PRESETS["classic"].settings, list[str]()
    for number, step in enumerate(lesson.step, 1):
        version = step.version or lesson.version
        so_far += [image for name in step.images for image in listed[name]]
        try:
            image = matching(step.image)[0].entry if step.image else image
            settings = _settings(step, settings, version)
            views = _first_views(step.show, views) if version == 1 else step.show or views or ["image", "map"]
            _check(step, settings, views)
            references = list(dict.fromkeys(match for pattern in step.references for match in matching(pattern)))
            steps.append(Step(step, image, settings, references, perturbation_of(step.perturbation), views, version))
        except ValueError as error:
            raise ValueError(f"at step {number}: {error}") from None
    return Lesson(lesson.title, images, steps, path)


def perturbation_of(amounts: Mapping[str, float]) -> Perturbation:
    values: dict[str, Any] = {one_of("perturbation", name, (*KINDS, "seed")): n for name, n in amounts.items()}
    return Perturbation(**values | {"seed": int(values.get("seed", 0))})


def _settings(step: _Step, before: Settings, version: int) -> Settings:
    if step.preset:  # the first lessons were written when `default` named the recipe that is now `fast`
        name = "fast" if (step.preset, version) == ("default", 1) else step.preset
        before = PRESETS[one_of("preset", name, PRESETS)].settings
    stored = settings_to_json(before) | step.classifier
    stored["color"] = stored["color"] or None  # TOML has no null, so false turns it off
    return settings_from_json(stored if step.descriptor is None else stored | {"descriptor": step.descriptor})


def _first_views(show: list[str], before: list[str]) -> list[str]:
    """The first lessons take the image list and the pictures for granted. Controls and results carry over apart."""
    named = [_FIRST_NAMES[one_of("panel", name, _FIRST_NAMES)] for name in show]
    kept = [name for name in before if name not in ("images", "image", "map")]
    choices = (named, kept, ["operator", "histogram"])
    panels = next(filter(None, ([name for name in names if name in PANELS] for names in choices)))
    results = next(filter(None, ([name for name in names if name not in PANELS] for names in choices)))
    if results == ["class"] and "grain" in kept:  # they were on show together
        results = ["grain", "class"]
    pictures = [] if {"score", "search", "texture map"} & {*results} else ["image", "map"]
    return list(dict.fromkeys(["images", *pictures, *results, *panels]))


def _check(step: _Step, settings: Settings, views: list[str]) -> None:
    _, part = settings.patterns.find_part(step.part)
    for label in step.bins:
        whole_in("a bin", label, 0, part.bins - 1)
    for noun, names, known in (("view", views, VIEWS), ("control", step.controls, CONTROLS)):
        for name in names:
            one_of(noun, name, known)
    if step.curve:
        one_of("perturbation", step.curve, KINDS)
    parse_channels(step.channel)
    for example in step.examples:
        for value, low in zip(example.box, (0, 0, 1, 1), strict=True):
            whole_in("each of a box's x, y, width and height", value, low, 10**6)
    for value in step.crop or ():
        whole_in("a crop", value, 0, 10**6)
    if step.predict:
        one_of("answer", step.predict.answer, step.predict.choices)
        perturbation_of(step.predict.perturbation or {})
    for patch in (step.patch, step.predict.patch if step.predict else None):
        if patch is not None and (len(patch) % 2 == 0 or any(len(row) != len(patch) for row in patch)):
            raise ValueError("a patch must be square, with an odd number of rows.")
