import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semory
from semory.multichannel.notation.syntax import Atom, Fact

names = st.sampled_from(["a", "b", "c", "New York", "not"])


def atoms_of(terms):
    roles = st.dictionaries(st.sampled_from(["time", "place"]), terms, max_size=1)
    return st.builds(
        lambda relation, arguments, roles: Atom(relation, tuple(arguments), tuple(roles.items())),
        st.sampled_from(["p", "q"]),
        st.lists(terms, min_size=1, max_size=3),
        roles,
    )


atoms = atoms_of(names) | atoms_of(names | atoms_of(names | atoms_of(names)))
fact_sets = st.lists(atoms, max_size=12, unique=True)


def links(network):
    subject, relation, object_, _ = network.graph.triples()
    nodes, relations = network.nodes.text, network.relations.text
    return set(
        zip(nodes.gather(subject), relations.gather(relation), nodes.gather(object_), strict=True)
    )


@given(fact_sets)
def test_facts_come_back_as_given(facts):
    network = semory.Network.from_facts(facts)
    assert sorted(map(str, network.facts())) == sorted(map(str, facts))
    assert len(network) == len(facts)
    assert all(network.ask(fact).table["answer"][0] == "yes" for fact in facts)


@given(fact_sets, st.integers(0, 12))
def test_adding_and_removing_equal_a_rebuild(facts, cut):
    first, whole = semory.Network.from_facts(facts[:cut]), semory.Network.from_facts(facts)
    grown, shrunk = first.with_facts(facts[cut:]), whole.without_facts(map(Fact, facts[cut:]))
    grown.graph.verify()
    shrunk.graph.verify()
    assert links(grown) == links(whole)
    assert links(shrunk) == links(first)


@given(
    st.lists(st.tuples(names, st.just("p"), names, st.floats(0.1, 9)), unique_by=lambda r: r[:3])
)
def test_a_fact_added_again_takes_its_new_weight(rows):
    network = semory.Network.from_facts([row[:3] for row in rows]).with_facts(rows)
    assert set(network.facts()) == {Fact(Atom(r, (s, o)), w) for s, r, o, w in rows}


def test_duplicates_are_counted_and_stored_once():
    rows = [("hippie", "in", "park"), ("hippie", "in", "park"), ("hippie", "in", "bank")]
    with pytest.warns(semory.Notice, match="1 duplicate fact"):
        network = semory.Network.from_facts(rows)
    assert network.ask("in(hippie, ?x)").table["rank"].to_list() == [1, 1]


@pytest.mark.parametrize("fact", ["p(b, a)", "p(a, z)", "z(a, b)", "met(a, b, place=a)"])
def test_removing_what_is_not_stated_is_an_error(fact):
    network = semory.Network.from_facts("p(a, b) met(a, b, place=park)")
    with pytest.raises(semory.InputError, match="is not a fact"):
        network.without_facts(fact)


def test_what_is_only_thought_is_no_fact():
    network = semory.Network.from_facts(
        "thinks(bob, capital_of(porto, portugal)) capital_of(lisbon, portugal)"
        "says(ann, gave(mary, book, john)) thinks(bob, says(mary, blue(rex)))"
    )

    def answers(query):
        return network.ask(query).table["answer"].to_list()

    assert answers("capital_of(?c, portugal)") == ["lisbon"]
    assert (
        answers("gave(mary, ?what, john)") == answers("blue(?x)") == answers("says(mary, ?x)") == []
    )
    assert answers("thinks(bob, capital_of(?c, portugal))") == ["porto"]
    assert answers("thinks(bob, says(mary, blue(?x)))") == ["rex"]
    assert answers("says(ann, ?what)") == ["gave(mary, book, john)"]


def test_roles_may_be_left_out_and_are_not_mixed_between_facts():
    network = semory.Network.from_facts(
        "met(al, bo, time=monday, place=park) met(al, cy, time=friday, place=bank)"
    )

    def exact(query):
        return network.ask(query, rule="exact").table["answer"].to_list()

    assert exact("met(al, ?who)") == ["bo", "cy"]
    assert exact("met(al, ?who, Place=park)") == ["bo"]
    assert exact("met(al, ?who, place=park, time=friday)") == []


def test_lesions_nest_and_leave_the_network_whole():
    network = semory.Network.from_facts([(f"a{i}", "p", f"b{i}") for i in range(2000)])
    mild, severe = (links(network.lesion(severity, seed=3)) for severity in (0.1, 0.5))
    assert severe < mild
    assert np.allclose([len(network), len(mild), len(severe)], [2000, 1800, 1000], rtol=0.06)
    with pytest.raises(semory.InputError, match=r"0\.5"):
        network.lesion(50)


def test_a_lesion_takes_whole_facts():
    facts = [f"gave(a{i}, b{i}, c{i}, time=t{i})" for i in range(40)] + [
        f"met(a{i}, b{i}, time=t{i})" for i in range(40)
    ]
    damaged = semory.Network.from_facts(facts).lesion(0.5)
    assert 20 < len(damaged) < 60
    assert links(damaged) == links(semory.Network.from_facts(list(damaged.facts())))


def test_a_long_frame_with_duplicates_is_stored_as_its_rows_are():
    drawn = np.random.default_rng(0).integers(0, 60, (90_000, 3)).astype(str)
    frame = pl.DataFrame(drawn, schema=["subject", "relation", "object"])
    with pytest.warns(semory.Notice, match=f"{len(frame) - frame.n_unique():,} duplicate"):
        network = semory.Network.from_facts(frame)
    network.graph.verify()
    assert links(network) == set(frame.rows())
