"""From the files that a user names to the material that a model learns."""

import copy
import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from semory.attractor.encoder import BUILT_IN, PIXELS, Encoder
from semory.attractor.hierarchy import Hierarchy
from semory.attractor.material import Material
from semory.attractor.validation import freeze
from semory.core.errors import InputError, notice
from semory.files.material import categories, familiarity
from semory.files.material.norms import Norms, features_of, read_norms
from semory.files.material.vectors import is_array, read_vectors, vector_names
from semory.files.pictures.encoders import find_encoder
from semory.files.pictures.folders import NO_CATEGORY, read_folder
from semory.tables.roles import NUMBERS, Columns, Given, sharing

_BUNDLED_NORMS = Path(__file__).parents[2] / "data" / "norms.csv"


@dataclass(frozen=True)
class Source:
    """Where the material is. With nothing given, it is the bundled pictures.

    Attributes:
        pictures: A folder of `category/concept/picture` or `concept/picture`, or of `train` and
            `val` or `test` folders that hold those.
        vectors: In place of pictures, a table with `concept`, `category` and columns of numbers.
            Or an array or `.npy` file, whose rows `categories` then labels one by one.
        norms: A table of feature norms, wide or long. Without pictures or vectors, the input for
            each concept is its word.
        threshold: The least value at which a concept has a feature. By default, any above 0.
        categories: A table of `concept` and `category`, or one file for each category.
        concepts: For words with generated patterns, the branches at each level, such as (4, 7).
        columns: The roles of some columns in these tables, such as `{"cue": "concept"}`.
        encoding: The code page of files that are not Unicode.
        encoder: What turns pictures into numbers: `pixels` (the paper's, and the default of a
            study), `edges`, or a vision model's name on the Hugging Face hub, or its folder.
        familiarity: A column of the norms, or one or more tables of `concept` and a rating. By
            default, the norms' column `familiarity` if they have one.
    """

    pictures: Any = None
    vectors: Any = None
    norms: Any = None
    threshold: float | None = None
    categories: Any = None
    concepts: Sequence[int] | None = None
    columns: Given = None
    encoding: str | None = None
    encoder: str | os.PathLike[str] | None = None
    familiarity: Any = None

    @property
    def has_pictures(self) -> bool:
        """Whether the items are pictures, the user's or the bundled ones."""
        others = self.vectors, self.norms, self.concepts
        return self.pictures is not None or all(each is None for each in others)

    def read(self, preset: str = "paper") -> Material:
        """Read the files. With the clinical preset the bundled pictures bring their own norms."""
        bundled = preset == "clinical" and self.has_pictures and self.pictures is None
        heading = familiarity.heading_in(self.familiarity, bundled or self.norms is not None)
        with sharing(self.columns) as columns:
            source = replace(self, columns=columns)
            norms = None
            if self.norms is not None:
                roles = _with_heading(columns, heading)
                norms = read_norms(self.norms, self.threshold, roles, self.encoding)
            material = source._items(norms)
            if bundled:
                norms = read_norms(_BUNDLED_NORMS, columns=_with_heading(None, heading))
                tree = source._hierarchy(material.hierarchy.concepts, [norms.columns])
                material = replace(material, hierarchy=tree)
            tables = source._ratings(norms, heading)
        if self.familiarity is not None and preset != "clinical":
            notice(
                "Only the clinical preset learns by familiarity. Here it only labels the trials."
            )
        concepts = material.hierarchy.concepts
        features = features_of(norms, concepts) if norms else None
        return replace(material, features=features, familiarity=familiarity.of(concepts, tables))

    def _ratings(self, norms: Norms | None, heading: str | None) -> list[Columns]:
        """The tables that give familiarity. A column that was not asked for must be numbers."""
        if self.familiarity is not None and not heading:
            return familiarity.read_ratings(self.familiarity, self.columns, self.encoding)
        if norms and heading:
            norms.columns.table.column(heading, places=True)  # Refuses one that is not there.
        column = norms.columns.get("familiarity") if norms else None
        if norms and column and (heading or norms.columns.table.holds(column, NUMBERS)):
            return [norms.columns]
        return []

    def _items(self, norms: Norms | None) -> Material:
        if self.concepts is not None:
            return Material.words(Hierarchy.regular(self.concepts))
        if self.vectors is not None:
            return self._vectors(norms)
        if norms and self.pictures is None:
            return Material.words(self._hierarchy(norms.concepts, [norms.columns]))
        return self._pictures(norms)

    def _pictures(self, norms: Norms | None) -> Material:
        encoder = PIXELS if self.encoder is None else find_encoder(self.encoder)
        if self.pictures is None:
            return _bundled(encoder)
        material = read_folder(self.pictures, encoder)
        concepts, levels = material.hierarchy.concepts, material.hierarchy.levels
        if levels == ((NO_CATEGORY,) * len(concepts),):
            tree = self._hierarchy(concepts, [norms.columns] if norms else [])
            return replace(material, hierarchy=tree)
        if self.categories is not None:
            raise InputError(f"The folders in {self.pictures} give the categories already.")
        return material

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
        lack = f"{self.pictures} has no folders of categories"
        if self.pictures is None:
            lack = f"{tables[0].table.source} has no column 'category'"
        notice(
            f"{lack}, and no categories were given, "
            f"so every concept is in the one category {NO_CATEGORY!r}."
        )
        return Hierarchy(tuple(concepts), ((NO_CATEGORY,) * len(concepts),))

    def __post_init__(self) -> None:
        given = {name for name, value in vars(self).items() if value is not None}
        clashes = [("pictures", "vectors")]
        clashes += [("concepts", other) for other in sorted(given - {"concepts"})]
        for one, other in clashes:
            if {one, other} <= given:
                raise InputError(f"Give either {one} or {other}, not both.")
        if "threshold" in given and ("norms" not in given or not isinstance(self.threshold, Real)):
            raise InputError("threshold must be a number, and goes with norms.")
        if "categories" in given and not given & {"norms", "vectors", "pictures"}:
            raise InputError("categories goes with norms, vectors or a folder of pictures.")
        if not isinstance(self.concepts, list | tuple | None):
            raise InputError(f"concepts must be a list such as [4, 7], not {self.concepts!r}.")
        if not isinstance(self.pictures, str | os.PathLike | None):
            raise InputError("pictures must be the path of a folder.")
        if isinstance(self.columns, Mapping) and not all(isinstance(k, str) for k in self.columns):
            # A study's file takes only text for keys.
            object.__setattr__(self, "columns", {str(k): v for k, v in self.columns.items()})
        if self.encoder is not None:
            if not self.has_pictures:
                raise InputError("encoder goes with pictures, and not with vectors or words.")
            object.__setattr__(self, "encoder", _spelt_out(self.encoder))


def _with_heading(columns: Given, heading: str | None) -> Given:
    """The roles of the norms' columns. A copy of shared roles still records which were used."""
    if heading is None:
        return columns
    roles = copy.copy(columns) if isinstance(columns, dict) else {}
    roles[heading] = "familiarity"
    return roles


def _spelt_out(encoder: object) -> str:
    """An encoder's name, or its folder's whole path, which holds wherever a study is rerun."""
    if not isinstance(encoder, str | os.PathLike) or not os.fspath(encoder):
        raise InputError(f"encoder must be a name or the path of a folder, not {encoder!r}.")
    folder = Path(encoder).expanduser()
    local = encoder not in BUILT_IN and os.path.isdir(folder)  # noqa: PTH112
    return str(folder.resolve() if local else encoder)


@functools.cache
def _bundled(encoder: Encoder) -> Material:
    material = read_folder(encoder=encoder)
    freeze(material.data, material.concepts)
    return material
