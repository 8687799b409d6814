"""Pretrained vision models, from the Hugging Face hub or a folder, as encoders of pictures.

Only settings and safetensors weights are fetched, so no code from the hub can run.
"""

import contextlib
import functools
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from semory.attractor.encoder import BUILT_IN, Encoder
from semory.core.arrays import Array
from semory.core.errors import InputError, listing, require, suggestion
from semory.core.progress import progress
from semory.files.pictures.embedding_cache import EmbeddingCache, key_of
from semory.files.pictures.formats import Picture
from semory.files.pictures.grids import read_each, read_in_colour

RECOMMENDED = "facebook/dinov2-small"

_FILES = ("config.json", "*processor_config.json", "model*.safetensors*")
_BATCH = 16


def find_model(name: str) -> Encoder:
    """The model in a folder or on the hub, as it is now or, given `NAME@REVISION`, was then."""
    if (folder := Path(name).expanduser()).is_dir():
        return Encoder(str(folder.resolve()), _digest(folder))
    if name.count("/") != 1 or name.startswith((".", "/", "~")):
        raise InputError(
            f"The encoder {name!r} is neither a folder nor a model's name on the Hugging Face hub."
            + suggestion(name, (*BUILT_IN, RECOMMENDED))
        )
    model, _, revision = name.partition("@")
    with _hub(name) as hub:  # Offline, the hub's library answers from its cache.
        settings = hub.hf_hub_download(model, "config.json", revision=revision or None)
    return Encoder(model, Path(settings).parent.name)


def pinned(encoder: Encoder) -> str | None:
    """The name by which `find_model` finds this very revision, if it is from the hub."""
    from_hub = encoder.pretrained and not Path(encoder.name).anchor
    return f"{encoder.name}@{encoder.revision}" if from_hub else None


def embed(encoder: Encoder, pictures: Sequence[Picture]) -> Array:
    """A row for each picture. The model is loaded only if the cache lacks one of them."""

    def keyed(picture: Picture) -> tuple[bytes, Image.Image]:
        image = read_in_colour(picture)
        return key_of(image, encoder.revision), image

    cache, images, rows = EmbeddingCache(), read_each(keyed, pictures), list[Array]()
    with progress("Encoding") as step:
        while batch := list(itertools.islice(images, _BATCH)):
            known = cache.get([key for key, _ in batch])
            if new := {key: image for key, image in batch if key not in known}:
                encoded = dict(zip(new, _encode(encoder, list(new.values())), strict=True))
                cache.put(encoded)
                known |= encoded
            rows += [known[key] for key, _ in batch]
            step(len(rows), len(pictures))
    return np.array(rows, np.float32)


def _encode(encoder: Encoder, images: list[Image.Image]) -> Array:
    """The last layer's mean over the picture, after a transformer's first token."""
    torch, (processor, model) = require("torch", "vision"), _loaded(encoder)
    with torch.inference_mode():
        pixels = processor(images=images, return_tensors="pt")["pixel_values"]
        last = model(pixel_values=pixels.to(model.device)).last_hidden_state
        parts = [last.mean((2, 3))] if last.ndim == 4 else [last[:, 0], last[:, 1:].mean(1)]
        return np.asarray(torch.cat(parts, 1).cpu().numpy())


@functools.lru_cache(maxsize=1)
def _loaded(encoder: Encoder) -> tuple[Any, Any]:
    """The model's own preparation of pictures, and the model, on a GPU if torch has one."""
    torch, transformers = require("torch", "vision"), require("transformers", "vision")
    folder, safe = _folder(encoder), {"trust_remote_code": False, "local_files_only": True}
    if not any(folder.glob("*processor_config.json")):
        raise _unusable(encoder.name, "It has no preprocessor_config.json for pictures.")
    try:
        with _quiet(transformers.logging):
            processor = transformers.AutoImageProcessor.from_pretrained(folder, **safe)
            model, report = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safe
            )
    except Exception as error:  # Each of the libraries below has errors of its own.
        reason = str(error).strip().partition("\n")[0]
        raise _unusable(encoder.name, reason) from error
    model = getattr(model, "vision_model", model)  # Models like CLIP have a half for text.
    if model.main_input_name != "pixel_values":
        raise _unusable(encoder.name, "It does not take pictures.")
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise _unusable(encoder.name, f"It lacks the weights {listing(missing, 2)}.")
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return processor, model.to(device).eval()


def _folder(encoder: Encoder) -> Path:
    """Where the encoder's files are, as they were when its revision was recorded."""
    folder = Path(encoder.name)
    if not folder.anchor:
        return _downloaded(encoder)
    if not folder.is_dir() or _digest(folder) != encoder.revision:
        raise InputError(
            f"The model was trained with the encoder in {folder}, which has since changed or "
            "moved. Put it back, or train again."
        )
    return folder


def _downloaded(encoder: Encoder) -> Path:
    """The hub's local copy of a revision, which is fetched if it is not yet whole."""
    with _hub(encoder.name) as hub:
        fetch = functools.partial(
            hub.snapshot_download, encoder.name, revision=encoder.revision, allow_patterns=[*_FILES]
        )
        with contextlib.suppress(OSError):
            folder = Path(fetch(local_files_only=True))
            if all(any(folder.glob(pattern)) for pattern in _FILES):
                return folder
        return Path(fetch())


@contextlib.contextmanager
def _hub(name: str) -> Iterator[Any]:
    """The hub's library, with its errors turned into advice."""
    hub = require("huggingface_hub", "vision")
    try:
        yield hub
    except Exception as error:  # The hub's errors share no root with those of its HTTP client.
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, hub.errors.HFValidationError):
            raise InputError(
                f"There is no folder {name}, and the Hugging Face hub offers no model of that "
                f"name. Check the spelling, or try {RECOMMENDED}. For a private model, first "
                "run: hf auth login"
            ) from error
        raise InputError(
            f"Cannot download {name} from the Hugging Face hub ({type(error).__name__}). Check the "
            "network, or give the encoder as a folder that holds the model. The encoder edges "
            "needs no download."
        ) from error


def _digest(folder: Path) -> str:
    paths = sorted(path for pattern in _FILES for path in folder.glob(pattern))
    if not any(path.suffix == ".safetensors" for path in paths):
        raise _unusable(str(folder), "It has no model.safetensors.")
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _unusable(name: str, reason: str) -> InputError:
    return InputError(
        f"{name} cannot be the encoder. {reason} An encoder is a vision model that transformers "
        f"loads from safetensors without code of its own, such as {RECOMMENDED}."
    )


@contextlib.contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Hold back the report of weights that go unused, as a classifier's last layer always does."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
