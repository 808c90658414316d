// The reader's choice of arms and samples: the bar above the traces, the pickers and the cards.
import * as arms from "./arms.js";
import { linked, make, rememberedInTab } from "./page.js";
import * as places from "./places.js";
import * as samples from "./samples.js";

// The bar above the traces: it names the problem, and chooses among the arms.

const bar = document.querySelector(".switch");
const links = [...bar.querySelectorAll("[data-switch]")];
links.slice(0, 9).forEach((link, index) => (link.dataset.key = index + 1));
const opening = document.querySelector(".prompt.text > *")?.cloneNode(true);
if (opening?.matches("p")) {
  const where = bar.querySelector(".where");
  // A long id would fill the bar, and say less than the problem's own words.
  if (where.textContent.length > 24) where.replaceChildren();
  where.append(make("span", { dir: "auto", ariaHidden: "true" }, ...opening.childNodes));
}

const traceOf = (link) => document.getElementById(link.dataset.switch);

addEventListener("sampleschange", () => {
  for (const link of bar.querySelectorAll(".twin")) link.remove();
  for (const { id, dataset } of [...document.querySelectorAll(".trace.twin")].reverse()) {
    const first = links.find((link) => link.dataset.switch === dataset.column);
    first.after(make("a", { className: `${first.className} twin`, href: `#${id}` }, `sample ${dataset.sample}`));
    first.nextSibling.dataset.switch = id;
  }
});

addEventListener("armschange", () => {
  bar.classList.toggle("pair", !samples.isMany);
  for (const link of bar.querySelectorAll("[data-switch]")) {
    link.ariaCurrent = traceOf(link).matches(".aside-now") ? null : "true";
    if (traceOf(link) !== arms.current) continue;
    const row = link.parentElement;
    row.scrollLeft = link.offsetLeft - row.offsetLeft - (row.clientWidth - link.offsetWidth) / 2;
  }
  // Side by side, the shorter trace's answer is already in view at its end.
  const shown = [...document.querySelectorAll(".trace:not(.aside-now)")];
  bar.parentElement.querySelector("[data-key=a]")?.removeAttribute("data-key");
  const longest = shown.reduce((a, b) => (b.offsetHeight > a.offsetHeight ? b : a));
  longest.querySelector(".jump")?.setAttribute("data-key", "a");
});

const toggle = async (trace) => {
  const [place, before] = [places.here(), arms.columns()];
  if (!before.includes(trace)) arms.show(trace);
  else if (before.length > 1) await arms.choose(before.filter((other) => other !== trace).map(samples.columnOf));
  places.goTo(place);
  places.record("replaceState", linked()?.offsetHeight ? location.hash : "");
};

bar.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-switch]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (arms.narrow.matches || !samples.isMany) places.switchTo(traceOf(link));
  else await toggle(traceOf(link));
  if (!samples.isMany) return;
  const chosen = [arms.current, ...arms.columns()].map((trace) => trace.dataset.column);
  rememberedInTab.set("arms", [...new Set(chosen)].join(" "));
});

const fadeIn = () => bar.classList.toggle("under-way", bar.parentElement.getBoundingClientRect().top < 1);
addEventListener("scroll", fadeIn, { passive: true });

// Picking a sample changes its arm's card and trace in place. Two of one arm can be compared.

const pickers = [...document.querySelectorAll("[data-picks]")];
const linksOf = (picker) => [...picker.querySelectorAll("[data-pick]")];
const shownOf = (arm) => arms.columns().map(samples.columnOf).filter((column) => column.arm === arm);

// What was clicked stays under the pointer, though the cards above it change their height.
const change = async (control, columns, { arm, number }) => {
  const [top, aimed] = [control.getBoundingClientRect().top, linked()];
  places.save();
  if (!(await arms.choose(columns))) return;
  const trace = document.getElementById(`${arm}.${number}`) ?? document.getElementById(arm);
  arms.read(trace);
  scrollBy(0, control.getBoundingClientRect().top - top);
  const isStillThere = aimed === linked() && aimed?.offsetHeight;
  places.record("pushState", isStillThere ? location.hash : arms.narrow.matches ? trace.id : "");
};

