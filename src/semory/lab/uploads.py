"""What users have uploaded. It stays in memory, and goes when the lab stops."""

import secrets
from collections import deque
from typing import Generic, TypeVar

import semory

MOST_BYTES = 25_000_000
MOST_KEPT = 8

T = TypeVar("T")


class Uploads(Generic[T]):
    """The latest uploads of one kind, each under a key that only its uploader knows."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._kept: deque[tuple[str, T]] = deque(maxlen=MOST_KEPT)

    def add(self, thing: T) -> str:
        key = secrets.token_hex(8)
        self._kept.append((key, thing))
        return key

    def get(self, key: str | None) -> T | None:
        return dict(self._kept).get(key or "")

    def __getitem__(self, key: str) -> T:
        thing = self.get(key)
        if thing is None:
            raise semory.InputError(f"The lab does not have {self._kind}. Choose or upload again.")
        return thing
