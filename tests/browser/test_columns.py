"""Which arms and samples are on screen, and the address that says so."""

import pytest
from playwright.sync_api import expect
from support import build, record

HEADINGS = ".trace:visible h2"


def copied_link(tab, place):
    tab.locator(place).get_by_role("button", name="Copy link").click()
    expect(tab.locator(".toast")).to_contain_text("copied")
    return tab.evaluate("navigator.clipboard.readText()")


def pick(tab, arm, number):
    return tab.locator(f'[data-picks={arm}] [data-pick="{number}"]')


@pytest.fixture(scope="module")
def six_arms(tmp_path_factory):
    """Of problem a, only arm x is wrong."""
    steps = "\n\n".join(f"Step {n} follows from the one before it." for n in range(80))
    records = [
        record(id, arm, completion=f"<think>{steps}</think>\\boxed{{{5 - (id + arm == 'ax')}}}")
        for id in "ab"
        for arm in "uvwxyz"
    ]
    return build(tmp_path_factory.mktemp("six"), records).as_uri()


def test_any_sample_goes_beside_any_other_and_back_undoes_it(visit, base):
    tab = visit(f"{base}/p/two-dice/3.html?_sort=longest")
    pick(tab, "panel", 1).click()
    tab.wait_for_url("**?panel=1&thinking=3&_sort=longest")
    pick(tab, "thinking", 0).click()
    expect(tab.locator(HEADINGS)).to_have_text(["Panel debate sample 1", "Thinking sample 0"])
    expect(tab.locator(".card[data-sample='1']")).to_have_attribute("data-verdict", "incorrect")
    raw = tab.locator("#panel").get_by_role("link", name="Raw text")
    assert raw.evaluate("link => link.href") == f"{base}/raw/two-dice/panel-1.txt"
    tab.reload()
    expect(tab.locator(HEADINGS)).to_have_text(["Panel debate sample 1", "Thinking sample 0"])
    tab.go_back()
    expect(tab.locator(HEADINGS)).to_have_text(["Panel debate sample 1", "Thinking sample 3"])


@pytest.mark.parametrize("width", [390, 1440])
def test_picking_a_sample_does_not_move_the_page(visit, hosted, width):
    tab = visit(f"{hosted}/p/two-dice.html", width)
    link = pick(tab, "thinking", 3)
    link.evaluate("link => link.scrollIntoView({ block: 'center' })")
    before = link.bounding_box()["y"]
    link.click()
    expect(tab.locator("#thinking[data-sample='3']")).to_be_visible()
    assert link.bounding_box()["y"] == pytest.approx(before, abs=2)
    assert tab.evaluate("scrollY") > 0


def test_a_sample_that_does_not_exist_is_said_so(visit, base):
    tab = visit("about:blank")
    for number in ("<b>9", "9", "../two-dice"):
        tab.goto(f"{base}/p/two-dice.html?panel={number}#panel-t2")
        expect(tab.locator(".mishap")).to_contain_text(f"Sample {number} of Panel debate could not")
        assert tab.url == f"{base}/p/two-dice.html#panel"
        expect(tab.locator("#panel")).to_be_visible()


def test_a_sample_that_fails_to_load_leaves_the_current_one(visit, hosted):
    tab = visit(address := f"{hosted}/p/two-dice.html?panel=0&thinking=2")
    expect(tab.locator(HEADINGS).last).to_have_text("Thinking sample 2")
    tab.route("**/3.html", lambda route: route.abort())
    pick(tab, "thinking", 3).click()
    expect(tab.locator(".mishap")).to_be_in_viewport()
    assert (tab.url, tab.locator("#thinking").get_attribute("data-sample")) == (address, "2")
    tab.unroute("**/3.html")
    pick(tab, "thinking", 3).click()
    expect(tab.locator(HEADINGS).last).to_have_text("Thinking sample 3")
    expect(tab.locator(".mishap")).to_have_count(0)


def test_a_link_to_a_paragraph_that_does_not_exist_says_so(visit, six_arms):
    tab = visit(f"{six_arms}/p/a.html#z-t900", 390)
    expect(tab.locator(".mishap")).to_contain_text("z has no paragraph or turn 900. It has 81.")
    for part in (".mishap", "#z-t1"):
        expect(tab.locator(part)).to_be_in_viewport()


