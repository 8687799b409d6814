"""Random streams that depend on what they are for, never on the order of calls."""

import hashlib
import json

import numpy as np

from semory.core.checks import whole


def stream(seed: int, *purpose: str | float) -> np.random.Generator:
    """The generator for one seed and purpose, such as `stream(7, "lesion", "memory", 0.3)`."""
    whole(seed, "seed", 0)
    words = json.dumps([part if isinstance(part, str) else float(part) for part in purpose])
    key = np.frombuffer(hashlib.blake2b(words.encode(), digest_size=16).digest(), "<u4")
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=key.tolist()))
