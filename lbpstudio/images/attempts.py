"""Work on many samples, where one bad file must not stop the others."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from lbpstudio.images.sample import Sample
from lbpstudio.runtime.tasks import parallel_map

Result = TypeVar("Result")


def attempt_each(compute: Callable[[Sample], Result], samples: Sequence[Sample]) -> list[Result | Exception]:
    def attempt(sample: Sample) -> Result | Exception:
        try:
            with sample.named_in_errors():
                return compute(sample)
        except (ValueError, OSError) as error:
            return error.with_traceback(None)

    return parallel_map(attempt, samples)


def problems_in(results: Sequence[object]) -> list[str]:
    return [str(result) for result in results if isinstance(result, Exception)]
