"""Embeddings kept on disk by the content of their pictures, so that each is encoded once."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image

from semory.core.arrays import Array
from semory.core.errors import notice
from semory.files.cache import cache_folder

_TABLE = "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, embedding BLOB)"


def key_of(image: Image.Image, revision: str) -> bytes:
    """A digest of the pixels that an encoder is to get, and of the encoder."""
    return hashlib.sha256(f"{revision} {image.size} ".encode() + image.tobytes()).digest()


class EmbeddingCache:
    """One SQLite file, which processes may share. If it cannot be used, work goes on without it."""

    def __init__(self) -> None:
        self.path, self.usable = cache_folder() / "embeddings.sqlite", True

    def get(self, keys: list[bytes]) -> dict[bytes, Array]:
        """The embeddings that it holds of some keys."""
        query = f"SELECT * FROM embeddings WHERE key IN ({','.join('?' * len(keys))})"
        with self._guarded():
            if self.usable:
                with self._opened() as store:
                    rows = store.execute(query, keys)
                    return {key: np.frombuffer(values, "<f4") for key, values in rows}
        return {}

    def put(self, embeddings: Mapping[bytes, Array]) -> None:
        """Keep some embeddings."""
        rows = [(key, values.astype("<f4").tobytes()) for key, values in embeddings.items()]
        with self._guarded():
            if self.usable:
                with self._opened() as store, store:
                    store.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(self.path, timeout=30)) as store:
            store.execute(_TABLE)
            yield store

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.usable = False
            notice(
                f"Embeddings are not being kept, since {self.path} cannot be used ({error}). "
                "Delete it, or set SEMORY_CACHE to another folder."
            )
