"""What a state knows through paths, rules and labels."""

import pytest

import semory
from semory.tasks.knowledge import ask, knowledge

FACTS = """
is_a(deer, ungulate) is_a(ungulate, mammal) is_a(mammal, vertebrate) is_a(vertebrate, animal)
is_a(frog, vertebrate) is_a(car, vehicle) can(animal, breathe) can(frog, swim)
able(?x, ?y) if is_a*(?x, ?z), can(?z, ?y)
"""


@pytest.fixture(scope="module")
def facts():
    return semory.read_facts(FACTS)


def strengths(shares, query, facts):
    return dict(ask(shares, query, facts, None).select("answer", "strength").rows())


def test_a_concept_knows_all_that_it_is_however_far_up(facts):
    above = strengths({"deer": 1.0}, "is_a+(?it, ?what)", facts)
    assert above == dict.fromkeys(["ungulate", "mammal", "vertebrate", "animal"], 1)
    assert strengths({"deer": 1.0}, "is_a+(?it, animal)", facts) == {"yes": 1}


def test_a_blend_knows_what_its_concepts_share(facts):
    blend = {"deer": 0.4, "frog": 0.4, "car": 0.2}
    assert strengths(blend, "able(?it, ?what)", facts) == {"breathe": 0.8, "swim": 0.4}
    assert strengths(blend, "is_a+(?it, ?what)", facts)["animal"] == 0.8


def test_knowledge_has_the_relations_that_only_rules_give(facts):
    known = knowledge({"deer": 1.0}, facts).filter("known").select("relation", "answer")
    assert known.rows() == [("able", "breathe"), ("is_a", "ungulate")]


def test_a_concept_is_found_by_its_label():
    labelled = semory.read_facts("can(Q1, run)", labels={"Q1": "Deer"})
    assert strengths({"deer": 1.0}, "can(?it, ?what)", labelled) == {"run": 1}
