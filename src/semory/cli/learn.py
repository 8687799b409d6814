"""`semory learn`."""

from pathlib import Path

from semory.cli._facts import PLAIN, FactOptions
from semory.cli._terminal import progress, say


def learn(
    facts: Path,
    /,
    *,
    out: Path,
    seed: int = 0,
    workers: int | None = None,
    reading: FactOptions = PLAIN,
) -> None:
    """Learn which paths and cases stand in for missing facts.

    Args:
        facts: A table of subject, relation and object; RDF; facts as text; or a saved network.
        out: Where to save the facts with their strengths. That file then serves as FACTS.
        seed: Chooses the facts that are hidden for practice.
        workers: How many threads to use. The default is one for each core.
    """
    from semory.files.saved import check_place, save
    from semory.prediction import training

    check_place(out)
    network = reading.read(facts)
    with progress("Learning") as advance:
        network = training.learn(network, seed, workers, advance)
    save(network, out)
    say(f"Learned from {len(network):,} facts. Saved in {out}.")
