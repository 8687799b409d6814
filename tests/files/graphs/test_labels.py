import polars as pl
import pytest

import semory
from semory import Network
from semory.cli import main

FACTS = [("DB1", "CtD", "D1"), ("DB2", "CtD", "D1"), ("DB2", "CtD", "D2"), ("DB3", "CtD", "D2")]
LABELS = {"DB1": ["Aspirin", "ASA"], "DB2": "Ibuprofen", "D1": "head ache", "CtD": "treats"}


def pairs(network, query='treats(?x, "head ache")'):
    return network.ask(query, rule="exact").table.select("answer", "label").rows()


@pytest.mark.filterwarnings("ignore::semory.Notice")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "l.csv",
            "id,label,aliases\nDB1,Aspirin,x | ASA\nDB2,Ibuprofen,\nD1,head ache,\nCtD,treats,",
        ),
        ("l.tsv", "DB1\tAspirin\nDB1\tASA\nDB2\tIbuprofen\nD1\thead ache\nCtD\ttreats\n"),
        ("l.txt", "Aspirin\tDB1\nASA\tDB1\nIbuprofen\tDB2\nhead ache\tD1\ntreats\tCtD\n"),
        (
            "l.csv",
            "My drugs\n\nKind;Name;Lang;ID\nd;ASA;de;DB1\nd;Aspirin;en;DB1\nd;Ibuprofen;;DB2\n"
            "s;head ache;en;D1\nr;treats;en;CtD\ns;;en;D2\n",
        ),
        (
            "l.ttl",
            "@prefix : <urn:x#> . @prefix s: <http://www.w3.org/2004/02/skos/core#> ."
            ':DB1 s:altLabel "ASA" ; s:prefLabel "Aspirin" . :DB2 s:prefLabel "Ibuprofen" .'
            ':D1 s:prefLabel "head ache" . :CtD s:prefLabel "treats" .',
        ),
    ],
    ids=range(5),
)
def test_a_file_of_labels_as_it_may_be_saved(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    network = Network.from_facts(FACTS).with_labels(tmp_path / name)
    assert pairs(network) == [("DB1", "Aspirin"), ("DB2", "Ibuprofen")]
    assert pairs(network, "CtD(asa, ?x)") == [("D1", "head ache")]


def test_labels_survive_edits_learning_and_saving(tmp_path):
    network = Network.from_facts(FACTS).with_labels(LABELS | {"A0": "Naproxen"})
    network = network.with_facts("treats(A0, D1)").without_facts('treats(ASA, "head ache")')
    semory.save(semory.learn(network.lesion(0)), tmp_path / "n")
    assert pairs(semory.load(tmp_path / "n")) == [("A0", "Naproxen"), ("DB2", "Ibuprofen")]
    assert b"Aspirin" not in (tmp_path / "n").read_bytes()


def test_an_id_goes_before_a_label_and_a_shared_label_lists_its_ids():
    frame = pl.DataFrame({"id": ["DB1", "DB2", "DB3"], "name": ["Aspirin", "Aspirin", "DB1"]})
    network = Network.from_facts(FACTS).with_labels(frame)
    assert pairs(network, "CtD(DB1, ?x)") == [("D1", None)]
    with pytest.warns(semory.Notice, match=r"also the label of 'D2' \(DB1\)"):
        assert pairs(network.with_labels({"D2": "DB1"}), "CtD(?x, DB1)") == []
    for use in (network.ask, network.with_facts, network.without_facts):
        with pytest.raises(semory.QueryError, match=r"'DB1' \(Aspirin\), 'DB2' \(Aspirin\)"):
            use("CtD(Aspirin, D1)")


def test_a_number_labels_the_node_and_not_the_relation():
    network = Network.from_facts([("0", "0", "1")]).with_labels({0: "cat", 1: "pet"})
    assert str(network.ask("0(cat, ?x)").explanations[0]).endswith("0(0, 1)  [0(cat, pet)]")


def test_labels_that_fit_no_name_are_refused():
    with pytest.raises(semory.InputError, match=r"labels none.*'drug:DB1'.*'D1'"):
        Network.from_facts(FACTS).with_labels({"drug:DB1": "Aspirin"})


def test_the_ids_of_an_rdf_graph_may_be_given_in_any_form(tmp_path):
    (tmp_path / "f.ttl").write_text(
        "@prefix x: <urn:x#> . x:a x:p x:d . x:b x:p x:d . x:c x:p x:d ."
    )
    network = semory.read_facts(tmp_path / "f.ttl").with_labels({"a": 1, "x:b": 2, "urn:x#c": 3})
    assert pairs(network, "p(?x, d)") == [("a", "1"), ("b", "2"), ("c", "3")]


def test_a_new_name_that_looks_like_a_label_gets_a_notice():
    with pytest.warns(semory.Notice, match="'Aspirin' and 'aspirin'"):
        Network.from_facts(FACTS).with_labels(LABELS).with_facts("treats(aspirin, D2)")


@pytest.mark.filterwarnings("ignore::semory.Notice")
def test_the_option_shares_column_roles_with_the_facts(tmp_path, capsys):
    (tmp_path / "f.csv").write_text("a,b,c\nD1,CtD,DB1")
    (tmp_path / "l.csv").write_text("id,name,brand\nDB1,x,Aspirin\nD1,y,pain")
    words = [tmp_path / "f.csv", "CtD(Aspirin, ?x)", "--labels", tmp_path / "l.csv", "--explain"]
    roles = ["--column", "c=subject", "b=relation", "a=object", "brand=label"]
    assert main(["ask", *map(str, words), *roles]) == 0
    assert "CtD(DB1, D1)  [CtD(Aspirin, pain)]" in capsys.readouterr().out
