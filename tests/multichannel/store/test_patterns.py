import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semory
from semory import Network

STORY = """
in(al, park) in(bo, park) in(al, bank) likes(al, al) likes(al, bo) dog(rex) dog(fido)
met(al, bo) met(al, bo, place=park) met(al, cy, place=bank, time=noon) gave(al, rex, bo)
thinks(bo, dog(al))
"""


def gone(source, facts=STORY):
    network = Network.from_facts(facts)
    return sorted({*map(str, network.facts())} - {*map(str, network.without_facts(source).facts())})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("in(?x, park)", ["in(al, park)", "in(bo, park)"]),
        ("IN(Al, ?_)", ["in(al, bank)", "in(al, park)"]),
        ("likes(?x, ?x)", ["likes(al, al)"]),
        ("dog(?x)", ["dog(fido)", "dog(rex)"]),
        ("gave(?_, ?_, bo)", ["gave(al, rex, bo)"]),
        ("thinks(?who, dog(?x))", ["thinks(bo, dog(al))"]),
        ("met(al, bo)", ["met(al, bo)", "met(al, bo, place=park)"]),
        ([("al", "met", "cy")], ["met(al, cy, place=bank, time=noon)"]),
        ("met(al, cy, time=noon)", ["met(al, cy, place=bank, time=noon)"]),
        ("met(?a, ?b, place=park)", ["met(al, bo, place=park)"]),
        (semory.Fact(semory.atom("met", "al", "bo")), ["met(al, bo)"]),
        (semory.atom("in", semory.Variable("x"), "bank"), ["in(al, bank)"]),
        (["in(?x, bank)", "in(al, ?y)", "dog(rex)"], ["dog(rex)", "in(al, bank)", "in(al, park)"]),
    ],
)
def test_what_a_pattern_removes(source, expected):
    assert gone(source) == expected


letters = st.sampled_from("abc")


@pytest.mark.filterwarnings("ignore:No stated fact")
@given(
    st.sets(st.tuples(letters, st.sampled_from("pq"), letters)),
    *[st.sampled_from(["a", "?x", "?y", "?_"])] * 2,
)
def test_a_pattern_removes_what_it_finds_as_a_query(rows, first, second):
    rows |= {("a", "p", "a")}
    network = Network.from_facts(sorted(rows))

    def fits(subject, relation, object_):
        same = subject == object_ or first != second or first == "?_"
        named = all(t != "a" or n == "a" for t, n in ((first, subject), (second, object_)))
        return relation == "p" and same and named

    left = network.without_facts(f"p({first}, {second})")
    assert {*map(str, left.facts())} == {f"{r}({s}, {o})" for s, r, o in rows if not fits(s, r, o)}
    assert left.ask(f"p({first}, {second})", find=[]).table["answer"].to_list() == ["no"]


def test_a_doubtful_pattern_removes_nothing():
    with pytest.raises(semory.QueryError, match="one fact with variables"):
        gone("in(?x, park), dog(?x)")
    with pytest.raises(semory.QueryError, match="Did you mean 'park'"):
        gone("in(?x, prak)")
    with pytest.warns(semory.Notice, match="No stated fact fits"):
        assert gone("in(?x, rex)") == []


def test_names_with_no_fact_left_are_not_saved(tmp_path):
    secrets = "treats(dr_no, gout, ward=nine) ill(eve) says(eve, ill(zed)) in(eve, park)"
    network = Network.from_facts(STORY + secrets).without_facts(secrets)
    assert network.ask("in(eve, ?x)").table.is_empty()
    semory.save(network, tmp_path / "n")
    for word in b"treats dr_no gout ward nine ill eve says zed".split():
        assert word not in (tmp_path / "n").read_bytes()
    loaded, fresh = semory.load(tmp_path / "n"), Network.from_facts(STORY)
    assert loaded.nodes.text.equals(fresh.nodes.text)
    assert loaded.relations.text.equals(fresh.relations.text)
    assert all(map(np.array_equal, loaded.graph.triples()[:3], fresh.graph.triples()[:3]))


def test_a_node_that_never_had_a_fact_or_has_one_again_is_saved(tmp_path):
    nx = pytest.importorskip("networkx")
    graph = nx.DiGraph([("a", "b"), ("c", "d")])
    graph.add_node("alone")
    semory.save(Network.from_facts(graph).lesion(1).with_facts("link(a, e)"), tmp_path / "n")
    assert semory.load(tmp_path / "n").nodes.text.to_list() == ["a", "alone", "e"]


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("in(Hippie, cave)", "'Hippie' and 'hippie'"),
        ("In(hippie, cave)", "'In' and 'in'"),
        ("in(doctor., bank)", r"look like others.*'doctor\.'"),
        ("in(nurse, bank)", r"look like others.*'nurse\.'"),
    ],
)
def test_an_added_name_that_looks_like_a_known_one_gets_a_notice(fact, message):
    network = Network.from_facts("in(hippie, park) in(doctor, bank) in(nurse., park)")
    with pytest.warns(semory.Notice, match=message):
        network.with_facts(fact)


def test_a_severity_of_true_is_refused():
    with pytest.raises(semory.InputError, match="not True"):
        Network.from_facts(STORY).lesion(True)
