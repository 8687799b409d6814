import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from semory.attractor.feature_map import FeatureMap
from semory.core.errors import InputError, LimitError

SQUARE = np.random.default_rng(0).random((1_500, 2))


def test_a_map_unfolds_over_a_square():
    made = FeatureMap.train(SQUARE, (8, 6))
    assert made.weights.shape == (8, 6, 2)
    assert made.quantisation_error(SQUARE) < 0.07
    assert made.topographic_error(SQUARE) < 0.03


def test_errors_and_activity_equal_their_definitions():
    made = FeatureMap(np.random.default_rng(1).random((3, 4, 2), np.float32))
    distances = np.linalg.norm(SQUARE[:, None] - made.weights.reshape(-1, 2), axis=2)
    apart = [
        max(abs(one // 4 - other // 4), abs(one % 4 - other % 4)) > 1
        for one, other in distances.argsort(axis=1)[:, :2]
    ]
    assert made.quantisation_error(SQUARE) == pytest.approx(distances.min(axis=1).mean(), rel=1e-4)
    assert made.topographic_error(SQUARE) == pytest.approx(np.mean(apart), abs=1e-3)
    activity = made.activity(SQUARE)
    assert (activity.argmax(axis=1) == distances.argmin(axis=1)).all()
    assert (activity.min(), activity.max()) == (0, 1)


def test_the_map_is_near_a_fixed_point_of_the_batch_rule():
    made = FeatureMap.train(SQUARE, (5, 5))
    grid = np.indices((5, 5)).reshape(2, -1).T
    winners = grid[made.distances(SQUARE).argmin(axis=1)]
    pull = np.exp(-((grid[:, None] - winners) ** 2).sum(axis=2) / (2 * 0.7**2))
    expected = pull @ SQUARE / pull.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(made.weights.reshape(-1, 2), expected, atol=0.015)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (1, 1e3)])
def test_scale_and_place_do_not_matter(scale, shift):
    moved = SQUARE * scale + shift
    error = FeatureMap.train(moved).quantisation_error(moved) / scale
    assert error == pytest.approx(FeatureMap.train(SQUARE).quantisation_error(SQUARE), rel=0.05)


@pytest.mark.parametrize("data", [[[1, 2]], [[3], [4], [9]], [[1, 1]] * 5])
def test_tiny_and_flat_data(data):
    assert FeatureMap.train(data).quantisation_error(data) < 0.1


def test_the_same_on_any_threads():
    data, weights = np.random.default_rng(0).random((700, 300)), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            weights.append(FeatureMap.train(data, seed=5).weights)
    assert (weights[0] == weights[1]).all()


def test_bad_data_and_limits():
    with pytest.raises(InputError, match="row 1, column 1"):
        FeatureMap.train([[0, 0], [1, np.nan], [1, 1]])
    with pytest.raises(LimitError):
        FeatureMap.train(SQUARE, (1_000, 1_000))
