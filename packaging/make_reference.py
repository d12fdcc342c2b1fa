"""Write docs/reference.md from the declarations of the variants, options, distances and presets."""

from pathlib import Path

import numpy as np

from lbpstudio import Descriptor
from lbpstudio.images.perturbation import KINDS
from lbpstudio.models.settings import DISTANCES, PRESETS, RULES, SCALES
from lbpstudio.patterns.mappings import MAPPINGS
from lbpstudio.patterns.neighborhoods import NEIGHBORHOODS
from lbpstudio.patterns.options import OPTIONS
from lbpstudio.patterns.variants import CONTRASTS, VARIANTS
from lbpstudio.scale.levels import METHODS

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *([f"`{name}`", *cells] for name, *cells in rows)]
    return f"## {title}\n\n" + "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def added(settings):
    return " and ".join(name for name in ("color", "brightness") if getattr(settings, name))


def histogram_bins(mapping):
    return "learned" if mapping == "dominant" else Descriptor(mapping=mapping).histogram(np.eye(8)).size


def page():
    variants = [
        (
            variant.name,
            variant.title,
            variant.formula,
            ", ".join(variant.parts),
            "" if variant.threshold is None else variant.threshold,
            variant.citation,
        )
        for variant in VARIANTS.values()
    ]
    presets = [
        (name, purpose, f"`{settings.descriptor!r}`", settings.distance, settings.scale, settings.rule, added(settings))
        for name, (purpose, settings) in PRESETS.items()
    ]
    return "\n".join(
        [
            "# Reference\n\nEvery name that the window, the command line and Python accept. c is the center, gₚ\n"
            "neighbor p and t the threshold. [Methods](methods.md) has the rules that they share.\n"
            "`packaging/make_reference.py` writes this page.\n",
            table("Presets", ["Name", "Purpose", "Descriptor", "Distance", "Scale", "Rule", "Also uses"], presets),
            table("Variants", ["Name", "Title", "Rule", "Parts", "Default t", "Source"], variants),
            table(
                "Settings of a descriptor",
                ["Name", "Meaning", "Needs"],
                [(option.name, option.help, option.needs) for option in OPTIONS],
            ),
            table("Neighborhoods", ["Name", "Samples"], NEIGHBORHOODS.items()),
            table(
                "Mappings",
                ["Name", "Bins", "At P = 8"],
                [(name, mapping.title, histogram_bins(name)) for name, mapping in MAPPINGS.items()],
            ),
            table("Contrast", ["Name", "Measure"], CONTRASTS.items()),
            table("Distances", ["Name", "Between histograms a and b"], DISTANCES.items()),
            table("Rules", ["Name", "Decision"], RULES.items()),
            table("Handling of scale", ["Name", "Meaning"], SCALES.items()),
            table("Scale methods", ["Name", "Estimate"], METHODS.items()),
            table(
                "Perturbations",
                ["Name", "Meaning", "Range"],
                [(name, kind.help, f"{kind.low:g} to {kind.high:g}") for name, kind in KINDS.items()],
            ),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
