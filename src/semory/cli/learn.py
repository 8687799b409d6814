"""`semory learn`."""

from pathlib import Path

from semory.cli._fact_options import PLAIN, FactOptions
from semory.cli._terminal import progress, say


def learn(
    facts: Path,
    /,
    *,
    out: Path,
    valid: Path | None = None,
    seed: int = 0,
    workers: int | None = None,
    reading: FactOptions = PLAIN,
) -> None:
    """Learn link prediction, to answer when a fact is missing.

    Args:
        facts: A table of subject, relation and object; RDF; facts as text; or a saved network.
        out: Where to save the facts with what was learned. That file then serves as FACTS.
        valid: Facts that turned out to be missing, such as last month's additions. They teach
            what missing facts look like, and are not stored.
        seed: Chooses the facts that are hidden for training.
        workers: How many threads to use. The default is one for each core.
    """
    from semory.files.saved import check_place, save
    from semory.prediction import learning

    check_place(out)
    network = reading.read(facts)
    sample = None if valid is None else reading.read(valid)
    with progress("Learning") as advance:
        network = learning.learn(network, seed, workers, advance, valid=sample)
    save(network, out)
    say(f"Learned from {len(network):,} facts. Saved in {out}.")
