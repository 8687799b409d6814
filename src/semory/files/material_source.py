"""From the files that a user names to the material that a model learns."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from semory.attractor.hierarchy import Hierarchy
from semory.attractor.material import Material
from semory.attractor.validation import freeze
from semory.core.errors import InputError, notice
from semory.files import categories
from semory.files.norms import Norms, features_of, read_norms
from semory.files.picture_folders import read_folder
from semory.files.vectors import is_array, read_vectors, vector_names
from semory.tables.roles import Columns, Given, sharing


@dataclass(frozen=True)
class Source:
    """Where the material is. With nothing given, it is the bundled pictures.

    Attributes:
        pictures: A folder of `category/concept/picture`.
        vectors: In place of pictures, a table with `concept`, `category` and columns of numbers.
            Or an array or `.npy` file, whose rows `categories` then labels one by one.
        norms: A table of feature norms, wide or long. Without pictures or vectors, the input for
            each concept is its word.
        threshold: The least value at which a concept has a feature. By default, any above 0.
        categories: A table of `concept` and `category`, or one file for each category.
        concepts: For words with generated patterns, the branches at each level, such as (4, 7).
        columns: The roles of some columns in these tables, such as `{"cue": "concept"}`.
        encoding: The code page of files that are not Unicode.
    """

    pictures: Any = None
    vectors: Any = None
    norms: Any = None
    threshold: float | None = None
    categories: Any = None
    concepts: Sequence[int] | None = None
    columns: Given = None
    encoding: str | None = None

    def read(self) -> Material:
        """Read the files."""
        with sharing(self.columns) as columns:
            return replace(self, columns=columns)._read()

    def _read(self) -> Material:
        if self.concepts is not None:
            return Material.words(Hierarchy.regular(self.concepts))
        how = self.columns, self.encoding
        norms = None if self.norms is None else read_norms(self.norms, self.threshold, *how)
        if self.vectors is not None:
            material = self._vectors(norms)
        elif norms and self.pictures is None:
            return Material.words(self._hierarchy(norms.concepts, [norms.columns]), norms.features)
        else:
            material = _bundled() if self.pictures is None else read_folder(self.pictures)
        features = features_of(norms, material.hierarchy.concepts) if norms else None
        return replace(material, features=features)

    def _vectors(self, norms: Norms | None) -> Material:
        how = self.columns, self.encoding
        rows, table, columns = read_vectors(self.vectors, self.categories, (), *how)
        if table is None:
            raise InputError("An array of vectors needs categories: a concept and category a row.")
        (table := table.needing("concept")).mention()
        labels = categories.spellings(table.table.text(table["concept"]))
        concepts, places = np.unique(np.array(labels, object), return_inverse=True)
        labeller = replace(self, categories=None) if is_array(self.vectors) else self
        tree = labeller._hierarchy(concepts.tolist(), [table, *([norms.columns] if norms else [])])
        names = vector_names(table, len(rows))
        return Material(tree, "vectors", names, places, rows, columns=columns)

    def _hierarchy(self, concepts: Sequence[str], tables: list[Columns]) -> Hierarchy:
        if self.categories is not None:
            pairs = categories.read_memberships(self.categories, self.columns, self.encoding)
            return categories.hierarchy_of(concepts, pairs)
        for table in filter(categories.level_columns, tables):
            return categories.hierarchy_of(concepts, categories.memberships(table))
        notice(
            f"{tables[0].table.source} has no column 'category', and no categories were given, "
            "so every concept is in the one category 'all'."
        )
        return Hierarchy(tuple(concepts), (("all",) * len(concepts),))

    def __post_init__(self) -> None:
        given = {name for name, value in vars(self).items() if value is not None}
        clashes = [("pictures", "vectors"), ("pictures", "categories")]
        clashes += [("concepts", other) for other in sorted(given - {"concepts"})]
        for one, other in clashes:
            if {one, other} <= given:
                raise InputError(f"Give either {one} or {other}, not both.")
        if "threshold" in given and ("norms" not in given or not isinstance(self.threshold, Real)):
            raise InputError("threshold must be a number, and goes with norms.")
        if "categories" in given and not given & {"norms", "vectors"}:
            raise InputError("categories goes with norms or vectors.")
        if not isinstance(self.concepts, list | tuple | None):
            raise InputError(f"concepts must be a list such as [4, 7], not {self.concepts!r}.")
        if not isinstance(self.pictures, str | os.PathLike | None):
            raise InputError("pictures must be the path of a folder.")


@functools.cache
def _bundled() -> Material:
    material = read_folder()
    freeze(material.data, material.concepts)
    return material
