import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from semory.cases.boosting import DAMPING, RATE, _Learner
from semory.cases.case_memory import CaseMemory
from semory.core.errors import InputError, Notice
from semory.files.case_tables import MOST_NUMBERED_ANSWERS
from semory.files.cases import infer, read_cases
from semory.files.saved import load, save
from semory.multichannel.network import Network

EXAMPLES = Path(__file__).parents[2] / "examples"
ANIMALS = pl.read_csv(EXAMPLES / "animals.csv")
MOCCASIN = {"pupils": "elliptical", "head": "triangular", "color": "dark"}


@pytest.fixture(scope="module")
def animals():
    return read_cases(EXAMPLES / "animals.csv", "kind")


def firsts(result):
    return result.table.filter(rank=1)["answer"].to_list()


def test_spread_gives_the_papers_snakes():
    table = infer(EXAMPLES / "snake_cases.csv", "venom", MOCCASIN, rule="spread").table
    assert table["answer"].to_list() == ["venomous", "non-venomous"]
    assert table["score"].to_list() == pytest.approx([0.39306, 0.19653], abs=1e-5)


def test_spread_is_the_query_that_the_paper_would_write():
    facts = ANIMALS.drop("weight_kg").cast(str).unpivot(index="animal").rows()
    asked = Network.from_facts(facts).ask("legs(?c, 4), flies(?c, no), kind(?c, ?k)", "k", "spread")
    table = infer(ANIMALS, "kind", {"legs": 4, "flies": "no", "coat": None}, rule="spread").table
    assert dict(table["answer", "score"].rows()) == pytest.approx(
        dict(asked.table["answer", "score"].rows())
    )


def test_the_default_answers_small_tables(animals):
    assert firsts(infer(EXAMPLES / "snake_cases.csv", "venom", MOCCASIN)) == ["venomous"]
    result = infer(animals, "kind", EXAMPLES / "new_animals.csv", top=0)
    assert firsts(result) == ["mammal", "fish", "reptile"]
    assert result.table["case", "score"].group_by("case").sum()["score"].to_list() == pytest.approx(
        [1] * 3
    )


def test_one_telling_value_is_enough(animals):
    assert firsts(animals.infer({"coat": "FEATHERS"})) == ["bird"]
    assert firsts(animals.infer({"animal": "dolphin"})) == ["mammal"]


def test_conjunctions_learn_what_no_single_feature_tells():
    rows = np.random.default_rng(0).choice(list("xyz"), (400, 5))
    table = pl.DataFrame(rows, list("abcde")).with_columns(same=pl.col("a") == pl.col("b"))
    memory = CaseMemory.store(table[:300], "same")
    result = memory.infer(table[300:])
    assert firsts(result) == table["same"][300:].cast(str).to_list()
    assert set(memory.strengths["column"][:2]) == {"a", "b"}
    explained = memory.infer(dict(zip("abcde", "xxyzy", strict=True))).explain()
    assert explained.conjunctions["conjunction"][0] == "a = x and b = x"


def test_a_measurement_is_predicted_as_a_number():
    x, noise = np.random.default_rng(0).uniform(0, 10, (2, 400))
    result = infer(
        {"x": x, "noise": noise, "y": 3 * x + 100}, "y", {"x": [2, 7.5], "noise": [1, None]}
    )
    assert list(map(float, firsts(result))) == pytest.approx([106, 122.5], abs=2)
    assert result.table["score"][0] > 0.99
    assert result.explain().features.sort("support")["column"][0] == "x"
    assert infer({"noise": noise, "y": x}, "y", {"noise": 1}).table["score"][0] < 0.1


def test_numbers_can_be_answers_or_codes():
    assert firsts(infer(ANIMALS, "legs", {"coat": "feathers"})) == ["2"]
    codes = np.arange(400) % (MOST_NUMBERED_ANSWERS + 100)
    table = {"word": [f"w{code}" for code in codes], "code": codes}
    assert firsts(infer(table, "code", {"word": "w77"}, categorical="code")) == ["77"]


def test_a_value_that_both_lack_is_no_evidence():
    rows = [("a", "b", "y"), ("u", None, "one"), ("u", "v", "two")]
    for rule in ("learned", "spread"):
        lacking, silent = (
            infer(rows, "y", new, rule=rule).table for new in ({"a": "u", "b": ""}, {"a": "u"})
        )
        assert lacking.equals(silent)
    assert infer(rows, "y", {"a": "u", "b": None}).table["rank"].to_list() == [1, 1]


def test_an_unseen_value_is_no_evidence(animals):
    with pytest.warns(Notice, match="Under 'coat': 'fether'. Did you mean 'feathers'"):
        result = animals.infer({"coat": "fether", "legs": 2})
    assert result.table.equals(animals.infer({"legs": 2}).table)


def test_a_case_without_values_keeps_its_number(animals, tmp_path):
    (tmp_path / "new.csv").write_text("coat,legs\nfur,4\n,\nfeathers,2\n,\n")
    with pytest.warns(Notice, match="Case 2 has no value"):
        result = infer(animals, "kind", tmp_path / "new.csv", top=1)
    assert result.table["case", "answer"].rows() == [(1, "mammal"), (2, "mammal"), (3, "bird")]


