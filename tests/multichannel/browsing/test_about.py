import math
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semory
from semory import Network
from semory.cli import main
from semory.multichannel.browsing import similarity

STORY = """
met(al, bo, place=park) met(cy, bo) dog(rex) dog(fido) gave(al, rex, cy) rains(place=park)
thinks(di, says(ed, dog(al))) likes(al, al)
"""
names = st.sampled_from("abcdefg")
graphs = st.dictionaries(
    st.tuples(names, st.sampled_from("pq"), names), st.sampled_from([1, 0.3, 2.5]), max_size=16
).map(lambda facts: facts | {("a", "p", "c"): 1, ("b", "q", "d"): 1})


def network_of(facts):
    return Network.from_facts([(*fact, weight) for fact, weight in facts.items()])


def test_the_relations_have_their_sizes_and_a_stated_sample():
    assert Network.from_facts(STORY).about().table.rows() == [
        ("dog", 1, 2, "dog(fido)"),
        ("met", 2, 2, "met(al, bo, place=park)"),
        ("gave", 3, 1, "gave(al, rex, cy)"),
        ("likes", 2, 1, "likes(al, al)"),
        ("rains", 0, 1, "rains(place=park)"),
        ("thinks", 2, 1, "thinks(di, says(ed, dog(al)))"),
    ]


def test_a_node_has_every_stated_fact_that_holds_it_once():
    table = Network.from_facts(STORY).about("Al").table
    assert table.filter(kind="fact")["facts"].to_list() == [
        "gave(al, rex, cy)",
        "likes(al, al)",
        "met(al, bo, place=park)",
        "thinks(di, says(ed, dog(al)))",
    ]
    assert table.filter(kind="similar").select("node", "facts").rows() == [("cy", "met(cy, bo)")]


@pytest.mark.parametrize("more", ["", "gave(x, y, z)"])
def test_top_keeps_the_heaviest_facts_of_each_relation(more):
    found = Network.from_facts(f"p(a, b) p(a, c)=2 p(d, a) q(a, a) {more}").about("a", top=1)
    facts = found.table.filter(kind="fact")["facts"].to_list()
    assert (facts, found.unlisted) == (["p(a, c) = 2.0", "q(a, a)", "p(d, a)"], 1)


@given(graphs, st.integers(0, 3))
def test_likeness_is_the_cosine_of_features_weighted_by_rarity(facts, top):
    features = defaultdict(dict)
    for (subject, relation, object_), weight in facts.items():
        features[subject][relation, "to", object_] = weight
        features[object_][relation, "from", subject] = weight
    holders = Counter(each for held in features.values() for each in held)
    for held in features.values():
        held.update({f: w * math.log(1 + len(features) / holders[f]) for f, w in held.items()})
    own, cosines = features.pop("a"), {}
    for name, held in features.items():
        if dot := sum(value * held.get(each, 0) for each, value in own.items()):
            cosines[name] = dot / math.hypot(*own.values()) / math.hypot(*held.values())
    expected = sorted(cosines, key=lambda name: (-round(cosines[name], 10), name))[: top or None]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(similarity, "_FIRST_TRIED", 0)
        table = network_of(facts).about("a", top=top).table.filter(kind="similar")
    assert table["node"].to_list() == expected
    assert table["score"].to_list() == pytest.approx([cosines[name] for name in expected])


@given(graphs)
def test_chains_are_real_and_the_strongest_is_first(facts):
    fans, best = Counter(), defaultdict(dict)
    for (subject, _, object_), weight in facts.items():
        for near, far in ((subject, object_), (object_, subject)):
            fans[near] += weight
            best[near][far] = max(weight, best[near].get(far, 0))

    def every_chain(nodes, carried):
        if nodes[-1] == "b":
            yield " > ".join(nodes), carried * math.sqrt(fans["a"] / fans["b"])
            return
        for far, weight in best[nodes[-1]].items():
            if far not in nodes:
                yield from every_chain([*nodes, far], carried * weight / fans[nodes[-1]])

    expected, network = dict(every_chain(["a"], 1)), network_of(facts)
    table = network.about("a", "b", top=0).table
    assert table["strength"].is_sorted(descending=True)
    for top in (1, 2):
        assert network.about("a", "b", top).table["strength"].equals(table["strength"][:top])
    for back in (table, network.about("b", "a").table):
        assert back["strength"][:1].to_list() == pytest.approx(sorted(expected.values())[-1:])
    for chain, strength in table.unique("chain", keep="first").select("chain", "strength").rows():
        assert strength == pytest.approx(expected[chain])


def test_chains_run_through_stated_facts_only():
    network = Network.from_facts(STORY)
    assert sorted(network.about("al", "cy").table.select("chain", "facts").rows()) == [
        ("al > bo > cy", "met(al, bo, place=park); met(cy, bo)"),
        ("al > cy", "gave(al, rex, cy)"),
    ]
    assert network.about("al", "di").table.is_empty()


def test_bad_names():
    network = Network.from_facts(STORY)
    with pytest.raises(semory.QueryError, match="'met' is a relation"):
        network.about("met")
    with pytest.raises(semory.InputError, match="Both names"):
        network.about("al", "AL")


def test_a_network_with_no_fact_left():
    network = Network.from_facts("p(a, b)").lesion(1)
    assert [len(network.about(*names).table) for names in ("", "a", "ab")] == [0, 0, 0]


def test_the_command_shows_ids_and_labels(tmp_path, capsys):
    (tmp_path / "f.ttl").write_text(
        "@prefix : <urn:x#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
        ':d1 :treats :c ; rdfs:label "aspirin" . :d2 :treats :c ; rdfs:label "ibuprofen" .'
    )

    def printed(*words):
        assert main(["about", str(tmp_path / "f.ttl"), *words]) == 0
        return capsys.readouterr().out

    assert "treats,2,2," in printed("--format", "csv")
    assert "treats(d1, c)  [treats(aspirin, c)]" in printed("aspirin")
    assert "treats(ibuprofen, c)" in printed("d1")
    assert "d1 > c > d2" in printed("aspirin", "ibuprofen")
