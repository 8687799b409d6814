import itertools

import pytest

import semory
from semory.lab.ask import answers
from semory.lab.ask.drawing import MOST_ARROWS, drawing_of
from semory.lab.ask.examples import examples
from semory.lab.ask.facts import MOST_LISTED
from semory.lab.ask.words import Words
from semory.studies.replication.examples import MOCCASIN, snakes

ANSWERS = r'(?s)id="answer-\d+".*?<b>(.*?)</b>'
NODES = r"<text>(.*?)</text>"
QUESTIONS = [(name, each) for name, facts in examples().items() for each in facts.questions]


@pytest.mark.parametrize(("name", "question"), QUESTIONS)
def test_each_example_lists_what_python_gives(view, found, name, question):
    table = examples()[name].network.ask(question.query, question.find or None).table
    page = view("ask", facts=name, query=question.query, find=question.find)
    assert found(ANSWERS, page)[:10] == table["answer"].to_list()
    assert len(found(r'class="chip exact"', page)) == table["exact"].sum()


def test_the_chosen_answer_is_explained(view, found):
    page = view("ask", query="in(?x, park), not in(?x, bank)", answer=3)
    assert found(NODES, page) == ["hippie", "bank", "park"]
    assert found(r"(?s)<dd>(.*?)</dd>", page) == [
        "hippie in park.",
        "not in(hippie, bank)",
        "hippie in bank.",
    ]


@pytest.mark.parametrize(
    ("find", "first"), [("", "captain, church"), ("y", "park"), ("z", "captain, church")]
)
def test_every_variable_is_listed_unless_some_of_them_are_chosen(view, found, find, first):
    page = view("ask", query="in(?x, ?y), in(?x, park)", find=find, rule="exact")
    assert first in found(ANSWERS, page)


def test_a_variable_of_one_alternative_is_not_listed(view, found):
    page = view("ask", query="in(?x, cave) or (in(?x, ?y) and in(fireman, ?y))", rule="exact")
    assert found(ANSWERS, page) == ["captain", "church", "fireman", "hippie", "lawyer"]


def test_activation_follows_the_paper_cycle_by_cycle(view, found):
    courses = answers.channels(snakes().table, 10)
    assert list(courses) == ["?v", "?z", "elliptical", "triangular", "dark"]
    assert courses["?z"]["venomous"][:3] == pytest.approx([0, 0, 2 / 9])
    venomous = r"(?s)<span>venomous</span>.*?<span>(.*?)<"
    for step, level in [(0, "0.000"), (2, "0.222"), ("", "0.393")]:
        page = view("ask", facts="snakes", query=MOCCASIN, find="z", step=step)
        assert found(venomous, page) == [level]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"query": "in(?x, cave), in(?x, park)", "rule": "exact"}, "No answers"),
        ({"query": "in(?x, ?y)"}, "Nothing spreads"),
        ({"query": " "}, "Commas join conditions"),
        ({}, "It is not a probability."),
        ({"rule": "spread"}, "a wrong one can come first"),
        ({"query": "in(?x, ?y), ?y != park"}, "scored by how close it comes"),
        ({"facts": "learned"}, "in order of the probability"),
        ({"tab": "around", "about": "lawyer", "other": "park"}, "No chain of facts"),
        ({"tab": "missing"}, "Learn from these facts"),
    ],
)
def test_the_page_says_what_it_shows(view, fields, words):
    assert words in view("ask", **fields).text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"query": "in(?x, prak)"}, "Did you mean 'park'?"),
        ({"query": "in(?x, park"}, "column 12"),
        ({"query": "in(who, park)"}, "write ?who."),
        ({"query": "in(?x, park), in(x, bank)"}, "write ?x."),
        ({"rule": "best"}, "best"),
        ({"tab": "best"}, "best"),
        ({"cycles": 51}, "from 1 to 50"),
        ({"answer": 5}, "no answer numbered 5"),
        ({"rules": "near(?x, ?y) if in(?x, park)"}, "?y"),
        ({"tab": "around", "about": "hipie"}, "Did you mean 'hippie'?"),
        ({"facts": __file__}, "it is gone"),
    ],
)
def test_a_mistake_gets_a_message(view, message, fields, words):
    assert words in message(view("ask", **fields))


