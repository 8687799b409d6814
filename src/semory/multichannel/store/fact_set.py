"""Facts on their way into a network, by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from semory.multichannel.notation.syntax import Atom, Fact, Rule
from semory.multichannel.store.glossary import NO_GLOSSARY, Glossary, respelt

LINK_COLUMNS = dict.fromkeys(("subject", "relation", "object"), pl.String)


@dataclass(frozen=True)
class FactSet:
    """What a reader gives, to build or edit a store."""

    links: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=LINK_COLUMNS))
    """Two-place facts: `subject`, `relation` and `object`, and perhaps a Float64 `weight`.

    The reader has checked that no name is empty or holds a NUL, and that weights are above 0.
    """
    statements: tuple[Fact, ...] = ()
    """Facts of any form: one-place, many-place, nested or with named roles."""
    nodes: tuple[str, ...] = ()
    """Nodes that are in no fact."""
    glossary: Glossary = NO_GLOSSARY
    rules: tuple[Rule, ...] = ()

    def atoms(self) -> list[Atom]:
        """Every fact, without its weight."""
        rows = self.links.select(*LINK_COLUMNS).iter_rows()
        plain = [Atom(relation, (subject, object_)) for subject, relation, object_ in rows]
        return plain + [fact.atom for fact in self.statements]

    def renamed(self, nodes: Mapping[str, str], relations: Mapping[str, str]) -> "FactSet":
        """The same facts, with other names for some nodes and relations."""
        if not (nodes or relations):
            return self

        def node(name: str) -> str:
            return nodes.get(name, name)

        return replace(
            self,
            links=self.links.with_columns(
                pl.col("subject", "object").replace(nodes), pl.col("relation").replace(relations)
            ),
            statements=tuple(
                Fact(respelt(fact.atom, node, lambda name: relations.get(name, name)), fact.weight)
                for fact in self.statements
            ),
            nodes=tuple(map(node, self.nodes)),
            glossary=self.glossary.renamed({**relations, **nodes}),
        )
