"""The models that the page offers."""

import functools
import importlib.util
from pathlib import Path
from typing import NamedTuple

import numpy as np

import semory
from semory.files.pictures.vision_models import RECOMMENDED


class Offer(NamedTuple):
    """A model with the words that describe it."""

    title: str
    model: semory.AttractorModel
    unseen: float
    """The share of other drawings of its concepts that it names when intact."""


@functools.cache
def offers(encoder: str | None) -> dict[str, Offer]:
    """The models by name. All but the paper's see pictures through the encoder."""
    encoder = encoder or _at_hand()
    seeing, clinical = (semory.train(encoder=encoder, preset=p) for p in ("paper", "clinical"))
    kind = "edges" if encoder == "edges" else "pretrained"
    return {
        "paper": Offer("From the paper", paper_model(), _unseen(paper_model())),
        "encoder": Offer(f"With an encoder ({kind})", seeing, seeing.accuracy["held-out"]),
        "clinical": Offer("Clinical, with more tasks", clinical, clinical.accuracy["held-out"]),
    }


@functools.cache
def paper_model() -> semory.AttractorModel:
    """The paper's model, whose pathway learns the pixels of one picture of each concept."""
    return semory.train(held_out=False, learn="one", tuning=False)


def _unseen(model: semory.AttractorModel) -> float:
    others = {n: p for n, p in semory.bundled_pictures().items() if n not in model.items.names}
    named = semory.name(model, list(others.values()), [name.split("/")[1] for name in others])
    return float(np.mean(named.table["kind"].to_numpy() == "correct"))


def _at_hand() -> str:
    """The recommended vision model's folder if this computer has it, so nothing is downloaded."""
    if all(map(importlib.util.find_spec, ("torch", "transformers", "huggingface_hub"))):
        hub = importlib.import_module("huggingface_hub")
        if isinstance(weights := hub.try_to_load_from_cache(RECOMMENDED, "model.safetensors"), str):
            return str(Path(weights).parent)
    return "edges"
