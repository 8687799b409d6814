import ast
import gc
import itertools
import sys
from pathlib import Path

import pytest

import semory
from semory.core.kernels import Kernel
from semory.lab import server
from semory.lab.ask import answers
from semory.lab.ask.examples import examples
from semory.lab.damage.page import DAMAGES
from semory.lab.uploads import MOST_BYTES, MOST_KEPT, Uploads


def test_listens_on_loopback_and_moves_only_from_the_usual_port(monkeypatch):
    with server.listen(0) as first:
        host, port = first.getsockname()
        monkeypatch.setattr(server, "PORT", port)
        with server.listen(None) as second:
            assert host == second.getsockname()[0] == "127.0.0.1"
            assert second.getsockname()[1] != port


def test_a_port_that_cannot_be_used_is_a_plain_error(run):
    with server.listen(0) as taken:
        port = taken.getsockname()[1]
        assert run("lab", "--port", port) == (
            2,
            "",
            f"Error: Port {port} is taken or barred. Try another.\n",
        )
    assert run("lab", "--port", 70_000)[2].startswith("Error: The port must be from 1 to 65535")


def test_without_the_extra_one_line_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    code, out, error = run("lab")
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert 'pip install ".[lab]"' in error


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.invalid"}, 400),
        ({"Host": "other.invalid", "Origin": "http://other.invalid"}, 400),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "none", "Host": "127.0.0.1:8750"}, 200),
    ],
)
def test_only_the_labs_own_pages_are_answered(client, headers, status):
    assert client.get("/ask/view", headers=headers).status_code == status
    assert client.post("/ask/upload", data=b"dog(rex)", headers=headers).status_code == status


@pytest.mark.parametrize("page", server.PAGES)
def test_another_site_may_link_to_a_frame_and_to_nothing_else(client, upload, page):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    path, key = server.PAGES[page], upload("ask", b"dog(rex)", "private.txt")
    assert client.get(f"{path}?facts={key}", headers=link).text == client.get(path).text
    assert client.get(f"/{page}/view", headers=link).status_code == 403
    assert client.post(f"/{page}/upload", headers=link).status_code == 403
    assert client.get(f"/ask/completions?facts={key}", headers=link).status_code == 403
    for use in ("iframe", "script", "empty"):
        assert client.get(path, headers=link | {"Sec-Fetch-Dest": use}).status_code == 403
    assert client.get(path, headers=link | {"Host": "other.invalid"}).status_code == 403


def test_only_a_browser_that_knows_an_uploads_key_has_it_listed(client, upload):
    first, second = (upload("ask", data, "private.txt") for data in (b"cat(tom)", b"cat(kit)"))
    assert upload("ask", b"cat(tom)", "private.txt") == first
    assert "private" not in client.get("/ask/view").text
    listed = client.get("/ask/view", headers={"X-Uploads": f"{first} {second} gone"}).text
    assert ">private.txt<" in listed
    assert ">private.txt (2)<" in listed


@pytest.mark.parametrize("page", server.PAGES)
def test_an_unknown_setting_gets_a_message(view, message, page):
    assert "'severty', which is no setting" in message(view(page, severty=5))


@pytest.mark.parametrize("page", server.PAGES)
def test_a_large_upload_is_refused(client, page):
    response = client.post(f"/{page}/upload", data=bytes(MOST_BYTES + 1))
    assert response.status_code == 413
    assert "25 MB" in response.text


def test_only_the_latest_uploads_are_kept():
    uploads = Uploads("number")
    first, second, *_ = (uploads.add(str(number), number) for number in range(MOST_KEPT + 1))
    assert uploads[second] == 1
    with pytest.raises(semory.InputError, match="Upload it again"):
        uploads[first]


def test_the_browser_may_load_nothing_from_elsewhere(client):
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


def test_a_fault_of_ours_is_a_plain_message_too(view, monkeypatch):
    monkeypatch.setattr(answers, "channels", None)
    response = view("ask", query="in(?x, park)")
    assert (response.status_code, response.mimetype) == (500, "text/plain")
    assert "terminal" in response.text


def test_no_change_compiles_a_kernel_after_the_warm_up(view):
    def compiled():
        kernels = (k for k in gc.get_objects() if type(k) is Kernel and "compiled" in vars(k))
        return {kernel.plain: len(kernel.compiled.signatures) for kernel in kernels}

    with server.listen(0) as listener:
        server.prepare(listener).server_close()
    gc.unfreeze()
    before = compiled()
    assert before
    for model, kind in itertools.product(("paper", "encoder", "clinical"), DAMAGES):
        lesion = {"site": "memory", "damage": kind, "severity": 63, "forgotten": 30}
        assert view("damage", model=model, **lesion).status_code == 200
    for name, facts in examples().items():
        for rule in ("graded", "exact", "spread"):
            _, query, find = facts.questions[0]
            assert view("ask", facts=name, query=query, find=find, rule=rule).status_code == 200
        for fields in (
            {"tab": "missing"},
            {"tab": "around", "about": next(iter(facts.listed)).atom.arguments[0]},
        ):
            assert view("ask", facts=name, **fields).status_code == 200
    assert compiled() == before


def test_the_lab_uses_the_public_api_and_the_notation_and_little_else():
    imported = set()
    for path in Path(server.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    inner = {name for name in imported if name.startswith("semory.")}
    free = ("semory.lab.", "semory.multichannel.notation.")
    assert {name for name in inner if not name.startswith(free)} == {
        "semory.core.digest.digest",
        "semory.files.cache.cached_table",
        "semory.files.cache.simulation_code",
        "semory.files.pictures.grids.read_in_colour",
        "semory.files.pictures.vision_models.RECOMMENDED",
        "semory.tasks.battery.administer",
    }
