from playwright.sync_api import expect

import semory


def test_damaging_stepping_and_reloading(page, visit):
    visit("/?picture=guitar")
    for severity in range(10, 61, 10):
        page.fill("[name=severity]", str(severity))
    expect(page.locator("#curve")).to_contain_text("At 60% severity")
    page.click("#sweep-0")
    expect(page.locator("#overlaps h2")).to_have_text("Overlaps at sweep 0")
    shown = page.inner_text("#lab")
    page.reload()
    expect(page.locator("#overlaps h2")).to_have_text("Overlaps at sweep 0")
    assert page.inner_text("#lab") == shown


def test_a_deer_that_is_known_but_not_named_is_explained(page, visit):
    visit("/?picture=harp&damage=noise")
    page.get_by_text("cannot name it").click()
    expect(page.locator("#reason")).to_contain_text(
        "deer, at 0.78, but a name needs more than 0.80"
    )
    expect(page.locator("#knows")).to_contain_text("Facts need no name")
    deer = page.locator("#overlaps .row", has_text="deer")
    bar, threshold = (deer.locator(part).bounding_box() for part in ("rect", ".threshold"))
    assert bar["x"] + bar["width"] < threshold["x"] + threshold["width"] / 2


def test_removed_units_are_marked_at_each_site(page, visit):
    visit("/?damage=remove&severity=40")
    for site, layer in {"Map →": "Map", "Hidden units →": "Hidden", "Within": "Memory"}.items():
        page.get_by_role("radio", name=site).check()
        panel = page.locator("#route > *", has=page.get_by_role("heading", name=layer))
        expect(panel).to_contain_text("removed")
        expect(panel).to_contain_text(
            f" {panel.locator('svg').last.locator('.removed').count()} rem"
        )


def test_the_clinical_preset_adds_sites_and_tasks(page, visit):
    visit("/?severity=80")
    page.get_by_label("Clinical").check()
    page.get_by_label("Memory → spoken name").check()
    expect(page.locator("#route")).to_contain_text("spoken name: 80%")
    naming, matching = (
        page.locator(".plot", has_text=t).locator("b") for t in ("Picture n", "Word-")
    )
    assert int(naming.inner_text()[:-1]) < 50 < 90 < int(matching.inner_text()[:-1])
    page.get_by_label("From the paper").check()
    expect(page.get_by_label("Hidden units → memory")).to_be_checked()


def test_a_drawing_goes_to_the_model_with_an_encoder(page, visit):
    visit("/")
    drawing = next(path for name, path in semory.bundled_pictures().items() if "/drum/" in name)
    page.set_input_files("#file", drawing)
    expect(page.locator("#response")).to_have_text("drum")
    expect(page.get_by_label("With an encoder")).to_be_checked()
