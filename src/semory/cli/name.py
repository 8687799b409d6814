"""`semory name`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from semory.cli._model import listed, share
from semory.cli._table_options import TABLES, TableOptions
from semory.cli._terminal import Format, show
from semory.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from semory.attractor.model import AttractorModel
    from semory.multichannel.network import Network


def name(
    model: Path,
    /,
    *pictures: str,
    lesion: tuple[str, ...] = (),
    damage: Literal["cut", "symmetric-cut", "remove", "noise", "shrink", "trial-noise"] = "cut",
    features: str | None = None,
    target: str | None = None,
    description: tuple[str, ...] = (),
    ask: str | None = None,
    facts: Path | None = None,
    seed: int = 0,
    format: Format = "table",
    tables: TableOptions = TABLES,
) -> None:
    """Name pictures with a trained model, intact or lesioned.

    Args:
        model: A model from semory train.
        pictures: Picture files, folders of them, tables of vectors, or names of concepts. The
            default is every item that the model has learnt.
        lesion: SITE=SEVERITY, such as memory=0.3. May be repeated. The sites are input-hidden,
            hidden-semantic and memory, in a clinical model word-semantic and semantic-name, and
            with a query facts.
        damage: The kind of damage.
        features: Aim the damage at one type of feature in the norms, such as visual.
        target: The concept that the pictures show. Each response then gets its kind.
        description: In place of pictures, a query for a clinical model to name, such as
            'has(?it, antlers), can(?it, run)'. May be repeated.
        ask: A query about each picture, which it calls ?it, such as 'has(?it, ?what)'.
        facts: The facts to ask. The default is the model's own features if it learnt norms, and
            otherwise the bundled facts.
        seed: The seed of the lesions and of the order of updates.
        format: How to print the responses.
    """
    from semory.attractor.model import AttractorModel
    from semory.files.graphs.facts import read_facts
    from semory.files.saved import load
    from semory.tables.roles import sharing
    from semory.tasks import naming
    from semory.tasks.description import name_described
    from semory.tasks.knowledge import facts_for

    lesions, damaged = [_lesion(text) for text in lesion], load(model)
    if not isinstance(damaged, AttractorModel):
        raise InputError(f"{model} is not a model from semory train.")
    if not ask and not description and (facts or "facts" in dict(lesions)):
        raise InputError("Facts play no part in naming. Give a query with --ask or --description.")
    if description and (pictures or ask or target):
        raise InputError("--description takes the place of pictures, --ask and --target.")
    if ask and not pictures:
        raise InputError("--ask needs a picture, or the name of a concept, to ask about.")
    for site, severity in lesions:
        if site != "facts":
            damaged = damaged.lesion(site, severity, damage, seed, features=features)
    if not ask and not description:
        show(naming.name(damaged, pictures or None, target, seed, **tables.given()).table, format)
        return
    with sharing(tables.given()["columns"]) as columns:
        reading = {"columns": columns, "encoding": tables.encoding}
        network = facts_for(damaged, read_facts(facts, **reading) if facts else None)
        network = network.lesion(dict(lesions).get("facts", 0), seed)
        if ask:
            table = _answers(damaged, pictures, target, ask, network, seed, reading)
        else:
            table = name_described(damaged, list(description), network, seed).table
    show(table, format)


def _lesion(text: str) -> tuple[str, float]:
    site, equals, severity = text.partition("=")
    severities = listed([severity], share, "--lesion") or []
    if not equals or len(severities) != 1:
        raise InputError(f"--lesion takes SITE=SEVERITY, such as memory=0.3, not {text!r}.")
    return site.strip(), severities[0]


def _answers(
    model: "AttractorModel",
    pictures: tuple[str, ...],
    target: str | None,
    query: str,
    network: "Network",
    seed: int,
    reading: dict[str, Any],
) -> "pl.DataFrame":
    import polars as pl

    from semory.tasks import naming
    from semory.tasks.observation import observe
    from semory.tasks.stimuli import one_by_one

    tables = []
    for picture in one_by_one(model, pictures):
        answers = observe(model, picture, seed, **reading).ask(query, network).table
        named = naming.name(model, picture, target, seed, **reading).table
        tables.append(named.join(answers if answers.height else answers.clear(1), how="cross"))
    return pl.concat(tables)
