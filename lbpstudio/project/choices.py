"""What a user may decide about reading folders and lists, and the question that is asked where it is not clear."""

from collections.abc import Mapping
from dataclasses import dataclass

NONE = "none"  # the answer that leaves a fact unread


class Ambiguous(ValueError):
    """Several readings are plausible. `option` is the field of `Choices` that decides, and `answers` its values."""

    def __init__(self, question: str, option: str, answers: Mapping[str, str]) -> None:
        super().__init__(question, option, answers)
        self.question, self.option, self.answers = question, option, answers

    def __str__(self) -> str:
        answers = " or ".join(f'"{value}" ({meaning})' for value, meaning in self.answers.items())
        return f"{self.question} Choose with --{self.option.replace('_', '-')}: {answers}."


@dataclass(frozen=True)
class Choices:
    """See `read_dataset`. What is None is guessed."""

    classes_from: str | None = None
    class_column: str | None = None
    group_column: str | None = None
    mask_column: str | None = None
    pixel_size_column: str | None = None
    masks: bool = False
    needs_classes: bool = True
    needs_groups: bool = True

    def pass_over(self, doubt: Ambiguous) -> str:
        """Raise the question if the job depends on it, and otherwise return a remark for the notes."""
        if self.needs_groups if doubt.option == "group_column" else self.needs_classes:
            raise doubt
        return f"Left open: {doubt}"


GUESSES = Choices()
