"""The overview's tallies, figures and charts, in a real browser."""

import pytest
from playwright.sync_api import expect
from support import ROOT, build, record

import gallery

LEFT_OF = """(element, [first, second]) => {
    const left = (words) => {
        const range = new Range();
        const at = element.firstChild.data.indexOf(words);
        range.setStart(element.firstChild, at);
        range.setEnd(element.firstChild, at + words.length);
        return range.getBoundingClientRect().left;
    };
    return left(first) < left(second);
}"""


@pytest.mark.parametrize("config", [None, ROOT / "examples" / "case-study" / "gallery.toml"])
def test_the_case_studys_first_problem_is_near_the_top(visit, corpus, tmp_path, config):
    tab = visit(gallery.build(corpus / "case-study", tmp_path, config=config).as_uri())
    assert tab.locator("[id^=prob-]").first.bounding_box()["y"] < 1000


@pytest.mark.parametrize("scripts", [True, False])
def test_figures_are_one_click_away_below_a_long_list(visit, tmp_path, scripts):
    site = build(tmp_path, [record(f"q{n}", tokens=n + 1) for n in range(260)])
    tab = visit(f"{site.as_uri()}/index.html", java_script_enabled=scripts)
    tab.get_by_role("navigation").get_by_role("link", name="Accuracy").click()
    expect(tab.locator("#accuracy > h2")).to_be_in_viewport()
    tab.go_back()
    expect(tab.locator("h1")).to_be_in_viewport()
    tab = visit(f"{site.as_uri()}/index.html#length", java_script_enabled=scripts)
    expect(tab.locator("#length > h2")).to_be_in_viewport()


def test_many_arms_can_be_sorted(visit, tmp_path):
    given = {"b": (1, 900), "d": (3, 80), "a": (0, 1200), "c": (2, 5)}
    records = [
        record(str(n), arm, 4 + (n < correct), tokens=tokens)
        for arm, (correct, tokens) in given.items()
        for n in range(3)
    ]
    config = "".join(f"[arms.{arm}]\n" for arm in given)
    tab = visit(f"{build(tmp_path, records, config).as_uri()}/index.html")
    for heading, order in [
        ("Accuracy", "dcba"),
        ("Accuracy", "abcd"),
        ("Accuracy", "bdac"),
        ("Median tokens", "abdc"),
        ("Arm", "abcd"),
    ]:
        tab.locator(".summary").get_by_role("button", name=heading).click()
        expect(tab.locator(".summary .arm-name")).to_have_text(list(order))


@pytest.mark.parametrize("width", [1440, 390])
def test_a_click_goes_to_the_nearest_of_points_that_overlap(visit, tmp_path, width):
    lengths = [100, 106, 400, 5000]
    records = [record(str(n), arm, tokens=t) for n, t in enumerate(lengths) for arm in "ab"]
    tab = visit(f"{build(tmp_path, records).as_uri()}/index.html", width)
    for problem in (0, 1):
        point = tab.locator(".scatter a").nth(problem)
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        tab.wait_for_url(f"**/p/{problem}.html")
        tab.go_back()
        # A problem's page writes to the history as it is left, which ends `go_back` too soon.
        tab.wait_for_url("**/index.html")
    tab.locator(".lengths a").last.click()
    tab.wait_for_url("**/p/3.html#b")


def test_a_cell_of_the_bands_filters_the_list(visit, tmp_path):
    answers = {"p": (5, 4, 5, 5), "q": (5, 5, 5, 4), "r": (4, 5, 5, 5), "s": (4, 4, 4, 4)}
    records = [
        record(id, arm, answer)
        for id, own in answers.items()
        for arm, answer in zip("aabb", own, strict=True)
    ]
    tab = visit(f"{build(tmp_path, records).as_uri()}/index.html")
    expect(tab.locator(".crossed tbody td")).to_have_text([*"100002010"])
    tab.locator(".crossed").get_by_role("link", name="2").click()
    rows = tab.locator("[id^=prob-]:visible")
    expect(rows).to_have_count(2)
    assert rows.evaluate_all("(rows) => rows.map((row) => row.id)") == ["prob-p", "prob-r"]
    expect(rows.first).to_be_in_viewport()


def test_a_right_to_left_name_keeps_clear_of_the_next_figure(visit, tmp_path):
    ungraded = {"completion": "Done.", "expected": None}
    records = [record("a", arm) for arm in ("אב", "גד", "הו")]
    records += [record(id, "אב", **ungraded) for id in "bc"]
    records += [record(id, "גד", **ungraded) for id in "bcd"] + [record("b", "הו", **ungraded)]
    tab = visit(f"{build(tmp_path, records).as_uri()}/index.html")
    note = tab.locator(".notes li", has_text="Still ungraded")
    assert note.evaluate(LEFT_OF, ["אב", "3 of"])
