import pytest
from playwright.sync_api import expect
from support import build, record

STEPS = [f"Step {number} adds one more term to the sum." for number in range(1, 301)]
STEPS[149] = "So maybe the answer is 5."


@pytest.fixture(scope="module")
def long_page(tmp_path_factory):
    completion = "<think>" + "\n\n".join(STEPS) + "</think>\\boxed{6}"
    records = [record(sample=number, completion=completion) for number in (0, 1)]
    site = build(tmp_path_factory.mktemp("long"), [*records, record(id="b")])
    return (site / "p" / "a.html").as_uri()


def wait_for_place(tab, low, high):
    tab.wait_for_function(
        """([low, high]) => {
            const { style } = document.querySelector("[data-map]");
            const from = parseFloat(style.getPropertyValue("--from"));
            return low < from && from < high;
        }""",
        arg=[low, high],
    )


@pytest.mark.parametrize("script", [True, False])
@pytest.mark.parametrize("width", [390, 1440])
def test_a_mark_leads_to_its_paragraph_and_the_map_stays_in_view(visit, long_page, script, width):
    tab = visit(long_page, width, java_script_enabled=script)
    tab.get_by_role("link", name="Expected answer stated, ¶150").click()
    expect(tab.locator("#panel-t150")).to_be_in_viewport()
    expect(tab.locator("[data-map]")).to_be_in_viewport()


def test_the_map_follows_the_reader_and_a_click_leads_to_that_place(visit, long_page):
    tab = visit(f"{long_page}#panel-t60")
    wait_for_place(tab, 15, 22)
    box = tab.locator("[data-map]").bounding_box()
    tab.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2)
    wait_for_place(tab, 76, 83)
    tab.go_back()
    expect(tab.locator("#panel-t60")).to_be_in_viewport()


def test_the_list_of_answers_opens_from_deep_in_a_trace(visit, long_page):
    tab = visit(f"{long_page}#panel-t260", 390)
    expect(tab.locator(".where")).to_have_text("What is 2 + 3? (a)", use_inner_text=True)
    tab.get_by_text("Stated answers").click()
    expect(tab.locator("#panel-t260")).to_be_in_viewport()
    tab.locator(".outline").get_by_text("¶150").click()
    expect(tab.locator("#panel-t150")).to_be_in_viewport()
    expect(tab.locator(".outline ol")).to_be_hidden()


def test_a_map_is_one_tab_stop_in_which_arrows_move(visit, long_page):
    tab = visit(long_page)
    stop = tab.locator('[data-map] a:not([tabindex="-1"])')
    expect(stop).to_have_count(1)
    stop.focus()
    tab.keyboard.press("ArrowRight")
    expect(stop).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{long_page}#panel-t150")


def test_a_second_sample_of_an_arm_has_a_map_of_its_own(visit, long_page):
    tab = visit(f"{long_page}?panel=0&panel=1")
    second = tab.locator('.trace[data-sample="1"]')
    second.get_by_role("link", name="Expected answer stated, ¶150").click()
    expect(second.locator('[id$="-t150"]')).to_be_in_viewport()
    expect(second.locator('[data-map][style*="--from"]')).to_be_visible()
