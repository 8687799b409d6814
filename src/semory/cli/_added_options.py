"""The options that add facts and rules to those of FACTS."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from semory.cli._fact_options import FactOptions

if TYPE_CHECKING:
    from semory.multichannel.network import Network


@Parameter(name="*", group="Adding facts and rules")
@dataclass(frozen=True, kw_only=True)
class AddedOptions:
    """What to add.

    Args:
        files: A file of more facts, in any format, or of rules. May be repeated.
        rdfs: Apply RDF Schema's subclasses and subproperties.
    """

    files: Annotated[tuple[str, ...], Parameter(name="--with", consume_multiple=True)] = ()
    rdfs: bool = False

    def split_query(self) -> tuple["AddedOptions", str | None]:
        """Take back a query that stands after the files, where --with has taken it for one."""
        if self.files and "(" in self.files[-1] and not os.path.exists(self.files[-1]):  # noqa: PTH110 (Path raises on long text.)
            return replace(self, files=self.files[:-1]), self.files[-1]
        return self, None

    def read(self, path: Path, reading: FactOptions) -> "Network":
        """The network of FACTS and all that is added. Only --column describes the added files."""
        plain = {"weight": None, "roles": (), "labels": None}
        plain |= {} if reading.column else {"columns": None}
        with reading.shared() as read:
            network = read(path)
            for file in self.files:
                network = network.with_facts(read(Path(file), **plain))
        return network.with_rdfs() if self.rdfs else network


NOTHING = AddedOptions()
