"""Patient fits. No package does this job, so the peer is gradient boosting on our simulations.

The peer gives a site and a severity, with no region, no test and no predictions.
"""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks.accuracy_patients import counted, simulated
from benchmarks.harness import Row, command, peak_memory, timed
from semory.files.material.source import Source
from semory.files.patients.records import KINDS
from semory.studies.lesions.run import lesion_study
from semory.studies.patients.fitting import fit
from semory.studies.patients.simulating import settings_for, simulations

EXAMPLE = Path(__file__).parents[1] / "examples" / "patients.csv"


def boosted(known, shares):
    known = known.lesions.filter(known.single)
    inputs = known.select(KINDS).to_numpy()
    site = HistGradientBoostingClassifier().fit(inputs, known["site"].to_numpy())
    severity = HistGradientBoostingRegressor().fit(inputs, known["severity"].to_numpy())
    return site.predict(shares), severity.predict(shares)


def compared(known, counts):
    seconds, result = timed(lambda: fit(counts))
    peer, (sites, _) = timed(lambda: boosted(known, counts.to_numpy() / known.items))
    ours = result.table["site"].to_numpy()
    assert np.mean((ours == sites)[ours != "none"]) > 0.6
    size, memory = f"{len(counts):,} patients", peak_memory(lambda: fit(counts))
    return Row("Patient fits", size, seconds, ("gradient boosting", peer), memory=memory)


def published(series):
    name, size = "`semory fit`, whole process", "16 published patients"
    yield Row(name, f"{size}, cached", command("fit", series, runs=3)[0])
    yield Row(name, f"{size}, not cached", command("fit", series, SEMORY_CACHE=os.devnull)[0])


def rows(data):
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SEMORY_CACHE=folder):
        known = simulations(Source(), settings_for(), 0)
        counts = counted(*simulated("clinical", 5, 1))
        for size in (100, 10_000):
            yield compared(known, counts.sample(size, with_replacement=True, seed=0))
        if data:
            yield from published(Path(data) / "patients" / "case-series.csv")
        study = Path(folder) / "study"
        lesion_study(tasks=[], repeats=1_000, out=study)
        yield Row(
            "Patient fits from a study",
            "5 patients, 6.7M trials",
            timed(lambda: fit(EXAMPLE, study))[0],
        )
