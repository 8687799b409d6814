import pickle
import random
from dataclasses import replace

import numpy as np
import pytest

import semory
from semory import InputError, LimitError, Network
from semory.prediction import training
from tests.reference.learning import TOWNS, random_rows, towns


def first(network, query, **options):
    return network.ask(query, **options).table.row(0, named=True)


def test_a_missing_fact_is_inferred_with_a_high_score():
    best = first(towns(), "lives_in(ada, ?x)")
    assert (best["answer"], best["exact"]) == ("lisbon", False)
    assert best["score"] > 0.7


def test_a_question_that_has_its_one_answer_claims_no_other():
    table = towns().ask("lives_in(ben, ?x)").table
    assert table["exact"].to_list() == [True] + [False] * 9
    assert table["score"][1] < 0.05


def test_neither_threads_nor_row_order_change_what_is_saved(tmp_path):
    rows = [line.split(",") for line in TOWNS.read_text().splitlines()[1:]]
    random.Random(0).shuffle(rows)
    semory.save(towns(), tmp_path / "all")
    for workers in (1, 3):
        semory.save(semory.learn(Network.from_facts(rows), workers=workers), tmp_path / "some")
        assert (tmp_path / "some").read_bytes() == (tmp_path / "all").read_bytes()


def test_a_saved_or_pickled_network_answers_as_before(tmp_path):
    semory.save(towns(), tmp_path / "towns")
    before = towns().ask("speaks(?x, french)", top=0).table
    for copy in semory.read_facts(tmp_path / "towns"), pickle.loads(pickle.dumps(towns())):
        assert copy.ask("speaks(?x, french)", top=0).table.equals(before)


def test_new_nodes_facts_and_relations_are_used_at_once():
    grown = towns().with_facts("works_at(aaron, dairy), admires(aaron, ada), admires(ben, ada)")
    assert first(grown, "lives_in(aaron, ?x)")["answer"] == "turin"
    assert first(grown, "admires(cleo, ?x)")["answer"] == "ada"
    moved = towns().without_facts("works_at(ada, bakery)").with_facts("works_at(ada, brewery)")
    assert first(moved, "lives_in(ada, ?x)")["answer"] == "porto"
    assert first(towns(), "lives_in(ada, ?x)")["answer"] == "lisbon"


def test_a_fact_is_hidden_with_its_stored_inverse():
    rows = [line.split(",") for line in TOWNS.read_text().splitlines()[1:]]
    inverses = [(o, "home_of", s) for s, r, o in rows if r == "lives_in"]
    network = semory.learn(Network.from_facts([*map(tuple, rows), *inverses]))
    best = first(network, "home_of(?x, ada)")
    assert (best["answer"], best["score"] > 0.7) == ("lisbon", True)
    assert best["score"] == first(network, "lives_in(ada, ?x)")["score"]
    told = network.with_facts("home_of(milan, ada)").ask("lives_in(ada, ?x)")
    assert told.table.row(0)[2:4] == ("milan", False)
    assert told.table["score"][0] > 0.95
    assert told.explanations[0].reasons[0].text == "lives_in(?x, ?y) if home_of(?y, ?x)"


def test_one_place_predicates_are_inferred_from_one_another():
    kinds = {"dog": "barks", "cat": "purrs", "hen": "clucks"}
    facts = [
        f"{p}({kind}{i})" for kind, call in kinds.items() for p in (kind, call) for i in range(25)
    ]
    network = semory.learn(Network.from_facts(", ".join([*facts, "cat(tom)"])))
    answers = network.ask("purrs(?x)", top=26)
    assert answers.table["answer"][25] == "tom"
    assert any("purrs(?x) if cat(?x)" in reason.text for reason in answers.explanations[25].reasons)
    assert first(network, "purrs(tom)")["score"] > 10 * first(network, "barks(tom)")["score"]


