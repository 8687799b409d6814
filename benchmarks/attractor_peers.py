"""What a capable user would write in NumPy or glue from packages, and the data to run it on."""

import gzip
import warnings
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor

FASHION = Path("/usr/share/datasets/fashion-mnist")


def fashion(count):
    """The first pictures and labels of Debian's dataset-fashion-mnist."""
    images, labels = (
        np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=offset)
        for name, offset in (("train-images-idx3-ubyte.gz", 16), ("train-labels-idx1-ubyte.gz", 8))
    )
    return images.reshape(-1, 28, 28)[:count], labels[:count]


def store(patterns):
    """Diederich and Opper's rule with margin 1, for all units and patterns at once."""
    bits = patterns.astype(np.float32)
    counts = np.zeros((bits.shape[1],) * 2, np.float32)
    while (weak := bits * (bits @ counts) < bits.shape[1] - 1).any():
        counts += bits.T @ (weak * bits)
        np.fill_diagonal(counts, 0)
    return counts.T / (bits.shape[1] - 1)


def recall(weights, cues, sweeps=50):
    """Asynchronous settling of all cues at once, in one order. Settled cues drop out."""
    random, states = np.random.default_rng(0), cues.astype(np.float32)
    moving = np.arange(len(states))
    for _ in range(sweeps):
        now = states[moving].T.copy()
        for unit in random.permutation(len(weights)):
            np.copysign(1, weights[unit] @ now, out=now[unit])
        changed = (states[moving] != now.T).any(axis=1)
        states[moving], moving = now.T, moving[changed]
        if not len(moving):
            break
    return states


def perceptron(inputs, targets, epochs, rate, seed=0):
    """scikit-learn's network of 40 hidden units, after so many epochs."""
    network = MLPRegressor(
        hidden_layer_sizes=(40,),
        activation="tanh",
        alpha=0,
        learning_rate_init=rate,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        return network.fit(inputs, targets)


def until_right(inputs, targets, rate, most=12_000):
    """About the fewest epochs after which scikit-learn's network gives every bit, or None."""
    for epochs in np.unique(np.geomspace(100, most, 12).astype(int)).tolist():
        if (perceptron(inputs, targets, epochs, rate).predict(inputs) * targets > 0).all():
            return epochs
    return None


def batch_map(rows, side, epochs, radius):
    """Kohonen's batch rule from a random sample, on every row in every epoch."""
    weights = rows[np.random.default_rng(0).choice(len(rows), side * side, replace=False)]
    grid = np.indices((side, side)).reshape(2, -1).T
    apart = ((grid[:, None] - grid) ** 2).sum(axis=2).astype(np.float32)
    for width in np.geomspace(side / 2, radius, epochs).tolist():
        winners = (rows @ weights.T - (weights**2).sum(axis=1) / 2).argmax(axis=1)
        pull = np.exp(np.maximum(-apart / (2 * width**2), -40))[winners]
        weights = pull.T @ rows / pull.sum(axis=0)[:, None]
    return weights
