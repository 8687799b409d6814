"""The graphs that benchmarks run on, as frames of subject, relation and object."""

from pathlib import Path

import numpy as np
import polars as pl

COLUMNS = ["subject", "relation", "object"]
WORDNET = Path("/usr/share/wordnet")  # Debian's wordnet-base

_POINTERS = {
    "!": "antonym", "@": "hypernym", "@i": "instance_of", "~": "hyponym", "~i": "has_instance",
    "#m": "member_of", "#s": "substance_of", "#p": "part_of", "%m": "has_member",
    "%s": "has_substance", "%p": "has_part", "=": "attribute", "+": "derivation", ";c": "topic",
    "-c": "topic_of", ";r": "region", "-r": "region_of", ";u": "usage", "-u": "usage_of",
    "*": "entails", ">": "causes", "^": "see_also", "$": "verb_group", "&": "similar_to",
    "<": "participle", "\\": "pertains_to",
}  # fmt: skip


def facts(data, name, split="train"):
    """One split of a public graph."""
    path = data / "graphs" / name / f"{split}.tsv"
    table = pl.read_csv(path, separator="\t", has_header=False, infer_schema=False, quote_char=None)
    return table.rename(dict(zip(table.columns, COLUMNS, strict=True)))


def wordnet():
    """Every pointer between WordNet's synsets."""
    rows = []
    for letter, part in zip("nvar", ("noun", "verb", "adj", "adv"), strict=True):
        for line in (WORDNET / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                words = line.split()
                at = 4 + 2 * int(words[3], 16)
                for i in range(at + 1, at + 1 + 4 * int(words[at]), 4):
                    target = words[i + 2].replace("s", "a") + words[i + 1]
                    rows.append((letter + words[0], _POINTERS[words[i]], target))
    return pl.DataFrame(rows, schema=COLUMNS, orient="row").unique(maintain_order=True)


def random_graph(nodes, links, relations=1, seed=0):
    """Distinct links between nodes drawn evenly."""
    rng = np.random.default_rng(seed)
    sizes = (nodes, relations, nodes)
    drawn = pl.DataFrame(
        {c: rng.integers(n, size=links) for c, n in zip(COLUMNS, sizes, strict=True)}
    )
    return drawn.unique(maintain_order=True).select(
        pl.format(f"{letter}{{}}", column).alias(column)
        for letter, column in zip("nrn", COLUMNS, strict=True)
    )
