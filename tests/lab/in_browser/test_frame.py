"""What every page shares: addresses, history, uploads, messages, and the keyboard."""

import signal

import pytest
from playwright.sync_api import expect

import semory
from semory.lab.ask import sources
from semory.lab.damage import page as damage
from semory.lab.uploads import MOST_BYTES
from tests.lab.browser import running_lab

PICTURE = next(iter(semory.bundled_pictures().values())).read_bytes()
VIEWS = [
    "/?picture=guitar&site=input-hidden&severity=40",
    "/?picture=saxophone&severity=75&damage=remove",
    "/?model=clinical&site=memory&severity=30",
    "/ask?facts=story",
    "/ask?facts=concepts&tab=around&about=deer",
    "/ask?facts=learned&tab=missing",
    "/fit",
]
# The size of each text on the screen, in which a drawing's scale counts too.
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
  .filter((each) => [...each.childNodes].some((node) => node.data?.trim()))
  .filter((each) => each.checkVisibility())
  .map((each) => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""
# The panels that overlap another, or whose content spills out of them.
CROWDED = """() => {
  const panels = [...document.querySelectorAll("section")];
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const box = (panel) => panel.getBoundingClientRect();
  return panels.filter((panel) => panel.scrollHeight > panel.clientHeight + 1
    || panel.scrollWidth > panel.clientWidth + 1
    || panels.some((other) => other !== panel && meet(box(panel), box(other)))).map(({ id }) => id);
}"""


@pytest.mark.parametrize(
    ("path", "data", "uploads"),
    [("/", PICTURE, damage._uploads), ("/ask", b"dog(rex)", sources.uploads)],
    ids="pf",
)
def test_an_upload_that_is_gone_is_said_to_be(
    page, visit, choose_file, monkeypatch, path, data, uploads
):
    visit(path)
    choose_file("mine", data)
    expect(page.get_by_role("radio", name="mine")).to_be_checked()
    monkeypatch.setattr(uploads, "_kept", {})  # As after a restart.
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("it is gone")
    expect(page.locator("#view section")).to_have_count(0)
    page.get_by_role("link", name="Start again").click()
    expect(page.locator("#view section").first).to_be_visible()


@pytest.mark.parametrize(
    "path", ["/?site=nose", "/?severity=nose", "/?nose=1", "/ask?rule=nose", "/ask?facts=nose"]
)
def test_an_unknown_value_in_the_address_gets_a_message(page, visit, path):
    visit(path)
    expect(page.get_by_role("alert")).to_contain_text("'nose'")
    expect(page.locator("#view section")).to_have_count(0)


def test_back_and_forward_go_through_the_views(page, visit):
    visit("/")
    page.get_by_title("guitar").click()
    expect(page.locator("#response")).to_have_text("guitar")
    page.get_by_label("Within the memory").check()
    page.wait_for_selector("#view[aria-busy=false]")
    slider = page.get_by_role("slider", name="Severity").bounding_box()
    page.mouse.move(slider["x"] + 5, middle := slider["y"] + slider["height"] / 2)
    page.mouse.down()
    page.mouse.move(slider["x"] + slider["width"], middle, steps=30)
    page.mouse.up()
    expect(page.locator("#curve")).to_contain_text("At 100% severity")
    page.go_back()
    expect(page.get_by_role("slider", name="Severity")).to_have_value("0")
    page.go_back()
    expect(page.get_by_label("Hidden units → memory")).to_be_checked()
    page.go_back()
    expect(page.locator("#response")).to_have_text("deer")
    page.go_forward()
    expect(page.locator("#response")).to_have_text("guitar")


def test_back_passes_over_half_typed_queries_and_each_page_keeps_its_view(page, visit):
    visit("/?picture=harp")
    page.get_by_role("link", name="Ask").click()
    expect(page.locator("#why h2")).to_have_text("Why hippie?")
    page.get_by_label("Query").clear()
    page.keyboard.type("in(?x, cave)", delay=30)
    expect(page.locator("#why h2")).to_have_text("Why lawyer?")
    page.go_back()
    expect(page.get_by_label("Query")).to_have_value("in(?x, park), in(?x, bank)")
    page.go_forward()
    expect(page.locator("#why h2")).to_have_text("Why lawyer?")
    page.get_by_role("link", name="Damage").click()
    expect(page.locator("#response")).to_have_text("harp")
    page.get_by_role("link", name="Ask").click()
    expect(page.get_by_label("Query")).to_have_value("in(?x, cave)")


def test_uploads_stay_listed_and_the_query_stays(page, visit, choose_file):
    visit("/ask")
    choose_file("one.csv", b"rex,likes,tea\n")
    expect(page.get_by_label("one.csv")).to_be_checked()
    page.get_by_label("Query").fill("likes(?who, tea)")
    for name, who in (("two.csv", "tom"), ("one.csv", "rex")):
        choose_file(name, f"{who},likes,tea\n".encode())
        expect(page.locator("#answers b")).to_have_text([who])
    page.get_by_label("one.csv").click()
    page.get_by_label("two.csv").click()
    expect(page.locator("#answers b")).to_have_text(["tom"])
    page.reload()
    expect(page.get_by_label(".csv")).to_have_count(2)
    expect(page.get_by_label("Query")).to_have_value("likes(?who, tea)")


def test_play_pauses_and_goes_on(page, visit):
    page.clock.install()
    visit("/ask")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(1_500)
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(5_000)
    expect(page.locator("#stepper")).to_contain_text("Cycle 2 of 10")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#stepper")).to_contain_text("Cycle 3 of 10")
    page.clock.run_for(10_000)
    expect(page.locator("#stepper")).to_contain_text("Cycle 10 of 10")
    expect(page.locator("#play")).to_have_text("Play")


def test_every_quick_click_counts(page, visit):
    visit("/ask")
    page.click("#back", click_count=7)
    expect(page.locator("#stepper")).to_contain_text("Cycle 3 of 10")
    page.click("#next", click_count=4, delay=40)
    expect(page.locator("#stepper")).to_contain_text("Cycle 7 of 10")


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080), (640, 360), (375, 667)])
def test_everything_can_be_read(page, visit, size):
    """The third size is the first at a zoom of 200%."""
    page.set_viewport_size({"width": size[0], "height": size[1]})
    for path in VIEWS:
        visit(path)
        assert page.evaluate(CROWDED) == [], path
        assert page.evaluate(SMALLEST_TEXT) >= 12, path
        assert page.evaluate("document.documentElement.scrollWidth") == size[0], path


