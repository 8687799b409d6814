"""How much work one batch of queries may do."""

from semory.core.errors import LimitError
from semory.core.threads import check_stop
from semory.multichannel.store.graph import Graph

MOST_ROWS = 10_000_000
"""How many partial answers one step may hold, beyond the network's own number of links."""
_STEPS_AT_LIMIT = 4
_ROWS_IN_A_STEP = 4_000  # What a step's own overhead costs, so that many small ones count too.


class Budget:
    def __init__(self, graph: Graph) -> None:
        self.most = MOST_ROWS + len(graph.other)
        self.renew()

    def renew(self) -> None:
        self._left = _STEPS_AT_LIMIT * self.most

    def spend(self, rows: int, searches: int = 0) -> None:
        """Pay for a step that is about to make some rows, or refuse it."""
        check_stop()
        self._left -= rows + searches // 2 + _ROWS_IN_A_STEP
        if rows > self.most or self._left < 0:
            raise LimitError(
                f"This query needs more than {self.most:,} partial answers. "
                "Add a condition with a name in it, or find fewer variables."
            )
