import copy
import errno
import json
import pkgutil
import random
import signal
import subprocess
import sys
import zipfile
from dataclasses import fields, replace

import numpy as np
import pytest

from semory.core.errors import InputError
from semory.files.saved import archive, load, records, save, schema, upgrades
from semory.multichannel.network import Network

FACTS = "is(null, NA), is(nan, 007) = 0.5, thinks(bob, dog(rex)), met(al, bo, place=park)"
SEEDS = range(300)
NETWORK = Network.from_facts(FACTS)


@pytest.fixture
def path(tmp_path):
    save(NETWORK, tmp_path / "network")
    return tmp_path / "network"


def rewritten(path, change, sign=True):
    """A copy of a file whose manifest is changed, with a checksum to match."""
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_name("other"), "w") as new:
        manifest = json.loads(old.read("semory.json"))
        for name in old.namelist()[:-1]:
            new.writestr(name, old.read(name))
        checksum = manifest.pop("checksum")
        change(manifest)
        manifest["checksum"] = archive._checksum(manifest, new) if sign else checksum
        new.writestr("semory.json", json.dumps(manifest))
    return path.with_name("other")


def test_a_network_comes_back_with_its_names_as_they_were(path):
    assert list(load(path).facts()) == list(NETWORK.facts())
    assert {"null", "NA", "nan", "007"} <= set(load(path).nodes.text)


def test_saving_again_gives_the_same_bytes_and_numpy_can_read_them(path):
    before = path.read_bytes()
    save(load(path), path)
    assert path.read_bytes() == before
    with np.load(path, allow_pickle=False) as arrays:
        assert any(np.array_equal(arrays[name], NETWORK.graph.start) for name in arrays)


def test_a_file_cut_short_anywhere_is_refused(path):
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"damaged|not a file that Semory saved"):
            load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            assert list(load(path).facts()) == list(NETWORK.facts())
        except InputError:
            refused += 1
    assert refused > len(whole) / 6


def test_an_edited_or_newer_manifest_is_refused(path):
    with pytest.raises(InputError, match="checksum"):
        load(rewritten(path, lambda manifest: manifest.update(version="9"), sign=False))
    with pytest.raises(InputError, match=r"newer format, 99.*upgrade"):
        load(rewritten(path, lambda manifest: manifest.update(format=99), sign=False))
    with pytest.raises(InputError, match=r"holds a 'os\.system'"):
        load(rewritten(path, lambda manifest: manifest["content"].update(kind="os.system")))


@pytest.mark.parametrize("kind", schema.KINDS.values(), ids=schema.KINDS)
def test_the_schema_names_every_field_of_its_class(kind):
    cls = pkgutil.resolve_name(f"semory.{kind.place}")
    assert kind.place == f"{cls.__module__.removeprefix('semory.')}:{cls.__name__}"
    saved = {each.name for each in fields(cls) if each.init and each.metadata.get("saved", True)}
    assert set(kind.attributes.values()) == saved


def test_a_field_may_have_another_name_in_the_file(path, monkeypatch):
    names = schema.KINDS["multichannel.names"]
    monkeypatch.setitem(schema.KINDS, "multichannel.names", names._replace(fields="words=text"))
    save(NETWORK, path)
    assert b'"words"' in path.read_bytes()
    assert list(load(path).facts()) == list(NETWORK.facts())


def test_each_format_takes_every_later_step(monkeypatch):
    steps = {n: {"inner": lambda old, n=n: {"steps": (*old["steps"], n)}} for n in (1, 2, 3)}
    monkeypatch.setattr(upgrades, "STEPS", steps)
    monkeypatch.setattr(upgrades, "FORMAT", 4)
    content = records.Record("outer", {"parts": (records.Record("inner", {"steps": ()}),)})
    taken = [upgrades.upgraded(n, content).fields["parts"][0].fields["steps"] for n in (1, 3, 4)]
    assert taken == [(1, 2, 3), (3,), ()]


def test_an_index_out_of_range_is_refused(path):
    save(replace(NETWORK, graph=replace(NETWORK.graph, other=NETWORK.graph.other + 99)), path)
    with pytest.raises(InputError, match="out of range"):
        load(path)


def test_only_models_are_saved(path):
    with pytest.raises(InputError, match="not str"):
        save("network.npz", NETWORK)
    with pytest.raises(ValueError, match="pickle"):
        save(replace(NETWORK.graph, weight=np.array([print])), path)
    assert len(load(path)) == len(NETWORK)


def scrambled(seed):
    """A change that puts an odd value, or another part of the manifest, somewhere in it."""

    def change(manifest):
        draw, slots, nodes = random.Random(seed), [], [manifest["content"]]
        for node in nodes:
            keys = node if isinstance(node, dict) else range(len(node))
            slots += [(node, key) for key in keys]
            nodes += [node[key] for key in keys if isinstance(node[key], dict | list)]
        (node, key), (donor, part) = draw.choice(slots), draw.choice(slots)
        odd = draw.choice([None, -1, 0, 2**40, 0.5, "", [], {}, True])
        node[key] = copy.deepcopy(donor[part]) if draw.random() < 0.6 else odd

    return change


def test_a_scrambled_manifest_is_refused_or_still_answers(path):
    refused = 0
    for seed in SEEDS:
        try:
            load(rewritten(path, scrambled(seed))).ask("is(?x, NA)")
        except InputError:
            refused += 1
    assert len(SEEDS) / 2 < refused < len(SEEDS)


def test_a_full_disk_leaves_the_earlier_file_and_no_litter(path, monkeypatch):
    def write_some(part, *_, **__):
        part.write(b"some")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", write_some)
    with pytest.raises(OSError, match="No space"):
        save(Network.from_facts("dog(rex)"), path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_during_a_save_leaves_the_earlier_file(path):
    script = (
        "import os, sys, numpy, semory\n"
        "numpy.lib.format.write_array = lambda *_, **__: os.kill(os.getpid(), 9)\n"
        "semory.save(semory.read_facts('dog(rex)'), sys.argv[1])"
    )
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == before
