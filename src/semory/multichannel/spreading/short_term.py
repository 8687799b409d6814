"""Short-term memory (section 2): a vector per feature node, and a matrix per relation node."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import polars as pl

from semory.core.arrays import F64
from semory.core.errors import InputError, suggestion
from semory.multichannel.spreading.propagation import check_cycles, spread
from semory.multichannel.spreading.stimulus import Stimulus
from semory.multichannel.store.long_term import Store
from semory.multichannel.store.propositions import Relation


class ShortTermMemory:
    """Stimulation by channel. Set and read it through `features` and `relations`, or by name.

    >>> memory = ShortTermMemory("xyz")
    >>> memory.stimulate("tony", "x").stimulate("maria", "y").stimulate("loves", "x", "y")
    <tony(x), maria(y), loves(x, y)>
    >>> memory.features["maria"].tolist(), memory.level("loves", "y", "x")
    ([0.0, 1.0, 0.0], 0.0)
    """

    def __init__(self, channels: Iterable[str]) -> None:
        self.channels = tuple(channels)
        count = len(self.channels)
        if not count or len(set(self.channels)) < count:
            raise InputError(f"channels must be one or more distinct names, not {self.channels}.")
        self.features: dict[str, F64] = defaultdict(lambda: np.zeros(count))
        self.relations: dict[str, F64] = defaultdict(lambda: np.zeros((count, count)))

    def stimulate(self, node: str, *channels: str, amount: float = 1.0) -> "ShortTermMemory":
        """Set a feature node's level on one channel, or a relation node's on a pair of them."""
        levels, place = self._slot(channels)
        levels[node][place] = amount
        return self

    def level(self, node: str, *channels: str) -> float:
        """A feature node's level on one channel, or a relation node's on a pair of them."""
        levels, place = self._slot(channels)
        return float(levels[node][place]) if node in levels else 0.0

    @property
    def table(self) -> pl.DataFrame:
        """Every level that is not 0: `node`, `channel`, `activation`."""
        rows = [
            (node, ", ".join(self.channels[i] for i in place), float(np.asarray(levels)[place]))
            for node, levels in (*self.features.items(), *self.relations.items())
            for place in zip(*np.nonzero(levels), strict=True)
        ]
        schema = {"node": pl.String, "channel": pl.String, "activation": pl.Float64}
        return pl.DataFrame(rows, schema=schema, orient="row")

    def __repr__(self) -> str:
        levels = (
            f"{node}({channel})" + f" {level:.4g}" * (level != 1)
            for node, channel, level in self.table.iter_rows()
        )
        return f"<{', '.join(levels)}>"

    def _slot(self, channels: tuple[str, ...]) -> tuple[dict[str, F64], tuple[int, ...]]:
        if len(channels) not in (1, 2):
            raise InputError("Give one channel for a feature node, or two for a relation node.")
        for channel in channels:
            if channel not in self.channels:
                raise InputError(
                    f"Unknown channel {channel!r}.{suggestion(channel, self.channels)}"
                )
        levels = self.features if len(channels) == 1 else self.relations
        return levels, tuple(map(self.channels.index, channels))


def propagate(store: Store, memory: ShortTermMemory, cycles: int) -> ShortTermMemory:
    """The memory after some cycles, with its stimulated feature nodes as the sources."""
    check_cycles(cycles)
    stimulus, after = _stimulus(store, memory), ShortTermMemory(memory.channels)
    after.relations.update({name: np.array(m, float) for name, m in memory.relations.items()})
    for channel in range(stimulus.channels):
        reached = spread(store.graph, stimulus, cycles, channel)
        for name, level in sorted(zip(store.shown(reached.nodes), reached.activation, strict=True)):
            after.features[name][channel] = level
    return after


def _stimulus(store: Store, memory: ShortTermMemory) -> Stimulus:
    count = len(memory.channels)
    for levels, shape in ((memory.features, (count,)), (memory.relations, (count, count))):
        for name, level in levels.items():
            if np.shape(level) != shape:
                raise InputError(f"{name!r} needs levels of shape {shape}, not {np.shape(level)}.")
    wires = []
    for name, matrix in memory.relations.items():
        if not np.isin(matrix, (0, 1)).all():
            raise InputError(f"The relation {name!r} must be at 0 or 1 on each channel.")
        wires += [(*ends, store.relation(Relation(name, 2))[0]) for ends in np.argwhere(matrix)]
    table, none = np.array(wires, np.int32).reshape(-1, 3), np.empty(0, np.int32)
    stimulus = Stimulus(
        count, table[:, :2].copy(), table[:, 2:].copy(), none, none[:, None], np.empty(0)
    )
    for channel in range(count):
        amounts = {name: levels[channel] for name, levels in memory.features.items()}
        stimulus = stimulus.with_sources(store.nodes, channel, amounts)
    return stimulus
