"""The ways in which a descriptor can fail on a valid image."""


class NotFitted(ValueError):
    """The descriptor has something to learn from references first."""


class TooSmall(ValueError):
    """The image is smaller than the neighborhood or the grid."""


class NothingToCount(ValueError):
    """No pixel of the image is usable with this descriptor."""

    @classmethod
    def within(cls, margin: int) -> "NothingToCount":
        return cls(
            f"Nothing is left to count: no pixel in the mask is at least {margin} from the edge and has only usable "
            "samples. Widen the mask or use a smaller radius."
        )
