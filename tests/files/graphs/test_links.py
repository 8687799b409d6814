import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from semory.core.errors import InputError, Notice
from semory.files.graphs.links import read_links
from semory.files.saved import save

ROWS = [("doctor", "nurse", 9), ("doctor", "hospital", 1)]
NINE_TO_ONE = {("doctor", "nurse"): 9, ("doctor", "hospital"): 1}
NAMES = ["nurse", "doctor", "hospital"]
MATRIX = np.array([[0, 0, 0], [9, 0, 1], [0, 0, 0]])


def links(network):
    return {fact.atom.arguments: fact.weight for fact in network.facts()}


@pytest.fixture
def read(tmp_path):
    def reader(text, name="links.csv", **options):
        (tmp_path / name).write_text(text)
        return read_links(tmp_path / name, **options)

    return reader


@pytest.mark.parametrize(
    "text",
    [
        "doctor,nurse,9\ndoctor,hospital,1\n",
        "doctor;nurse;9,0\r\ndoctor;hospital;1,0\r\n",
        "Source,Target,Weight\ndoctor,nurse,9\ndoctor,hospital,1\n",
        "weight,to,from\n9,nurse,doctor\n1,hospital,doctor\n",
        "My norms\n\nsrc,tgt,wt\ndoctor,nurse,9\ndoctor,hospital,1\n",
        "CUE,TARGET,FSG\ndoctor,nurse,9\ndoctor,hospital,1\n",
        '"","V1","V2","V3"\n"1","doctor","nurse",9\n"2","doctor","hospital",1\n',
        "doctor,nurse,9\ndoctor,hospital,1\nnurse,hospital,0\n",
        "subject,relation,object,weight\ndoctor,link,nurse,9\ndoctor,link,hospital,1\n",
        ",nurse,doctor,hospital\nnurse,0,0,0\ndoctor,9,0,1\nhospital,0,0,0\n",
        ",NURSE,DOCTOR,HOSPITAL\nnurse,0,0,0\ndoctor,9,0,1\nhospital,0,0,0\n",
        "word,nurse,doctor,hospital\ndoctor,9,,1\nhospital,,,\nnurse,0,0,0\n",
        "nurse,doctor,hospital\nnurse,0,0,0\ndoctor,9,0,1\nhospital,0,0,0\n",
    ],
)
def test_files_give_nine_to_one(read, text):
    assert links(read(text)) == NINE_TO_ONE


@pytest.mark.parametrize(
    "source",
    [
        lambda: ROWS,
        lambda: iter(ROWS),
        lambda: pl.DataFrame(ROWS, orient="row"),
        lambda: pd.DataFrame(ROWS),
        lambda: pd.DataFrame(ROWS, columns=["source", "target", "weight"]),
        lambda: pd.DataFrame(MATRIX, NAMES, NAMES),
        lambda: nx.DiGraph([(near, far, {"weight": weight}) for near, far, weight in ROWS]),
        lambda: "link(doctor, nurse) = 9\nlink(doctor, hospital)",
    ],
)
def test_objects_give_nine_to_one(source):
    assert links(read_links(source())) == NINE_TO_ONE


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, sparse.lil_array])
def test_matrices_give_nine_to_one(form):
    assert links(read_links(form(MATRIX), names=NAMES)) == NINE_TO_ONE
    assert links(read_links(form(MATRIX))) == {("1", "0"): 9, ("1", "2"): 1}


def test_spaces_and_saved_networks(read, tmp_path):
    save(read("doctor nurse 9\ndoctor hospital 1\n", "links.txt"), tmp_path / "saved")
    assert links(read_links(tmp_path / "saved")) == NINE_TO_ONE


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "cue,target", "weight": "fsg"},
        {"columns": ["CUE", "TARGET", "FSG"]},
        {"weight": "FSG"},
    ],
)
def test_columns_can_be_named(read, options):
    text = "CUE,TARGET,#P,FSG\ndoctor,nurse,90,9\ndoctor,hospital,2,1\n"
    with pytest.warns(Notice, match="did not use '#P'"):
        assert links(read(text, **options)) == NINE_TO_ONE


@pytest.mark.parametrize("header", ["Reiz,Antwort,year", "from,to,year"])
def test_numbers_under_an_unknown_heading_may_not_be_weights(read, header):
    text = f"{header}\ndoctor,nurse,9\ndoctor,hospital,1\n"
    with pytest.raises(InputError, match=r"subject 'doctor'.*year=weight or --column year=ignore"):
        read(text)
    ends = {1: "source", 2: "target"}
    assert links(read(text, columns=ends | {"year": "weight"})) == NINE_TO_ONE
    assert set(links(read(text, columns=ends | {"year": "ignore"})).values()) == {1}


def test_a_header_over_two_columns(read):
    assert links(read("source,target\ndoctor,nurse\n")) == {("doctor", "nurse"): 1}


