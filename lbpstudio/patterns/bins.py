"""What a bin stands for: a pattern that falls in it, and its name."""

from collections.abc import Sequence
from itertools import product

from lbpstudio.patterns.plan import CONTRAST, Part, Plan, Stage


def transitions(code: int, bits: int) -> int:
    """U: the number of changes between 0 and 1 around the closed circle."""
    return (code ^ rotate_right(code, 1, bits)).bit_count()


def rotate_right(code: int, steps: int, bits: int) -> int:
    return (code >> steps | code << (bits - steps)) & ((1 << bits) - 1)


def is_catch_all(part: Part, label: int) -> bool:
    """Whether this is the bin of all non-uniform patterns."""
    return part.mapping in ("u2", "riu2") and label == part.bins - 1


def example_code(part: Part, label: int) -> int | None:
    """The code that a bin is drawn as; None if it is not a pattern's bin, or is that of all non-uniform ones."""
    if not part.bits or is_catch_all(part, label):
        return None
    if part.mapping in ("none", "hf"):
        return label
    if part.mapping in ("min", "dominant"):
        from lbpstudio.patterns.engine.mapping_kernels import smallest_rotation_of_rank

        return smallest_rotation_of_rank(label, part.bits)
    if part.mapping == "u2" and label:
        ones, turns = divmod(label - 1, part.bits)
        return rotate_right((2 << ones) - 1, turns, part.bits)
    return (1 << label) - 1


def bin_name(stage: Stage, part: Part, label: int) -> str:
    """A bin's name, such as "edge", or "" if it has none."""
    if is_catch_all(part, label):
        return "non-uniform"
    if part.name == CONTRAST and stage.learned is not None:
        edges = stage.learned.contrast_edges
        return f"from {edges[label - 1]:.4g}" if label else f"below {edges[0]:.4g}"
    if part.name == "center":
        return "≥ mean" if label else "< mean"
    code = example_code(part, label)
    # The classic names describe neighbors that are brighter or darker than the center.
    if code is None or (stage.variant not in ("lbp", "fuzzy") and part.name != "sign"):
        return ""
    if transitions(code, part.bits) > 2:
        return "non-uniform"
    share = code.bit_count() / part.bits
    if share in (0, 1):
        # An equal neighbor sets its bit only up to a threshold of 0. The fuzzy map is always thresholded at 0.
        flat_share = 0 if stage.variant == "lbp" and stage.threshold > 0 else 1
        return "flat" if share == flat_share else "spot"
    return "line end" if abs(share - 0.5) >= 0.25 else "corner" if abs(share - 0.5) > 0.0625 else "edge"


def column_names(plan: Plan, channels: Sequence[object] = (None,)) -> list[str]:
    """A name for each bin of the histogram, such as "sign@2=3 magnitude@2=7 center@2=1"."""
    plan.check_size()
    names = []
    for section in plan.sections:
        axes = [
            [f"{name}={n}" for n in range(length)]
            for name, length in zip(("cell", *section.names), section.shape, strict=True)
        ]
        if section.shape[0] == 1:  # no grid
            del axes[0]
        names += [" ".join(words) for words in product(*axes)]
    return names if len(channels) == 1 else [f"{channel} {name}" for channel in channels for name in names]
