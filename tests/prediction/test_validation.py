import random

import pytest

import semory
from semory import InputError, Network, Notice
from semory.prediction.training import Training
from semory.prediction.validation import validation_graph
from semory.prediction.vocabulary import Vocabulary

STORED = Network.from_facts("likes(a, b), likes(b, c), dog(a), cat(c), gave(a, b, c)")


def links_of(valid):
    graph = validation_graph(STORED, Vocabulary.of(STORED), Network.from_facts(valid))
    subjects, _, objects, _ = graph.triples()
    return set(zip(STORED.shown(subjects), STORED.shown(objects), strict=True))


def test_facts_of_one_and_two_places_take_the_networks_numbers():
    assert links_of("likes(c, a), dog(b)") == {("c", "a"), ("b", "dog")}


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("likes(a, b)", "already has are left out: 1"),
        ("likes(a, z), hates(a, b)", "left out: 2. It lacks 'hates'.* 'z'"),
        ("gave(c, b, a)", "more than two places"),
    ],
)
def test_facts_that_teach_nothing_are_left_out_with_a_notice(fact, message):
    with pytest.warns(Notice, match=message):
        assert links_of(f"likes(c, a), {fact}") == {("c", "a")}


def test_the_networks_own_facts_are_refused():
    with pytest.raises(InputError, match="None of the validation facts"):
        semory.learn(STORED, valid="likes(a, b)")


def test_pairs_are_hidden_whole_if_missing_facts_never_join_linked_nodes():
    stored = [(f"a{i}", r, f"b{i}") for i in range(300) for r in ("r", "rs", "st")[i % 3]]
    unlinked = [(f"a{i}", "r", f"b{i + 1}") for i in range(200)]
    linked = [(f"a{i}", "t", f"b{i}") for i in range(0, 300, 3)]
    network = Network.from_facts(stored)
    shares = [
        Training(network, Network.from_facts(v), 0, 1, None).whole for v in (unlinked, linked)
    ]
    assert shares[0] > 0.9
    assert shares[1] == 0


def test_validation_facts_teach_what_is_missing_and_are_not_stored():
    """Stored visits are mostly to where one was born, and missing ones to where one works."""
    rng, stored, missing = random.Random(0), [], []
    for number in range(300):
        person, (home, work) = f"p{number}", (f"t{n}" for n in rng.sample(range(30), 2))
        stored += [(person, "born_in", home), (person, "works_in", work)]
        if number < 150:
            stored.append((person, "visits", home if number % 5 else work))
        else:
            missing.append((person, "visits", work))
    network, valid, test = Network.from_facts(stored), missing[:100], missing[100:]
    taught = semory.learn(network, valid=valid)
    assert len(taught) == len(stored)
    hits = [semory.evaluate(n, test).table["hits@1"][0] for n in (semory.learn(network), taught)]
    assert hits[0] < 0.2 < 0.4 < hits[1]
