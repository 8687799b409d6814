"""Pretrained encoders. The tests marked `vision` need the extra, and download DINOv2."""

import json
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

import semory
from semory.attractor.encoder import Encoder
from semory.core.errors import InputError, Notice, SemoryError
from semory.files.pictures import vision_models
from semory.files.pictures.folders import BUNDLED
from semory.files.pictures.grids import read_in_colour
from semory.files.pictures.vision_models import RECOMMENDED, embed, find_model

PICTURES = list(semory.bundled_pictures().values())


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMORY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings.sqlite"


@pytest.fixture
def encoded(monkeypatch):
    """Put thumbnails in the place of a model's embeddings, and list the pictures that it gets."""
    shown = []

    def thumbnails(encoder, images):
        shown.extend(images)
        return np.array([np.ravel(image.resize((6, 6))) for image in images], np.float32)

    monkeypatch.setattr(vision_models, "_encode", thumbnails)
    return shown


@pytest.fixture
def split(tmp_path):
    for concept in ("animals/fish", "furniture/chair", "instruments/guitar"):
        for number, path in enumerate(sorted((BUNDLED / concept).iterdir())):
            folder = tmp_path / "pictures" / ("train" if number else "test") / concept
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder)
    return tmp_path / "pictures"


def test_each_picture_is_encoded_once_whatever_it_is_called(encoded):
    first = embed(Encoder("a/b", "1"), [*PICTURES[:20], PICTURES[0]])
    again = embed(Encoder("a/b", "1"), [path.read_bytes() for path in PICTURES[:20]])
    assert len(encoded) == 20
    assert (again == first[:20]).all()
    embed(Encoder("a/b", "2"), PICTURES[:1])
    assert len(encoded) == 21


def test_a_damaged_cache_costs_only_time(encoded, cache):
    before = embed(Encoder("a/b", "1"), PICTURES[:3])
    cache.write_bytes(b"no database" * 100)
    with pytest.warns(Notice, match="SEMORY_CACHE"):
        assert (embed(Encoder("a/b", "1"), PICTURES[:3]) == before).all()


def test_a_study_finds_its_encoder_folder_from_anywhere(encoded, split, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "model.safetensors").write_bytes(b"weights")
    monkeypatch.chdir(tmp_path)
    small = {"networks": 2, "repeats": 2, "severities": 0.5, "tasks": "naming"}
    first, count = semory.lesion_study(split, encoder="mine", out="study", **small), len(encoded)
    monkeypatch.chdir(split)
    assert semory.lesion_study(tmp_path / "study" / "study.toml").table.equals(first.table)
    assert len(encoded) == count


def test_a_study_is_rerun_with_the_revision_that_it_had(encoded, split, tmp_path, monkeypatch):
    latest, asked = ["first"], []

    def download(name, file, revision):
        asked.append(revision or latest[0])
        return f"{name}/{asked[-1]}/{file}"

    monkeypatch.setattr(vision_models, "require", lambda *_: Mock(hf_hub_download=download))
    small = {"networks": 2, "repeats": 2, "severities": 0.5, "tasks": "naming"}
    for _ in range(2):
        semory.lesion_study(split, encoder="a/b", out=tmp_path / "study", **small)
    latest[0] = "second"
    semory.lesion_study(tmp_path / "study" / "study.toml", out=tmp_path / "study")
    assert set(asked) == {"first"}


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(SemoryError, match=r"\[vision\]"):
        semory.train(encoder=RECOMMENDED)


def test_pickled_weights_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="safetensors"):
        semory.train(encoder=tmp_path)


@pytest.mark.vision
def test_the_real_model_names_unseen_drawings_and_not_noise(run, split, tmp_path):
    path = tmp_path / "model.semory"
    assert run("train", split, "--encoder", RECOMMENDED, "--out", path)[0] == 0
    model = semory.load(path)
    assert model.accuracy["held-out"] == 1
    assert model.perception.front.name == RECOMMENDED
    assert len(model.perception.front.revision) == 40
    assert set(semory.name(model, split / "test").table["kind"]) == {"correct"}
    noise = list(np.random.default_rng(0).integers(0, 256, (3, 100, 100, 3), np.uint8))
    assert set(semory.name(model, noise).table["level"]) == {"none"}


@pytest.mark.vision
def test_embeddings_are_those_of_the_library_and_see_colour():
    from transformers import AutoImageProcessor, AutoModel

    red, blue = (Image.new("RGB", (90, 60), "black") for _ in range(2))
    red.paste("red", (20, 20, 60, 50))
    blue.paste("blue", (20, 20, 60, 50))
    inputs = AutoImageProcessor.from_pretrained(RECOMMENDED)(images=red, return_tensors="pt")
    theirs = AutoModel.from_pretrained(RECOMMENDED)(**inputs).pooler_output[0].detach().numpy()
    ours = embed(find_model(RECOMMENDED), [red, blue])
    assert ours[0, :384] == pytest.approx(theirs, abs=1e-3)
    assert np.abs(ours[0] - ours[1]).max() > 1


@pytest.fixture
def own_model(tmp_path):
    from transformers import ResNetConfig, ResNetModel

    folder = tmp_path / "own"
    ResNetModel(ResNetConfig(hidden_sizes=[8, 16], depths=[1, 1])).save_pretrained(folder)
    preparation = {"image_processor_type": "ConvNextImageProcessor", "size": 32}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation))
    return folder


@pytest.mark.vision
def test_a_folder_serves_until_it_changes(own_model):
    encoder = find_model(str(own_model))
    assert embed(encoder, PICTURES[:2]).shape == (2, 16)
    vision_models._loaded.cache_clear()
    (own_model / "config.json").write_text("{}")
    with pytest.raises(InputError, match="changed or moved"):
        embed(encoder, PICTURES[2:3])


@pytest.mark.vision
def test_a_models_own_code_is_never_run(own_model, tmp_path):
    (own_model / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (own_model / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError, match="without code of its own"):
        embed(find_model(str(own_model)), PICTURES[:1])
    assert not (tmp_path / "ran").exists()


@pytest.mark.vision
@pytest.mark.parametrize(("status", "advice"), [(404, "spelling"), (None, "network")])
def test_a_failed_download_says_what_to_do(monkeypatch, status, advice):
    def refuse(*_, **__):
        error = OSError()
        error.response = type("Response", (), {"status_code": status})
        raise error

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(InputError, match=advice):
        find_model("nobody/nothing")


@pytest.mark.vision
def test_heic_is_read():
    """The file is a red square on blue."""
    pixels = np.asarray(read_in_colour(Path(__file__).with_name("square.heic")))
    assert pixels[[2, 32], [2, 32]].argmax(axis=1).tolist() == [2, 0]
