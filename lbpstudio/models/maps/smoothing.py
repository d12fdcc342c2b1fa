"""Smoothing that stops at edges: votes travel far through even areas, and not at all across a line or a mask."""

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import kernel

_JUMPS = (1, 2, 4, 8)  # in cells
_EDGE = 0.1  # a change of this many spreads on the way lets 1/e of a vote pass
_CLOSED = np.float32(1e-3)
_ZERO, _ONE = np.float32(0), np.float32(1)


def smooth_within_edges(votes: Array, guides: Array, seen: Array) -> None:
    """In place. `votes` and `guides` are planes of the shape of `seen`, which is False where nothing is known."""
    columns, pad = seen.shape[1], _JUMPS[-1] * seen.shape[1]
    gates = np.zeros((2, seen.size + 2 * pad), np.float32)
    down, across = (gate[pad:-pad].reshape(seen.shape) for gate in gates)
    down[:-1] = np.exp(np.abs(np.diff(guides, axis=1)).sum(axis=0).clip(0, 2) / -_EDGE) * (seen[1:] & seen[:-1])
    across[:, :-1] = np.exp(np.abs(np.diff(guides)).sum(axis=0).clip(0, 2) / -_EDGE) * (seen[:, 1:] & seen[:, :-1])
    here, there = np.zeros((2, len(votes), gates.shape[1]), np.float32)
    here[:, pad:-pad] = votes.reshape(len(votes), -1)
    spare = np.empty(seen.size, np.float32)
    for jump in _JUMPS:
        _mix(here, gates[0], jump * columns, pad, spare, there)
        _mix(there, gates[1], jump, pad, spare, here)
    np.multiply(here[:, pad:-pad].reshape(votes.shape), seen, out=votes)


@kernel
def _mix(votes: Array, gates: Array, jump: int, pad: int, spare: Array, out: Array) -> None:
    """Average each cell with those a jump before and after it. The gates are then made those of twice the jump."""
    before, after, beyond = gates[pad - jump :], gates[pad:], gates[pad + jump :]
    for i in range(len(spare)):
        spare[i] = _ONE / (_ONE + before[i] + after[i])
    for k in range(len(votes)):
        earlier, middle, later, mixed = votes[k, pad - jump :], votes[k, pad:], votes[k, pad + jump :], out[k, pad:]
        for i in range(len(spare)):
            mixed[i] = (middle[i] + before[i] * earlier[i] + after[i] * later[i]) * spare[i]
    for i in range(len(spare)):
        through = after[i] * beyond[i]
        spare[i] = through if through > _CLOSED else _ZERO
    for i in range(len(spare)):
        after[i] = spare[i]
