"""Naming pictures that were never shown: python -m benchmarks.accuracy_pictures DATA.

Every model is trained as `semory train` trains it, so it may answer `none`. Logistic regression
gets the same rows, as standard scores or as they are, whichever serves it better on the test.
"""

import argparse
import io
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, ImageDraw
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import semory
from semory.attractor.hierarchy import Hierarchy
from semory.attractor.perception import encoded, perceive
from semory.attractor.training import train
from semory.files.pictures.encoders import read_for
from semory.files.pictures.vision_models import RECOMMENDED

FOLDS, GROUPS = 5, 4


def trained(material, criterion=None):
    return train(material, semory.Settings(tuning=True, criterion=criterion), held_out=False)


def named(model, data):
    """The concept that each item is called, or -1."""
    nodes = model.trials(inputs=perceive(model.perception, data)).named[0]
    return np.where(nodes < len(model.concepts), nodes, -1)


def regression(learnt, test):
    rows, new = (encoded(each.encoder, each.data) for each in (learnt, test))
    peers = (
        LogisticRegression(C=30 if rows.std() < 0.1 else 1, max_iter=300),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)),
    )
    return [peer.fit(rows, learnt.concepts).score(new, test.concepts) for peer in peers]


def as_vectors(material):
    return replace(material, kind="vectors", encoder=semory.Source().read().encoder, foils=None)


def folds(material):
    """Each fold tests one of every concept's five drawings."""
    fold = np.arange(len(material.names)) % FOLDS
    parts = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(FOLDS)]
    return [(material.subset(learnt), material.subset(test)) for learnt, test in parts]


def never_learnt(learnt, test, criterion):
    """Without each quarter of the concepts: the share of its pictures that get a name."""
    shares, tree = [], learnt.hierarchy
    for group in range(GROUPS):
        kept = np.flatnonzero(np.arange(len(tree.concepts)) % GROUPS != group)
        names, *levels = (tuple(tier[c] for c in kept) for tier in (tree.concepts, *tree.levels))
        part = learnt.subset(np.flatnonzero(np.isin(learnt.concepts, kept)))
        places = np.searchsorted(kept, part.concepts)
        part = replace(part, hierarchy=Hierarchy(names, tuple(levels)), concepts=places)
        strange = test.data[~np.isin(test.concepts, kept)]
        shares.append(np.mean(named(trained(part, criterion), strange) >= 0))
    return np.mean(shares)


def unseen(pairs, criterion=None):
    models = [trained(learnt, criterion) for learnt, _ in pairs]
    said = [named(model, test.data) for model, (_, test) in zip(models, pairs, strict=True)]
    said, shown = np.concatenate(said), np.concatenate([test.concepts for _, test in pairs])
    return models, {
        "correct": np.mean(said == shown),
        "no name": np.mean(said < 0),
        "never learnt, named": np.mean([never_learnt(*pair, criterion) for pair in pairs]),
    }


def sheet(rng, drawing=None):
    """A phone's JPEG of tinted, grainy paper under sloping light that falls off at the corners."""
    page = Image.new("L", (600, 800), 255)
    if drawing:
        side = int(rng.integers(200, 400))
        place = tuple(rng.integers(60, np.array(page.size) - side - 60).tolist())
        page.paste(Image.open(drawing).resize((side, side), Image.Resampling.BICUBIC), place)
    y, x = np.mgrid[-1:1:800j, -1:1:600j]
    across, down = rng.uniform(-0.1, 0.1, 2)
    light = rng.uniform(0.7, 0.85) + across * x + down * y - rng.uniform(0, 0.06) * (x * x + y * y)
    lit = (np.asarray(page) * light)[..., None] * [1, 0.97, rng.uniform(0.85, 1)]
    lit += rng.normal(0, rng.uniform(2, 8), lit.shape)
    content = io.BytesIO()
    Image.fromarray(lit.clip(0, 255).astype(np.uint8)).save(content, "JPEG", quality=85)
    return content.getvalue()


def nothings(rng, drawings):
    """Pictures of nothing, by kind. Models learn from other noise and other scribbles."""

    def scribble():
        page = Image.new("L", (200, 200), 255)
        ImageDraw.Draw(page).line(rng.integers(10, 190, 40).tolist(), fill=0, width=3)
        return page

    def shuffled():
        pixels = np.asarray(Image.open(drawings[rng.integers(len(drawings))]))
        return rng.permutation(pixels.ravel()).reshape(pixels.shape)

    noises = (
        lambda: rng.integers(0, 256, (50, 50), np.uint8),
        lambda: rng.integers(0, 256, (224, 224, 3), np.uint8),
        lambda: rng.normal(128, 40, (200, 200)).clip(0, 255).astype(np.uint8),
        lambda: np.uint8(255) * (rng.random((100, 100)) > 0.1),
        shuffled,
    )
    return {
        "noise": [noise() for noise in noises for _ in range(6)],
        "blank": [sheet(rng) for _ in range(9)] + [Image.new("L", (99, 99), 255)],
        "scribble": [scribble() for _ in range(10)],
    }


def share_named(models, encoder, pictures):
    """A picture that is refused as blank gets no name."""
    count = 0
    for picture in pictures:
        try:
            data = read_for(encoder, [picture])
        except semory.InputError:
            continue
        count += np.mean([named(model, data)[0] >= 0 for model in models])
    return count / len(pictures)


def rows(encoder, data):
    rng, drawings = np.random.default_rng(0), list(semory.bundled_pictures().values())
    bundled = semory.Source(encoder=encoder).read()
    photos = semory.Source(data / "photos", encoder=encoder).read()
    tests = {"drawings": folds(bundled), "photos": [(photos, photos.unseen["held-out"])]}
    for name, pairs in tests.items():
        models, scores = unseen(pairs)
        peer = np.mean([regression(*pair) for pair in pairs], axis=0).max()
        nothing = nothings(np.random.default_rng(1), drawings).items()
        scores |= {f"{kind}, named": share_named(models, bundled.encoder, p) for kind, p in nothing}
        if name == "drawings":
            paper = read_for(bundled.encoder, [sheet(rng, path) for path in drawings])
            said = [named(model, paper[k::FOLDS]) for k, model in enumerate(models)]
            scores["on paper"] = np.mean(np.stack(said, axis=1).ravel() == bundled.concepts)
            scores["learnt, on paper"] = np.mean(named(trained(bundled), paper) == bundled.concepts)
        yield {"test": name, "input": encoder, "regression": peer} | scores
        if bundled.encoder.pretrained:
            vectors = [tuple(map(as_vectors, pair)) for pair in pairs]
            yield {"test": name, "input": "as vectors", "regression": peer} | unseen(vectors)[1]
            yield {"test": name, "input": "criterion 0.4"} | unseen(pairs, 0.4)[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--encoders", nargs="+", default=["pixels", "edges", RECOMMENDED])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    table = pl.DataFrame([row for each in options.encoders for row in rows(each, options.data)])
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=1, tbl_width_chars=160):
        print(table.with_columns(pl.col(pl.Float64) * 100))


if __name__ == "__main__":
    main()
