import multiprocessing
from pathlib import Path

import pytest

import semory

EXAMPLES = Path(__file__).parents[2] / "examples"
JOBS = {}


def run(name):
    return bool(JOBS[name]())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="cannot fork")
def test_work_that_would_hang_in_a_fork_is_refused_at_once():
    people = semory.people_network()
    cases = semory.read_cases(EXAMPLES / "animals.csv", "kind")
    JOBS.update(
        table=lambda: semory.read_facts(EXAMPLES / "people.csv"),
        notation=lambda: semory.read_facts(EXAMPLES / "story.txt"),
        rdf=lambda: semory.read_facts(EXAMPLES / "zoo.ttl"),
        ask=lambda: people.ask("in(?x, park)").explanations,
        count=lambda: people.count("in(?x, ?y)"),
        add=lambda: people.with_facts("in(ada, park)"),
        remove=lambda: people.without_facts("in(hippie, park)"),
        infer=lambda: cases.infer({"coat": "fur"}),
        prime=lambda: semory.prime(EXAMPLES / "words.csv", {"doctor": 100}),
        study=lambda: semory.lesion_study(networks=1),
    )
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for name in JOBS:
            with pytest.raises(semory.SemoryError, match="spawn"):
                pool.apply_async(run, [name]).get(60)
    assert people.ask("in(?x, park)").table.height
