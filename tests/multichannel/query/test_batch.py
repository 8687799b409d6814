import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from polars.testing import assert_frame_equal

import semory
from semory.core.kernels import Kernel
from semory.multichannel.query import budget
from semory.studies.replication import examples
from tests.reference.logic import brute_met, database, sql_answers
from tests.reference.random_queries import Queries, small_facts

BINARY = {"p": 2, "q": 2, "r": 2}
MIXED = {"p": 2, "q": 2, "blue": 1, "gave": 3}


def network_of(facts):
    return semory.Network.from_facts([semory.atom(*fact) for fact in facts])


def rows_of(table, find):
    if not find:
        return [()] * table["exact"].sum()
    return table.select([f"?{name}" for name in find] if len(find) > 1 else "answer").rows()


@pytest.mark.parametrize("seed", range(20))
def test_exact_equals_sqlite(seed):
    rng = random.Random(seed)
    facts = small_facts(rng, rng.randint(3, 12), rng.randint(5, 50), BINARY)
    network, queries = network_of(facts), Queries(facts, rng)
    connection = database((s, r, o) for r, s, o in facts)
    answered = 0
    for _ in range(150):
        formula, names = queries.draw(rng.randint(1, 5), named=rng.choice([0, 0.3]))
        find = rng.sample(names, rng.randint(min(1, len(names)), min(3, len(names))))
        ours = rows_of(network.ask(formula, find, "exact", top=0).table, find)
        assert sorted(ours) == sorted(sql_answers(connection, formula, find)), (formula, find)
        answered += bool(ours)
    assert answered > 30


@pytest.mark.parametrize("seed", range(16))
def test_met_equals_brute_force_and_sets_the_order(seed):
    rng = random.Random(seed)
    facts = small_facts(rng, 4, 14, MIXED if seed % 2 else BINARY)
    nodes = sorted({node for fact in facts for node in fact[1:]})
    network, queries = network_of(facts), Queries(facts, rng)
    for _ in range(40):
        formula, names = queries.draw(rng.randint(1, 4))
        find = rng.sample(names, min(len(names), rng.choice([0, 1, 1, 1, 1, 2])))
        table = network.ask(formula, find, top=0).table
        listed = dict(zip(rows_of(table, find) or [()], table["met"], strict=False))
        for row in {*listed, *((node,) for node in nodes if len(find) == 1)}:
            expected = brute_met(facts, nodes, formula, dict(zip(find, row, strict=True)))
            assert listed.get(row, 0) == expected, (formula, find, row)
        if len(find) == 1 and table["score"].sum():
            by_activation = network.ask(formula, find, "spread", top=0).table.drop("rank")
            active = table.filter(table["score"] > 0).drop("rank")
            assert_frame_equal(by_activation, active, check_row_order=False)
        order = table.select("met", "score").rows()
        assert order == sorted(order, reverse=True)
        assert table["exact"].to_list() == [met == len(formula.parts) for met, _ in order]


@pytest.mark.parametrize("rule", ["graded", "exact", "spread"])
def test_top_batches_and_threads_change_nothing(rule):
    rng = random.Random(1)
    facts = small_facts(rng, 40, 200, BINARY)
    network, names = network_of(facts), sorted({fact[1] for fact in facts})
    shapes = ["p({}, ?x)", "p({}, ?y), q(?y, ?x), r(?x, {})", "q(?x, {}), not p(?x, {}), r(?x, ?y)"]
    texts = [rng.choice(shapes).format(*rng.sample(names, 2)) for _ in range(60)]
    batch = network.ask_many(texts, "x", rule, top=3, workers=2).table
    with ThreadPoolExecutor(4) as pool:
        singles = pool.map(lambda text: network.ask(text, "x", rule, top=0).table, texts)
    for number, single in enumerate(singles, 1):
        expected = single.head(3).drop("query")
        assert_frame_equal(batch.filter(query=number).drop("query"), expected, check_exact=True)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("in(?x, park)", "1 hippie 1, 2 captain 1, 3 church 1, 3 fireman 1, 5 debutante 0"),
        (
            "in(?x, park), in(?x, bank)",
            "1 hippie 2, 2 debutante 1, 3 captain 1, 4 church 1, 4 fireman 1",
        ),
        (
            "in(?x, park), not in(?x, bank)",
            "1 captain 2, 2 church 2, 2 fireman 2, 4 hippie 1, 5 debutante 0",
        ),
        ("in(hippie, park)", "1 yes 1"),
        ("in(hippie, park), in(hippie, cave)", "1 no 1"),
    ],
)
@pytest.mark.parametrize("facts", [examples.PEOPLE, examples.PEOPLE[::-1]])
def test_ranks_in_any_row_order(facts, query, expected):
    rows = semory.Network.from_facts(facts).ask(query).table.select("rank", "answer", "met").rows()
    assert ", ".join(" ".join(map(str, row)) for row in rows) == expected


