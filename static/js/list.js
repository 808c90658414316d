// The rows of the overview's list: which of them show, in what order, and where they lead.
import { isShortcut, linked, make, rememberedInTab } from "./page.js";

// An overview may have no list, and then has no arms or rows here.
export const section = document.querySelector("#problems[data-arms]");
const BATCH = 50;
const MOST_DRAWN_AT_ONCE = 100;
const ORDERS = new Map(Object.entries({
  longest: { figure: "length", sign: -1 }, shortest: { figure: "length", sign: 1 },
  "ratio-high": { figure: "ratio", sign: -1 }, "ratio-low": { figure: "ratio", sign: 1 },
}));
// Each score's options say which figure they sort by.
for (const { value, dataset } of section?.querySelectorAll("option[data-figure]") ?? []) ORDERS.set(value, dataset);
export const arms = new Map(JSON.parse(section?.dataset.arms ?? "[]").map((arm, index) => [arm.slug, { ...arm, index }]));
const lifted = section?.querySelector(".sorted");
const groups = [...section?.querySelectorAll(".group") ?? []];
export const rows = groups.flatMap((group) => [...group.querySelectorAll(":scope > .rows > li")].map((element) => ({
  element, home: element.parentElement, category: group.dataset.category,
  slug: element.id.replace("prob-", ""), id: element.querySelector("b").textContent,
})));
let away = [];

// A band is "never", "sometimes" or "always" correct. A row has each arm's initial, or "-".
const isIn = (row, slug, ...bands) =>
  bands.some((band) => row.element.dataset.bands[arms.get(slug).column] === band[0]);

export const isJudged = Boolean(section?.querySelector("[data-bands*=n], [data-bands*=s], [data-bands*=a], [name=outcome]"));
// A label filters as a flag does.
const labels = [...section?.querySelectorAll("option[data-flag]") ?? []].map(({ value, dataset }) => ({ name: value, flag: dataset.flag }));
export const flagsOf = (state) => [...labels.filter(({ name }) => name === state.get("label")).map(({ flag }) => flag), ...state.getAll("flag")];
export const nameOfFlag = (flag) => labels.find((label) => label.flag === flag)?.name ??
  section.querySelector(`.find [value="${CSS.escape(flag)}"]`).parentElement.textContent.replace(/\([\d,]+\)$/, "").trim();

export const filtered = (state) => {
  const [outcome, category, right, wrong] = ["outcome", "category", "right", "wrong"].map((name) => state.get(name));
  const [flags, bands] = [flagsOf(state), state.getAll("band").map((band) => band.split(":"))];
  return rows.filter((row) =>
    (!outcome || row.element.dataset.outcome === outcome) &&
    (!category || row.category === category) &&
    (!right || isIn(row, right, "sometimes", "always")) &&
    (!wrong || isIn(row, wrong, "never")) &&
    bands.every(([slug, band]) => isIn(row, slug, band)) &&
    flags.every((flag) => row.element.dataset.flags?.split(" ").includes(flag)));
};

// Rows with no figure go last in either direction.
const sortedBy = (some, { figure, sign }) => some
  .map((row) => ({ row, rank: row.element.dataset[figure] ? sign * row.element.dataset[figure] : Number.MAX_VALUE }))
  .sort((a, b) => a.rank - b.rank).map(({ row }) => row);

// Takes these rows out of their categories and puts them first, in batches like the others.
const lift = (some) => {
  if (some.length === away.length && some.every((row, at) => row === away[at])) return;
  if (away.length) for (const { element, home } of rows) home.append(element);
  away = some;
  lifted.replaceChildren();
  for (let start = 0; start < some.length; start += BATCH) {
    const batch = some.slice(start, start + BATCH).map((row) => row.element);
    lifted.append(make("ul", { className: "rows" }, ...batch));
  }
};

// Shows these rows alone, with `firsts` before the rest, and gives them in their order on screen.
export const show = (some, sort, firsts) => {
  const order = ORDERS.get(sort);
  const leading = (others) => [...new Set([...firsts, ...others])];
  const shown = new Set(some);
  lift(leading(order ? sortedBy(rows, order) : []));
  for (const row of rows) row.element.toggleAttribute("hidden", !shown.has(row));
  for (const batch of section.querySelectorAll(".rows")) {
    const count = batch.querySelectorAll(":scope > li:not([hidden])").length;
    batch.hidden = !count;
    batch.style.setProperty("--rows", count);
  }
  for (const group of groups) group.hidden = !group.querySelector(":scope > .rows:not([hidden])");
  section.classList.toggle("lengthy", shown.size > MOST_DRAWN_AT_ONCE);
  return (order ? away : leading(rows)).filter((row) => shown.has(row));
};

