"""The fields of a page's address."""

import contextlib
from collections.abc import Collection, Mapping

from flask import request

import semory


class Fields:
    """A page's fields with their defaults. Their values are those of the request in hand."""

    def __init__(self, **defaults: str) -> None:
        self._defaults = defaults

    def __getitem__(self, name: str) -> str:
        return request.args.get(name, self._defaults[name])

    def only(self, values: Mapping[str, str]) -> dict[str, str | None]:
        """What to set so that the address has these values and no others."""
        return {name: values.get(name) for name in self._defaults}

    def check_names(self) -> None:
        """Refuse a field that the page lacks, which would otherwise be passed over in silence."""
        for name in request.args:
            if name not in self._defaults:
                raise semory.InputError(
                    f"The address has {name!r}, which is no setting of this page. "
                    f"The settings are {', '.join(self._defaults)}."
                )

    def whole(self, name: str, low: int, high: int, empty: int | None = None) -> int:
        """A field that holds a whole number. Left empty, it is `empty` or else its default."""
        text = self[name].strip()
        if not text:
            return int(self._defaults[name]) if empty is None else empty
        with contextlib.suppress(ValueError):
            if low <= (number := int(text)) <= high:
                return number
        raise semory.InputError(
            f"{name.capitalize()} must be a whole number from {low} to {high:,}, not {text!r}."
        )

    def one_of(self, name: str, choices: Collection[str]) -> str:
        """A field that holds one of some words."""
        if self[name] not in choices:
            raise semory.InputError(
                f"The {name} {self[name]!r} is unknown. The choices are {', '.join(choices)}."
            )
        return self[name]
