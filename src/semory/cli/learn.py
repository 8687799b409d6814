"""`semory learn`."""

from pathlib import Path

from semory.cli._added_options import NOTHING, AddedOptions
from semory.cli._fact_options import PLAIN, FactOptions
from semory.cli._terminal import say
from semory.core.progress import progress

_BASES = {
    "estimated": "An estimated {} of the true facts are missing.",
    "assumed": "The facts do not show how many are missing, so {} is assumed.",
    "reused": "As in the reused network, {} of the true facts are taken to be missing.",
}


def learn(
    facts: Path,
    /,
    *,
    out: Path,
    valid: Path | None = None,
    missing: float | None = None,
    reuse: Path | None = None,
    seed: int = 0,
    workers: int | None = None,
    added: AddedOptions = NOTHING,
    reading: FactOptions = PLAIN,
) -> None:
    """Learn link prediction, to answer when a fact is missing.

    Args:
        facts: A table of subject, relation and object; RDF; facts as text; or a saved network.
        out: Where to save the facts with what was learned. That file then serves as FACTS.
        valid: Facts that turned out to be missing, such as last month's additions. They teach
            what missing facts look like, and are not stored.
        missing: The share of all true facts that FACTS lacks, such as 0.2. The scores depend on
            it. By default it is estimated.
        reuse: A saved network that has learned the same relations. What it learned is applied to
            FACTS at once.
        seed: Chooses the facts that are hidden for training.
        workers: How many threads to use. The default is one for each core.
    """
    from semory.files.saved import check_place, save
    from semory.prediction import learning
    from semory.prediction.predictor import predictor_of

    check_place(out)
    network = added.read(facts, reading)
    sample = None if valid is None else reading.read(valid)
    teacher = None if reuse is None else network if reuse == facts else PLAIN.read(reuse)
    with progress("Learning") as advance:
        network = learning.learn(
            network, seed, workers, advance, valid=sample, missing=missing, reuse=teacher
        )
    save(network, out)
    done = f"Applied {reuse} to" if reuse else "Learned from"
    say(f"{done} {len(network):,} facts. Saved in {out}.")
    calibration = predictor_of(network).calibration
    if missing is None:
        basis = "reused" if reuse and not valid else calibration.basis
        share = f"{calibration.missing:.{int(calibration.missing < 0.01)}%}"
        say(f"{_BASES[basis].format(share)} The scores depend on that, and --missing sets it.")
