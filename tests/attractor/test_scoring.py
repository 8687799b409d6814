import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.hopfield import Hopfield
from semory.attractor.patterns import Semantics
from semory.attractor.scoring import KINDS, Criteria
from semory.core.errors import InputError
from tests.reference import attractor as reference


def respond(semantics, states):
    criteria = Criteria.of(semantics)
    return criteria.respond(criteria.closeness(np.asarray(states)))


def sparse_norms(seed):
    random = np.random.default_rng(seed)
    has = (random.random((3, 300)) < 0.1).repeat(8, axis=0) ^ (random.random((24, 300)) < 0.015)
    return Semantics.from_features(Hierarchy.regular((3, 8)), list(map(str, range(300))), has)


@given(st.integers(0, 1_000))
def test_scoring_equals_the_papers_criteria(seed):
    semantics, random = Semantics.ultrametric(seed=seed), np.random.default_rng(seed)
    # Blends of two stored vectors, with noise, fall on every side of every bound.
    one, other = semantics.vectors[random.integers(32, size=(2, 12))]
    states = np.where(random.random((12, 100)) < random.random((12, 1)) ** 3, other, one)
    states[random.random((12, 100)) < 0.2 * random.random((12, 1))] *= -1
    targets = ((one @ semantics.patterns.T.astype(int)).argmax(axis=1) + [0, 1, 0] * 4) % 28
    named, category = respond(semantics, states)
    kinds = Criteria.of(semantics).kinds(named, targets)
    ours = zip(np.array(KINDS)[kinds], category == 28 + targets // 7, strict=True)
    vectors = semantics.patterns, semantics.class_vectors
    assert list(ours) == [
        reference.score(*pair, *vectors) for pair in zip(states, targets, strict=True)
    ]


def test_both_procedures_flip_a_tenth():
    fixed, chance = (Semantics.ultrametric((10, 20), flips=way) for way in ("fixed", "random"))
    assert set(fixed.exemplar_bits.sum(axis=1)) == {10}
    assert chance.exemplar_bits.mean() == pytest.approx(0.1, abs=0.01)
    assert chance.exemplar_bits.sum(axis=1).std() == pytest.approx(3, abs=0.5)


def test_each_level_is_a_flip_from_the_one_above():
    semantics = Semantics.ultrametric((2, 3, 4), units=200)
    concepts, categories, domains = semantics.vectors[semantics.hierarchy.lineage]
    assert (
        set((concepts != categories).sum(axis=1))
        == set((categories != domains).sum(axis=1))
        == {20}
    )
    named = respond(semantics, semantics.vectors).named
    assert named[:30].tolist() == list(range(30))
    assert Criteria.of(semantics).kinds(np.array([30, 31]), np.array([0, 0])).tolist() == [2, 3]


def test_errors_within_a_domain_are_kept_apart():
    criteria = Criteria.of(Semantics.ultrametric((2, 2, 2), units=200))
    kinds = criteria.kinds(np.arange(-1, 14), np.zeros(15, int))
    concepts = ["correct", "semantic", *["same-domain"] * 2, *["unrelated"] * 4]
    groups = ["superordinate", "same-domain", *["unrelated"] * 2, "superordinate", "unrelated"]
    assert [KINDS[kind] for kind in kinds] == ["none", *concepts, *groups]


@pytest.mark.parametrize("semantics", [sparse_norms(0), Semantics.ultrametric()])
def test_dead_units_count_for_nothing(semantics):
    criteria, units = Criteria.of(semantics), semantics.patterns.shape[1]
    alive = np.random.default_rng(0).random(units) < 0.8
    state, vectors = semantics.patterns[3], semantics.vectors[:, alive].astype(float)
    overlaps = (vectors * state[alive]).mean(axis=1)
    expected = np.corrcoef(vectors)[3] if criteria.scaled else overlaps
    assert criteria.closeness(state * alive)[0] == pytest.approx(units * expected, abs=1e-4)
    assert respond(semantics, [0 * state]).named == -1


def test_prototypes_emerge_unstored():
    semantics = Semantics.ultrametric()
    states = Hopfield.store(semantics.patterns).recall(semantics.class_vectors).states
    assert respond(semantics, states).category.tolist() == [28, 29, 30, 31]


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("norms", [False, True])
def test_scaled_criteria_pass_the_intact_and_fail_the_blank(seed, norms):
    semantics = sparse_norms(seed) if norms else Semantics.ultrametric(m=0.25, seed=seed)
    units = semantics.patterns.shape[1]
    assert np.array_equal(respond(semantics, semantics.patterns), semantics.hierarchy.lineage)
    noise = np.random.default_rng(seed).choice([-1, 1], (3, units))
    assert (np.array(respond(semantics, [[-1] * units, [1] * units, *noise])) == -1).all()


def test_twins_are_named():
    has = np.array([[1, 0, 1], [0, 1, 0], [1, 0, 1]], bool)
    with pytest.raises(InputError, match=r"told apart: \('a', 'c'\)"):
        Semantics.from_features(Hierarchy(tuple("abc"), (("x",) * 3,)), "pqr", has)


def test_concepts_one_feature_apart_can_be_stored():
    has = np.ones((3, 150), bool)
    has[1, 0] = has[2, 50:] = False
    tree = Hierarchy(tuple("abc"), (tuple("xxy"),))
    semantics = Semantics.from_features(tree, list(map(str, range(150))), has)
    assert Hopfield.store(semantics.patterns).stable.all()
    assert respond(semantics, semantics.patterns).named.tolist() == [0, 1, 2]
