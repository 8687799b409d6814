"""`semory name`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from semory.cli._model import listed, share
from semory.cli._table_options import TABLES, TableOptions
from semory.cli._terminal import Format, show
from semory.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from semory.attractor.model import AttractorModel


def name(
    model: Path,
    /,
    *pictures: str,
    lesion: tuple[str, ...] = (),
    damage: Literal["cut", "symmetric-cut", "remove", "noise", "shrink"] = "cut",
    target: str | None = None,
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
            hidden-semantic, memory and, with --ask, facts.
        damage: The kind of damage.
        target: The concept that the pictures show. Each response then gets its kind.
        ask: A query about each picture, which it calls ?it, such as 'has(?it, ?what)'.
        facts: The facts to ask. The default is those of the bundled concepts.
        seed: The seed of the lesions and of the order of updates.
        format: How to print the responses.
    """
    from semory.attractor.model import AttractorModel
    from semory.files.saved import load
    from semory.tasks import naming

    lesions, damaged = [_lesion(text) for text in lesion], load(model)
    if not isinstance(damaged, AttractorModel):
        raise InputError(f"{model} is not a model from semory train.")
    if not ask and (facts or "facts" in dict(lesions)):
        raise InputError("Facts play no part in naming. Give a query with --ask.")
    for site, severity in lesions:
        damaged = damaged if site == "facts" else damaged.lesion(site, severity, damage, seed)
    if not ask:
        show(naming.name(damaged, pictures or None, target, seed, **tables.given()).table, format)
    elif pictures:
        lost = dict(lesions).get("facts", 0)
        show(_answers(damaged, pictures, target, ask, facts, lost, seed, tables), format)
    else:
        raise InputError("--ask needs a picture, or the name of a concept, to ask about.")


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
    facts: Path | None,
    lost: float,
    seed: int,
    reading: TableOptions,
) -> "pl.DataFrame":
    import polars as pl

    from semory.files.facts import read_facts
    from semory.tasks import naming
    from semory.tasks.knowledge import bundled_facts
    from semory.tasks.observation import observe
    from semory.tasks.stimuli import one_by_one

    network = (read_facts(facts, **reading.given()) if facts else bundled_facts()).lesion(
        lost, seed
    )
    tables = []
    for picture in one_by_one(model, pictures):
        answers = observe(model, picture, seed).ask(query, network).table
        named = naming.name(model, picture, target, seed).table
        tables.append(named.join(answers if answers.height else answers.clear(1), how="cross"))
    return pl.concat(tables)
