"""Whatever a reader has done, the screen is what its address shows when opened afresh."""

import random
from functools import cache

import pytest
from support import build, data_of, record

STEPS = "\n\n".join(f"Step {n} follows from the one before it." for n in range(30))
ARMS = {
    "two arms": [{"arm": arm} for arm in "uv"],
    "six arms": [{"arm": arm} for arm in "uvwxyz"],
    "a crowd": [{"arm": arm} for arm in "rstuvwxyz"],
    "two runs": [{"arm": arm, "step": step} for arm in "uv" for step in (0, 5, 10)],
}
CONTROLS = [
    "[data-switch]",
    "[data-switch], .card > input",
    ".card h2 a, .trace h2 a",
    "[data-pick]",
    "[data-pick], .strip a",
    ".compare",
    ".jump, .resume",
    ".top .step",
]
WIDTHS = [390, 1000, 1440]
SETTLED = "document.querySelector('[data-key=a]') && !document.querySelector('[aria-busy]')"
SCREEN = """() => {
    const visible = (selector, describe) =>
        [...document.querySelectorAll(selector)].filter((one) => one.offsetWidth).map(describe);
    const sample = ({ dataset }) => `${dataset.column} ${dataset.sample}`;
    const picker = (one) => one.closest("[data-picks]").dataset.picks;
    return {
        address: location.href,
        traces: visible(".trace", sample),
        cards: visible(".card", sample),
        rows: visible(".card.on-screen", sample),
        names: visible("[data-switch]", (link) => `${link.text} ${link.ariaCurrent}`),
        picks: visible("[data-pick][aria-current]", (link) => picker(link) + link.text),
        compared: visible(".compare[aria-pressed=true]", picker),
        cells: visible(".strip [aria-current]", (cell) => cell.hash.slice(1)),
        aimed: visible(".aimed", ({ id }) => id),
        mishaps: visible(".mishap", (one) => one.textContent),
    };
}"""


def screen_of(tab):
    tab.wait_for_load_state()
    # A link within the page is followed up in a later task.
    tab.wait_for_function(f"() => history.state && {SETTLED}")
    return tab.evaluate(SCREEN)


def take_a_step(tab, chance):
    """Returns what was done, for a failure to show."""
    kind = chance.choice([*CONTROLS, "back", "back", "forward", "reload", "resize"])
    if kind == "resize":
        tab.set_viewport_size({"width": chance.choice(WIDTHS), "height": 800})
        tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    elif kind in ("back", "forward") and tab.evaluate(f"navigation.canGo{kind.title()}"):
        index = tab.evaluate("navigation.currentEntry.index")
        getattr(tab, f"go_{kind}")()
        # That can return while the page that is being left still shows.
        tab.wait_for_function("(index) => navigation.currentEntry.index !== index", arg=index)
    elif kind in ("back", "forward", "reload"):
        tab.reload()
    elif controls := tab.locator(f":is({kind}):visible").all():
        control = chance.choice(controls)
        kind = control.evaluate("control => control.outerHTML")
        control.press("Space" if kind.startswith("<input") else "Enter")
    return kind


@pytest.mark.parametrize("name", ARMS)
def test_a_random_walk_never_leaves_the_address_behind(visit, tmp_path, name):
    chance = random.Random(name)
    records = [
        record(id, completion=f"<think>{STEPS}</think>\\boxed{{{chance.choice('455')}}}", **arm)
        for id in "ab"
        for arm in ARMS[name]
        for _ in range(3)
    ]
    site = build(tmp_path, records)
    start = f"{site.as_uri()}/p/a.html"
    if name == "two runs":
        _, middle, last, *_ = (arm["id"] for arm in data_of(site)["arms"])
        start += f"?{middle}=1&{last}="
    tab, fresh, done = visit(start, chance.choice(WIDTHS)), visit("about:blank"), []

    @cache
    def afresh(address, width):
        fresh.goto("about:blank")
        fresh.set_viewport_size({"width": width, "height": 800})
        fresh.goto(address)
        screen = screen_of(fresh)
        fresh.evaluate("sessionStorage.clear(), localStorage.clear()")
        return screen

    for _ in range(24):
        done.append((tab.url, take_a_step(tab, chance)))
        screen = screen_of(tab)
        assert screen == afresh(screen["address"], tab.viewport_size["width"]), done
        assert screen["rows"] == screen["traces"] != [] and screen["mishaps"] == []
        if name == "two runs":
            assert set(screen["cells"]) == {trace.split()[0] for trace in screen["traces"]}