def test_the_keyboard_keeps_its_place_and_a_message_can_be_dismissed(page, visit, choose_file):
    visit("/?severity=53")
    page.get_by_role("slider", name="Severity").press("ArrowRight")
    expect(page.get_by_role("status")).to_contain_text("It says nothing.")
    expect(page.get_by_role("slider", name="Severity")).to_be_focused()
    expect(page.get_by_role("slider", name="Facts removed")).to_be_visible()
    page.locator("#back").focus()
    for _ in range(6):
        page.keyboard.press("Enter")
    expect(page.locator("#stepper")).to_contain_text("Sweep 0 of")
    expect(page.locator("#back")).to_be_focused()
    for dismiss in (page.get_by_text("Dismiss").click, lambda: page.keyboard.press("Escape")):
        choose_file("notes.png", b"no picture")
        expect(page.get_by_role("alert")).to_contain_text("is damaged")
        dismiss()
        expect(page.get_by_text("Dismiss")).to_be_hidden()


def test_a_large_file_is_not_sent(page, visit, tmp_path):
    visit("/")
    (tmp_path / "huge.png").write_bytes(bytes(MOST_BYTES + 1))
    page.set_input_files("#file", tmp_path / "huge.png")
    expect(page.get_by_role("alert")).to_contain_text("too large")


def test_a_link_in_a_lessons_notes_opens_its_step(page, address, tmp_path):
    notes = tmp_path / "notes.html"
    notes.write_text(
        f'<a href="{address}/?severity=30">Step</a> <a href="{address}/ask/view">View</a>'
    )
    page.goto(notes.as_uri())
    page.get_by_text("Step").click()
    expect(page.locator("#response")).to_have_text("animals")
    page.goto(notes.as_uri())
    page.get_by_text("View").click()
    expect(page.locator("body")).to_contain_text("its own pages only")


def test_the_command_serves_until_ctrl_c_and_the_page_says_so(page, visit):
    with running_lab() as (process, address):
        visit(address)
        expect(page.locator("#response")).to_have_text("deer")
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    page.fill("[name=severity]", "5")
    expect(page.get_by_role("alert")).to_contain_text("The lab has stopped")
