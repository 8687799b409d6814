"""`semory learn`."""

from pathlib import Path

from semory.cli._facts import PLAIN, FactOptions
from semory.cli._terminal import progress, say
from semory.errors import InputError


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
    from semory.files.saved import is_saved, save
    from semory.multichannel.learning import training

    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, not {out}.")
    if out.is_file() and out.stat().st_size and not is_saved(out):
        raise InputError(
            f"{out} is not a saved network, so it is left as it is. Choose another --out."
        )
    network = reading.read(facts)
    with progress("Learning") as advance:
        network = training.learn(network, seed, workers, advance)
    save(network, out)
    say(f"Learned from {len(network):,} facts. Saved in {out}.")