def test_order_letter_case_batches_and_threads_change_nothing(animals):
    new = ANIMALS.sample(1_200, with_replacement=True, seed=0)
    expected = animals.infer(new, workers=1).table
    untidy = ANIMALS.reverse()[:, ::-1].with_columns(
        coat=pl.when(animal="fox").then(pl.lit(" FUR")).otherwise("coat")
    )
    assert CaseMemory.store(untidy, "KIND").infer(new, workers=3).table.equals(expected)
    assert animals.infer(new[0]).table.equals(expected.filter(case=1))


def test_doubtful_values_are_mentioned():
    rows = [("a", "venom"), ("x", "non-venemous"), ("y", "non-venomous"), ("z", "venomous")]
    with pytest.warns(Notice, match="'non-venemous' and 'non-venomous' under 'venom'"):
        CaseMemory.store(rows, "venom")
    with pytest.warns(Notice, match="NA or . is taken as a value under 'a'"):
        CaseMemory.store([("a", "b"), ("NA", "x"), ("EU", "y")], "b")
    with pytest.warns(Notice, match="left out row 3, with no value under 'b'"):
        CaseMemory.store([("a", "b"), ("u", "x"), ("v", None)], "b")
    CaseMemory.store(
        {"a": ["group A", "group B", "sample1", "sample2"], "b": ["high", "vhigh"] * 2}, "b"
    )


@pytest.mark.parametrize(
    ("predict", "new", "message"),
    [
        ("knid", {"legs": 2}, "no column 'knid'. Did you mean 'kind'"),
        ("kind", {"lgs": 2}, "no column 'lgs'. Did you mean 'legs'"),
        ("kind", [("coat", "habitatt"), ("fur", "land")], "Did you mean 'habitat'"),
        ("kind", {"legs": "many"}, "'many', which is not a number"),
        ("kind", {}, "at least one"),
    ],
)
def test_faults(predict, new, message):
    with pytest.raises(InputError, match=message):
        infer(ANIMALS, predict, new, rule="spread")


def test_a_stray_word_among_measurements_is_an_error():
    with pytest.raises(InputError, match=r"row 31.*'about 3'"):
        CaseMemory.store({"x": [*range(30), "about 3"], "y": ["a"] * 31}, "y")


def test_an_explanation_names_features_and_stored_cases(animals):
    result = animals.infer({"coat": "scales", "legs": 0, "habitat": "water", "lays_eggs": "no"})
    explained = result.explain()
    assert explained.answer == "fish"
    assert explained.cases.row(0)[::3] == ("guppy", "")
    assert explained.cases["differs"][1] == "lays_eggs"
    assert dict(explained.features["column", "support"].rows())["coat"] > 0
    assert "guppy (fish)" in str(explained)
    assert result.explain(rank=2).answer == result.table["answer"][1]
    with pytest.raises(InputError, match="case 2"):
        result.explain(2)


def test_a_saved_memory_answers_alike_and_is_checked(animals, tmp_path):
    save(animals, tmp_path / "m")
    assert infer(tmp_path / "m", "kind", ANIMALS).table.equals(animals.infer(ANIMALS).table)
    with pytest.raises(InputError, match="stored to predict 'kind'"):
        read_cases(tmp_path / "m", "legs")
    conjunctions = animals.learned.trees
    for field in ("child", "column", "roots"):
        broken = replace(conjunctions, **{field: getattr(conjunctions, field) + 10**6})
        save(replace(animals, learned=replace(animals.learned, trees=broken)), tmp_path / "m")
        with pytest.raises(InputError, match="out of range"):
            load(tmp_path / "m")


def test_firing_equals_the_sum_of_each_fired_nodes_own_strength(animals):
    trees, cases = animals.learned.trees, animals.cases.cells.copy()
    cases[np.random.default_rng(0).random(cases.shape) < 0.2] = np.nan
    plain = [sum((own for _, own in trees.fired(case)), trees.bias) for case in cases]
    assert trees.outputs(cases) == pytest.approx(np.array(plain))


def test_each_grown_node_takes_newtons_step_on_the_cases_that_fire_it():
    random = np.random.default_rng(0)
    cases = np.hstack([random.integers(0, 3, (200, 2)), random.normal(size=(200, 2))])
    cases[random.random(cases.shape) < 0.1] = np.nan
    errors = np.hstack([random.normal(size=(200, 2)), random.random((200, 2))])
    numeric, usable = np.arange(4) > 1, np.arange(4, dtype=np.int32)
    learner = _Learner(cases, numeric, usable, np.eye(2)[np.arange(200) % 2], random)
    tree = learner._grown(np.arange(200, dtype=np.uint32), errors.T.astype(np.float32, "C"))
    paths = [dict(tree.fired(case)) for case in cases]
    owns = dict(itertools.chain.from_iterable(path.items() for path in paths))
    assert len(owns) == len(tree.child) - 1 > 20
    for tests, own in owns.items():
        g, h = errors[[tests in path for path in paths]].sum(axis=0).reshape(2, 2)
        above = sum(owns[tests[:length]] for length in range(1, len(tests))) / RATE
        assert own / RATE == pytest.approx((g - above * h) / (h + DAMPING), abs=1e-5)
