import gzip
import itertools
import tempfile

import pytest

import semory
from semory.lab import ask
from semory.lab.example_facts import MOST_LISTED, examples
from semory.lab.svg_graph import MOST_ARROWS, drawing_of
from semory.studies.replication.examples import MOCCASIN, snakes

ANSWERS = r'<b title="(.*?)">'
NODES = r"<text><title>(.*?)</title>"
QUESTIONS = [(name, each) for name, facts in examples().items() for each in facts.questions]


@pytest.mark.parametrize(("name", "question"), QUESTIONS)
def test_each_example_lists_what_python_gives(view, found, name, question):
    table = examples()[name].network.ask(question.query, question.find or None).table
    page = view("ask", facts=name, query=question.query, find=question.find)
    assert found(ANSWERS, page) == table["answer"].to_list()
    marks = found(r'chip \w+">(exact|near miss)<', page)
    assert [mark == "exact" for mark in marks] == table["exact"].to_list()


def test_the_chosen_answer_is_explained(view, found):
    page = view("ask", query="in(?x, park), not in(?x, bank)", answer=3)
    assert found(NODES, page) == ["hippie", "bank", "park"]
    assert found(r'chip wrong">(.*?)<', page) == [
        "fails not in(?x, bank)",
        "because in(hippie, bank)",
    ]


def test_activation_follows_the_paper_cycle_by_cycle(view, found):
    courses = ask.channels(snakes().table, 10)
    assert list(courses) == ["?v", "?z", "elliptical", "triangular", "dark"]
    assert courses["?z"]["venomous"][:3] == pytest.approx([0, 0, 2 / 9])
    venomous = r'(?s)<span title="venomous">.*?<span>(.*?)<'
    for step, level in [(0, "0.000"), (2, "0.222"), ("", "0.393")]:
        page = view("ask", facts="snakes", query=MOCCASIN, find="z", step=step)
        assert found(venomous, page) == [level]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"query": "in(?x, cave), in(?x, park)", "rule": "exact"}, "No answers"),
        ({"query": "in(?x, ?y)", "find": "x, y"}, "Nothing spreads"),
        ({"query": "in(lawyer, park)"}, "fails in(lawyer, park)"),
        ({"query": " "}, "Type a query"),
    ],
)
def test_an_empty_part_says_why(view, fields, words):
    assert words in view("ask", **fields).text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"query": "in(?x, prak)"}, "Did you mean 'park'?"),
        ({"query": "in(?x, park"}, "column 12"),
        ({"query": "in(?x, ?y)"}, "as in Find: y"),
        ({"query": "in(?x, park)", "rule": "best"}, "best"),
        ({"query": "in(?x, park)", "cycles": 51}, "from 1 to 50"),
        ({"facts": __file__}, "does not have those facts"),
    ],
)
def test_a_mistake_is_a_plain_message(view, fields, words):
    response = view("ask", **fields)
    assert (response.status_code, response.mimetype) == (400, "text/plain")
    assert words in response.text


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("Données (2).CSV", "subject;relation;object\r\nRenée;likes;tea\r\n".encode("cp1252")),
        ("facts.v2.tsv.gz", gzip.compress("Renée\tlikes\ttea\n".encode())),
        ("no ending", "likes(Renée, tea)".encode()),
        ("facts.ttl", "@prefix : <urn:a/> . :Renée :likes :tea .".encode()),
    ],
)
def test_uploads_of_each_kind(view, upload, found, name, data):
    page = view("ask", facts=upload("ask", data, name), query="likes(?x, tea)")
    assert found(ANSWERS, page) == ["Renée"]


def test_a_saved_network_too_large_to_list_shows_its_relations(view, upload, found, tmp_path):
    rows = [(f"n{i}", "near", "hub") for i in range(MOST_LISTED + 1)]
    semory.save(semory.Network.from_facts(rows), tmp_path / "saved")
    key = upload("ask", (tmp_path / "saved").read_bytes(), "large.semory")
    page = view("ask", facts=key, query="near(?x, hub)")
    assert found(r"<li>(\w+)</li>", page) == ["near"]
    assert "491 more exact answers" in page.text


def test_an_uploads_messages_use_its_name_and_no_copy_is_left(
    client, view, upload, found, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    ragged = b"subject,relation,object\na,r,b\na,r,b,c,d\n"
    response = client.post("/ask/upload?name=mine.csv", data=ragged)
    assert response.status_code == 400
    assert response.text.startswith("mine.csv, line 3")
    page = view("ask", facts=upload("ask", b"a,r,b\na,r,b\n", "twice.csv"))
    assert len(found(r'class="notice">(.+?)<', page)) == 1
    assert not list(tmp_path.iterdir())


def test_users_text_stays_text(client, view, upload, found):
    name = "<i id='mine'>\"{{ 7 }}&amp;"
    key = upload("ask", str(semory.atom(name, name, name + "2")).encode(), name)
    query = str(semory.atom(name, semory.Variable("x"), name + "2"))
    page = view("ask", facts=key, query=query)
    assert found(ANSWERS, page) == [name]
    for text in (page.text, client.get(f"/ask?facts={key}").text):
        assert "&lt;i id=" in text
        assert "<i id" not in text


def test_a_subgraph_keeps_its_nodes_apart_and_counts_what_it_leaves_out():
    links = [("a", "r", f"b{i}") for i in range(MOST_ARROWS)] + [("b0", "r", "b1"), ("c", "r", "c")]
    facts = tuple(semory.Fact(semory.atom(r, tail, head)) for tail, r, head in reversed(links))
    graph = drawing_of(semory.Explanation("a", facts, ()), ["a"])
    assert (len(graph.arrows), graph.left_out, graph.places["a"]) == (MOST_ARROWS, 2, 0)
    for one, other in itertools.combinations(graph.places.values(), 2):
        gap = (one - other) / 2
        assert abs(gap.real) > graph.half_box.real or abs(gap.imag) > graph.half_box.imag
