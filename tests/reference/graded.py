"""The clinical preset's memory, written slowly and plainly."""

import numpy as np


def relax(weights, rest, given, dynamics, rate, sweeps, last=None):
    """The state after each sweep, with fields summed afresh. `weights[j, i]` is from j to i."""
    state = rest if last is None else rest + dynamics.carry_over * (last - rest)
    potentials, path = state / dynamics.gain, [np.broadcast_to(state, given.shape)]
    for _ in range(sweeps):
        inside = (1 - dynamics.input_strength) * ((state - rest) @ weights)
        net = rest + dynamics.input_strength * given + inside
        potentials = potentials + rate * (net - potentials)
        state = np.clip(dynamics.gain * potentials, -1, 1)
        path.append(state)
    return np.array(path)


def ridge_without_self(rows, targets, decay):
    """Each unit's weights from a regression of its own on all the other units."""
    units = rows.shape[1]
    weights, penalty = np.zeros((units, units)), decay * np.square(rows).sum(axis=1).mean()
    for unit in range(units):
        others = np.arange(units) != unit
        inputs = rows[:, others]
        normal = inputs.T @ inputs + penalty * np.eye(units - 1)
        weights[others, unit] = np.linalg.solve(normal, inputs.T @ targets[:, unit])
    return weights
