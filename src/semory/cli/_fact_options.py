"""The options of every command that reads FACTS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from semory.cli._table_options import TableOptions

if TYPE_CHECKING:
    from semory.multichannel.network import Network


@Parameter(name="*", group="Reading facts")
@dataclass(frozen=True, kw_only=True)
class FactOptions(TableOptions):
    """How to read a table of facts.

    Args:
        columns: The columns for subject, relation and object, such as who,does,whom or 1,2,3.
            With two, the facts are links between them.
        weight: The column of weights, if its header is not "weight".
        roles: A column that holds a named role, such as time or place. May be repeated.
        merge_case: Take names that differ only in letter case for one name.
        full_iris: Name RDF resources by their whole IRIs, and not by the last part.
        labels: A table of ids with their labels and aliases, or an RDF file that has them.
    """

    columns: str | None = None
    weight: str | None = None
    roles: Annotated[tuple[str, ...], Parameter(name="--role")] = ()
    merge_case: bool = False
    full_iris: bool = False
    labels: Path | None = None

    def read(self, path: Path) -> "Network":
        """The network in a file of facts, or in a saved one."""
        from semory.files.graphs.facts import read_facts

        return read_facts(path, **self.for_reader())

    @contextmanager
    def shared(self) -> Iterator[Callable[..., "Network"]]:
        """A reader of several files, each of which takes the --column options that fit it."""
        from semory.files.graphs.facts import read_facts
        from semory.tables.roles import sharing

        options = self.for_reader()
        with sharing(options["columns"]) as columns:
            yield partial(read_facts, **options | {"columns": columns})


PLAIN = FactOptions()
