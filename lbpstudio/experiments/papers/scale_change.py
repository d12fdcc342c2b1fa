"""Hegenbart and Uhl's experiment (§3): train at one magnification and test at eight others."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from lbpstudio.images.reading import read_image
from lbpstudio.models.classifier import TextureClassifier
from lbpstudio.models.neighbors.voting import vote
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.errors import TooSmall
from lbpstudio.project.entries import LabelledImage
from lbpstudio.reports.charts import Lines
from lbpstudio.reports.exports import Table
from lbpstudio.reports.report import Block
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import in_steps, parallel_map
from lbpstudio.scale.levels import METHODS

CROP = 128
_FIXED_RADII = (1, 2.43, 5.44)
_LARGEST_K = 9
_STEPS = range(-4, 5)  # quarter octaves from the training scale


class ScaledSet(NamedTuple):
    images: list[Array]
    classes: Array
    octaves: Array  # the magnification, relative to the training scale
    is_reference: Array

    def chosen(self, which: Array) -> tuple[list[Array], Array]:
        return [self.images[n] for n in np.flatnonzero(which)], self.classes[which]


def central_crop(image: Array) -> Array:
    top, left = (max(0, (length - CROP) // 2) for length in image.shape)
    return image[top : top + CROP, left : left + CROP].copy()


def kth_tips(files: Sequence[Path]) -> ScaledSet | None:
    """None unless the files are named like 15-scale_5_im_1.png. Scale 1 is the nearest and 5 trains."""
    numbered = [(file, re.search(r"scale_([1-9])_", file.name)) for file in files]
    scales = {file: int(match[1]) for file, match in numbered if match}
    if 5 not in scales.values() or len(set(scales.values())) < 2:
        return None
    octaves = (5 - np.array(list(scales.values()))) / 4
    images = parallel_map(lambda file: central_crop(read_image(file)), list(scales))
    return ScaledSet(images, np.array([file.parent.name for file in scales]), octaves, octaves == 0)


def simulated(images: Sequence[Array], classes: Sequence[str], separate: bool = False) -> ScaledSet:
    """Shrink each image (bicubic) by 2^0 to 2^-2 in quarter octaves; 2^-1 trains.

    With `separate`, the first half of each class's images trains and only the second half is tested. Augmented
    references need that, as their zoomed copies would otherwise recreate the queries.
    """
    labels = np.asarray(classes)
    trains = [2 * np.sum(labels[:n] == label) < np.sum(labels == label) for n, label in enumerate(labels)]
    wanted = [(n, step) for n in range(len(images)) for step in _STEPS if not separate or trains[n] == (step == 0)]

    def shrunk(choice: tuple[int, int]) -> Array:
        image, factor = images[choice[0]], 2 ** (choice[1] / 4 - 1)
        picture = Image.fromarray(image if image.dtype == np.uint8 else image.astype(np.float32))
        size = max(1, round(picture.width * factor)), max(1, round(picture.height * factor))
        return central_crop(np.asarray(picture.resize(size, Image.Resampling.BICUBIC)))

    sources, steps = np.transpose(wanted)
    return ScaledSet(parallel_map(shrunk, wanted), labels[sources], steps / 4, steps == 0)


def right_by_k(model: TextureClassifier, data: ScaledSet, largest_k: int) -> Array:
    """Whether each query is classified rightly: queries × k, from 1 up."""
    model.fit(*data.chosen(data.is_reference))
    queries, classes = data.chosen(~data.is_reference)
    verdicts = list(model.explain(queries))
    voters = model.model_.matcher.class_numbers[[verdict.ranking(largest_k) for verdict in verdicts]]
    winners = np.transpose(
        [[verdict.winner for verdict in verdicts]] + [vote(voters[:, : k + 1]) for k in range(1, largest_k)]
    )
    return np.asarray(model.classes_[winners] == classes[:, None])


def methods() -> dict[str, TextureClassifier]:
    """The paper's fixed and adaptive forms (P = 8, no mapping, intersection), its baseline, and our presets."""
    models = {}
    for variant in ("lbp", "ltp", "fuzzy"):
        single = Descriptor(variant, mapping="none")
        models[f"{variant}, fixed"] = TextureClassifier(
            single.replace(radius=_FIXED_RADII, smooth=True), "intersection"
        )
        for method in METHODS:
            models[f"{variant}, adaptive, {method}"] = TextureClassifier(
                single, "intersection", scale="adaptive", scale_method=method
            )
    models["lbp, per-pixel"] = TextureClassifier(Descriptor(mapping="none"), "intersection", scale="per-pixel")
    return models | {f"{name} preset": TextureClassifier.preset(name) for name in ("default", "fast", "robust")}


def scale(labelled: Sequence[LabelledImage]) -> list[Block]:
    data = apart = kth_tips([entry.sample.path for entry, _ in labelled if entry.sample.path])
    origin = "KTH-TIPS: scale 5 trains and the other scales are tested, on central 128² crops."
    if data is None or apart is None:
        images, classes = (
            parallel_map(lambda image: image.entry.sample.load().grey, labelled),
            [label for _, label in labelled],
        )
        data = simulated(images, classes)
        if min(map(classes.count, classes)) < 2:
            images = [
                half for image in images for half in np.array_split(image, 2, axis=int(image.shape[1] > len(image)))
            ]
            classes = np.repeat(classes, 2).tolist()
        apart = simulated(images, classes, separate=True)
        origin = (
            "Simulated: each image is shrunk by 1 to ¼, and ½ trains, on central 128² crops. The presets train and are "
            "tested on separate images, since zoomed references would recreate the queries."
        )
    steps, rows, curves = np.unique(data.octaves[~data.is_reference]), [], {}
    skipped: list[str] = []
    for name, model in in_steps(list(methods().items())):
        chosen = apart if name.endswith("preset") else data
        largest_k = min(_LARGEST_K, int(np.unique(chosen.classes[chosen.is_reference], return_counts=True)[1].min()))
        try:
            right, octaves = 100 * right_by_k(model, chosen, largest_k), chosen.octaves[~chosen.is_reference]
        except TooSmall:
            skipped.append(name)
            continue
        curves[name] = [float(right[octaves == step, 0].mean()) for step in steps]
        rows.append([name, float(right[:, 0].mean()), float(right.mean()), largest_k, *curves[name]])
    if not rows:
        raise ValueError("The images are too small to be shrunk to a quarter. Use some of at least 128×128 pixels.")
    origin += f" The shrunk images are too small for: {'; '.join(skipped)}." if skipped else ""
    header = ("method", "k = 1", "mean over k", "largest k", *(f"{step:+g} octaves" for step in steps))
    return [
        f"{origin} The paper has only plots; it reports gains above 40 points at the largest changes of scale.",
        Table("Percent right", header, rows),
        *(
            Lines(
                f"{title} at k = 1",
                "Magnification (octaves)",
                "Right (%)",
                steps.tolist(),
                {n: c for n, c in curves.items() if n.startswith(starts)},
            )
            for title, starts in (
                ("LBP and the presets", ("lbp", "default", "fast", "robust")),
                ("LTP and fuzzy LBP", ("ltp", "fuzzy")),
            )
        ),
    ]
