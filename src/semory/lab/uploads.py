"""What users have uploaded. It stays in memory, and goes when the lab stops."""

import hmac
import secrets
import threading
from collections import Counter
from typing import Generic, NamedTuple, TypeVar

from flask import request

import semory

MOST_BYTES = 25_000_000
MOST_KEPT = 12

T = TypeVar("T")

_SECRET = secrets.token_bytes(32)


class File(NamedTuple):
    """A file as the browser sent it."""

    name: str
    data: bytes

    @classmethod
    def sent(cls) -> "File":
        return cls(request.args.get("name", "file"), request.get_data())


class Uploads(Generic[T]):
    """The latest uploads of one kind, each under a key that only its uploader's browser knows."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._kept: dict[str, tuple[str, T]] = {}
        self._lock = threading.Lock()

    def add(self, title: str, thing: T, *origin: bytes) -> str:
        """Keep a thing. One with the same title and origin as another takes its place."""
        digest = hmac.new(_SECRET, title.encode(), "sha256")
        for part in origin:
            digest.update(part)
        key = digest.hexdigest()[:16]
        with self._lock:
            self._kept = dict(list((self._kept | {key: (title, thing)}).items())[-MOST_KEPT:])
        return key

    def get(self, key: str) -> T | None:
        return self._kept.get(key, ("", None))[1]

    def __getitem__(self, key: str) -> T:
        if (thing := self.get(key)) is None:
            raise semory.InputError(
                f"The lab has no {self._kind} called {key!r}. If that was an upload, it is gone: "
                f"the lab keeps the latest {MOST_KEPT} until it stops. Upload it again, or choose "
                "another."
            )
        return thing

    def titles(self, chosen: str) -> dict[str, str]:
        """By key, the titles of the chosen upload and of those that the browser remembers."""
        keys, titles = {chosen, *request.headers.get("X-Uploads", "").split()}, {}
        counts = Counter[str]()
        for key, (title, _) in self._kept.items():
            if key in keys:
                counts[title] += 1
                titles[key] = title if counts[title] == 1 else f"{title} ({counts[title]})"
        return titles
