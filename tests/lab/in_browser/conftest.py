import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from semory.lab import fit
from semory.lab.server import HOST, application
from tests.lab.browser import CHROMIUM, chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def address():
    """A lab in this process, which shares its models with the other tests."""
    fit.warm_up()  # Its simulations may take longer than a browser waits.
    server = make_server(HOST, 0, application(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://{HOST}:{server.port}"
    server.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("There is no chromium on PATH.")
    with chromium() as running:
        yield running


@pytest.fixture
def page(address, browser):
    """A new browser's tab. It must raise no error, and ask nothing of any other computer."""
    page, faults = browser.new_page(base_url=address, viewport={"width": 1280, "height": 720}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    own = (f"http://{HOST}:", "file:")
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def visit(page):
    """Open an address, and wait for its view."""

    def go(path):
        page.goto(path)
        page.wait_for_selector("#view[aria-busy=false]", state="attached")

    return go


@pytest.fixture
def choose_file(page):
    def choose(name, data, control="#file"):
        page.set_input_files(control, {"name": name, "mimeType": "text/plain", "buffer": data})

    return choose
