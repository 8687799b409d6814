import random

import pytest

import semory
from semory.multichannel.notation.parser import parse_query
from semory.multichannel.notation.syntax import Not
from semory.studies.replication import examples
from tests.reference.random_queries import Queries, small_facts


def told(network, query, find=None):
    return {each.answer: list(each.lines()) for each in network.ask(query, find).explanations}


def test_supports_failures_and_routes():
    network = semory.Network.from_facts(
        "in(hippie, park) in(hippie, bank) in(debutante, bank) in(cook, park)"
    )
    assert told(network, "in(?x, park), not in(?x, bank)") == {
        "cook": ["because  in(cook, park)"],
        "hippie": [
            "because  in(hippie, park)",
            "fails    not in(?x, bank)",
            "against  in(hippie, bank)",
        ],
        "debutante": [
            "fails    in(?x, park)",
            "fails    not in(?x, bank)",
            "against  in(debutante, bank)",
            "reached  in(hippie, park) > in(hippie, bank) > in(debutante, bank)",
        ],
    }


def test_a_near_miss_shows_the_cases_behind_it():
    venomous = examples.snake_network().ask(examples.MOCCASIN, "z").explanations[0]
    assert venomous.fails == ("color(?v, dark)",)
    assert {fact.atom.arguments[0] for fact in venomous.facts} == {"copperhead", "rattlesnake"}


def test_whole_facts_are_shown_not_their_links():
    network = semory.Network.from_facts(
        "gave(mary, book, john, time=monday) = 2 thinks(bob, blue(book))"
    )
    assert told(network, "gave(mary, ?x, john), thinks(bob, blue(?x))")["book"] == [
        "because  gave(mary, book, john, time=monday) = 2.0",
        "because  thinks(bob, blue(book))",
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_facts_shown_are_enough_for_the_conditions_met(seed):
    rng = random.Random(seed)
    facts = small_facts(rng, 6, 25, {"p": 2, "q": 2, "blue": 1, "gave": 3})
    network, queries = (
        semory.Network.from_facts([semory.atom(*f) for f in facts]),
        Queries(facts, rng),
    )
    for _ in range(25):
        formula, names = queries.draw(rng.randint(1, 4))
        answers = network.ask(formula, names[: rng.randint(1, 2)], top=4)
        for met, why in zip(answers.table["met"], answers.explanations, strict=True):
            assert len(formula.parts) - len(why.fails) == met
            fails = list(map(parse_query, why.fails))
            kept = [
                part for part in formula.parts if part not in fails and not isinstance(part, Not)
            ]
            others = set(network.facts()) - set(why.facts)
            assert len(others) + len(why.facts) == len(facts)
            if kept:
                only = network.without_facts(list(others))
                assert only.ask(", ".join(map(str, kept)), find=()).table["answer"][0] == "yes"


def test_one_row_is_explained_as_it_is_among_all():
    answers = semory.people_network().ask_many(["in(?x, park), in(?x, bank)", "in(hippie, ?x)"])
    rows = range(answers.table.height)
    assert tuple(map(answers.explanation, rows)) == answers.explanations
    with pytest.raises(semory.InputError, match="row"):
        answers.explanation(len(rows))


def test_a_subgraph_reaches_an_answer_inside_a_nested_fact():
    network = semory.read_facts("thinks(bob, capital_of(porto, portugal))")
    why = network.ask("thinks(bob, capital_of(?c, portugal))").explanation(0)
    graph = semory.Subgraph.of([why], ["porto"], 10)
    assert graph.columns == [["porto"], [str(why.facts[0])], ["bob", "portugal"]]
    assert {arrow.label for arrow in graph.arrows} == {""}
