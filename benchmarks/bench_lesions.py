"""Lesion studies, large material, reading pictures and writing reports."""

import tempfile
import time
from pathlib import Path

import numpy as np
from hopfieldkit import PerceptronHopfieldNetwork
from PIL import Image, ImageOps

import semory
from benchmarks import attractor_peers as plain
from benchmarks.harness import Row, command, peak_memory, timed
from semory.files.pictures.grids import read_pictures
from semory.report.lesion_study import page

SEVERITIES = np.round(np.linspace(0.07, 0.7, 10), 2).tolist()
DESIGN = {"severities": SEVERITIES, "networks": 10, "repeats": 100}
SIZE = "3 x 10 x 10 x 100 x 28"


def rows(data):
    with tempfile.TemporaryDirectory() as scratch:
        yield from _study(Path(scratch))
        yield from _large(Path(scratch))
        yield _photographs(Path(scratch))


def _study(folder):
    def naming(workers):
        return semory.lesion_study(**DESIGN, tasks="naming", workers=workers)

    (one, alone), (two, results) = (timed(lambda w=w: naming(w), 2, 6) for w in (1, 2))
    assert alone.table.equals(results.table)
    glued, right = _glued(results.model)
    ours = results.table.filter(measure="exemplar")["mean"].mean()
    assert abs(ours - right) < 0.2, (ours, right)
    peer = "scikit-learn and hopfieldkit", glued
    yield Row("Naming study", SIZE, two, peer, must="15 s, 20x")
    yield Row("Naming study, two cores", SIZE, two, ("one core", one), must="1.7x")
    design = DESIGN | {"tasks": "naming", "damages": _own_cut}
    seconds, own = timed(lambda: semory.lesion_study(**design), 2, 6)
    assert abs(own.table.filter(measure="exemplar")["mean"].mean() - ours) < 0.01
    yield Row("Naming study, a user's damage", SIZE, seconds, peer)
    options = ["--severity", ",".join(map(str, SEVERITIES)), "--repeats", "100"]
    seconds, peak = command("lesion", *options, "--out", folder / "study")
    yield Row("`semory lesion`, every task", SIZE, seconds, memory=peak, must="15 s")
    seconds, peak = command("replicate", "--out", folder / "replication")
    yield Row("`semory replicate`", "", seconds, memory=peak, must="20 s")
    whole = semory.lesion_study()
    yield Row("Write a study's report", "6 figures", timed(lambda: page(whole), 2)[0])


def _own_cut(weights, severity, rng):
    return weights * (rng.random(weights.shape) >= severity)


def _glued(model):
    """One network's training and one lesion in each cell, scaled up. And the share named right.

    hopfieldkit's weights are symmetric and scikit-learn's outputs linear, so the model is a cousin.
    """
    random, patterns = np.random.default_rng(0), model.semantics.patterns.astype(float)
    inputs, classes = model.items.inputs, model.semantics.class_vectors.repeat(7, axis=0)
    epochs, began = plain.until_right(inputs, patterns, 0.01), time.perf_counter()
    pathway = plain.perceptron(inputs, patterns, epochs, 0.01)
    memory = PerceptronHopfieldNetwork(100, kappa=1).fit(patterns, seed=0)
    intact, right, trained = [*pathway.coefs_, memory.weights], [], time.perf_counter()
    for site in range(3):
        for severity in SEVERITIES:
            weights = list(intact)
            weights[site] = intact[site] * (random.random(intact[site].shape) >= severity)
            *pathway.coefs_, memory.weights = weights
            cues = np.where(pathway.predict(inputs) > 0, 1, -1)
            states = np.array([memory.recall(cue, max_steps=50, seed=0) for cue in cues])
            overlaps = states @ patterns.T
            own, second = overlaps.diagonal(), np.sort(overlaps)[:, -2]
            right += list(
                (own > second + 5) & (own > np.maximum(80, (states * classes).sum(axis=1)))
            )
    each_network = trained - began + DESIGN["repeats"] * (time.perf_counter() - trained)
    return DESIGN["networks"] * each_network, np.mean(right)


def _large(folder):
    options = ["--concepts", "20,50", "--units", "2000", "--out", folder / "model"]
    seconds, peak = command("train", *options)
    yield Row("`semory train`", "1,000 x 2,000 units", seconds, memory=peak, must="60 s, 4 GB")
    for number, (pixels, label) in enumerate(zip(*plain.fashion(10_000), strict=True)):
        category = "accessories" if label in (5, 7, 8, 9) else "garments"
        path = folder / "fashion" / category / str(label) / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - pixels).save(path)
    seconds, peak = command("train", folder / "fashion", "--out", folder / "model")
    yield Row("`semory train`", "10,000 pictures", seconds, memory=peak, must="60 s, 4 GB")
    yield _reading("10,000 PNGs of 28 x 28", sorted(folder.glob("fashion/*/*/*")))


def _photographs(folder):
    paths = [folder / f"{number}.jpg" for number in range(32)]
    for path, pixels in zip(paths, plain.fashion(32)[0], strict=True):
        Image.fromarray(255 - pixels).resize((4_000, 3_000)).convert("RGB").save(path)
    return _reading("32 JPEGs of 12 megapixels", paths)


def _reading(size, paths):
    def pillow(path):
        with Image.open(path) as image:
            grey = ImageOps.exif_transpose(image).convert("L")
        drawing = grey.crop(grey.point(lambda level: level < 250).getbbox())
        return np.asarray(ImageOps.pad(drawing, (48, 48), Image.Resampling.LANCZOS, color=255))

    ours, grids = timed(lambda: read_pictures(paths), 1)
    theirs, others = timed(lambda: np.array([pillow(path) for path in paths]), 1)
    assert np.abs(grids[:, 1:-1, 1:-1] - others.astype(int)).mean() < 10
    peak = peak_memory(lambda: read_pictures(paths))
    return Row("Read pictures", size, ours, ("Pillow", theirs), memory=peak)
