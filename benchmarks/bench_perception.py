"""The map beside fastersom and numbasom, and the pathway beside scikit-learn, on one thread."""

import contextlib
import io
import sys

import fastersom
import numbasom
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks import attractor_peers as plain
from benchmarks.harness import Row, peak_memory, timed
from semory import FeatureMap, Semantics
from semory.attractor.pathway import Pathway
from semory.attractor.perception import versions
from semory.files.pictures.folders import read_folder

# A map is as good as ours if its errors are within these of ours.
QUANTISATION, TOPOGRAPHIC = 0.01, 0.01


def rows(data):
    torch.set_num_threads(1)
    pictures = read_folder()
    bundled = versions(pictures.data)
    with threadpool_limits(1):
        yield _map(bundled, 10)
        yield _map(plain.fashion(20_000)[0].reshape(20_000, -1) / np.float32(255), 20)
        inputs = FeatureMap.train(bundled).activity(bundled)
        targets = Semantics.ultrametric().patterns[pictures.concepts.repeat(4)].astype(np.float32)
        yield _pathway(inputs[::20], targets[::20])
        yield _pathway(inputs, targets)


def _map(data, side):
    """Each peer gets the least of a ladder of efforts that makes its map as good as ours.

    A peer that never gets there is timed at its greatest effort.
    """
    ours, made = timed(lambda: FeatureMap.train(data, (side, side)))
    goal = made.quantisation_error(data), made.topographic_error(data)

    def faster(epochs):
        settings = {"n_epochs": epochs, "sigma_final": 0.6, "random_state": 0, "device": "cpu"}
        return fastersom.SOM(side, side, **settings).fit(data).weights_

    def numba(steps):
        with contextlib.redirect_stdout(io.StringIO()):
            return numbasom.SOM((side, side)).train(data, steps)

    ladders = {
        "fastersom": (faster, (4, 6, 10, 15, 25)),
        "numbasom": (numba, (2_000, 4_000, 8_000, 16_000)),
        "NumPy": (lambda epochs: plain.batch_map(data, side, epochs, 0.6), (4, 6, 10, 15, 25)),
    }
    times = {name: _as_good(name, *ladder, data, side, goal) for name, ladder in ladders.items()}
    numpy, _ = times.pop("NumPy")
    name = min(times, key=lambda name: times[name][0])
    peer = name if times[name][1] else f"{name} (to a worse map)", times[name][0]
    size = "{0} x {0} on {1:,} x {2:,}".format(side, *data.shape)
    peak = peak_memory(lambda: FeatureMap.train(data, (side, side)))
    return Row("Map", size, ours, peer, numpy, peak, "2x the faster peer")


def _as_good(name, train, efforts, data, side, goal):
    for effort in efforts:
        made = FeatureMap(np.asarray(train(effort), np.float32).reshape(side, side, -1))
        errors = made.quantisation_error(data), made.topographic_error(data)
        reached = errors[0] <= goal[0] * (1 + QUANTISATION) and errors[1] <= goal[1] + TOPOGRAPHIC
        if reached:
            break
    seconds = timed(lambda: train(effort), repeats=1)[0]
    report = "{} at {}: {:.3f} s, errors {:.3f} and {:.3f}; ours {:.3f} and {:.3f}"
    print(report.format(name, effort, seconds, *errors, *goal), file=sys.stderr)
    return seconds, reached


def _pathway(inputs, targets):
    """scikit-learn gets standard scores, its best rate, and the number of epochs in advance."""
    ours, pathway = timed(lambda: Pathway.train(inputs, targets))
    assert (pathway.start_states(inputs) == targets).all()
    scores = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)
    most = 12_000 if len(inputs) < 100 else 4_000
    needed = {rate: plain.until_right(scores, targets, rate, most) for rate in (0.003, 0.01)}
    rate = min(needed, key=lambda rate: needed[rate] or np.inf)
    theirs = timed(lambda: plain.perceptron(scores, targets, needed[rate] or most, rate), 1)[0]
    peer = "scikit-learn" if needed[rate] else "scikit-learn (short of 100%)", theirs
    peak = peak_memory(lambda: Pathway.train(inputs, targets))
    size = f"100-40-100, {len(inputs)} rows"
    return Row("Pathway to 100%", size, ours, peer, memory=peak, must="2x scikit-learn")
