"""What a user's rules prove is certain wherever a learned network gives a score."""

import pytest

import semory

RULE = "can(?x, ?y) if is_a+(?x, ?z), can(?z, ?y), not cannot(?x, ?y)"


@pytest.fixture(scope="module")
def learned():
    facts = [(f"{kind}{i}", "is_a", kind) for kind in ("bird", "fish") for i in range(20)]
    facts += [(f"bird{i}", "can", "fly") for i in range(3, 12)]
    facts += [("bird", "can", "fly"), ("fish", "can", "swim"), ("bird0", "cannot", "fly")]
    facts += [("fish1", "can", "swim"), ("fish2", "can", "fly")]
    return semory.learn(semory.read_facts(facts).with_facts(RULE))


def test_a_stored_fact_that_also_follows_never_looks_wrong(learned):
    table = semory.predict(learned, "can", top=0, stored=True).table
    assert set(table.filter(table["score"] < 1)["subject"]) == {"bird", "fish", "fish2"}
    assert semory.predict(learned, facts="can(fish1, swim)").table["score"].item() == 1


def test_evaluation_ranks_as_ask_does(learned):
    ranks = semory.evaluate(learned, "can(fish5, swim)").ranks
    # Every other fish but one is proved to swim too, and ties with it.
    assert ranks["rank"].to_list() == [1, 10]
    assert ranks["first_score"].to_list() == [1, 1]