def test_the_moccasin_has_near_misses_only():
    table = examples.snake_network().ask(examples.MOCCASIN, "z").table
    assert table.select("answer", "exact", "met").rows() == [
        ("venomous", False, 3),
        ("non-venomous", False, 2),
    ]


def test_spread_keeps_roles_apart():
    network = semory.Network.from_facts("loves(tony, maria) loves(bob, tony)")
    table = network.ask("loves(tony, ?z)", rule="spread").table
    assert table.select("answer", "score").rows() == [("maria", pytest.approx(1.17919, abs=1e-5))]


def test_weights_share_out_activation():
    network = semory.Network.from_facts("near(doctor, nurse) = 9  near(doctor, hospital)")
    nurse, hospital = network.ask("near(doctor, ?x)").table["score"]
    assert nurse / hospital == pytest.approx(9)


def test_an_exact_answer_beyond_the_last_cycle_is_kept():
    network = semory.Network.from_facts("next(a, b) next(b, c) next(c, d)")
    table = network.ask("next(a, ?x), next(?x, ?y), next(?y, ?z)", "z", cycles=1).table
    assert table.select("answer", "exact", "score").rows() == [("d", True, 0)]


def test_many_conditions_on_one_case_stay_cheap():
    facts = [
        (f"case{c}", f"column{i}", f"v{(c >> i % 5) & 1}") for c in range(32) for i in range(40)
    ]
    facts += [(f"case{c}", "kind", f"kind{c}") for c in range(32)]
    query = ", ".join(f"column{i}(?c, v{i % 2})" for i in range(40)) + ", kind(?c, ?k)"
    assert semory.Network.from_facts(facts).ask(query, "k").table["met"].unique().to_list() == [21]


def test_paths_through_hubs_are_not_multiplied_out(monkeypatch):
    monkeypatch.setattr(budget, "MOST_ROWS", 100_000)
    network = semory.Network.from_facts([(f"n{i}", "in", "hub") for i in range(2000)])
    chain = "in(?a, ?h), in(?b, ?h), in(?b, ?g), in(?c, ?g)"
    answers = network.ask(chain, "a", "exact")
    assert (answers.table.height, answers.unlisted) == (10, 1990)
    with pytest.raises(semory.LimitError, match="partial answers"):
        network.ask(chain, "a b c", "exact")


def test_too_many_near_misses_cost_no_exact_answer(monkeypatch):
    monkeypatch.setattr(budget, "MOST_ROWS", 100_000)
    facts = [(f"n{i}", "in", "hub") for i in range(2000)] + [("n1", "knows", "n2")]
    with pytest.warns(semory.Notice, match="near misses"):
        answers = semory.Network.from_facts(facts).ask(
            "in(?a, hub), in(?b, hub), knows(?a, ?b)", "a b"
        )
    assert answers.table.select("answer", "exact").rows() == [("n1, n2", True)]


def test_interpreted_and_compiled_kernels_agree(monkeypatch):
    compiled = examples.snake_network().ask(examples.MOCCASIN, "z").table
    monkeypatch.setattr(Kernel, "patience", 60)
    interpreted = examples.snake_network().ask(examples.MOCCASIN, "z").table
    assert Kernel.patience < 60
    assert_frame_equal(interpreted, compiled, check_exact=True)
