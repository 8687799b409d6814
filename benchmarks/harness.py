"""What every benchmark shares.

A module `bench_NAME.py` has `rows(data)`, which takes the folder of public data and yields a `Row`
for each job and size. It asserts that the results agree before it compares times.
"""

import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Row:
    """One job at one size. Times are in seconds."""

    job: str
    size: str
    ours: float
    peer: tuple[str, float] | None = None
    """The fastest package's name and time."""
    plain: float | None = None
    """The time of plain NumPy or SciPy."""
    memory: float | None = None
    """Our peak, in megabytes."""
    must: str = ""
    """The target in words, such as '2x SciPy'."""


def timed(job, repeats=5, budget=3.0):
    """The best time of a few runs after a warm-up, within a budget of seconds, and the result."""
    times, began = [], time.perf_counter()
    while len(times) < 2 or (len(times) <= repeats and time.perf_counter() - began < budget):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times[1:]), result


def peak_memory(job):
    """The most megabytes that this process holds while it runs a job, sampled each millisecond."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch():
        while not done.wait(0.001):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        job()
    finally:
        done.set()
        watcher.join()
    return max(samples) / 1e6


def process(script, *arguments, **environment):
    """A fresh Python process's seconds and peak megabytes. The peak needs Linux."""
    peak = "\nprint(next(s for s in open('/proc/self/status') if 'VmHWM' in s).split()[1])"
    line = [sys.executable, "-W", "ignore", "-c", script + peak, *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(line, env=os.environ | environment, capture_output=True, check=True)
    return time.perf_counter() - began, int(done.stdout.split()[-1]) / 1e3


def command(*words, runs=1, **environment):
    """The least seconds and peak megabytes of a `semory` command, as a whole process."""
    script = "import sys, semory.cli; assert semory.cli.main() == 0"
    return min(process(script, *words, **environment) for _ in range(runs))
