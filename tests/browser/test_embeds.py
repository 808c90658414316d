"""Embeds in frames of the height that their snippets give."""

import re

import pytest
from playwright.sync_api import expect
from support import ROOT, build, record

import gallery

FAULTS = """() => {
    const faults = [];
    for (const box of document.querySelectorAll("html, main, .cards")) {
        if (box.scrollHeight > box.clientHeight + 1) faults.push(`${box.nodeName} scrolls down`);
        if (box.scrollWidth > box.clientWidth + 1) faults.push(`${box.nodeName} scrolls sideways`);
    }
    const wanted = document.querySelectorAll(".badge, .verdict .flag, .masthead a, .source");
    for (const element of wanted) {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        const shows = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
        if (!shows(top + 2) || !shows(bottom - 2)) faults.push(`${element.textContent} is hidden`);
    }
    return [document.querySelectorAll(".badge").length, faults];
}"""


def open_dialog(tab):
    tab.get_by_role("button", name="Embed").click()
    return tab.get_by_role("dialog")


def height_in_snippet(tab):
    snippet = open_dialog(tab).get_by_role("textbox").input_value()
    return int(re.search(r'height="(\d+)"', snippet)[1])


def assert_embeds_fit(visit, site, arms, scripts=True):
    tab, asking = visit("about:blank", java_script_enabled=scripts), visit("about:blank")
    for path in sorted((site / "p").glob("*.html"))[:6]:
        asking.goto(path.as_uri())
        height = height_in_snippet(asking)
        tab.goto((site / "embed" / path.name).as_uri())
        for width in (360, 700):
            # The frame's border takes two pixels each way.
            tab.set_viewport_size({"width": width - 2, "height": height - 2})
            assert tab.evaluate(FAULTS) == [arms, []], (path.name, width)


def test_the_case_studys_embeds_fit(visit, corpus, tmp_path):
    config = ROOT / "examples" / "case-study" / "gallery.toml"
    gallery.build(corpus / "case-study", tmp_path, config=config)
    assert_embeds_fit(visit, tmp_path, arms=2)


@pytest.mark.parametrize(("arms", "samples"), [(1, 1), (2, 40), (3, 1), (6, 1), (6, 8), (12, 2)])
def test_long_texts_and_many_arms_fit_without_scripts(visit, tmp_path, arms, samples):
    long = {"problem": "A long question. " * 40 + "\n\nMore.\n" * 30, "expected": "So it is. " * 50}
    records = [
        record(id, f"A model with a rather long name, number {arm}", correct=True, **texts)
        for id, texts in {
            "long": {**long, "completion": f"<answer>{'Many words. ' * 80}</answer>"},
            "disputed-" * 7: {"problem": long["problem"], "answer": 4, "finish_reason": "length"},
        }.items()
        for arm in range(arms)
        for _ in range(samples)
    ]
    assert_embeds_fit(visit, build(tmp_path, records), arms, scripts=False)


@pytest.mark.parametrize(("arms", "most"), [(1, 450), (2, 480), (15, 700)])
def test_short_content_gets_a_short_frame(visit, tmp_path, arms, most):
    site = build(tmp_path, [record(arm=f"arm-{n}") for n in range(arms)])
    assert height_in_snippet(visit(f"{site.as_uri()}/p/a.html")) < most


def test_the_snippet_works_in_another_page(visit, hosted):
    tab = visit(f"{hosted}/p/jacket.html")
    open_dialog(tab).get_by_role("button", name="Copy", exact=True).click()
    expect(tab.locator(".toast")).to_contain_text("copied")
    snippet = tab.evaluate("navigator.clipboard.readText()")
    tab.goto(hosted.removesuffix("samples"))
    tab.evaluate("html => document.body.insertAdjacentHTML('afterbegin', html)", snippet)
    expect(tab.frame_locator("iframe").locator(".card .badge")).to_have_count(2)


def test_the_dialog_says_when_the_embed_lacks_the_picked_samples(visit, hosted):
    tab = visit(f"{hosted}/p/two-dice.html")
    expect(open_dialog(tab)).not_to_contain_text("first sample")
    tab.keyboard.press("Escape")
    tab.locator("[data-picks=thinking] [data-pick='1']").click()
    expect(tab.locator("#thinking")).to_have_attribute("data-sample", "1")
    expect(open_dialog(tab)).to_contain_text(re.compile(r"first sample.*\([^;]*sample 1\)"))
    tab.goto(f"{hosted}/p/two-dice/1.html")
    expect(open_dialog(tab)).to_contain_text(re.compile("first sample.*sample 1; .*sample 1"))
