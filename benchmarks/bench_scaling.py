"""Each command as a whole process, at a usual size and at ten times that."""

import tempfile
from pathlib import Path

import polars as pl

import semory
from benchmarks import graphs
from benchmarks.harness import Row, command

EXAMPLES = Path(__file__).parents[1] / "examples"


def jobs(data, folder, scale):
    """Each command's size and words. Later ones use what earlier ones saved."""

    def written(name, table):
        table.write_csv(folder / name)
        return folder / name

    def grown(path, count):
        table = pl.read_csv(path, infer_schema=False)
        return written(path.name, table.sample(count * scale, with_replacement=True, seed=0))

    facts = written("facts.csv", graphs.random_graph(10_000 * scale, 200_000 * scale, 4))
    yield f"{200_000 * scale:,} facts", ["ask", facts, "r0(n1, ?y), r1(?y, ?x)", "--find", "x"]
    yield f"{200_000 * scale:,} links", ["prime", facts, "--start", "n1=1", "--format", "csv"]
    cases = grown(data / "cases" / "mushroom.csv", 8_000)
    yield f"{8_000 * scale:,} cases", ["infer", cases, "--predict", "class", "--for", cases]
    known = graphs.facts(data, "fb15k-237").sample(11_000 * scale, seed=0)
    train, test = (
        written("train.csv", known[1_000 * scale :]),
        written("test.csv", known[: 1_000 * scale]),
    )
    yield f"{10_000 * scale:,} facts", ["learn", train, "--out", folder / "network"]
    yield f"{1_000 * scale:,} facts", ["evaluate", folder / "network", test]
    pictures = semory.bundled_pictures()
    for name, path in pictures.items():
        for copy in range(scale):
            link = folder / "pictures" / name.replace(".png", f"-{copy}.png")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.write_bytes(path.read_bytes())
    yield f"{140 * scale:,} pictures", ["train", folder / "pictures", "--out", folder / "model"]
    yield f"{140 * scale:,} pictures", ["name", folder / "model", *folder.glob("pictures/*/*/*")]
    study = ["lesion", "--repeats", 10 * scale, "--out", folder / "study"]
    yield f"{10 * scale} repeats", study
    yield f"{100 * scale:,} patients", ["fit", grown(EXAMPLES / "patients.csv", 100)]


def rows(data):
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        pairs = zip(jobs(data, Path(usual), 1), jobs(data, Path(large), 10), strict=True)
        for (size, words), (large_size, large_words) in pairs:
            seconds, peak = command(*words, runs=2)
            large_seconds, large_peak = command(*large_words)
            yield Row(f"`semory {words[0]}`", size, seconds, memory=peak)
            yield Row(f"`semory {words[0]}`", large_size, large_seconds, memory=large_peak)
