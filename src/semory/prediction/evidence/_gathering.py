"""Kernels that shortlist the candidates, and write out their features."""

from typing import NamedTuple

import numpy as np

from semory.core.arrays import F32, I32, I64, Array
from semory.core.kernels import helper, kernel
from semory.prediction.adjacency import Adjacency
from semory.prediction.evidence._accumulators import EvidenceTable, row_of
from semory.prediction.evidence._path_rules import Marks
from semory.prediction.evidence.degrees import Degrees
from semory.prediction.evidence.node_vectors import NodeVectors


class Columns(NamedTuple):
    """The feature list as arrays. Were they constants, Numba's cache would outlast a change."""

    scale: F32
    odds: I64
    """The columns that are turned into odds."""
    maximum: I64
    """The columns whose maximum is a feature."""


@kernel(_nrt=False)
def restart(table: EvidenceTable, subject: int, likeliest: I32) -> None:
    """Empty the table. The subject and some other nodes are candidates even with no evidence."""
    table.matrix[: table.node[0] + 1] = 0
    for i in range(1, table.node[0] + 1):
        table.row[table.node[i]] = 0
    table.node[0] = 0
    row_of(table, subject)
    for node in likeliest:
        row_of(table, node)


@kernel(_nrt=False)
def prescore(
    table: EvidenceTable, columns: Columns, missing: F32, mark: Marks, scores: F32, maxima: F32
) -> None:
    """A cheap score, by which candidates are shortlisted for the ranker. A known answer gets -1.

    score = (paths + cases + walk + 0.002) * sqrt(the links that the candidate is missing)
    """
    for j in range(len(maxima)):
        maxima[j] = 0
    for i in range(1, table.node[0] + 1):
        node, y = table.node[i], table.records[i]
        if mark[node]:
            scores[i - 1] = -1
            continue
        paths = y.path_best + y.path_second + y.path_third + 0.05 * y.path_sum
        cases = (
            0.3 * (y.shared_fact_best + y.answer_fact_best + y.answer_fact_second) + y.case_votes
        )
        walk = y.walk_2 + y.walk_3 + y.walk_later
        scores[i - 1] = (paths + cases + walk + y.walk_votes + 0.002) * np.sqrt(missing[node])
        for j in range(len(maxima)):
            maxima[j] = max(maxima[j], table.matrix[i, columns.maximum[j]])


@helper(forceinline=False, fastmath=True, _nrt=False)
def _likeness(vectors: NodeVectors, node: int, group: int) -> float:
    """exp(arcsinh(3 t)), for t the product of a node's vector and a group's."""
    one, other, t = vectors.of_node[node], vectors.of_group[group], np.float32(0)
    for axis in range(len(one)):
        t += one[axis] * other[axis]
    return 3.0 * t + np.sqrt(1 + 9.0 * t * t)  # type: ignore[no-any-return]


@kernel(_nrt=False)
def describe(
    links: Adjacency,
    vectors: NodeVectors,
    table: EvidenceTable,
    columns: Columns,
    outgoing: Degrees,
    incoming: Degrees,
    maxima: F32,
    subject: int,
    candidates: I32,
    records: Array,
    matrix: F32,
) -> None:
    """Fill a row for each candidate with 1 + x / scale, for its evidence, the maxima and context.

    `records` and `matrix` are the same memory.
    """
    first, start, width = links.first, links.start, table.matrix.shape[1]
    for i in range(len(candidates)):
        node, y, row = candidates[i], records[i], matrix[i]
        evidence = table.matrix[table.row[node]]
        for column in range(width):
            row[column] = evidence[column]
        for j in range(len(maxima)):
            row[np.uint64(width + j)] = maxima[j]
        y.candidate_degree, y.subject_degree = incoming.degree[node], outgoing.degree[subject]
        y.candidate_propensity = incoming.propensity[node]
        y.subject_propensity = outgoing.propensity[subject]
        y.candidate_expected = incoming.expected[node]
        y.subject_expected = outgoing.expected[subject]
        y.candidate_missing, y.subject_missing = incoming.missing[node], outgoing.missing[subject]
        y.candidate_reverse_degree = outgoing.degree[node]
        y.subject_reverse_degree = incoming.degree[subject]
        y.candidate_links = start[first[node + 1]] - start[first[node]]
        y.subject_links = start[first[subject + 1]] - start[first[subject]]
        y.candidate_kinds = first[node + 1] - first[node]
        y.subject_kinds = first[subject + 1] - first[subject]
        y.is_subject = node == subject
        y.vector_of_subject = _likeness(vectors, subject, incoming.group[node])
        y.vector_of_candidate = _likeness(vectors, int(node), outgoing.group[subject])
        for column in columns.odds:
            row[column] /= np.float32(1.005) - min(row[column], np.float32(1))
        for column in range(len(row)):
            row[column] = np.float32(1) + row[column] / columns.scale[column]
