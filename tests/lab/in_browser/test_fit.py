from playwright.sync_api import expect

from tests.lab.test_fit import BATTERY


def test_typing_scores_and_following_the_fit_to_its_lesion(page, visit):
    visit("/fit")
    page.get_by_text("Clear").click()
    expect(page.locator("#view")).to_contain_text("Type a score")
    page.get_by_label("Picture naming", exact=True).fill("62")
    expect(page.locator("#verdict")).to_have_text("No lesion needed")
    page.get_by_text("Only naming fails").click()
    page.get_by_role("link", name="Watch such a lesion").click()
    expect(page.get_by_label("Memory → spoken name")).to_be_checked()
    expect(page.locator("#tasks")).to_be_visible()


def test_uploading_a_table_and_choosing_a_patient(page, visit):
    visit("/fit")
    page.set_input_files("#file", BATTERY)
    expect(page.locator("#findings")).to_contain_text("decline")
    page.get_by_label("Show").select_option("p4, 2026")
    expect(page.locator("#verdict")).to_have_text("No lesion needed")
