"""Python code and command lines that repeat what the window computed."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from lbpstudio.images.regions import Labelled, Region
from lbpstudio.models.settings import Settings
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.splitter import Splitter


def _sample_code(entry: Entry) -> str:
    sample = entry.sample
    if sample.path is None:
        raise ValueError(f"{entry.name} was pasted, so code has no file to read. Save it as a file and open that.")
    given = {field.name: getattr(sample, field.name) for field in fields(sample)[1:]}
    given["stains"] = sample.stains and str(sample.stains)
    if isinstance(sample.mask, Labelled):
        given["mask"] = Labelled(str(sample.mask.path), sample.mask.value)  # type: ignore[arg-type]
    arguments = "".join(
        f", {name}={value!r}"
        for name, value in given.items()
        if value is not None and (value is not False or name == "skip_background")
    )
    return f"{type(sample).__name__}({str(sample.path)!r}{arguments})"


def _list_code(name: str, labelled: Sequence[LabelledImage]) -> list[str]:
    rows = [f"    ({_sample_code(entry)}, {label!r})," for entry, label in labelled]
    return [f"{name}, {name.removesuffix('s')}_classes = zip(", *rows, ")"]


def as_python(
    task: str,
    settings: Settings,
    images: Sequence[LabelledImage],
    references: Sequence[LabelledImage],
    splitter: Splitter,
) -> str:
    """`task` is features, classify or evaluate. The code leaves its answer in `result` and prints it."""
    entries = [entry for entry, _ in (*images, *references)]
    shapes = {type(entry.sample.mask).__name__ for entry in entries if isinstance(entry.sample.mask, Region)}
    names = {"Descriptor", "Sample", "TextureFeatures" if task == "features" else "TextureClassifier"}
    names |= set(re.findall(r"BrightnessHistogram|ColorHistogram|FirstOrder|GLCM|OpponentPatterns|Sum", repr(settings)))
    names |= {type(entry.sample).__name__ for entry in entries}
    names |= {"evaluate"} if task == "evaluate" else set()
    names |= {"Perturbation" for entry in entries if entry.sample.perturbation is not None}
    lines = [f"from lbpstudio import {', '.join(sorted(names))}"]
    if shapes:
        shapes |= {"Stroke"} if "Brush" in shapes else set()
        lines.append(f"from lbpstudio.images.regions import {', '.join(sorted(shapes))}")
    lines += ["", f"descriptor = {settings.descriptor!r}", *_list_code("images", images)]
    if (
        task == "classify"
        or (task == "evaluate" and splitter.kind == "test")
        or (task == "features" and settings.descriptor.needs_fit)
    ):
        if not references:
            raise ValueError("There are no references yet.")
        lines += _list_code("references", references)
    if task == "features":
        source = "references" if settings.descriptor.needs_fit else "images"
        return "\n".join(
            [*lines, f"result = TextureFeatures(descriptor).fit({source}).transform(images)", "print(result)", ""]
        )
    chosen = "".join(f", {field.name}={getattr(settings, field.name)!r}" for field in fields(settings)[1:])
    lines.append(f"model = TextureClassifier(descriptor{chosen})")
    if task == "classify":
        return "\n".join(
            [*lines, "result = model.fit(references, reference_classes).predict(images)", "print(result)", ""]
        )
    arguments = {
        "test": "references, reference_classes, test=(images, image_classes)",
        "leave-one-out": 'images, image_classes, folds="leave-one-out"',
        "folds": f"images, image_classes, folds={splitter.folds}, seed={splitter.seed}",
    }
    return "\n".join([*lines, f"result = evaluate(model, {arguments[splitter.kind]})", "print(result.summary)", ""])


def as_command(task: str, project: Path) -> str:
    """The saved project brings the images, their classes and regions, and the settings."""
    output = {"features": "features.csv", "classify": "results.csv", "evaluate": "evaluation"}[task]
    path = str(project.absolute())
    if os.name != "nt":
        path = shlex.quote(path)
    elif re.fullmatch(r"[\w:\\ .()-]+", path):  # Windows' two shells both take these literally in double quotes
        path = f'"{path}"'
    else:
        raise ValueError(f"Windows' shells would misread a character in {path}. Save the project under a plainer path.")
    return f"lbpstudio {task} {path} -o {output}"
