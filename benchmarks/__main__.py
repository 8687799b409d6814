"""Run the benchmarks, each in a process of its own, and print one Markdown table."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

HEADER = """\
| Job | Size | Ours | Fastest peer | Ratio | NumPy or SciPy | Ratio | Peak MB | Target |
|---|---|--:|--:|--:|--:|--:|--:|---|"""


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def line(row):
    def beside(seconds, name=""):
        if seconds is None:
            return ["", ""]
        ratio = seconds / row.ours
        digits = 2 if ratio < 2 else 1 if ratio < 20 else 0
        return [f"{name} {duration(seconds)}".strip(), f"{ratio:,.{digits}f}x"]

    name, seconds = row.peer or ("", None)
    memory = "" if row.memory is None else f"{row.memory:,.0f}"
    cells = [row.job, row.size, duration(row.ours), *beside(seconds, name), *beside(row.plain)]
    return f"| {' | '.join([*cells, memory, row.must])} |"


def run(name, data):
    try:
        for row in importlib.import_module(f"benchmarks.bench_{name}").rows(data):
            print(line(row), flush=True)
    except FileNotFoundError as error:
        sys.exit(f"{name} lacks its data ({error}). docs/benchmarks.md says where to get it.")


def main():
    known = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(known)}")
    parser.add_argument("--rows-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rows_only:
        run(options.names[0], options.data)
        return
    print(HEADER, flush=True)
    command = [sys.executable, "-m", "benchmarks", "--rows-only", str(options.data)]
    failed = [name for name in options.names or known if subprocess.call([*command, name])]
    if failed:
        sys.exit(f"These benchmarks failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
