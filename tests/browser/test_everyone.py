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
]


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

    def of(name):
        site, _, path = name.partition("/")
        return f"{sites[site].as_uri()}/{path}"

    return of


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390), ("dark", 1440)])
def test_axe_finds_no_violation(visit, require, address, name, scheme, width):
    require(AXE.is_file(), "run `npm install` to get axe-core")
    tab = visit(address(name), width, color_scheme=scheme)
    tab.evaluate(AXE.read_text("utf-8"))
    found = tab.evaluate("""async () => {
        for (const fold of document.querySelectorAll("details")) fold.open = true;
        document.querySelector("[data-persona]")?.click();
        await document.fonts.ready;
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        const { violations } = await axe.run({ preload: false });
        return violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]);
    }""")
    assert found == []


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("scripts", [True, False])
def test_nothing_overflows_a_phone(visit, address, name, scripts):
    tab = visit(address(name), 390, java_script_enabled=scripts)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390


def test_print_has_the_chosen_arms_and_every_table(visit, address):
    tab = visit(address("awkward/p/a.html"), 390)
    expect(tab.locator(".trace:visible")).to_have_count(1)
    tab.emulate_media(media="print")
    expect(tab.locator(".trace:visible")).to_have_count(2)
    tab.goto(address("samples/index.html"))
    expect(tab.locator("details table:visible")).to_have_count(tab.locator("details table").count())
