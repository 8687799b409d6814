import gzip
import re
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from semory.core.errors import InputError, LimitError, Notice
from semory.files.graphs.facts import read_facts
from semory.files.saved import save
from semory.multichannel.network import Network
from semory.tables import numbering

ROWS = [("bob", "loves", "tony"), ("tony", "loves", "maria")]
FACTS = ["loves(bob, tony)", "loves(tony, maria)"]
BODY = "tony,loves,maria\nbob,loves,tony\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="facts.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return spelt(read_facts(tmp_path / name, **options))

    return from_text


def spelt(network):
    return sorted(map(str, network.facts()))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.csv", BODY),
        ("f.csv", "Subject,Relation,Object\n" + BODY),
        ("f.csv", "Who loves whom\nhead,relation,tail\n" + BODY),
        ("f.csv", "OBJECT,predicate,subject\nmaria,loves,tony\ntony,loves,bob\n"),
        ("f.csv", '"","V1","V2","V3"\n"1",tony,loves,maria\n"2",bob,loves,tony\n'),
        ("f.txt", BODY.replace(",", " ")),
        ("f.tsv.gz", gzip.compress(BODY.replace(",", "\t").encode(), mtime=0)),
        ("f.jsonl", '["tony", "loves", "maria"]\n["bob", "loves", "tony"]'),
        ("f.txt", "# Love\nloves(tony, maria).\r\nloves(bob, tony).".encode("utf-16")),
        ("f", "loves(tony,\n maria), loves(bob, tony)"),
        ("f.ttl", "\ufeff@prefix : <urn:x#> . :tony :loves :maria . :bob :loves :tony ."),
        (
            "f.NT.gz",
            gzip.compress(b"<x:tony> <x:loves> <x:maria> .\n<x:bob> <x:loves> <x:tony> .", mtime=0),
        ),
    ],
    ids=range(12),
)
def test_every_kind_of_file(read, name, text):
    assert read(text, name) == FACTS


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        np.array(ROWS),
        [ROWS[0], FACTS[1]],
        "\n".join(FACTS),
        pl.DataFrame(ROWS, orient="row").lazy(),
        pd.DataFrame(ROWS),
        [{"tail": c, "head": a, "relation": b} for a, b, c in ROWS],
        nx.DiGraph([(a, c, {"relation": b}) for a, b, c in ROWS]),
        nx.MultiDiGraph([(a, c, b, {}) for a, b, c in ROWS]),
    ],
)
def test_everything_in_memory(source):
    assert spelt(read_facts(source)) == spelt(Network.from_facts(source)) == FACTS


def test_a_saved_network_serves_under_any_name(tmp_path):
    save(Network.from_facts(ROWS), tmp_path / "network.csv")
    assert spelt(read_facts(tmp_path / "network.csv")) == FACTS


def test_a_no_break_space_is_a_space():
    rows = [("new\xa0york", "near", "newark"), ("new york", "near", "yonkers")]
    graph = nx.DiGraph([(near, far, {"relation": "near"}) for near, _, far in rows[:1]])
    assert read_facts(graph).nodes.text.to_list() == ["new york", "newark"]
    answers = read_facts(rows).ask('near("new\xa0york", ?x)', rule="exact")
    assert answers.table["answer"].to_list() == ["newark", "yonkers"]
    written = read_facts('near("New\xa0York", newark)')
    assert written.ask('near("new\xa0york", ?x)').table["answer"][0] == "newark"


def test_a_nul_that_json_spells_out_is_refused(read):
    with pytest.raises(InputError, match="line 1: a name cannot hold a NUL"):
        read(r'["a\u0000b", "loves", "c"]', "f.jsonl")


def test_brackets_in_a_table_are_not_notation(read):
    assert read("Paris (city),in,France\n", "f.txt") == ['in("Paris (city)", France)']


def test_weights_are_the_same_by_every_route(read):
    rows = [("doctor", "hospital", 1), ("doctor", "nurse", 9)]
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(rows)
    expected = ["link(doctor, hospital)", "link(doctor, nurse) = 9.0"]
    assert read("source,target,Weight\ndoctor,nurse,9\ndoctor,hospital,1\n") == expected
    assert read("doctor,nurse,9\ndoctor,hospital,1\n", weight=3) == expected
    assert spelt(read_facts(pd.DataFrame(rows, columns=["from", "to", "weight"]))) == expected
    assert spelt(read_facts(graph)) == expected
    assert (
        spelt(read_facts([("doctor", "link", "nurse", 9), ("doctor", "link", "hospital")]))
        == expected
    )


def test_an_undirected_graph_goes_both_ways_and_keeps_lone_nodes():
    graph = nx.Graph([(1, 2), (1, 1)])
    graph.add_node("alone")
    network = read_facts(graph)
    assert spelt(network) == ["link(1, 1)", "link(1, 2)", "link(2, 1)"]
    assert "alone" in network.nodes


def test_named_columns_and_roles(read):
    text = "whom,who,does,place,n\nbo,al,met,park,2\nal,cy,met,,1\n"
    facts = read(text, columns="WHO,does,whom", weight="n", roles=["place"])
    assert facts == ["met(al, bo, place=park) = 2.0", "met(cy, al)"]


