"""Rules, comparisons and relation variables on graphs that have labels and RDF literals."""

from datetime import UTC, datetime

import pytest

import semory
from semory import InputError, QueryError
from semory.cli import main
from semory.files.graphs.edits import read_in_names_of
from semory.multichannel.notation.values import DATE, value_of

FACTS = "P1(Q1, Q2) P2(Q3, Q2) P3(Q3, Q1) P3(Q4, Q1) age(Q3, 7) age(Q4, -2.5)"
LABELS = {"P1": "can", "P2": "cannot", "P3": "is_a", "Q1": "bird", "Q2": "fly", "Q3": "pingu"}
RULE = "can(?x, ?y) if is_a(?x, ?z), can(?z, ?y), not cannot(?x, ?y)"
PREFIXES = "@prefix : <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"


@pytest.fixture
def birds():
    return semory.read_facts(FACTS, labels=LABELS).with_facts(RULE)


def exact(network, query):
    return sorted(network.ask(query, rule="exact", top=0).table["answer"])


def turtle(path, text):
    path.write_text(PREFIXES + text)
    return semory.read_facts(path)


def test_a_relation_variable_is_compared_with_the_label_of_a_rules_head(birds):
    assert exact(birds, "?r(Q4, ?_), ?r = can") == ["P1"]
    assert exact(birds, "?r(Q4, ?_), ?r != can") == ["P3", "age"]


def test_a_label_of_both_a_node_and_a_relation_goes_by_the_variable(birds):
    both = birds.with_labels({"Q4": "can"})
    assert exact(both, "?r(bird, ?_), ?r = can") == ["P1"]
    assert exact(both, "is_a(?x, bird), ?x = can") == ["Q4"]


def test_equality_means_what_the_name_would_in_the_variables_place(tmp_path):
    pets = turtle(tmp_path / "a.ttl", ':a rdfs:label "Rex"; :likes :b . :b rdfs:label "Tom" .')
    assert exact(pets, "label(?x, ?l), ?l = Tom") == exact(pets, "label(?x, Tom)") == ["b"]
    assert exact(pets, "label(?x, ?_l), ?_l != Tom") == ["a"]
    assert exact(pets, "likes(?x, ?y), ?y = Tom") == ["a"]
    assert exact(pets.with_facts("tom(?x) if label(?x, ?l), ?l = Tom"), "tom(?x)") == ["b"]


def test_a_value_that_is_only_tested_is_not_the_answer(birds):
    assert exact(birds, "age(?x, ?n), ?n = -2.50") == ["Q4"]
    assert exact(birds, "age(?x, ?n), ?n < -3 or ?n > 3") == ["Q3"]
    assert exact(birds, "age(?x, ?n), not ?n < 0") == ["Q3"]


def test_a_saved_rule_keeps_the_label_of_a_relation_that_has_no_fact_left(birds, tmp_path):
    semory.save(birds.without_facts("cannot(pingu, fly)"), tmp_path / "n.semory")
    restored = semory.load(tmp_path / "n.semory").with_facts("P2(Q3, Q2)")
    assert exact(restored, "can(?x, fly)") == ["Q1", "Q4"]


def test_labels_that_make_a_rule_ambiguous_are_refused(birds):
    with pytest.raises(QueryError, match="'can' could be any of"):
        birds.with_labels({"P2": "can"})


@pytest.mark.parametrize("derived", ["can(Q4, fly)", "flier(?x)"])
def test_removing_a_derived_fact_says_what_to_do(birds, derived):
    with pytest.raises(InputError, match="remove the rule or a fact that it rests on"):
        birds.with_facts("flier(?x) if can(?x, fly)").without_facts(derived)


def test_dates_before_the_year_one_are_dates():
    born = semory.read_facts("on(plato, -0427-05-21) on(caesar, -0099-07-12) on(ada, 1815-12-10)")
    assert exact(born, "on(?x, ?day), ?day < 0001-01-01") == ["caesar", "plato"]
    assert exact(born, "on(?x, ?day), ?day > -0100-01-01") == ["ada", "caesar"]
    for year in (1, 1599, 1900, 2000, 2401, 9999):
        seconds = datetime(year, 3, 1, tzinfo=UTC).timestamp()
        assert value_of(f"{year:04}-03-01") == (DATE, seconds)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("?n == 7", "one of <= >= != < > ="),
        ("?n <> 7", "one of <= >= != < > ="),
        ('?n > "7"^^xsd:integer', "without its datatype"),
        ('is_a(?x, "bird"@en)', "without its datatype or language"),
    ],
)
def test_the_spellings_of_other_languages_get_a_hint(birds, test, message):
    with pytest.raises(QueryError, match=message):
        birds.ask(f"age(?x, ?n), {test}")


def test_about_takes_more_files_and_tells_of_rules(tmp_path, capsys):
    (tmp_path / "facts.txt").write_text("dog(rex)")
    (tmp_path / "more.txt").write_text("cat(tom)\npet(?x) if dog(?x)")
    facts, more = str(tmp_path / "facts.txt"), ["--with", str(tmp_path / "more.txt")]
    assert not main(["about", facts, *more])
    out, err = capsys.readouterr()
    assert "cat(tom)" in out
    assert "pet(?x) if dog(?x)" in err
    assert main(["about", facts, "pet", *more]) == 2
    assert "Only rules give 'pet'" in capsys.readouterr().err


def test_other_facts_are_matched_by_iri_and_by_label(birds, tmp_path):
    stored = turtle(tmp_path / "a.ttl", ":a :p :b . <http://o.org/a> :p :c .")
    other = turtle(tmp_path / "b.ttl", ":a :p <http://o.org/c> .")
    (fact,) = read_in_names_of(stored, other).stated()
    assert fact.atom.arguments == ("http://e.org/a", "http://o.org/c")
    assert list(map(str, read_in_names_of(birds, "can(pingu, fly)").stated())) == ["P1(Q3, Q2)"]


def test_an_exception_holds_for_a_relation_variable_too(birds):
    learned = semory.learn(birds)
    scores = dict(learned.ask("?r(pingu, fly)", top=0).table.select("answer", "score").rows())
    assert scores.get("P1", 0) == learned.ask("can(pingu, fly)").table["score"].item() == 0


def test_a_relation_that_only_a_rule_gives_may_have_a_label(birds, tmp_path):
    labelled = birds.with_facts("P9(?x) if can(?x, fly)").with_labels({"P9": "flier"})
    semory.save(labelled, tmp_path / "n.semory")
    assert exact(semory.load(tmp_path / "n.semory"), "flier(?x)") == ["Q1", "Q4"]
    assert exact(labelled.with_facts("flier(?x) if age(?x, 7)"), "P9(?x)") == ["Q1", "Q3", "Q4"]
