"""Patient fits. No package does this job, so the peer is gradient boosting on our simulations.

The peer gives a site and a severity, with no region and no test.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks.accuracy_patients import counted, patients
from benchmarks.harness import Row, command, peak_memory, timed
from semory.files.patients import read_patients
from semory.studies.lesions.run import lesion_study
from semory.studies.patients import simulations
from semory.studies.patients.fitting import fit, fitted

EXAMPLE = Path(__file__).parents[1] / "examples" / "patients.csv"


def boosted(simulated, counts):
    sites = np.array([site for site, _ in simulated.curves])[simulated.curve]
    site = HistGradientBoostingClassifier().fit(simulated.counts, sites)
    severity = HistGradientBoostingRegressor().fit(simulated.counts, simulated.severity)
    return site.predict(counts), severity.predict(counts)


def compared(simulated, counts):
    def ours():
        return fitted(read_patients(counts), simulated, 0).table

    seconds, table = timed(ours)
    peer, (sites, severities) = timed(lambda: boosted(simulated, counts.to_numpy()))
    assert np.mean(table["site"].to_numpy() == sites) > 0.75
    assert np.abs(table["severity"].to_numpy() - severities).mean() < 0.07
    size, memory = f"{len(counts):,} patients", peak_memory(ours)
    return Row("Patient fits", size, seconds, ("gradient boosting", peer), memory=memory)


def rows(data):
    counts, simulated = counted(patients("all", 1, networks=8)[1]), simulations.bundled(0)
    for size in (100, 10_000):
        yield compared(simulated, counts.sample(size, with_replacement=True, seed=0))
    yield Row(
        "`semory fit`, whole process",
        "5 patients, bundled model",
        command("fit", EXAMPLE, runs=2)[0],
    )
    with tempfile.TemporaryDirectory() as folder:
        lesion_study(tasks=[], repeats=1_000, out=folder)
        size = "5 patients, 6.7M trials"
        yield Row(
            "`semory fit --study`, whole process",
            size,
            command("fit", EXAMPLE, "--study", folder, runs=2)[0],
        )
        yield Row("Patient fits from a study", size, timed(lambda: fit(EXAMPLE, folder))[0])