def test_two_samples_of_one_arm_stand_side_by_side(visit, base):
    tab = visit(f"{base}/p/two-dice.html?thinking=1&thinking=3")
    expect(tab.locator(HEADINGS)).to_have_text(["Thinking sample 1", "Thinking sample 3"])
    expect(tab.locator(".card:visible .badge")).to_have_text(["✓ Correct", "✗ Incorrect"])
    left, right = (trace.bounding_box() for trace in tab.locator(".trace:visible").all())
    assert left["x"] + left["width"] < right["x"]
    ids = tab.evaluate("[...document.querySelectorAll('[id]')].map(({ id }) => id)")
    assert len(set(ids)) == len(ids)
    tab.locator(".trace.twin").get_by_role("link", name="Answer ↓").click()
    expect(tab.locator(".trace.twin .response.aimed")).to_be_in_viewport()
    link = copied_link(tab, ".trace.twin > .actions")
    assert link == f"{base}/p/two-dice/3.html?thinking=3&thinking=1#thinking"


def test_compare_two_starts_from_answers_that_differ(visit, hosted):
    tab = visit(f"{hosted}/p/two-dice.html")
    compare = tab.locator("[data-picks=thinking]").get_by_role("button", name="Compare two")
    compare.click()
    tab.wait_for_url("**?thinking=0&thinking=3")
    pick(tab, "thinking", 2).click()
    expect(tab.locator(HEADINGS)).to_have_text(["Thinking sample 0", "Thinking sample 2"])
    pick(tab, "thinking", 2).click()
    expect(tab.locator(HEADINGS)).to_have_text(["Thinking sample 2", "Thinking sample 0"])
    compare.click()
    expect(tab.locator(HEADINGS)).to_have_text(["Panel debate sample 0", "Thinking sample 2"])


def test_compare_two_takes_a_right_and_a_wrong_sample_and_keeps_the_other_pick(visit, tmp_path):
    records = [record(arm=arm, answer=answer) for arm in "uv" for answer in (4, 3, 3, 5)]
    tab = visit(f"{build(tmp_path, records).as_uri()}/p/a.html?u=2")
    tab.locator("[data-picks=v] .compare").click()
    expect(tab.locator(HEADINGS)).to_have_text(["v sample 0", "v sample 3"])
    tab.reload()
    tab.locator("[data-picks=v] .compare[aria-pressed=true]").click()
    expect(tab.locator(HEADINGS)).to_have_text(["u sample 2", "v sample 0"])


@pytest.mark.parametrize("width", [390, 1440])
def test_fifteen_arms_are_named_once_in_rows_that_choose_the_columns(visit, tmp_path, width):
    names = [f"a-model-with-a-long-name-{n:02}" for n in range(15)]
    question = "How many apples grow on the tallest tree? " * 8
    records = [record(arm=name, problem=question) for name in names for _ in range(5)]
    tab = visit(f"{build(tmp_path, records).as_uri()}/p/a.html", width)
    assert tab.locator(".trace:visible").first.bounding_box()["y"] < 1100
    assert [tab.locator("main").inner_text().count(name) for name in names[2:]] == [1] * 13
    tab.locator(f".card[data-arm={names[9]}] .answer").click()
    expect(tab.locator(HEADINGS).last).to_contain_text(names[9])
    pick(tab, names[9], 3).click()
    expect(tab.locator(".card.on-screen").last).to_contain_text("sample 3")
    expect(tab.locator(".card.on-screen").last).to_contain_text("5 of 5 correct")


def test_on_a_phone_each_of_two_samples_has_a_switch(visit, hosted):
    tab = visit(f"{hosted}/p/two-dice.html?panel=1&panel=3", 390)
    expect(tab.locator(HEADINGS)).to_have_text(["Panel debate sample 1"])
    tab.locator(".switch").get_by_role("link", name="sample 3").click()
    tab.reload()
    expect(tab.locator(HEADINGS)).to_have_text(["Panel debate sample 3"])


