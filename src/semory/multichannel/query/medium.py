"""The links over which a query's activation spreads.

For stored relations they are the network's own. What a goal stands for is not stored, and may be
far larger than the network. So for a query with goals they are just the facts, stored or derived,
that lead outward from its sources: a small graph that is built for the occasion.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semory.core.arrays import F64, I32, I64
from semory.multichannel.query.bindings import (
    QUERY,
    Bindings,
    distinct,
    size,
    stacked,
    take,
    without,
)
from semory.multichannel.query.joins import Joins
from semory.multichannel.query.pattern import Goal, Link
from semory.multichannel.query.queries import Queries
from semory.multichannel.spreading.propagation import history, spread
from semory.multichannel.spreading.stimulus import Reached, Stimulus
from semory.multichannel.store.graph import Graph, Triples

_Facts = dict[Link | Goal, list[tuple[Bindings, F64]]]


class Medium(NamedTuple):
    graph: Graph
    stimulus: Stimulus
    terms: I32 | None = None
    """The term of each node, where the graph is not the network's."""

    def spread(self, cycles: int, channel: int) -> Reached:
        """One channel after the last cycle, grouped by query."""
        return self._as_terms(spread(self.graph, self.stimulus, cycles, channel))

    def history(self, cycles: int) -> list[Reached]:
        """Each channel of the first query, grouped by cycle from 1."""
        return list(map(self._as_terms, history(self.graph, self.stimulus, cycles)))

    def _as_terms(self, reached: Reached) -> Reached:
        return reached if self.terms is None else reached._replace(nodes=self.terms[reached.nodes])


def stimulus_of(queries: Queries) -> Stimulus:
    """What queries stimulate: their relations, and their constants as sources. `not` is silent."""
    pattern, links = queries.pattern, queries.pattern.links
    sources = pattern.sources
    return Stimulus(
        pattern.channels,
        np.array([(link.first, link.second) for link in links], np.int32).reshape(-1, 2),
        queries.values[[link.relation for link in links]],
        np.array(sources, np.int32),
        queries.values[[pattern.constants[channel][0] for channel in sources]],
        np.ones(len(sources)),
    )


def medium_of(joins: Joins, stimulus: Stimulus) -> Medium:
    if joins.queries.stored:
        return Medium(joins.graph, stimulus)
    return _built(joins, stimulus, _outward(joins, stimulus))


def empty_medium(joins: Joins, stimulus: Stimulus) -> Medium:
    """A medium in which nothing spreads."""
    return _built(joins, stimulus, {})


def _outward(joins: Joins, stimulus: Stimulus) -> _Facts:
    """The facts of each atom that a wave from the sources meets. It never turns straight back."""
    atoms, start = joins.queries.pattern.positive, joins.start()
    facts: _Facts = {
        atom: [_facts(joins, start, atom)] for atom in atoms if atom.channels & joins.sources
    }
    wave: list[tuple[Link | Goal | None, Bindings]] = [
        (a, found[0][0]) for a, found in facts.items()
    ]
    for channel, nodes in zip(
        stimulus.source_channels.tolist(), stimulus.source_nodes, strict=True
    ):
        if channel not in joins.sources:
            wave.append((None, start | {channel: nodes}))
    entrances = [(atom, c) for atom in atoms if atom not in facts for c in sorted(atom.channels)]
    entered = {(atom, c): dict.fromkeys((QUERY, c), start[QUERY][:0]) for atom, c in entrances}
    for _ in atoms:
        arrived, wave = wave, []
        for (atom, channel), before in entered.items():
            tables = [rows for last, rows in arrived if last is not atom and channel in rows]
            if tables:
                rows = distinct(stacked([before | _only(t, channel) for t in tables]), [channel])[0]
                rows = take(rows, without(rows, before))
                if size(rows):
                    entered[atom, channel] = stacked([before, rows])
                    facts.setdefault(atom, []).append(found := _facts(joins, rows, atom))
                    wave.append((atom, {c: v for c, v in found[0].items() if c != channel}))
    return facts


def _only(rows: Bindings, channel: int) -> Bindings:
    return {QUERY: rows[QUERY], channel: rows[channel]}


def _facts(joins: Joins, rows: Bindings, atom: Link | Goal) -> tuple[Bindings, F64]:
    """An atom's facts in some rows, and their weights. A path of n steps weighs 1 / (n + 1)."""
    if isinstance(atom, Link):
        rows = joins.solve(rows, (atom,), sorted(atom.channels - joins.sources))
        return rows, _weights(joins, rows, atom)
    parents, columns, steps = joins.matches(rows, atom)
    rows, kept = joins.unified(take(rows, parents), atom.arguments, columns)
    if steps is None:
        return rows, _weights(joins, rows, atom.link)
    return rows, 1 / (1 + (steps if kept is None else steps[kept]))


def _weights(joins: Joins, rows: Bindings, link: Link | None) -> F64:
    if link is None or not len(joins.graph.weight):
        return np.ones(size(rows))
    places = joins.places(rows, link)
    return np.where(places < 0, 1.0, joins.graph.weight[places.clip(0)])


def _built(joins: Joins, stimulus: Stimulus, facts: _Facts) -> Medium:
    """Each query has nodes of its own, and each pair of channels that an atom ties, a relation."""
    queries = joins.start()[QUERY]
    ends, keys, weights = (
        [],
        [_keys(queries, stimulus.source_nodes).ravel(), np.zeros(1, np.int64)],
        [],
    )
    sides: tuple[list[I64], list[I64]] = [], []
    for atom, found in facts.items():
        rows, weight = stacked([rows for rows, _ in found]), np.concatenate([w for _, w in found])
        for pair in _pairs(atom):
            ends.append(pair)
            weights.append(weight)
            for side, channel in zip(sides, pair, strict=True):
                side.append(_keys(rows[QUERY], joins.nodes(rows, channel)))
    unique, nodes = np.unique(np.concatenate([*keys, *sides[0], *sides[1]]), return_inverse=True)
    sources, _, links = np.split(nodes.astype(np.int32), [len(keys[0]), len(keys[0]) + 1])
    relations = np.arange(len(ends), dtype=np.int32)
    relation = relations.repeat([len(weight) for weight in weights])
    subject, object_ = links.reshape(2, -1)
    triples = Triples(subject, relation, object_, np.concatenate([[], *weights]))
    local = stimulus._replace(
        ends=np.array(ends, np.int32).reshape(-1, 2),
        relations=relations[:, None].repeat(len(queries), axis=1),
        source_nodes=sources.reshape(stimulus.source_nodes.shape),
    )
    return Medium(Graph.build(triples, len(unique), len(ends)), local, unique.astype(np.int32))


def _keys(queries: I32, terms: I32) -> I64:
    keys: I64 = queries.astype(np.int64) << 32 | terms
    return keys


def _pairs(atom: Link | Goal) -> Iterator[tuple[int, int]]:
    ends = (atom.first, atom.second) if isinstance(atom, Link) else atom.ends
    return itertools.combinations(ends, 2)
