"""The pages as a teacher uses them, served by the real command."""

import signal

import pytest
from playwright.sync_api import expect

import semory
from semory.lab.uploads import MOST_BYTES
from tests.lab.browser import CHROMIUM, chromium, running_lab

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no chromium on PATH.")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def lab():
    with running_lab() as (process, address), chromium() as browser:
        yield process, address, browser


@pytest.fixture
def page(lab):
    """The Damage page. It must raise no error, and ask nothing of any other address."""
    _, address, browser = lab
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    page.goto(address)
    expect(page.locator("#response")).to_have_text("deer")
    yield page
    page.close()
    assert not faults


def choose_file(page, name, data):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": data})


def test_damaging_stepping_and_reloading(page):
    page.get_by_title("guitar").click()
    expect(page.locator("#response")).to_have_text("guitar")
    for severity in range(10, 61, 10):
        page.fill("[name=severity]", str(severity))
    expect(page.locator(".curve")).to_contain_text("At 60% severity")
    page.click("#sweep-0")
    expect(page.locator(".overlaps h2")).to_have_text("Overlaps at sweep 0")
    page.wait_for_url("**step=0*")
    shown = page.inner_text("#lab")
    page.reload()
    expect(page.locator(".overlaps h2")).to_have_text("Overlaps at sweep 0")
    assert page.inner_text("#lab") == shown


def test_uploading_a_picture(page, tmp_path):
    choose_file(page, "notes.png", b"no picture")
    expect(page.get_by_role("alert")).to_contain_text("is damaged")
    (tmp_path / "huge.png").write_bytes(bytes(MOST_BYTES + 1))
    page.set_input_files("#file", tmp_path / "huge.png")
    expect(page.get_by_role("alert")).to_contain_text("too large")
    page.set_input_files("#file", next(iter(semory.bundled_pictures().values())))
    expect(page.locator(".route")).to_contain_text("yours")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_asking_mending_a_mistake_and_playing(page):
    page.get_by_role("link", name="Ask").click()
    page.fill("[name=query]", "in(?x, <b>)")
    expect(page.get_by_role("alert")).to_contain_text("'<b>'")
    page.get_by_label("Snakes").click()
    page.click("#answer-1:has-text('non-venomous')")
    expect(page.locator(".support h2")).to_have_text("Why non-venomous?")
    page.click("#play")
    expect(page.locator(".stepper")).to_contain_text("Cycle 2 of 10")
    expect(page.locator(".support h2")).to_have_text("Why non-venomous?")
    choose_file(page, "<i>.csv", b"rex,likes,<u>bones</u>\n")
    expect(page.locator(".answers b")).to_have_text(["<u>bones</u>"])
    expect(page.get_by_label("<i>.csv")).to_be_checked()


@pytest.mark.parametrize("size", [(1024, 768), (1280, 720), (1366, 660), (1920, 1080)])
def test_pages_fit_a_screen_without_scrolling(lab, page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    for path in ("?severity=45&picture=saxophone", "ask"):
        page.goto(lab[1] + path)
        page.wait_for_selector("#view section")
        whole = page.locator("html").evaluate("html => [html.scrollWidth, html.scrollHeight]")
        assert tuple(whole) == size


def test_ctrl_c_stops_the_lab_and_the_page_says_so(lab, page):
    """This comes last, since the others share the process."""
    lab[0].send_signal(signal.SIGINT)
    assert lab[0].wait(20) == 0
    page.fill("[name=severity]", "5")
    expect(page.get_by_role("alert")).to_contain_text("The lab has stopped")