@pytest.mark.parametrize(
    ("facts", "query"),
    [
        ("likes(a, b)", "likes(b, ?x)"),
        ("likes(a, a)", "likes(?x, ?x), likes(?x, a)"),
        ("blue(a), dog(b)", "blue(?x)"),
        ("gave(a, b, c), gave(d, e, f)", "gave(a, ?x, f)"),
        (
            "thinks(bob, capital_of(porto, portugal)), met(a, b, place=c)",
            "capital_of(?x, portugal)",
        ),
        ("likes(a, b), likes(b, c), likes(c, d), hates(a, d)", "hates(b, ?x)"),
    ],
)
def test_a_tiny_network_learns_and_claims_little(facts, query):
    answers = semory.learn(Network.from_facts(facts)).ask(query)
    assert (answers.table.filter(exact=False)["score"] < 0.3).all()
    assert len(answers.explanations) == answers.table.height


def test_a_network_with_no_facts_left_learns():
    empty = semory.learn(Network.from_facts("likes(a, b)").without_facts("likes(a, b)"))
    assert (empty.ask("likes(a, ?x)").table["score"] < 0.3).all()


@pytest.mark.parametrize(("nodes", "facts"), [(8, 8), (30, 60), (100, 300)])
def test_a_patternless_network_claims_little(nodes, facts):
    rows = random_rows(0, nodes, facts, 3)
    network = semory.learn(Network.from_facts(rows))
    table = network.ask_many([f"{r}({s}, ?x)" for s, r, _ in rows[::3]], top=0).table
    scores = table.filter(exact=False).group_by("query").max()["score"]
    assert scores.mean() < 4 / nodes
    assert scores.max() < 0.3


def test_bad_settings_and_too_many_relations_are_refused(monkeypatch):
    with pytest.raises(InputError, match="seed"):
        semory.learn(towns(), seed=-1)
    monkeypatch.setattr(training, "MOST_RELATIONS", 3)
    with pytest.raises(LimitError, match="up to 3 relations"):
        semory.learn(towns())


def spoilt(thing):
    """Copies of a stored thing, with one array cut short, retyped or given a wild number."""
    for name in thing.__dataclass_fields__:
        value = getattr(thing, name)
        if isinstance(value, np.ndarray):
            wild = value.copy()
            wild.flat[-1] = np.nan if value.dtype.kind == "f" else -7
            changes = [value[1:], value[None], value.astype(np.int16)]
            yield from (
                replace(thing, **{name: v}) for v in changes + [wild] * (value.dtype != bool)
            )


def test_a_predictor_that_is_out_of_range_is_refused():
    good = towns().learned
    rules, ranker = good.rules, good.rankers[0]
    bad = [
        *spoilt(good),
        *(replace(good, vocabulary=each) for each in spoilt(good.vocabulary)),
        *(replace(good, rules=each) for each in spoilt(rules)),
        *(replace(good, rankers=(each,)) for each in spoilt(ranker)),
        *(replace(good, calibration=each) for each in spoilt(good.calibration)),
        replace(good, calibration=replace(good.calibration, missing=-1.0)),
        replace(good, rankers=()),
        replace(good, rankers=(replace(ranker, features=ranker.features[1:]),)),
        replace(good, rankers=(replace(ranker, features=("walk_2", *ranker.features[1:])),)),
        replace(good, rules=replace(rules, step=rules.step + 99)),
        replace(good, rules=replace(rules, depth=np.roll(rules.depth, 1))),
    ]
    good.verify_for(towns())
    for predictor in bad:
        with pytest.raises(InputError, match="has learned is out of range"):
            predictor.verify_for(towns())


def test_named_roles_do_not_give_a_hidden_fact_away():
    rows = random_rows(0, 30, 90, 1)
    facts = [semory.atom(r, s, o, time="monday") for s, r, o in rows]
    network = semory.learn(Network.from_facts(facts))
    assert (semory.learned_rules(network).table["strength"] < 0.5).all()
