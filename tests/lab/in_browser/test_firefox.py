"""The main jobs again, in Firefox."""

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.lab.browser import FIREFOX, GECKODRIVER, firefox
from tests.lab.in_browser.test_frame import CROWDED, SMALLEST_TEXT, VIEWS

pytestmark = pytest.mark.skipif(
    not (FIREFOX and GECKODRIVER), reason="There is no firefox or no geckodriver on PATH."
)


@pytest.fixture(scope="module")
def driver():
    with firefox() as running:
        yield running


@pytest.fixture
def showing(driver):
    """The element that a selector finds, once it holds some text."""
    wait = WebDriverWait(driver, 30, 0.05, [StaleElementReferenceException])

    def find(selector, text=""):
        def holding(_):
            found = driver.find_elements("css selector", selector)
            return next((each for each in found if text in each.text), None)

        return wait.until(holding, f"No {selector} holds {text!r}.")

    return find


def test_a_link_a_change_quick_steps_and_back(driver, showing, address, tmp_path):
    (tmp_path / "notes.html").write_text(f'<a href="{address}/?severity=53">Step</a>')
    driver.get((tmp_path / "notes.html").as_uri())
    showing("a").click()
    showing("#severity").send_keys(Keys.RIGHT)
    showing("#reason", "a name needs more than 0.80")
    showing("#back").send_keys(Keys.ENTER * 3)
    showing("#stepper", "Sweep 1 of 4")
    assert driver.switch_to.active_element.get_attribute("id") == "back"
    driver.back()
    showing("#curve", "At 53% severity")
    showing("nav a", "Ask").click()
    showing("#play").click()
    showing("#play", "Pause").click()
    showing("#play", "Play")
    showing("nav a", "Damage").click()
    showing("#curve", "At 53% severity")


def test_uploading_choosing_columns_completing_and_reloading(driver, showing, address, tmp_path):
    (tmp_path / "four.csv").write_text("2001,rex,likes,bones\n")
    driver.get(f"{address}/ask?facts=gone")
    showing("#message", "it is gone")
    showing("#file").send_keys(str(tmp_path / "four.csv"))
    showing("#unread")
    columns = driver.find_elements("css selector", "[data-option=column]")
    for column, role in zip(columns, ("ignore", "subject", "relation", "object"), strict=True):
        Select(column).select_by_visible_text(role)
    showing("#unread button").click()
    showing("[name=query]").send_keys(Keys.CONTROL, "a")
    driver.switch_to.active_element.send_keys("likes(?x, bo")
    showing("#completions li", "bones").click()
    driver.switch_to.active_element.send_keys(")")
    showing("#why h2", "Why rex?")
    driver.refresh()
    showing("#why h2", "Why rex?")


def test_everything_can_be_read(driver, showing, address):
    for path in VIEWS:
        driver.get(address + path)
        showing("#view section")
        assert driver.execute_script(f"return ({CROWDED})()") == [], path
        assert driver.execute_script(f"return ({SMALLEST_TEXT})()") >= 12, path
