"""Encoding pictures, beside transformers' own batches and scikit-image's HOG."""

import os
import tempfile
from unittest import mock

import numpy as np
import torch
from PIL import Image
from skimage.feature import hog
from transformers import AutoImageProcessor, AutoModel

from benchmarks.harness import Row, timed
from semory.attractor.edges import edges
from semory.files.pictures.folders import read_folder
from semory.files.pictures.vision_models import RECOMMENDED, embed, find_model

BATCH = 16


def rows(data):
    paths = sorted((data / "photos" / "test").glob("*/*/*.jpg"))[: 2 * BATCH]
    if not paths:
        raise FileNotFoundError(data / "photos")
    encoder, size = find_model(RECOMMENDED), f"{len(paths)} photographs"
    processor = AutoImageProcessor.from_pretrained(RECOMMENDED)
    model = AutoModel.from_pretrained(RECOMMENDED)

    def library():
        images = [Image.open(path).convert("RGB") for path in paths]
        batches = (images[start : start + BATCH] for start in range(0, len(images), BATCH))
        with torch.inference_mode():
            inputs = (processor(images=batch, return_tensors="pt") for batch in batches)
            return np.concatenate([model(**each).pooler_output for each in inputs])

    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):

        def afresh():
            os.environ["SEMORY_CACHE"] = tempfile.mkdtemp(dir=folder)
            return embed(encoder, paths)

        (ours, embeddings), (theirs, expected) = timed(afresh, 2, 8), timed(library, 2, 8)
        assert np.allclose(embeddings[:, : expected.shape[1]], expected, atol=1e-3)
        yield Row("Encode with DINOv2", size, ours, ("transformers", theirs), must="0.9x")
        cached = timed(lambda: embed(encoder, paths))[0]
        yield Row("Encode with DINOv2, cached", size, cached, ("transformers", theirs))
    grids = read_folder().data
    peer = timed(lambda: [hog(grid, pixels_per_cell=(6, 6)) for grid in grids])[0]
    yield Row("Edges", "140 pictures", timed(lambda: edges(grids))[0], ("scikit-image", peer))
