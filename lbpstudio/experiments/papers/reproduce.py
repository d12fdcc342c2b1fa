"""The papers' experiments by name."""

from dataclasses import dataclass
from pathlib import Path

from lbpstudio.experiments.result import Result
from lbpstudio.models.screening import screen
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.bundled import bundled
from lbpstudio.project.dataset import Dataset
from lbpstudio.reports.exports import Table
from lbpstudio.reports.report import Block, Report, write_folder
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.checks import one_of

# The title, and the public set that the paper used.
EXPERIMENTS = {
    "rotation": ("Rotation (Nava et al.)", "the rotated Brodatz textures of USC-SIPI"),
    "radius": ("Radius (Nava et al.)", "the rotated Brodatz textures of USC-SIPI"),
    "noise": ("Noise (Nava et al.)", "the rotated Brodatz textures of USC-SIPI"),
    "illumination": ("Illumination (Nava et al.)", "CUReT"),
    "scale": ("Scale (Hegenbart and Uhl)", "KTH-TIPS or Kylberg"),
}
DEFAULT_IMAGES = bundled("samples", "photographs")


@dataclass(frozen=True, eq=False)
class Reproduction(Result):
    title: str
    blocks: list[Block]

    suffixes = ()

    @property
    def report(self) -> Report:
        return Report(self.title, [*self.blocks, *self.dataset.problems], self.metadata)

    def _write(self, path: Path) -> None:
        write_folder(path, self.report, self.dataset.files)


def reproduce(dataset: Dataset, name: str) -> Reproduction:
    """On the paper's set if the file names are its own, and otherwise simulated."""
    from lbpstudio.experiments.papers import nava, scale_change

    title, _ = EXPERIMENTS[one_of("experiment", name, EXPERIMENTS)]
    with caching():
        kept, _, problems = screen([entry.sample for entry, _ in dataset.images], Descriptor(radius=3))
        images, dataset = [dataset.images[n] for n in kept], dataset.adding(problems=problems)
        if len({label for _, label in images}) < 2:  # then each image is a texture of its own
            images = [image._replace(label=image.entry.name) for image in images]
        if len(images) < 2:
            raise ValueError(" ".join(["An experiment needs at least two usable images.", *dataset.problems[:3]]))
        blocks = getattr(scale_change if name == "scale" else nava, name)(images)
    table = next(block for block in blocks if isinstance(block, Table))
    return Reproduction(dataset, None, table, blocks[0], {"experiment": name, "images": len(images)}, title, blocks)
