"""Looking around a network, as `Network.about` does."""

from typing import Any

import semory
from semory.lab.ask.facts import facts_in
from semory.multichannel.notation.syntax import Atom

_MOST_SIMILAR = 8


def around(network: semory.Network, name: str, other: str | None = None) -> dict[str, Any]:
    """One node's facts and the nodes most like it, or the chains between two."""
    about = network.about(name, other)
    rows = [row | {"facts": facts_in(row["facts"])} for row in about.table.to_dicts()]
    if other:
        return {"names": about.names, "chains": rows}
    atoms = [row["facts"][0].atom for row in rows if row["kind"] == "fact"]
    return {
        "names": about.names,
        "groups": _grouped(atoms, about.names[0]),
        "others": [atom for atom in atoms if not _is_pair(atom)],
        "unlisted": about.unlisted,
        "similar": [row for row in rows if row["kind"] == "similar"][:_MOST_SIMILAR],
    }


def _grouped(atoms: list[Atom], name: str) -> dict[Atom, list[str]]:
    """The answers to each query of one relation that the facts give, such as `has(deer, ?x)`."""
    groups: dict[Atom, list[str]] = {}
    x = semory.Variable("x")
    for atom in filter(_is_pair, atoms):
        first, second = map(str, atom.arguments)
        ends, answer = ((first, x), second) if first == name else ((x, second), first)
        groups.setdefault(semory.atom(atom.relation, *ends), []).append(answer)
    return groups


def _is_pair(atom: Atom) -> bool:
    return [type(term) for term in atom.arguments] == [str, str] and not atom.roles