// A problem's page learns the filter from parameters that start with "_", as no arm's slug does.
// A row's own link leads to what matched: a hit of the search, or the samples of a filter.
export const carry = (some, state) => {
  const carried = [...state].map(([name, value]) => [`_${name}`, value]);
  const carrying = (href) => {
    const [, page, query = "", hash] = /^([^?#]*)(\?[^#]*)?(.*)$/.exec(href);
    const search = new URLSearchParams([...[...new URLSearchParams(query)].filter(([name]) => name[0] !== "_"), ...carried]);
    return page + (search.size ? `?${search}` : "") + hash;
  };
  for (const row of some) {
    if (!state.size && !row.isCarrying) continue;
    row.isCarrying = state.size > 0;
    const hit = row.element.querySelector("[data-hit]")?.getAttribute("href");
    row.element.querySelector("a").setAttribute("href", hit ?? row.opens ?? `p/${row.slug}.html`);
    for (const link of row.element.querySelectorAll("a[href^='p/']")) link.setAttribute("href", carrying(link.getAttribute("href")));
  }
};

// Leaves the order for trail.js, which otherwise opens this page in a frame to ask for it.
export const publish = (some, state) => {
  const problems = some.map(({ element, slug, id }) =>
    ({ slug, id, href: element.querySelector("a").getAttribute("href") }));
  const order = JSON.stringify({ of: `${new URL(".", location)}?${state}`, problems });
  if (window.name === "gallery-lister") parent.postMessage(order, location.protocol === "file:" ? "*" : "/");
  rememberedInTab.set("order", order);
};

// Keeps the reader's place in the list. A browser remembers a distance from the top of the page,
// which means little once rows are filtered, or skipped while they are off screen.

const ROW = "#problems .rows > li";
const REST_MS = 150;
const SETTLING_FRAMES = 12;
let resting;
let framesLeft = 0;

const save = (row) => {
  clearTimeout(resting);
  const place = row ? { id: row.id, top: row.getBoundingClientRect().top } : null;
  history.replaceState({ ...history.state, place }, "");
};
const rowInView = () => [0.3, 0.5, 0.7]
  .map((share) => document.elementFromPoint(innerWidth / 2, innerHeight * share)?.closest(ROW)).find(Boolean);

addEventListener("scroll", () => {
  clearTimeout(resting);
  resting = setTimeout(() => save(rowInView()), REST_MS);
});
addEventListener("click", ({ target }) => target.closest("a") && save(target.closest(ROW) ?? rowInView()), true);
for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, () => (framesLeft = 0), { passive: true });

// Rows near the place get their true heights only once drawn, which moves it for a few frames.
const hold = (scroll) => {
  framesLeft = SETTLING_FRAMES;
  const step = () => {
    if (framesLeft-- <= 0) return;
    scroll();
    requestAnimationFrame(step);
  };
  step();
};

// Reads the place now, and gives a function that goes there once the list is ready.
export const placeToRestore = () => {
  const place = history.state?.place;
  const linkedRow = linked()?.closest(ROW);
  const row = place && document.getElementById(place.id);
  return () => {
    document.querySelector(`${ROW}.linked`)?.classList.remove("linked");
    // :target would miss a row that sorting has moved.
    linkedRow?.classList.add("linked");
    if (row && !row.hidden) hold(() => scrollBy(0, row.getBoundingClientRect().top - place.top));
    else if (place === undefined && linkedRow) hold(() => linkedRow.scrollIntoView());
  };
};

// Keys move through the list.
addEventListener("keydown", (event) => {
  const step = { n: 1, j: 1, p: -1, k: -1 }[event.key];
  if (!step || !isShortcut(event)) return;
  const shown = [...document.querySelectorAll(`${ROW}:not([hidden])`)];
  const at = shown.indexOf(event.target.closest("li") ?? document.querySelector("li:target"));
  shown[Math.max(0, at + step)]?.querySelector("a").focus();
});
