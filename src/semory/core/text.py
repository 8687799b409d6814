"""The one spelling of a name or a number, which readers and models must agree on."""

import unicodedata

import numpy as np
import polars as pl

_NO_BREAK = "\N{NO-BREAK SPACE}"


def composed(text: pl.Series) -> pl.Series:
    """Text with accents composed, and with plain spaces for no-break ones."""
    return text.str.normalize("NFC").str.replace_all(_NO_BREAK, " ", literal=True)


def tidy_name(text: str) -> str:
    """One text as `composed` would have it, without spaces around it."""
    return unicodedata.normalize("NFC", text).replace(_NO_BREAK, " ").strip()


def number_text(number: float | np.floating) -> str:
    """A number as it would be typed: 7, and not 7.0."""
    return str(number).removesuffix(".0")