def test_doubtful_readings_are_mentioned(read):
    with pytest.warns(Notice, match="two columns"):
        assert read("a,b\n") == ["link(a, b)"]
    with pytest.warns(Notice, match=r"look like others.*'in\.'"):
        read("a,in,b\nc,in.,d\n")
    with pytest.warns(Notice, match="look like others"):
        read("O'Neil,in,b\nO\u2019Neil,in,d\n")
    with pytest.raises(InputError, match="line 1"):
        read("My facts\nin(a, b)\n", "f.txt")


def test_an_unused_column_is_mentioned(read):
    with pytest.warns(Notice, match="did not use 'year'"):
        assert read("subject,relation,object,year\na,b,c,1999\n") == ["b(a, c)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,weight\na,b,1\na,c,-1\n", "line 3.*'-1'"),
        ("source,target,weight\na,b,NaN\n", "line 2.*'NaN'"),
        ("source,target,weight\na,b,0\n", "line 2: a weight must be above 0"),
        ("a,b,c\nd,,f\n", "line 2: the cell under 'column 2' is empty"),
        ("a,b,c,2\n", "4 columns.*--column"),
        ("subject,relation,object\n", "holds no facts"),
    ],
)
def test_faults(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_names_that_differ_in_case_stay_apart_unless_merged(read):
    text = "turkey,is,bird\nTurkey,in,Asia\nturkey,IS,food\ndog,is,pet\n"
    with pytest.warns(Notice, match="'Turkey' and 'turkey'; 'IS' and 'is'.*--merge-case"):
        assert "in(Turkey, Asia)" in read(text)
    merged = ["in(turkey, Asia)", "is(dog, pet)", "is(turkey, bird)", "is(turkey, food)"]
    assert read(text, merge_case=True) == merged
    assert spelt(read_facts("a(x), says(X, A(x))", merge_case=True)) == ["a(x)", "says(x, a(x))"]
    with pytest.warns(Notice, match="'A' and 'a'"):
        Network.from_facts([("a", "r", "A")])


def test_rdf_keeps_its_terms_apart(tmp_path):
    (tmp_path / "f.ttl").write_text(
        '@prefix : <urn:x#> . :s :p :A, :a, "a", "007", 7, "chat"@fr, "chat"@en, "", [], _:k,'
        " <urn:y#b>, :b ."
    )
    assert set(read_facts(tmp_path / "f.ttl").nodes.text) == {
        *("s", "A", "a", '"a"', "007", "7", '"chat"@fr', '"chat"@en', '""', "_:[1]", "_:k"),
        *("urn:y#b", "urn:x#b"),
    }
    assert "urn:x#s" in read_facts(tmp_path / "f.ttl", full_iris=True).nodes


def test_rdf_nesting_and_faults(read):
    assert read("<bob> <says> <<( <a> <is> <b> )>> .", "f.ttl") == ["says(bob, is(a, b))"]
    with pytest.raises(InputError, match=r"f\.nt, line 2: this is not RDF"):
        read("<x:a> <x:b> <x:c> .\n<x:a> <x:b> .", "f.nt")
    with pytest.raises(LimitError):
        read("<a> <b> " + "<<( <a> <b> " * 50_000, "f.ttl")


@pytest.mark.filterwarnings("ignore:.*duplicate")
@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_table_gives_the_same_network_as_its_rows(tmp_path, weighted):
    random = np.random.default_rng(0)
    names = pl.Series([f"node {n}" for n in range(40_000)] + ["caf\xe9", " cafe\u0301 "] * 500)
    a, b = (names.gather(random.integers(0, len(names), 60_000)) for _ in "ab")
    frame = pl.DataFrame({"subject": a, "relation": a.str.tail(1) + "x", "object": b})
    frame = frame.with_columns(weight=random.random(60_000) + 1) if weighted else frame
    (tmp_path / "f.csv").write_text(frame.write_csv().replace("\n", "\n\n", 3), "utf-8")
    frame.write_parquet(tmp_path / "f.parquet")
    expected = Network.from_facts(frame.rows(named=True))
    for network in map(read_facts, (tmp_path / "f.csv", tmp_path / "f.parquet", frame)):
        assert network.nodes.text.equals(expected.nodes.text)
        assert network.relations.text.equals(expected.relations.text)
        assert all(map(np.array_equal, network.graph.triples(), expected.graph.triples()))
    with pytest.raises(InputError, match=re.escape("row 1: a name cannot hold a NUL")):
        read_facts(frame.with_columns(object=pl.lit("a\0")))


@pytest.mark.parametrize("many_cells", [0, 250_000, 10**9])
def test_numbering_gives_each_text_one_number(monkeypatch, many_cells):
    monkeypatch.setattr(numbering, "numba_is_loaded", lambda: False)
    monkeypatch.setattr(numbering, "MANY_CELLS", many_cells)
    drawn = np.random.default_rng(1).integers(0, 90_000, (150_000, 2))
    frame = pl.DataFrame(drawn, ["a", "b"]).cast(pl.String)
    blocks = (numbering.Block.of(rows, ["a", "b"]) for rows in frame.iter_slices(40_000))
    cells, texts = numbering.compacted(blocks)
    assert texts.is_unique().all()
    assert all((texts.gather(cells[name]) == frame[name]).all() for name in "ab")


def test_a_middling_file_is_read_without_loading_numba(tmp_path):
    rows = (f"node{n},knows,node{n + 1}\n" for n in range(100_000))
    (tmp_path / "f.csv").write_text("".join(rows))
    script = "import sys, semory; print(len(semory.read_facts('f.csv')), 'numba' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["100000", "False"]
