"""The list's filters, and keeping them while problems are read, in a real browser."""

import re

import pytest
from playwright.sync_api import expect
from support import ROWS, build, record, shown, wait_until

# Rows get their true heights over the frames after they come into view.
TOP_AFTER_FRAMES = """async (row, frames) => {
    while (frames--) await new Promise(requestAnimationFrame);
    return row.getBoundingClientRect().top;
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    answers = {
        "all": "5 5 5",
        "not-c": "5 5 4",
        "mixed": "45 4 4",
        "lacks-c": "5 5",
        "none": "4 4 4",
    }
    records = [
        record(id, arm, int(answer))
        for id, by_arm in answers.items()
        for arm, own in zip("abc", by_arm.split(), strict=False)
        for answer in own
    ]
    for id, given in (("differ", "1 2"), ("alike", "0.5 1/2")):
        records += [
            record(id, arm, answer, expected=None, category="No category")
            for arm, answer in zip("ab", given.split(), strict=True)
        ]
    return build(tmp_path_factory.mktemp("filters"), records)


def test_each_filter_has_an_address(visit, site):
    tab = visit(f"{site.as_uri()}/index.html")
    counts = tab.get_by_label("Outcome").locator("option").all_text_contents()[1:]
    assert [int(re.search(r"\d+", text)[0]) for text in counts] == [1, 2, 1, 3]
    for query, found in {
        "outcome=all": ["all"],
        "outcome=unknown": ["lacks-c", "differ", "alike"],
        "band=a:sometimes&band=b:never": ["mixed"],
        "flag=mixed": ["mixed"],
        "flag=differ": ["differ"],
        "flag=loop": [],
        "category=No+category": ["differ", "alike"],
        "right=a&wrong=c": ["not-c", "mixed"],
    }.items():
        tab.goto(f"{site.as_uri()}/index.html?{query}")
        assert shown(tab) == found, query
    tab.locator(f"{ROWS} a").first.click()
    expect(tab.locator(".trace:visible")).to_have_count(2)
    expect(tab.locator(".trace#c")).to_be_visible()


def test_loops_and_left_answers_can_be_found(visit, base):
    for flag, found in (("loop", "digit-sum"), ("left", "clock-hands")):
        assert shown(visit(f"{base}/index.html?flag={flag}")) == [found]


def test_the_ways_on_and_back_keep_the_filter_and_its_order(visit, base):
    tab = visit(f"{base}/index.html?outcome=both&sort=longest")
    order = shown(tab)
    tab.locator(f"{ROWS} a").first.click()
    expect(tab.locator(".among")).to_have_text(f"1 of {len(order)}")
    expect(tab.locator("[rel=prev]")).to_have_count(0)
    tab.locator("[rel=next]").click()
    tab.wait_for_url(f"**/p/{order[1]}.html*")
    tab.reload()
    # Another browser has nothing stored, and learns the order from the address alone.
    for reader in (tab, visit(tab.url)):
        expect(reader.locator(".among")).to_have_text(f"2 of {len(order)}")
        reader.locator(".onward .next").click()
        expect(reader).to_have_url(re.compile(f"/p/{order[2]}.html"))
        expect(reader.locator(".among")).to_have_text(f"3 of {len(order)}")
        reader.locator(".top .home").click()
        expect(reader.locator(f"#prob-{order[2]}")).to_be_in_viewport()
        assert shown(reader) == order


@pytest.fixture(scope="module")
def long_list(tmp_path_factory):
    records = [
        record(f"q{n}", answer=4 + bool(n % 3), tokens=n + 1, problem=f"{n} " + "word " * (n % 80))
        for n in range(300)
    ]
    return f"{build(tmp_path_factory.mktemp('long'), records).as_uri()}/index.html"


@pytest.mark.parametrize("query", ["outcome=all", "outcome=all&sort=longest", "q=check&in=traces"])
def test_back_keeps_the_place_in_a_long_filtered_list(visit, long_list, query):
    tab = visit(f"{long_list}?{query}")
    row = tab.locator("#prob-q160")
    expect(tab.locator("output")).to_contain_text("shown")
    row.locator("a").first.hover()
    top = row.bounding_box()["y"]
    row.locator("a").first.click()
    expect(tab.locator(".among")).to_be_visible()
    tab.go_back()
    tab.wait_for_url("**/index.html?*")
    expect(tab.locator("output")).to_contain_text("shown")
    assert row.evaluate(TOP_AFTER_FRAMES, 15) == pytest.approx(top, abs=5)


def test_a_list_that_loads_slowly_does_not_pull_the_reader_back(visit, long_list):
    tab, waiting = visit("about:blank"), []
    tab.route("**/assets/traces/*", lambda route: waiting.append(route))
    tab.goto(f"{long_list}?q=check&in=traces", wait_until="domcontentloaded")
    wait_until(lambda: tab.evaluate("history.state?.place"))
    tab.evaluate("""() => new MutationObserver(() => requestAnimationFrame(() =>
        document.getElementById("prob-q160").scrollIntoView()
    )).observe(document.querySelector("output"), { childList: true })""")
    tab.unroute("**/assets/traces/*")
    expect(tab.locator("output")).to_contain_text("shown")
    assert 0 <= tab.locator("#prob-q160").evaluate(TOP_AFTER_FRAMES, 15) < 800


def test_scores_sort_the_list_and_follow_the_chosen_sample(visit, tmp_path):
    rewards = {"low": (-2, -1), "none": (None, None), "zero": (-3, 3), "high": (1, 2.5)}
    records = [
        record(id, arm, reward=reward)
        for id, own in rewards.items()
        for arm, reward in zip("ab", own, strict=True)
    ]
    site = build(tmp_path, [*records, record("high", "a", reward=0.125)])
    tab = visit(f"{site.as_uri()}/index.html?sort=lowest-reward")
    assert shown(tab) == ["low", "zero", "high", "none"]
    for label, order in {
        "Highest reward": "high zero low",
        "Widest gap in reward": "zero high low",
    }.items():
        tab.get_by_label("Sort").select_option(label=label)
        expect(tab.locator(ROWS).first).to_have_id(f"prob-{order.split()[0]}")
        assert shown(tab) == [*order.split(), "none"]
    tab = visit(f"{site.as_uri()}/p/high.html")
    tab.locator(".picks [data-score='0.125']").click()
    expect(tab.locator(".card:visible .scores").first).to_contain_text("reward 0.125")


@pytest.fixture(scope="module", params=[0, 500], ids=["short list", "long list"])
def mixed_samples(request, tmp_path_factory):
    loop = "Start.\n\n" + "So I check the sum once more, and it is the same.\n\n" * 40
    records = [record("p", "A/1", answer) for answer in (4, 4, 5)]
    records += [record("p", "b", 4), record("p", "b", completion=loop, finish_reason="length")]
    records += [record(f"filler{n}", arm) for n in range(request.param) for arm in ("A/1", "b")]
    return build(tmp_path_factory.mktemp("opens"), records, search=False).as_uri()


def test_a_filter_opens_the_samples_that_matched_and_its_row_shows_them(visit, mixed_samples):
    tab = visit(f"{mixed_samples}/index.html")
    for query, said, numbers in [
        ("outcome=only_a", "sample 2✓ Correct", ["2", "0"]),
        ("right=A/1&wrong=b", "sample 2✓ Correct", ["2", "0"]),
        ("flag=mixed", "sample 2✓ Correct", ["2", "0"]),
        ("flag=loop", "Loops", ["0", "1"]),
    ]:
        tab.goto(f"{mixed_samples}/index.html?{query}")
        expect(tab.locator(ROWS)).to_have_count(1)
        expect(tab.locator(f"{ROWS} .hits")).to_contain_text(said)
        expect(tab.locator(f"{ROWS} .hits .is-loop")).to_have_count(int(said == "Loops"))
        tab.locator(f"{ROWS} a").first.click()
        expect(tab.locator(".trace:visible > header h2 small")).to_have_text(
            [f"sample {number}" for number in numbers]
        )
    expect(tab.locator(".aimed")).to_contain_text("So I check")


def test_an_unknown_arm_is_reported(visit, site):
    tab = visit(f"{site.as_uri()}/index.html?right=nobody&wrong=c")
    expect(tab.locator("#problems > .unknown")).to_contain_text("no “nobody”")
    tab.get_by_role("button", name="Clear").click()
    expect(tab.locator("#problems > .unknown")).to_be_hidden()


def test_search_spans_spellings_ranks_whole_answers_first_and_marks_the_match(visit, tmp_path):
    texts = {
        "phone": "我的 iPhone 手机坏了",
        "times": "A 5×5 grid",
        "letter": "A 5x5 board",
        "street": "Die große Zahl: „drei Äpfel“",
        "near": "A 15x50 board, grosze, drei Birnen und Äpfel, 120 in all",
    }
    records = [record(id, problem=text) for id, text in texts.items()]
    records.append(record("whole", answer=12, problem="How many?"))
    tab = visit(f"{build(tmp_path, records).as_uri()}/index.html")
    for query, found in {
        "iPhone手机": ["phone"],
        "5x5 grid": ["times"],
        "5×5 a": ["times", "letter", "near"],
        "grosse": ["street"],
        "„drei Äpfel“": ["street"],
        "12": ["whole", "near"],
    }.items():
        tab.get_by_role("searchbox").fill(query)
        wait_until(lambda found=found: shown(tab) == found, 10)
        expect(tab.locator(f"{ROWS}:has(mark)")).to_have_count(len(found))


def test_a_label_opens_the_sample_that_has_it_at_the_quoted_words(visit, tmp_path):
    waiting = "<think>Add.\n\nOh, wait here.</think>It is \\boxed{5}."
    records = [record("calm"), record("wary"), record("wary", completion=waiting)]
    site = build(tmp_path, records, "[[labels]]\nname = 'Waits & sees'\npattern = 'wait'\n")
    tab = visit((site / "index.html").as_uri())
    tab.locator("#labels [data-filter]").click()
    expect(tab.locator(".hits .flag")).to_have_text("Waits & sees")
    assert shown(tab) == ["wary"]
    tab.locator(ROWS).locator("a").first.click()
    expect(tab.locator("#panel-t2")).to_have_text("Oh, wait here.")
    expect(tab.locator("#panel-t2 mark")).to_have_text("wait")
    assert tab.url.endswith("#panel-t2")
