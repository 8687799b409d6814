"""The clinical preset: a large naming study, and the ten findings."""

import tempfile

import numpy as np

import semory
from benchmarks.harness import Row, command, timed
from semory.attractor._graded import RATE

SITES = ["input-hidden", "hidden-semantic", "memory"]
SEVERITIES = np.round(np.linspace(0.07, 0.7, 10), 2).tolist()
DESIGN = {"sites": SITES, "severities": SEVERITIES, "networks": 10, "repeats": 100}
TRIALS = 840_000


def rows(data):
    seconds, results = timed(
        lambda: semory.lesion_study(preset="clinical", tasks="naming", **DESIGN), 1
    )
    assert results.trials.height == TRIALS
    size, plain = "3 x 10 x 10 x 100 x 28", _plain(results.model)
    yield Row("Clinical naming study", size, seconds, plain=plain, must="15 s")
    with tempfile.TemporaryDirectory() as folder:
        seconds, memory = command("findings", "--out", folder)
    yield Row("semory findings", "bundled", seconds, memory=memory, must="30 s")


def _plain(model):
    """Batched NumPy for the settling alone, at 20 sweeps a trial, scaled up from 100 lesions."""
    dynamics, rest = model.settings.dynamics, model.semantics.rest
    weights, given = model.weights("memory").astype(np.float32), model.semantics.patterns - rest
    share, rng = np.float32(dynamics.input_strength), np.random.default_rng(0)

    def settle():
        cut = weights * (rng.random((100, *weights.shape), np.float32) > 0.2)
        states = np.broadcast_to(rest, (100, *given.shape))
        potentials = states / np.float32(dynamics.gain)
        for _ in range(20):
            net = rest + share * given + (1 - share) * ((states - rest) @ cut)
            potentials += np.float32(RATE) * (net - potentials)
            states = np.clip(np.float32(dynamics.gain) * potentials, -1, 1)
        return states

    seconds, states = timed(settle)
    ours = model.trials(semory.Lesion("memory", 0.2), range(100)).states
    assert abs(states.mean() - ours.mean()) < 0.01
    return seconds * TRIALS / (100 * len(given))
