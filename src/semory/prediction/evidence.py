"""Gather the evidence for each candidate answer to `relation(subject, ?)`."""

import threading

import numpy as np

from semory.core.arrays import F32, I32, I64
from semory.prediction import _cases, _evidence, _paths
from semory.prediction._cases import Sheet, Tally
from semory.prediction._paths import KNOWN, Tree
from semory.prediction.links import Links
from semory.prediction.outlook import Outlooks
from semory.prediction.paths import new_ends

SHORTLIST = 400
"""How many candidates the ranker usually sees."""
_MOST_REACHED = 100_000


class Inquiry:
    """Scratch space for one thread, holding the evidence on its latest question."""

    def __init__(self, links: Links, outlooks: Outlooks) -> None:
        self.links, self.outlooks = links, outlooks
        nodes, rows = links.nodes, 1 + min(links.nodes, _MOST_REACHED)
        self.ends, self.mark = new_ends(nodes), np.zeros(nodes, np.int8)
        evidence = np.zeros((rows, _evidence.COLUMNS), np.float32)
        self.sheet = Sheet(np.zeros(nodes, np.int32), np.zeros(rows, np.int32), evidence)
        self.tallies, self.cases = (_tally(nodes), _tally(nodes), _tally(nodes)), _tally(nodes)
        self.groups = _tally(len(links.kind))
        self.rough = np.zeros(rows, np.float32)
        self.peaks = np.zeros(len(_evidence.PEAKED), np.float32)
        self.likeness = np.zeros((_cases.NEIGHBOURS, 2), np.float32)
        self.steps = np.zeros(24, np.int32)
        self.known = np.zeros(0, np.int32)

    def gather(self, subject: int, kind: int, tree: Tree, strengths: F32) -> None:
        """Follow the paths and consult the cases."""
        links, sheet, mark = self.links, self.sheet, self.mark
        _evidence.wipe(sheet)
        mark[self.known] = 0
        self.subject, self.asking, self.answering = (
            subject,
            self.outlooks[kind],
            self.outlooks[kind ^ 1],
        )
        mine = int(self.asking.group[subject])
        self.known = links.members(mine)
        mark[self.known] = KNOWN
        _cases.enrol(subject, self.answering.likely, sheet)
        self.fired = _paths.follow(links, tree, subject, kind, mark, self.ends)
        _paths.weigh(tree, strengths, self.ends, self.fired, kind, mark, *sheet)
        self._consult_subjects()
        if mine >= 0:
            _cases.similar_answers(links, mine, kind, self.groups, self.steps, sheet)
        _cases.nearness(links, subject, self.asking.group, *self.tallies, sheet)
        _evidence.promise(sheet, self.answering.lacking, mark, self.rough, self.peaks)

    def shortlist(self, most: int) -> I32:
        """The most promising candidates, best first. Known answers are not among them."""
        rough = self.rough[: self.sheet.reached[0]]
        best = greatest(rough, most)
        return self.sheet.reached[1 + best[rough[best] >= 0]]

    def features(self, candidates: I32) -> F32:
        """A column of numbers for each candidate."""
        values = np.empty((_evidence.FEATURES, len(candidates)), np.float32)
        question = self.asking, self.answering, self.peaks, self.subject
        _evidence.describe(self.links, self.sheet, *question, candidates, values)
        return np.log(values, out=values)

    def _consult_subjects(self) -> None:
        votes, cases = self.tallies[0], self.cases
        question = self.links, self.subject, self.asking.group
        _cases.shared_facts(*question, votes, cases, self.sheet)
        found = cases.item[1 : 1 + cases.item[0]]
        nearest = found[greatest(cases.total[found], _cases.NEIGHBOURS)]
        _cases.similar_subjects(*question, nearest, self.likeness, self.groups, self.sheet)


class Inquiries(threading.local):
    """An inquiry into one graph for each thread, as `mine`."""

    def __init__(self, links: Links, outlooks: Outlooks) -> None:
        self.mine = Inquiry(links, outlooks)


def greatest(values: F32, most: int) -> I64:
    """The places of the greatest values, greatest first. Of equal ones, the earlier come first."""
    keys = (-values.view(np.int32)).astype(np.int64) << 32 | np.arange(len(values))
    if len(keys) > most:
        keys = np.partition(keys, most)[:most]
    keys.sort()
    return keys & 0xFFFFFFFF


def _tally(items: int) -> Tally:
    return Tally(np.zeros(items + 2, np.int32), np.zeros(items, np.float32))