def test_a_link_to_a_picked_sample_has_its_words_without_scripts(visit, base):
    tab = visit(f"{base}/p/two-dice.html?panel=1&thinking=3#thinking-t2")
    link, words = copied_link(tab, "#thinking .text"), tab.locator("#thinking-t2").inner_text()
    assert link == f"{base}/p/two-dice/3.html?panel=1&thinking=3#thinking-t2"
    assert visit(link, java_script_enabled=False).locator("#thinking-t2").inner_text() == words
    turn = tab.locator("#panel-t1 .pin").get_attribute("href")
    assert turn == f"{base}/p/two-dice/1.html#panel-t1"


def test_any_of_very_many_samples_can_be_reached_and_picked(visit, tmp_path):
    site = build(tmp_path, [record(arm=arm, answer=n % 9) for arm in "uv" for n in range(70)])
    tab = visit(f"{site.as_uri()}/p/a/40.html?v=3")
    expect(tab.locator(HEADINGS)).to_have_text(["u sample 40", "v sample 3"])
    tab.get_by_role("link", name="List all 70").first.click()
    tab.locator("[data-picks=v] .fold > summary").click()
    pick(tab, "v", 69).click()
    expect(tab.locator(HEADINGS)).to_have_text(["u sample 40", "v sample 69"])


@pytest.mark.parametrize(("page", "arms"), [("a.html", "ux"), ("b.html", "uv"), ("a.html#z", "xz")])
def test_many_arms_open_on_two_that_differ(visit, six_arms, page, arms):
    tab = visit(f"{six_arms}/p/{page}")
    expect(tab.locator(HEADINGS)).to_have_text(list(arms))
    expect(tab.locator(".card:visible")).to_have_count(6)


def test_the_address_and_its_copy_show_the_chosen_arms(visit, six_arms):
    tab = visit(f"{six_arms}/p/a.html")
    tab.locator("[data-switch=u]").click()
    tab.locator(".card[data-arm=z] a").click()
    expect(tab.locator("#z")).to_be_in_viewport()
    tab.locator("[data-switch=v]").click()
    tab.reload()
    expect(tab.locator(HEADINGS)).to_have_text(["v", "x", "z"])
    for address in (tab.url, copied_link(tab, ".context")):
        expect(visit(address).locator(HEADINGS)).to_have_text(["v", "x", "z"])


def test_adding_arms_keeps_the_one_being_read_and_its_place(visit, six_arms):
    tab = visit(f"{six_arms}/p/a.html#u-t50")
    for arm in "vwy":
        tab.locator(f"[data-switch={arm}]").click()
    expect(tab.locator(HEADINGS)).to_have_text(["u", "w", "y"])
    expect(tab.locator("#u-t50")).to_be_in_viewport()


def test_chosen_arms_go_on_to_the_next_problem_and_never_outnumber_the_columns(visit, six_arms):
    tab = visit(f"{six_arms}/p/a.html")
    tab.locator("[data-switch=z]").click()
    expect(tab.locator(HEADINGS)).to_have_text(["u", "x", "z"])
    tab.set_viewport_size({"width": 1000, "height": 800})
    expect(tab.locator(HEADINGS)).to_have_text(["u", "x"])
    tab.get_by_role("link", name="Next").first.click()
    tab.wait_for_url("**/b.html?u=&x=")
    expect(tab.locator(HEADINGS)).to_have_text(["u", "x"])


@pytest.mark.parametrize("arm", "ux")
def test_the_place_outlasts_new_widths_and_an_arm_going_off_and_on(visit, six_arms, arm):
    tab = visit(f"{six_arms}/p/a.html?u=0&w=0&x=0")
    place = tab.locator(f"#{arm}-t50")
    place.evaluate("unit => unit.scrollIntoView()")
    place.click()

    def is_kept():
        tab.wait_for_function(
            """(unit) => {
                const edge = unit.closest(".trace").firstElementChild.getBoundingClientRect();
                return edge.width && Math.abs(unit.getBoundingClientRect().top - edge.bottom) < 40;
            }""",
            arg=place.element_handle(),
        )

    for width, height in [(390, 800), (800, 390), (300, 800), (1000, 800), (1440, 800)]:
        tab.set_viewport_size({"width": width, "height": height})
        is_kept()
    for other in (arm, "w"):
        tab.locator(f"[data-switch={other}]").dblclick()
        is_kept()
