"""Recognition on public sets, beside scikit-image's usual recipe: `python -m tests.recognition [PRESET]...`."""

import sys

import numpy as np
from PIL import Image

from lbpstudio import TextureClassifier, read_image
from lbpstudio.experiments.papers.scale_change import central_crop
from tests import data_sets
from tests.benchmarks.measuring import USUAL, peer_histogram


def split(pattern, class_of, is_reference):
    """References, their classes, queries and their classes."""
    data_sets.find("data/" + pattern.split("/")[0].rstrip("*"))
    files = sorted((data_sets.SHARED / "data").glob(pattern))
    parts = [[file for n, file in enumerate(files) if is_reference(n, file) == wanted] for wanted in (True, False)]
    return [column for part in parts for column in (part, [class_of(file) for file in part])]


def kth_tips():
    references, classes, queries, truth = split(
        "kth-tips/*/*.png", lambda f: f.parent.name, lambda _, f: "scale_5_" in f.name
    )
    references, queries = ([central_crop(read_image(file)) for file in files] for files in (references, queries))
    return references, classes, queries, truth


def usptex(*numbers):
    return split("usptex/*.png", lambda f: f.name[:3], lambda _, f: int(f.stem[-2:]) in numbers)


def neu():
    return split("neu/*/*.jpg", lambda f: f.parent.name, lambda n, _: n % 10 == 3)


PROTOCOLS = {
    "KTH-TIPS across scales": kth_tips,
    "CUReT, 15 materials": lambda: split("curet*/*.png", lambda f: f.name[:2], lambda _, f: f.stem.endswith("-081")),
    "USPTex from one": lambda: usptex(1),
    "USPTex from three": lambda: usptex(1, 5, 9),
    "NEU from ten": neu,
    "Turned Brodatz": lambda: split(
        "sipi-rotated/*.tiff", lambda f: f.name.split(".")[0], lambda _, f: ".000." in f.name
    ),
    "Outex TC10": lambda: [*data_sets.outex("train"), *data_sets.outex("test")],
}


def percent_right(preset, references, classes, queries, truth):
    return 100 * TextureClassifier.preset(preset).fit(references, classes).score(queries, truth)


def peer_percent_right(references, classes, queries, truth):
    """scikit-image's uniform patterns at three radii, chi-squared, and the nearest reference."""

    def describe(image):
        grey = image if isinstance(image, np.ndarray) else np.asarray(Image.open(image).convert("L"))
        return np.concatenate([peer_histogram(grey, *usual) for usual in USUAL])

    known = np.array(list(map(describe, references)))
    nearest = [
        ((known - query) ** 2 / (known + query + 1e-12)).sum(axis=1).argmin() for query in map(describe, queries)
    ]
    return 100 * np.mean(np.array(classes)[nearest] == np.array(truth))


if __name__ == "__main__":
    names = sys.argv[1:] or ["default", "fast", "robust", "scikit-image"]
    print("| | " + " | ".join(names) + " |")
    for title, protocol in PROTOCOLS.items():
        data = protocol()
        figures = [
            peer_percent_right(*data) if name == "scikit-image" else percent_right(name, *data) for name in names
        ]
        print(f"| {title} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |", flush=True)
