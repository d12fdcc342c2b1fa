"""Write docs/reference.md from the declarations of the variants, options, distances and presets."""

from pathlib import Path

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


def page():
    variants = [
        (
            own.name,
            own.title,
            own.formula,
            ", ".join(own.parts),
            "" if own.threshold is None else own.threshold,
            own.citation,
        )
        for own in VARIANTS.values()
    ]
    presets = [
        (name, own.purpose, f"`{own.settings.descriptor!r}`", own.settings.distance, own.settings.scale)
        for name, own in PRESETS.items()
    ]
    return "\n".join(
        [
            "# Reference\n\nEvery name that the window, the command line and Python accept. c is the center, gₚ\n"
            "neighbor p and t the threshold. [Methods](methods.md) has the rules that they share.\n"
            "`packaging/make_reference.py` writes this page.\n",
            table("Presets", ["Name", "Purpose", "Descriptor", "Distance", "Scale"], presets),
            table("Variants", ["Name", "Title", "Rule", "Parts", "Default t", "Source"], variants),
            table(
                "Settings of a descriptor",
                ["Name", "Meaning", "Needs"],
                [(own.name, own.help, own.needs) for own in OPTIONS],
            ),
            table("Neighborhoods", ["Name", "Samples"], NEIGHBORHOODS.items()),
            table(
                "Mappings",
                ["Name", "Bins", "At P = 8"],
                [
                    (own.name, own.title, "learned" if own.name == "dominant" else own.bins(8))
                    for own in MAPPINGS.values()
                ],
            ),
            table("Contrast", ["Name", "Measure"], CONTRASTS.items()),
            table("Distances", ["Name", "Between histograms a and b"], DISTANCES.items()),
            table("Handling of scale", ["Name", "Meaning"], SCALES.items()),
            table("Scale methods", ["Name", "Estimate"], METHODS.items()),
            table(
                "Perturbations",
                ["Name", "Meaning", "Range"],
                [(name, own.help, f"{own.low:g} to {own.high:g}") for name, own in KINDS.items()],
            ),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
