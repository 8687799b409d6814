"""`semory prime`."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from semory.cli._table_options import TableOptions
from semory.cli._terminal import Format, draw, say, show
from semory.core.errors import InputError

if TYPE_CHECKING:
    from semory.studies.priming.experiment import PrimingExperiment

Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True)]


@Parameter(name="*", group="Spreading")
@dataclass(frozen=True, kw_only=True)
class Spreading:
    """How activation spreads.

    Args:
        steps: How many steps to take.
        retention: The proportion that a node keeps at each step, or a table of node and retention.
        decay: The proportion of all activation that is lost at each step.
        suppress: Activation below this becomes 0 after each step.
        undirected: Spread both ways along each link.
        relation: Spread along these relations only.
        channel: A channel and its own relations, as NAME=RELATION,RELATION. May be repeated.
        lesion: The proportion of links to cut first.
        seed: Decides which links the lesion cuts.
    """

    steps: int = 10
    retention: str = "0.5"
    decay: float = 0.0
    suppress: float = 0.0
    undirected: bool = False
    relation: Several = ()
    channel: Several = ()
    lesion: float = 0.0
    seed: int = 0

    def settings(self) -> dict[str, Any]:
        given = asdict(self)
        relations, channels = given.pop("relation"), dict(map(_channel, given.pop("channel")))
        if relations and channels:
            raise InputError("Give --relation or --channel, not both.")
        relations = channels or relations or None
        return given | {"retention": _retention(self.retention), "relations": relations}


@Parameter(name="*", group="Experiments")
@dataclass(frozen=True, kw_only=True)
class Design:
    """How to read the table of --items.

    Args:
        prime: The column of primes, or one for each condition.
        target: The column of targets.
        condition: The column of conditions.
        rt: The column of response times, or one for each column of primes.
        baseline: The condition to compare with. The default is unrelated, control or neutral.
        resting: The resting level in time = a + b / (resting + activation).
        effects: Print the effects in place of the items.
    """

    prime: Several = ()
    target: str | None = None
    condition: str | None = None
    rt: Several = ()
    baseline: str | None = None
    resting: float | None = None
    effects: bool = False


@Parameter(name="*", group="Reading tables")
@dataclass(frozen=True, kw_only=True)
class LinkOptions(TableOptions):
    """How to read a table of links.

    Args:
        columns: The columns for source and target, such as CUE,TARGET or 1,2. Typed links take
            source, relation and target.
        weight: The column of weights, such as FSG.
        merge_case: Take names that differ only in letter case for one name.
    """

    columns: str | None = None
    weight: str | None = None
    merge_case: bool = False


_SPREADING, _DESIGN, _READING = Spreading(), Design(), LinkOptions()


def prime(
    links: Path,
    /,
    *,
    start: Several = (),
    starts: Path | None = None,
    each: Several = (),
    items: Path | None = None,
    amount: float | None = None,
    node: Several = (),
    last: bool = False,
    initial: bool = False,
    stop_below: float | None = None,
    plot: Path | None = None,
    workers: int | None = None,
    format: Format = "table",
    spreading: Spreading = _SPREADING,
    design: Design = _DESIGN,
    reading: LinkOptions = _READING,
) -> None:
    """Spread activation through a word network.

    Args:
        links: A list of links (source, target and perhaps a weight), an adjacency matrix, a file
            of facts, or a saved network.
        start: Activation to start with, as NODE=AMOUNT, or to add later, as NODE=AMOUNT@TIME.
        starts: The same as a table of node, activation and perhaps time and channel.
        each: Primes that each get a run of their own.
        items: Run an experiment on this table of prime, target, condition and perhaps rt.
        amount: What each prime of --each or --items starts with. The default is 100.
        node: Print these nodes only.
        last: Print the last step only.
        initial: Print time 0 too.
        stop_below: Stop early, once every node is below this.
        plot: Draw the result to this PNG, SVG or PDF file.
        workers: How many threads run --each or --items. The default is one for each core.
        format: How to print the result.
    """
    if sum(map(bool, (start, starts, each, items))) != 1:
        raise InputError("Give one of --start NODE=AMOUNT, --starts, --each and --items.")
    _refuse(items and (node or last or initial), "--node, --last and --initial", "a time course")
    _refuse(not items and design != _DESIGN, "The options for experiments", "--items")
    _refuse((each or items) and stop_below is not None, "--stop-below", "--start or --starts")
    _refuse((start or starts) and amount is not None, "--amount", "--each or --items")
    settings, inputs = spreading.settings(), starts or [_input(text) for text in start]

    from semory.files.graphs.links import read_links
    from semory.studies.priming import runs
    from semory.studies.priming.experiment import priming_experiment
    from semory.tables.roles import sharing

    many: dict[str, Any] = {"amount": 100.0 if amount is None else amount, "workers": workers}
    rows: dict[str, Any] = {"nodes": node or None, "last": last, "initial": initial}
    options = reading.for_reader()
    result: Any
    with sharing(options.pop("columns")) as columns:
        network = read_links(links, columns=columns, **options)
        settings |= {"columns": columns if reading.column else None, "encoding": reading.encoding}
        if items:
            named = {name: value for name, value in asdict(design).items() if name != "effects"}
            result = priming_experiment(network, items, **named, **many, **settings)
        elif each:
            result = runs.prime_each(network, each, **many, **rows, **settings)
        else:
            result = runs.prime(network, inputs, stop_below=stop_below, **rows, **settings)
    draw(result.plot, plot)
    if items:
        _show_experiment(result, design.effects, format)
    else:
        show(result.table, format)


def _refuse(misplaced: object, options: str, place: str) -> None:
    if misplaced:
        raise InputError(f"{options} can be used only with {place}.")


def _input(text: str) -> dict[str, Any]:
    found = re.fullmatch(r"(.+)=\s*([^=@\s]+)\s*(?:@\s*(\d{1,9}))?", text, re.DOTALL)
    amount = _number(found[2]) if found else None
    if not found or amount is None or not 0 <= amount < float("inf"):
        raise InputError(
            f"--start takes NODE=AMOUNT or NODE=AMOUNT@TIME, with numbers from 0 up, not {text!r}."
        )
    return {"node": found[1], "activation": amount, "time": int(found[3] or 0)}


def _channel(text: str) -> tuple[str, list[str]]:
    name, _, relations = text.partition("=")
    return name.strip(), [each.strip() for each in (relations or name).split(",")]


def _retention(text: str) -> float | Path:
    if (share := _number(text)) is not None:
        return share
    if not Path(text).exists():
        raise InputError(f"--retention takes a proportion such as 0.5, or a file, not {text!r}.")
    return Path(text)


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _show_experiment(result: "PrimingExperiment", effects_only: bool, format: Format) -> None:
    show(result.effects if effects_only else result.table, format)
    if result.effects.height and not effects_only:
        if format == "table":
            print()
            show(result.effects, format)
        else:
            for row in result.effects.drop_nulls("low").iter_rows(named=True):
                say(
                    "Effect on {measure}, {condition} less {baseline}: {effect:.4g} "
                    "(95% interval {low:.4g} to {high:.4g}).".format(**row)
                )
    if result.fit:
        say(f"Fit: {result.fit}")
