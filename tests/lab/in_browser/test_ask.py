from pathlib import Path

from playwright.sync_api import expect

import semory
from tests.lab.test_reading import RDF_XML, saved_figure

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_variables_chosen_for_one_query_do_not_bar_the_next(page, visit):
    visit("/ask?answer=4&step=2")
    page.get_by_label("Snakes").click()
    expect(page.locator("#why h2")).to_have_text("Why venomous?")
    page.click("#find-v")
    expect(page.locator("#find-v")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Query").fill("color(?x, dark)")
    expect(page.locator("#answers h2")).to_have_text("Answers 2 exact")


def test_long_names_are_searched_completed_listed_and_drawn_whole(page, visit, choose_file):
    names = [f"biologically_active_{number:03}_substance_of_note" for number in range(600)]
    visit("/ask")
    choose_file("big.tsv", "".join(f"{name}\tinteracts_with\tenzyme\n" for name in names).encode())
    expect(page.locator("#listing li")).to_have_text([f"interacts_with({names[0]}, enzyme)"])
    page.get_by_label("Query").clear()
    for typed, offered in (("inter", "interacts_with"), ("?x, zym", "enzyme")):
        page.keyboard.type(typed)
        expect(page.locator("#completions li")).to_have_text([offered])
        page.keyboard.press("Enter")
    page.keyboard.type(")")
    expect(page.locator("#answers h2")).to_have_text("Answers 600 exact")
    page.get_by_label("Later answers").click()
    expect(page.locator("#answers b")).to_have_text(names[50:100])
    expect(page.locator(".node.exact")).to_have_text(names[50])
    page.get_by_label("Search the names").fill("ACTIVE 12")
    expect(page.locator("#listing li")).to_have_text(names[120:130])
    page.locator("#listing").get_by_text(names[123]).click()
    expect(page.locator("#node h2").first).to_have_text(names[123])


def test_each_wrong_file_has_a_remedy_on_the_page(page, visit, choose_file):
    visit("/ask")
    choose_file("paper.pdf", saved_figure("pdf"))
    expect(page.get_by_role("alert")).to_contain_text("save that as CSV or xlsx")
    choose_file("tea.owl", RDF_XML.encode())
    expect(page.locator("#answers b")).to_have_text(["tea"])
    choose_file("<i>.csv", b"year,who,does,what\n2001,rex,likes,<u>bones</u>\n")
    for heading, role in {"who": "subject", "does": "relation", "what": "object"}.items():
        page.get_by_role("combobox", name=heading).select_option(role)
    page.get_by_label("First row").select_option("names the columns")
    page.get_by_text("Read it this way").click()
    expect(page.locator("#answers b")).to_have_text(["<u>bones</u>"])
    expect(page.get_by_label("<i>.csv")).to_be_checked()


def test_a_forgotten_question_mark_is_one_click_from_mended(page, visit):
    visit("/ask")
    page.get_by_label("Query").fill("in(x, cave)")
    page.get_by_role("button", name="Write ?x").click()
    expect(page.get_by_label("Query")).to_have_value("in(?x, cave)")
    expect(page.locator("#why h2")).to_have_text("Why lawyer?")


def test_nested_and_many_place_facts_are_told_in_words_and_reach_the_answer(page, visit):
    visit("/ask?facts=story")
    expect(page.locator("#why dd")).to_contain_text("mary gave rex, maria (time: friday)")
    expect(page.locator(".node.exact")).to_have_text("maria")
    assert set(page.locator("text.relation").all_text_contents()) == {"", "is", "time"}
    page.get_by_text("What does Bob think").click()
    expect(page.locator(".node.exact")).to_have_text("porto")
    expect(page.locator("#why dd")).to_have_text("bob thinks that porto capital of portugal.")


def test_learning_gives_probabilities_with_every_reason(page, visit):
    visit("/ask?tab=missing")
    page.set_input_files("#file", EXAMPLES / "towns.csv")
    expect(page.get_by_label("towns.csv")).to_be_checked()
    page.get_by_text("Learn from these facts").click()
    expect(page.locator("#missing button").first).to_be_visible()
    page.get_by_text("Ask a query").click()
    page.get_by_label("Query").fill("lives_in(ada, lisbon)")
    expect(page.locator("#answers b")).to_have_text(["likely"])
    expect(page.locator("#answers .chip")).to_have_text(["inferred"])
    expect(page.locator("#heads")).to_have_text("probability")
    answers = semory.learn(semory.read_facts(EXAMPLES / "towns.csv")).ask("lives_in(ada, lisbon)")
    assert page.locator("#why li").count() == len(answers.explanations[0].reasons) > 2
    page.get_by_label("Query").fill("lives_in(ada, ?town), town_in(?town, ?country)")
    page.click("#find-town")
    expect(page.locator("#why h2")).to_have_text("Why portugal?")
    expect(page.locator("#why dt")).to_have_text(["Inferred", "Stored"])
    expect(page.locator("#why dd").first).to_contain_text("ada lives in lisbon")
    expect(page.locator("#why dd").last).to_have_text("lisbon town in portugal.")
    expect(page.locator(".node.near")).to_have_text("portugal")


def test_labels_rules_and_looking_around(page, visit):
    visit("/ask")
    page.set_input_files("#file", EXAMPLES / "drugs.csv")
    expect(page.get_by_label("drugs.csv")).to_be_checked()
    page.set_input_files("#labels", EXAMPLES / "drug_labels.csv")
    expect(page.locator("#listing")).to_contain_text("treats(aspirin, pain)")
    page.get_by_text("Order, cycles and rules").click()
    page.get_by_label("Rules and facts").fill("may_help(?x, ?y) if binds(?x, ?z), involves(?y, ?z)")
    page.get_by_label("Query").fill("may_help(aspirin, ?x)")
    expect(page.locator("#answers b").first).to_have_text("arthritis D3")
    expect(page.locator("#why dl")).to_contain_text("aspirin may help arthritis")
    page.get_by_text("Look around").click()
    page.locator("#overview").get_by_role("button", name="aspirin").click()
    expect(page.locator("#similar button").first).to_have_text("ibuprofen")
    page.get_by_label("Chains to").fill("arthritis")
    expect(page.locator("#chains tr").first).to_contain_text(
        "aspirin binds PTGS2; arthritis involves"
    )
