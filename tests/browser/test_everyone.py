"""Accessibility, phones and paper, on every kind of page."""

import pytest
from playwright.sync_api import expect
from support import ROOT, build, record

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
LONG = "Unbreakable" * 12
WIDE = (
    f"<think>{LONG}\n\n$${' + '.join(f'x_{{{n}}}' for n in range(60))}$$\n\n"
    f"```python\nprint('{LONG}')\n```\n\n|{'a heading|' * 14}\n|{'---|' * 14}\n|{'1|' * 14}\n\n"
    f"Inline \\({' + '.join('y' * 50)}\\).</think>\\boxed{{{'7' * 90}}}"
)
PAGES = [
    "samples/index.html",
    "samples/p/dominoes.html#thinking-t2",
    "samples/p/two-dice/1.html",
    "samples/embed/two-dice.html",
    "awkward/index.html",
    "awkward/p/a.html",
    "awkward/p/a/1.html",
    "awkward/embed/a.html",
    "large/index.html",
    "run/index.html",
    "run/p/a.html",
]
VIOLATIONS = """async (options) => {
    await document.fonts.ready;
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const wanted = { preload: false, resultTypes: ["violations"], ...options };
    const { violations } = await axe.run(wanted);
    return violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]);
}"""


@pytest.fixture(scope="module")
def address(samples_site, tmp_path_factory):
    texts = {"problem": WIDE, "category": LONG, "note": LONG, "completion": WIDE}
    arms = [*"abcdefgh", LONG]
    awkward = [record("a", arm, correct=True, **texts) for arm in (*arms, "a", "a", LONG)]
    awkward += [record(id, arm, 4) for id in (LONG, "b", "c") for arm in arms[1:]]
    large = [record(str(n % 3), arm, n % 7) for n in range(12) for arm in ("a", LONG)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gallery.render.listing.MOST_FULL_ROWS", 2)
        sites = {"large": build(tmp_path_factory.mktemp("large"), large)}
    sites |= {"samples": samples_site, "awkward": build(tmp_path_factory.mktemp("odd"), awkward)}
    run = [record("a", LONG, 3 + step, step=step) for step in range(3)]
    sites["run"] = build(tmp_path_factory.mktemp("run"), run)

    def of(name):
        site, _, path = name.partition("/")
        return f"{sites[site].as_uri()}/{path}"

    return of


@pytest.mark.parametrize("name", PAGES)
def test_axe_finds_no_violation(visit, require, address, name):
    require(AXE.is_file(), "run `npm install` to get axe-core")
    tab = visit(address(name), color_scheme="light")
    tab.evaluate(AXE.read_text("utf-8"))
    tab.evaluate("""() => {
        for (const fold of document.querySelectorAll("details")) fold.open = true;
        document.querySelector("[data-persona]")?.click();
    }""")
    assert tab.evaluate(VIOLATIONS, {}) == []
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(VIOLATIONS, {"runOnly": ["color-contrast", "link-in-text-block"]}) == []
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate(VIOLATIONS, {}) == []


@pytest.mark.parametrize("scripts", [True, False])
def test_nothing_overflows_a_phone(visit, address, scripts):
    tab = visit("about:blank", 390, java_script_enabled=scripts)
    for name in PAGES:
        tab.goto(address(name))
        assert tab.evaluate("document.documentElement.scrollWidth") == 390, name


def test_print_has_the_chosen_arms_and_every_table(visit, address):
    tab = visit(address("awkward/p/a.html"), 390)
    expect(tab.locator(".trace:visible")).to_have_count(1)
    tab.emulate_media(media="print")
    expect(tab.locator(".trace:visible")).to_have_count(2)
    tab.goto(address("samples/index.html"))
    expect(tab.locator("details table:visible")).to_have_count(tab.locator("details table").count())
