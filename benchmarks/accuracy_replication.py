"""How the replication's figures vary with the seed: python -m benchmarks.accuracy_replication."""

import argparse

import polars as pl

from semory.studies.replication.experiments import replicate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not needed: the pictures are bundled")
    parser.add_argument("--seeds", type=int, default=10)
    rows, tables = [], []
    for seed in range(parser.parse_args().seeds):
        result = replicate(seed)
        category, exemplar = result.table.filter(figure="table4")["ours"]
        holding = result.conclusions.filter(reading="default")["holds"].mean()
        figures = {"category fields": category, "exemplar fields": exemplar, "conclusions": holding}
        rows.append({"seed": seed, **result.differences(), **figures})
        tables.append(result.table)
    print((pl.DataFrame(rows).drop("seed", "snakes") * 100).describe(percentiles=None))
    cells = pl.concat(tables).group_by(pl.nth(range(5)), maintain_order=True).agg(pl.mean("ours"))
    with pl.Config(tbl_rows=-1, float_precision=3):
        print(cells)


if __name__ == "__main__":
    main()
