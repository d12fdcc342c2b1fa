"""The papers' experiments by name."""

from collections.abc import Sequence
from pathlib import Path

from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.bundled import bundled
from lbpstudio.project.collection import collect
from lbpstudio.reports.exports import about
from lbpstudio.reports.report import Report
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


def reproduce(name: str, paths: Sequence[Path]) -> tuple[Report, list[str]]:
    """On the paper's set if the file names are its own, else simulated; with no paths, on the bundled photographs."""
    from lbpstudio.experiments.papers import nava, scale_change
    from lbpstudio.models.evaluation import screen

    title, _ = EXPERIMENTS[one_of("experiment", name, EXPERIMENTS)]
    labelled, problems = collect(paths or [bundled("samples", "photographs")])
    with caching():
        kept, unusable = screen([entry.sample for entry, _ in labelled], Descriptor(radius=3))
        labelled, problems = [labelled[n] for n in kept], problems + unusable
        if len({label for _, label in labelled}) < 2:  # then each image is a texture of its own
            labelled = [own._replace(label=own.entry.name) for own in labelled]
        if len(labelled) < 2:
            raise ValueError(" ".join(["An experiment needs at least two usable images.", *problems[:3]]))
        blocks = getattr(scale_change if name == "scale" else nava, name)(labelled)
    return Report(title, [*blocks, *problems], about(None, experiment=name, images=len(labelled))), problems
