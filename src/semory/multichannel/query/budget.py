"""How much work one batch of queries may do."""

from typing import NoReturn

from semory.core.errors import LimitError
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph

MOST_ROWS = 10_000_000
"""How many partial answers one step may hold, beyond the network's own number of links."""
_STEPS_AT_LIMIT = 4
_ROWS_IN_A_STEP = 4_000  # What a step's own overhead costs, so that many small ones count too.
_SHARE_FOR_RULES = 1 / 4  # Even on a small graph, rules take many steps to reach a fixed point.


class Budget:
    def __init__(self, graph: Graph) -> None:
        self.most = MOST_ROWS + len(graph.other)
        self.depth = 0
        """How many circles of rules are at work, each for the one before."""
        self.renew()

    def renew(self) -> None:
        self._left, self._kept = float(_STEPS_AT_LIMIT * self.most), 0

    def spend(self, rows: int, searches: int = 0) -> None:
        """Pay for a step that is about to make some rows, or refuse it."""
        check_stop()
        cost = rows + searches // 2 + _ROWS_IN_A_STEP
        self._left -= cost * _SHARE_FOR_RULES if self.depth else cost
        if rows > self.most or self._left < 0:
            self._refuse()

    def keep(self, rows: int) -> None:
        """Account for rows that stay in memory until the batch is done."""
        self._kept += rows
        if self._kept > self.most:
            self._refuse()

    def _refuse(self) -> NoReturn:
        fewer = "use fewer or narrower rules" if self.depth else "find fewer variables"
        raise LimitError(
            f"This query needs more than {self.most:,} partial answers. "
            f"Add a condition with a name in it, or {fewer}."
        )
