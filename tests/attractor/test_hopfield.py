import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semory.attractor.hopfield import Hopfield, settle
from semory.attractor.local_fields import local_fields
from semory.attractor.measures import basin_sizes, capacity
from semory.attractor.patterns import Semantics
from semory.attractor.storage import RULES
from semory.core.errors import InputError, LimitError, Notice, TrainingError
from tests.reference import attractor as reference

CLOSE = [
    [1 if bit == "+" else -1 for bit in row]
    for row in ("++++++++", "--++++++", "++--++++", "++++--++")
]
seeds = st.integers(0, 2**32)


def random_patterns(seed, count, units):
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


@given(seeds, st.integers(1, 12), st.sampled_from([0, 0.5, 1]), st.booleans())
def test_storage_equals_the_papers_rule(seed, count, margin, symmetric):
    patterns = random_patterns(seed, count, 37)
    memory = Hopfield.store(patterns, "symmetric" if symmetric else "diederich-opper", margin)
    expected = reference.diederich_opper(patterns, margin, symmetric)
    np.testing.assert_allclose(memory.weights, expected / 36)


def test_krauth_mezard_equals_its_plain_form_and_widens_the_margin():
    patterns = random_patterns(0, 30, 40)
    wide, usual = Hopfield.store(patterns, "krauth-mezard"), Hopfield.store(patterns)
    np.testing.assert_allclose(wide.weights, reference.krauth_mezard(patterns, 390) / 390)
    first, second = (
        np.mean(each.aligned_fields().min(axis=0) / np.linalg.norm(each.weights, axis=1))
        for each in (wide, usual)
    )
    assert first > second


def test_pseudo_inverse_is_the_projection():
    patterns = random_patterns(0, 20, 50)
    expected = np.linalg.pinv(patterns) @ patterns * (1 - np.eye(50))
    np.testing.assert_allclose(
        Hopfield.store(patterns, "pseudo-inverse").weights, expected, atol=1e-5
    )


@given(seeds, st.integers(2, 70), st.integers(0, 6))
def test_settling_equals_the_plain_loop(seed, units, sweeps):
    random = np.random.default_rng(seed)
    weights = random.integers(-2, 3, (units, units)) * (1 - np.eye(units, dtype=int))
    cues, keys = random_patterns(seed, 3, units), random.bit_generator.random_raw(3)
    states, used = settle(weights.T.astype(np.float32), cues, keys, sweeps)
    for cue, key, state, count in zip(cues, keys.tolist(), states, used, strict=True):
        expected, settled = reference.settle(weights, cue, key, sweeps)
        assert (state.tolist(), count >= 0) == (expected.tolist(), settled)


def test_a_large_memory_recalls_the_same_on_any_threads_and_in_any_type():
    patterns = random_patterns(1, 60, 600)
    memory, cues = Hopfield.store(patterns).lesion(0.8), patterns.repeat(6, axis=0)
    one, two = (memory.recall(cues, seed=3, sweeps=3, workers=count) for count in (1, 2))
    assert (one.states == two.states).all()
    assert (one.states != memory.recall(cues, seed=4, sweeps=3).states).any()


@pytest.mark.parametrize("cues", [2, 32], ids=["wide counts", "narrow counts"])
def test_a_memory_too_large_for_the_cache_settles_as_the_plain_version_does(cues):
    rng = np.random.default_rng(0)
    weights, rows = rng.integers(-300, 300, (1_600, 1_600)), random_patterns(2, cues, 1_600)
    np.fill_diagonal(weights, 0)
    states = settle(weights.T.astype(np.float32), rows, np.arange(cues, dtype=np.uint64), 2)[0]
    assert (states[1] == reference.settle(weights, rows[1], 1, 2)[0]).all()


@pytest.mark.parametrize("rule", sorted(RULES.keys() - {"hebb"}))
def test_close_patterns_are_all_stable(rule):
    memory = Hopfield.store(CLOSE, rule)
    assert memory.stable.all()
    assert memory.recall(CLOSE).states.tolist() == CLOSE
    assert not memory.weights.diagonal().any()


def test_hebb_says_what_it_fails_to_hold():
    with pytest.warns(Notice, match="1 of 4 patterns stable"):
        assert Hopfield.store(CLOSE, "hebb").stable.tolist() == [True, False, False, False]


def test_patterns_one_bit_apart_are_named():
    with pytest.raises(TrainingError, match=r"\('a', 'c'\) are one bit apart"):
        Hopfield.store([[1] * 6, [1, 1, 1, -1, -1, -1], [1] * 5 + [-1]], names="abc")


@pytest.mark.parametrize("rule", ["diederich-opper", "symmetric", "pseudo-inverse"])
def test_too_many_patterns_are_named(rule):
    with pytest.raises(TrainingError, match=r"120 patterns cannot all be stored.*patterns \d"):
        Hopfield.store(random_patterns(0, 120, 40), rule)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [([[1, 0, 1, 0]], r"column 1 .* -1 and \+1"), ([[1, 1], [1]], "one length"), ([], "rows")],
)
def test_bad_patterns_are_refused(patterns, message):
    with pytest.raises(InputError, match=message):
        Hopfield.store(patterns)


def test_limits_and_bad_cues():
    with pytest.raises(LimitError, match="16,000"):
        Hopfield.store(np.ones((1, 20_000)))
    with pytest.raises(InputError, match="8 values"):
        Hopfield.store(CLOSE).recall([1, 1])


def test_a_cycle_is_flagged():
    assert not Hopfield.from_weights([[0, 1], [-1, 0]]).recall([[1, 1]]).settled.any()


def test_a_memory_without_connections_forgets_its_cue():
    patterns = random_patterns(0, 5, 200)
    recalled = Hopfield.store(patterns).lesion(1).recall(patterns)
    assert recalled.settled.all()
    assert np.abs((recalled.states * patterns).mean(axis=1)).max() < 0.3


def test_fields_at_the_papers_load():
    sets = [Semantics.ultrametric((4, 14), seed=seed) for seed in range(10)]
    found = [local_fields(each, Hopfield.store(each.patterns)) for each in sets]
    shares = [np.mean([each[bits] > 1.5 for each in found]) for bits in ("category", "exemplar")]
    assert shares == pytest.approx([0.8, 0.3], abs=0.05)


def test_capacity_ranks_the_rules():
    loads = dict(capacity(["hebb", "pseudo-inverse"], 60, 1).table.select("rule", "load").rows())
    assert 0.05 < loads["hebb"] < 0.25
    assert 0.8 < loads["pseudo-inverse"] < 1


def test_basins_shrink_with_load():
    light, heavy = (basin_sizes(Hopfield.store(random_patterns(0, n, 100))) for n in (5, 60))
    assert light.table["radius"].min() > 0.25 > heavy.table["radius"].max()
