"""A network of one hidden layer, trained in a fraction of a second and the same on every run.

Strokes and whole images show only the insides of their classes, under one light. So most training rows are altered:
moved to a made-up border with another class, lit otherwise, and given some of the other classes' variation.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lbpstudio.models.maps import kernels
from lbpstudio.models.maps.features import FINE
from lbpstudio.models.maps.rows import Rows, chance_shares, standardizing
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import check_cancelled

_FEW_HIDDEN, _HIDDEN, _MOST_HIDDEN = 16, 32, 128
_FEW_STEPS = 300  # a training this short has only strokes to learn from, and someone is waiting for it
_BATCH = 128
_SLOTS = 4096  # among which the classes' shares are dealt
_RATE, _DECAY = 0.015, 1.0
_DOUBT = 0.03  # the share of a label that goes to all classes alike
_AT_BORDERS, _AT_BORDERS_IF_LABELLED = 0.4, 0.2  # shares of the rows
_BORDER_DISTANCE = 12  # the mean, in pixels
_LIGHT = (0.08, 0.08)  # deviations of the brightness in spreads, and of the contrast's logarithm
_STRAY = 0.3  # of the difference between two rows of any one class
_ALIKE = (0.3, 0.6)  # shares of chance, between which two classes come to count as one texture


class Network(NamedTuple):
    weights: Array  # features × hidden units
    biases: Array
    output_weights: Array  # classes × hidden units
    output_biases: Array

    def activations(self, rows: Array) -> Array:
        return np.asarray(np.maximum(rows @ self.weights + self.biases, 0))

    def probabilities(self, active: Array) -> Array:
        """Classes × rows, from the hidden units' outputs."""
        scores = self.output_weights @ active.T
        scores += self.output_biases[:, None]
        scores -= scores.max(axis=0)
        np.exp(np.maximum(scores, -30, out=scores), out=scores)
        scores /= scores.sum(axis=0)
        return np.asarray(scores)


def train_network(rows: Rows, shares: Array, widths: list[int], lighting: Array, steps: int) -> Network:
    """`shares` says how often each class is shown, and `widths` how many features each grid has."""
    rng, (means, deviations) = np.random.default_rng(0), standardizing(rows)
    values, lighting = (rows.values - means) / deviations, lighting / deviations
    length, classes = values.shape[1], len(shares)
    hidden = min(max(_FEW_HIDDEN if steps < _FEW_STEPS else _HIDDEN, 3 * classes), _MOST_HIDDEN)
    shapes = (length, hidden), (hidden,), (classes, hidden), (classes,)
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    flat, slopes, momenta, squares = np.zeros((4, ends[-1]), np.float32)
    network, gradient = (
        Network(*(part.reshape(shape) for part, shape in zip(np.split(whole, ends[:-1]), shapes, strict=True)))
        for whole in (flat, slopes)
    )
    network.weights[:] = rng.standard_normal(shapes[0]) * 0.5 / math.sqrt(length)
    network.output_weights[:] = rng.standard_normal(shapes[2]) * 0.5 / math.sqrt(hidden)
    picks, mixes, lights, strays = _alterations(rows, shares, len(widths), steps * _BATCH, rng)
    targets = np.eye(classes, dtype=np.float32) * (1 - _DOUBT) + np.float32(_DOUBT / classes)
    starts, batch = np.cumsum([0, *widths]), np.empty((_BATCH, length), np.float32)
    for step in range(steps):
        check_cancelled()
        part = slice(step * _BATCH, (step + 1) * _BATCH)
        np.matmul(lights[part], lighting, out=batch)
        kernels.blend(values, picks[part], mixes[part], starts, strays[part], batch)
        active = network.activations(batch)
        errors = network.probabilities(active) - targets[:, rows.numbers[picks[part, 0]]]
        back = errors.T @ network.output_weights * (active > 0)
        np.matmul(errors, active, out=gradient.output_weights)
        np.matmul(batch.T, back, out=gradient.weights)
        errors.sum(axis=1, out=gradient.output_biases)
        back.sum(axis=0, out=gradient.biases)
        rate = _RATE * (1 - step / steps)
        unbiased = math.sqrt(1 - 0.99 ** (step + 1))
        kernels.adam(flat, slopes, momenta, squares, np.float32(rate * unbiased), np.float32(1 - rate * _DECAY))
    weights = network.weights / deviations[:, None]
    evened = network.output_biases + (0 if rows.bordering.all() else _head_starts(network, rows, values, widths))
    return Network(weights, network.biases - means @ weights, network.output_weights, evened)


def _head_starts(network: Network, rows: Rows, values: Array, widths: list[int]) -> Array:
    """What each class's score gains, so that the larger of two examples of one texture does not win all of it.

    A network learns a stroke by heart, and gives the rest of its texture to a larger example. So where only chance
    sets two classes apart, the smaller gains the lead that the larger has on its own ground. A class that was
    painted up to another has a drawn border, and gains nothing.
    """
    scores = [
        np.log(network.probabilities(network.activations(part[evenly_spaced(len(part), _BATCH)])))
        for part in rows.by_class(values)
    ]
    leads = np.array([np.median(part[number] - part, axis=1) for number, part in enumerate(scores)])
    overlaps = rows.overlaps[:, 1] + 1e-9
    smaller = ((overlaps - overlaps[:, None]) / (overlaps + overlaps[:, None])).clip(0)
    alike = np.interp(chance_shares(rows, widths), _ALIKE, (0, 1))
    return np.asarray((leads * smaller * alike).max(axis=0) * ~rows.bordering, np.float32)


def _alterations(
    rows: Rows, shares: Array, levels: int, count: int, rng: np.random.Generator
) -> tuple[Array, Array, Array, Array]:
    """For each row that is shown: the four rows that `kernels.blend` takes, its shares, its light and its stray."""
    sizes = np.bincount(rows.numbers)
    bounds = np.cumsum(shares[:-1] / shares.sum())
    numbers = np.searchsorted(bounds, (np.arange(_SLOTS) + 0.5) / _SLOTS)[rng.integers(_SLOTS, size=(count, 3))]
    numbers = numbers[:, [0, 1, 2, 2]]
    picks = (np.cumsum(sizes) - sizes)[numbers] + (rng.random((count, 4)) * sizes[numbers]).astype(np.intp)
    at_border = rng.random(count) < np.where(rows.labelled[picks[:, 0]], _AT_BORDERS_IF_LABELLED, _AT_BORDERS)
    # A grid pools with a deviation of about its cell, so this much of its weight lies across a straight border.
    across = ndtr(-rng.exponential(_BORDER_DISTANCE, (count, 1)) / (FINE << np.arange(levels)))
    lights = rng.standard_normal((count, 2), np.float32) * np.array(_LIGHT, np.float32)
    strays = rng.standard_normal(count, np.float32) * np.float32(_STRAY)
    return np.ascontiguousarray(picks), (across * at_border[:, None]).astype(np.float32), lights, strays
