"""The tables on which the case learner's design was chosen: scikit-learn's own, and made-up ones.

Each is `(cells, numeric, classes)`. Categories are small whole numbers, and NaN is a missing cell.
"""

import itertools

import numpy as np
from sklearn import datasets


def tables():
    random = np.random.default_rng(0)
    for name in ("iris", "wine", "breast_cancer", "digits"):
        cells, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        keep = random.permutation(len(cells))[:700]
        yield name, (cells[keep], True, classes[keep])
    cells, classes = datasets.make_classification(
        600, 30, n_informative=6, flip_y=0.1, random_state=0
    )
    yield "noisy clusters", (cells, True, classes)
    for make in (_balance, _rules, _segments, _prototypes, _parties, _many_values):
        cells, classes = make(random)
        yield make.__name__.strip("_").replace("_", " "), (cells.astype(float), False, classes)


def _balance(random):
    cells = random.permutation(list(itertools.product(range(1, 6), repeat=4)))
    return cells, np.sign(cells[:, 0] * cells[:, 1] - cells[:, 2] * cells[:, 3]) + 1


def _rules(random):
    cells = random.integers(0, 3, (500, 8))
    return cells, ((cells[:, 0] == cells[:, 1]) | (cells[:, 2] == 0) & (cells[:, 3] != 1)) * 1


def _segments(random):
    """Digits on a faulty seven-segment display, among idle lamps."""
    lit = np.array([119, 36, 93, 109, 46, 107, 123, 37, 127, 111])[:, None] >> np.arange(7) & 1
    classes = random.integers(0, 10, 500)
    cells = lit[classes] ^ (random.random((500, 7)) < 0.1)
    return np.hstack([cells, random.integers(0, 2, (500, 8))]), classes


def _prototypes(random):
    """Few cases in classes of very different sizes."""
    classes = random.choice(8, 150, p=np.array([12, 7, 4, 3, 2, 2, 1, 1]) / 32)
    flips = random.random((150, 18)) < random.choice([0.02, 0.1, 0.3], 18)
    return random.integers(0, 2, (8, 18))[classes] ^ flips, classes


def _parties(random):
    """Correlated answers with gaps."""
    leaning = random.normal(size=500)
    cells = (
        leaning[:, None] + random.normal(size=(500, 14)) * random.uniform(0.2, 2, 14) > 0
    ) * 1.0
    cells[random.random(cells.shape) < 0.08] = np.nan
    return cells, (leaning + 0.2 * random.normal(size=500) > 0.1) * 1


def _many_values(random):
    cells = random.integers(0, [40, 25, 4, 4, 4, 60], (1200, 6))
    effects = random.normal(size=(3, 40))
    return cells, (sum(effects[at, cells[:, at]] for at in range(3)) > 0) * 1