// Of two columns of one arm the second changes, and picking the second makes it the first.
const pick = (link, arm) => {
  const picked = { arm, number: link.dataset.pick };
  const [first, second] = shownOf(arm);
  let own = [picked];
  if (second) own = picked.number === first.number ? [first, second] : [first, picked];
  if (second?.number === picked.number) own = [second, first];
  const others = arms.columns().map(samples.columnOf).filter((column) => column.arm !== arm);
  const columns = [...others, ...own].sort((a, b) => samples.arms.indexOf(a.arm) - samples.arms.indexOf(b.arm));
  if (!first) arms.show(document.getElementById(arm));
  const stays = ({ arm: other }) => other === arm || shownOf(other).length;
  change(link, columns.filter(stays), picked);
};

// The second sample is one with another answer, if there is any.
const compare = (button, picker) => {
  const arm = picker.dataset.picks;
  const first = shownOf(arm)[0] ?? samples.columnOf(document.getElementById(arm));
  if (button.ariaPressed === "true") return change(button, [first], first);
  const links = linksOf(picker);
  const own = links.find((link) => link.dataset.pick === first.number) ?? links[0];
  const other = links.find((link) => link.closest("li") !== own.closest("li")) ?? links.find((link) => link !== own);
  const pair = [{ arm, number: first.number || own.dataset.pick }, { arm, number: other.dataset.pick }];
  change(button, pair, pair[1]);
};

for (const picker of pickers) {
  for (const link of linksOf(picker)) link.title = `Sample ${link.dataset.pick}${link.title && ", which has a note"}`;
  if (linksOf(picker).length > 1) {
    const button = make("button", { type: "button", className: "compare", onclick: () => compare(button, picker) }, "Compare two");
    button.title = "Read two samples of this arm side by side";
    picker.querySelector("h3").after(button);
  }
  picker.addEventListener("click", (event) => {
    const link = event.target.closest("[data-pick]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    pick(link, picker.dataset.picks);
  });
}

addEventListener("armschange", () => {
  for (const picker of pickers) {
    const cards = document.querySelectorAll(`.card[data-column="${CSS.escape(picker.dataset.picks)}"]:not(.aside-now)`);
    const numbers = [...cards].map((card) => card.dataset.sample);
    for (const link of linksOf(picker)) link.ariaCurrent = numbers.includes(link.dataset.pick) ? "true" : null;
    picker.querySelector(".compare")?.setAttribute("aria-pressed", numbers.length > 1);
    const all = picker.querySelector("[data-all-samples]");
    if (all) all.search = new URLSearchParams(arms.columns().map(samples.columnOf).map(({ arm, number }) => [arm, number]));
  }
});

// Keeps the cards true to the samples that are shown.

// The same wording as the build's, for a pair that no page was built for.
const amount = (card, first) => {
  const ratio = card.dataset.tokens / first.dataset.tokens;
  const sign = [card, first].some(({ dataset }) => dataset.tokensFrom === "estimate") ? "≈" : "";
  if (ratio < 0.01) return "under 1%";
  if (ratio < 0.95) return `${sign}${Math.round(100 * ratio)}%`;
  return ratio < 1.05 ? "about" : `${sign}${ratio.toFixed(1)}×`;
};

const restateRatios = (cards) => {
  const [first] = cards;
  for (const card of cards) {
    const ratio = card.querySelector(".ratio");
    ratio?.replaceChildren();
    if (card === first || !card.dataset.tokens || !first.dataset.tokens) continue;
    const isTwin = card.dataset.arm === first.dataset.arm;
    const name = first.querySelector(isTwin ? "h2 small" : "h2 a").textContent;
    ratio.append(`${amount(card, first)} as long as `, make("bdi", {}, name));
  }
};

addEventListener("sampleschange", ({ detail: { lost, hasTwins } }) => {
  const cards = [...document.querySelectorAll(".card[data-column]")];
  // Two samples of one arm take the place of two arms, so that each card stays over its trace.
  const named = arms.columns().map((trace) => trace.dataset.column);
  for (const card of cards) {
    card.classList.toggle("aside-now", hasTwins && !samples.isMany && !named.includes(card.dataset.column));
  }
  restateRatios(cards.filter((card) => !card.matches(".aside-now")));
  for (const notice of document.querySelectorAll(".mishap")) notice.remove();
  document.querySelector(".results").prepend(...lost.map(({ arm, number }) =>
    make("p", { className: "mishap", role: "status" }, `Sample ${number} of ${arm} could not be found, so another is shown.`)));
});