def test_typed_rules_are_never_taken_for_a_path(view, message, tmp_path):
    (tmp_path / "secret.csv").write_text("spy,in,park\n")
    assert "Expected" in message(view("ask", rules=tmp_path / "secret.csv"))


@pytest.mark.parametrize(
    ("before", "offers"),
    [
        ("ma", ["made_of("]),
        ("has(?x, legs), not fo", ["has(?x, legs), not found_in(", "has(?x, legs), not used_for("]),
        ("is_a(?x, INSTR", ['is_a(?x, "musical instrument"']),
        ('is_a(?x, "musical i', ['is_a(?x, "musical instrument"']),
        ('can(?x, "lay eggs"), has(?x, antl', ['can(?x, "lay eggs"), has(?x, antlers']),
        ("has(?x, antlers", []),
        ("has(?le", []),
        ("has(?x, legs)", []),
        ('can(?x, "lay eggs"', []),
    ],
)
def test_the_last_word_is_completed(client, before, offers):
    found = client.get("/ask/completions", query_string={"facts": "concepts", "before": before})
    assert [each["before"] for each in found.json] == offers


def test_a_saved_network_too_large_to_list_shows_samples(view, upload, found, tmp_path):
    rows = [(f"n{i}", "near", "hub") for i in range(MOST_LISTED + 1)]
    semory.save(semory.Network.from_facts(rows), tmp_path / "saved")
    key = upload("ask", (tmp_path / "saved").read_bytes(), "large.semory")
    page = view("ask", facts=key, query="near(?x, hub)", answer=MOST_LISTED)
    assert found(r"<li>(near.*?)</li>", page) == ["near(n0, hub)"]
    assert found(ANSWERS, page) == found("<h2>Why (.*?)[?]", page) == ["n99"]
    assert "501 exact" in page.text


def test_the_missing_facts_are_those_of_predict(view, found):
    table = semory.predict(examples()["learned"].network, top=3).table
    page = view("ask", facts="learned", tab="missing", answer=2)
    assert found(r"</span><span>(0\.\d+)", page)[:3] == [f"{p:.3f}" for p in table["score"]]
    assert found(r"probability (0\.\d+)", page) == [f"{table['score'][2]:.3f}"]
    assert found(r"<dd>(.*?), which", page)[0].startswith(table["subject"][2])


@pytest.mark.parametrize("fields", [{}, {"tab": "around"}, {"search": "i"}, {"tab": "missing"}])
def test_users_text_stays_text(view, upload, found, fields):
    name = "<i id='mine'>_\"{{ 7 }}&amp;"
    key = upload("ask", str(semory.atom(name, name, name + "2")).encode(), name)
    query = str(semory.atom(name, semory.Variable("x"), name + "2"))
    page = view("ask", facts=key, query=query, about=name, **fields)
    assert page.status_code == 200
    assert "&lt;i id=" in page.text
    assert "<i id" not in page.text
    if not fields:
        assert found(ANSWERS, page) == [name]


def test_a_subgraph_keeps_its_nodes_apart_and_counts_what_it_leaves_out():
    links = [("a", "r", f"b{i}" + "_long" * i) for i in range(MOST_ARROWS)]
    network = semory.Network.from_facts([*links, ("b0", "r", "b1_long"), ("c", "r", "c")])
    why = semory.Explanation("a", tuple(network.facts()[::-1]), ())
    graph = drawing_of(why, ["a"], Words(network))
    assert (len(graph.arrows), graph.left_out, next(iter(graph.boxes))) == (MOST_ARROWS, 2, "a")
    for one, other in itertools.combinations(graph.boxes.values(), 2):
        gap, reach = one.place - other.place, one.half + other.half
        assert abs(gap.real) > reach.real or abs(gap.imag) > reach.imag