def test_a_link_between_header_words_is_a_link(read):
    assert links(read("head,tail,5\ntail,dog,2\n")) == {("head", "tail"): 5, ("tail", "dog"): 2}


def test_words_in_the_third_column_are_facts(read):
    assert read("cat,is_a,pet\ncat,rhymes,hat\n").predicates.text.to_list() == ["is_a", "rhymes"]
    assert links(read("subject,relation,object\nbob,age,42\n")) == {("bob", "42"): 1}


def test_numbered_nodes(read):
    assert links(read("1,2\n3,1\n")) == {("1", "2"): 1, ("3", "1"): 1}
    assert links(read("1,2,3\n2,1,5\n3,1,4\n")) == {("1", "2"): 3, ("2", "1"): 5, ("3", "1"): 4}
    ring = {("1", "2"): 1, ("2", "3"): 1, ("3", "4"): 1, ("4", "1"): 2}
    assert links(read("0,1,0,0\n0,0,1,0\n0,0,0,1\n2,0,0,0\n")) == ring
    assert links(read(",1,2,3,4\n1,0,1,0,0\n2,0,0,1,0\n3,0,0,0,1\n4,2,0,0,0\n")) == ring
    assert links(read("1,2,3,4\n0,1,0,0\n0,0,1,0\n0,0,0,1\n2,0,0,0\n")) == ring
    with pytest.warns(Notice, match="for a matrix"):
        assert links(read("0,1,0\n0,0,1\n0,0,0\n")) == {("1", "2"): 1, ("2", "3"): 1}


def test_a_matrix_may_have_names_along_the_top_only(read):
    assert links(read("a,b,c,d\n0,1,0,0\n0,0,0,0\n0,0,0,0\n0,0,3,0\n")) == {
        ("a", "b"): 1,
        ("d", "c"): 3,
    }


def test_a_matrix_may_name_header_words(read):
    text = ",head,tail,dog\nhead,0,2,0\ntail,0,0,1\ndog,0,0,0\n"
    assert links(read(text)) == {("head", "tail"): 2, ("tail", "dog"): 1}


def test_odd_names_and_lone_nodes_are_kept(read):
    assert read("null,NA,1\nnan,007,0\n").nodes.text.to_list() == ["007", "NA", "nan", "null"]


@pytest.mark.parametrize("weight", ["-1", "NaN", "", "inf", "nine"])
def test_a_bad_weight_names_its_line(read, weight):
    with pytest.raises(InputError, match="line 2"):
        read(f"doctor,nurse,9\ndoctor,hospital,{weight}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("doctor,nurse,NaN\ndoctor,hospital,1\n", "line 1"),
        ("doctor,nurse,9\ndoctor,hospital\n", "line 2"),
        ("doctor,nurse,#DIV/0!\ndoctor,hospital,1\n", "line 1"),
        (",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0\nall,1,1,1\n", "4 rows and 3 columns"),
        ("source,target\n", "no links"),
        (",a,b\na,0,-1\nb,1,0\n", "line 2"),
        (",a,b,c,d.f\na,0,1,0,0\nb,0,0,1,0\nc,0,0,0,1\nd e,1,0,0,0\n", "differ in 'd e', 'd.f'"),
    ],
)
def test_bad_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("matrix", "names", "message"),
    [
        (-MATRIX, None, "row 1, column 0"),
        (MATRIX * np.nan, None, "holds nan"),
        (sparse.csr_array((2, 3)), None, "square"),
        (MATRIX, ["a", "b", "b"], "distinct"),
        (ROWS, NAMES, "names is for"),
    ],
)
def test_bad_matrices_are_refused(matrix, names, message):
    with pytest.raises(InputError, match=message):
        read_links(matrix, names=names)


@pytest.mark.filterwarnings("ignore:Some nodes link")
@pytest.mark.parametrize("least", [0, 1])
@pytest.mark.parametrize("header", [True, False])
def test_a_long_list_reads_as_a_short_one_does(read, least, header):
    numbers = np.arange(100_000)
    frame = pl.DataFrame(
        {"from": numbers // 9, "to": numbers % 1_001, "count": least + numbers % 7}
    )
    expected = {(str(near), str(far)): n for near, far, n in frame.iter_rows() if n}
    for network in (read(frame.write_csv(include_header=header)), read_links(frame)):
        near, _, far, weight = network.graph.triples()
        pairs = zip(network.shown(near), network.shown(far), strict=True)
        assert dict(zip(pairs, weight, strict=True)) == expected


@pytest.mark.filterwarnings("ignore:Some nodes link")
def test_a_wide_matrix(read):
    size = 800
    weights = np.random.default_rng(0).integers(0, 40, (size, size)).clip(37) - 37
    names = [f"{node:03}" for node in range(size)]
    network = read(pd.DataFrame(weights, names, names).to_csv())
    assert links(network) == links(read_links(weights, names=names))
