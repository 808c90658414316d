"""A reader follows a run from its curve to a trace, and old links find their words."""

import pytest
from playwright.sync_api import expect
from support import build, data_of, record


@pytest.fixture(scope="module")
def run_site(tmp_path_factory):
    records = [
        record(id, "rl", step=step, completion=f"Try {step}-{draw}.\n\n\\boxed{{{4 + (step > 5)}}}")
        for id in "ab"
        for step in (0, 5, 10)
        for draw in range(2)
    ]
    records += [record(f"new{step}", "train", step=step) for step in range(3)]
    site = build(tmp_path_factory.mktemp("run"), records)
    return site.as_uri(), {arm["label"]: arm["id"] for arm in data_of(site)["arms"]}


def test_from_a_point_to_its_traces_and_back(visit, run_site):
    tab = visit(f"{run_site[0]}/index.html")
    rows = tab.locator("[id^=prob-]:visible")
    tab.locator(".steps-accuracy a", has_text="Step 5:").click()
    expect(rows).to_have_count(2)
    rows.first.locator("a").first.click()
    expect(tab.locator(".trace")).to_contain_text(["Try 5-0."])
    tab.locator(".strip a").last.click()
    expect(tab.locator(".trace")).to_contain_text(["Try 10-0."])
    tab.go_back()
    expect(tab.locator(".trace")).to_contain_text(["Try 5-0."])
    tab.go_back()
    expect(rows).to_have_count(2)
    tab.goto(f"{run_site[0]}/index.html?flag=learned")
    expect(rows).to_have_count(2)


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("p/a.html#{middle}-t1", "Try 5-0."),
        ("p/a.html?{middle}=1#{middle}-t1", "Try 5-1."),
        ("p/a/1.html#{middle}-t1", "Try 5-1."),
        ("p/a.html?{last}=1#{last}-t1", "Try 10-1."),
    ],
)
def test_a_link_to_a_step_that_is_not_on_the_page(visit, run_site, link, words):
    address, arms = run_site
    tab = visit(f"{address}/{link.format(middle=arms['rl, step 5'], last=arms['rl, step 10'])}")
    expect(tab.locator(".aimed")).to_have_text(words)


def test_any_step_can_be_read_beside_another(visit, run_site):
    address, arms = run_site
    first, middle, last = (arms[f"rl, step {step}"] for step in (0, 5, 10))
    tab = visit(f"{address}/p/a/{middle}.1.html")
    traces = tab.locator(".trace:visible")
    tab.get_by_label("Step to set beside it").select_option(last)
    expect(traces).to_contain_text(["Try 5-1.", "Try 10-0."])
    expect(tab.locator(".card:visible h2 a")).to_have_text(["rl, step 5", "rl, step 10"])
    expect(tab.locator(".spread:visible h3 bdi")).to_have_text(["rl, step 5", "rl, step 10"])
    tab.locator(f"[data-picks='{middle}'] [data-pick='0']").click()
    expect(traces).to_contain_text(["Try 5-0.", "Try 10-0."])
    tab.get_by_label("Step to set beside it").select_option(first)
    expect(traces).to_contain_text(["Try 0-0.", "Try 5-0."])
    tab.go_back()
    expect(traces).to_contain_text(["Try 5-0.", "Try 10-0."])
    expect(tab.get_by_label("Step to set beside it")).to_have_value(last)

    tab.goto(f"{address}/p/a.html?{first}=0&{middle}=7")
    expect(tab.locator(".mishap")).to_contain_text("Sample 7 of Step 5 could not be loaded")
    expect(traces).to_contain_text(["Try 0-0.", "Try 10-0."])
