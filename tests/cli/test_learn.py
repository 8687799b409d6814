import json
import shutil

import pytest

import semory
from tests.reference.learning import TOWNS, towns

TEST = TOWNS.with_stem("towns-test")


@pytest.fixture
def network(tmp_path):
    semory.save(towns(), tmp_path / "towns.semory")
    return tmp_path / "towns.semory"


def test_learn_saves_what_python_learns_and_may_replace_a_saved_network(run, network):
    before = network.read_bytes()
    code, out, err = run("learn", network, "--out", network)
    assert (code, out) == (0, "")
    assert "Learned from 220 facts" in err
    assert f"An estimated {towns().learned.missing:.0%} of the true facts are missing" in err
    assert network.read_bytes() == before


def test_the_saved_network_serves_as_facts(run, network):
    code, out, _ = run("ask", network, "lives_in(ada, ?x)", "--top", 1, "--explain")
    assert code == 0
    assert "works_at(ada, bakery), based_in(bakery, lisbon)" in out


def test_learn_never_writes_over_a_file_of_facts(run, tmp_path):
    facts = shutil.copy(TOWNS, tmp_path)
    code, _, err = run("learn", facts, "--out", facts)
    assert (code, "not a saved model" in err) == (2, True)
    assert (tmp_path / TOWNS.name).read_bytes() == TOWNS.read_bytes()


def test_a_place_that_cannot_be_saved_at_is_named_before_any_work(run):
    code, _, err = run("learn", "absent.csv", "--out", TOWNS / "network")
    assert (code, "No file can be saved" in err) == (2, True)


def test_evaluate_takes_known_files_either_way(run, network):
    expected = semory.evaluate(towns(), TEST).table.to_dicts()
    for known in ["--known", TOWNS, TEST], ["--known", TOWNS, "--known", TEST]:
        code, out, _ = run("evaluate", network, TEST, *known, "--format", "json")
        assert (code, json.loads(out)) == (0, expected)


def test_evaluate_lists_ranks(run, network):
    _, out, _ = run("evaluate", network, TEST, "--ranks", "--format", "csv")
    assert "\nada,lives_in,lisbon,object,1.0," in out


def test_learn_says_how_much_it_takes_to_be_missing_unless_it_is_told(run, network):
    reuse = "learn", TOWNS, "--out", network, "--reuse", network
    assert "As in the reused network" in run(*reuse)[2]
    assert "missing" not in run(*reuse, "--missing", 0.25)[2].replace(str(network), "")
    assert semory.load(network).learned.missing == 0.25


def test_predict_lists_missing_given_and_stored_facts(run, network):
    for arguments, options in [
        (["--relation", "speaks", "lives_in"], {"relations": ["speaks", "lives_in"]}),
        (["--for", TEST], {"facts": TEST}),
        (["--stored", "--relation", "town_in"], {"stored": True, "relations": "town_in"}),
    ]:
        code, out, _ = run("predict", network, *arguments, "--format", "json")
        assert (code, json.loads(out)) == (0, semory.predict(towns(), **options).table.to_dicts())
    assert "\n    from " in run("predict", network, "--top", 1, "--explain")[1]
    _, out, _ = run("predict", network, "--top", 1, "--explain", "--format", "csv")
    assert out.startswith("subject,relation,object,score,reasons\n")


def test_rules_are_listed(run, network):
    code, out, _ = run("rules", network, "--relation", "married_to", "--top", 1)
    assert (code, len(out.splitlines())) == (0, 3)
    assert "married_to(?x, ?y) if married_to(?y, ?x)" in out


@pytest.mark.parametrize(
    "arguments", [("rules", TOWNS), ("predict", TOWNS), ("evaluate", TOWNS, TEST)]
)
def test_a_network_that_has_not_learned_is_refused(run, arguments):
    code, _, err = run(*arguments)
    assert (code, "semory learn" in err) == (2, True)
