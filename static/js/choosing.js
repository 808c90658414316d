// The reader's choice of arms, samples and speakers: the bar above the traces, the pickers and the cards.
import * as arms from "./arms.js";
import { linked, make } from "./page.js";
import * as places from "./places.js";
import * as samples from "./samples.js";

// The bar above the traces: it names the problem, and chooses among the arms.

const bar = document.querySelector(".switch");
const row = bar.querySelector(".arms");
[...row.children].slice(0, 9).forEach((link, index) => (link.dataset.key = index + 1));
const opening = document.querySelector(".prompt.text p:not(.code-info)")?.cloneNode(true);
if (opening) {
  const where = bar.querySelector(".where");
  // A long id would fill the bar, and say less than the problem's own words.
  if (where.textContent.length > 24) where.replaceChildren();
  where.append(make("span", { dir: "auto", ariaHidden: "true" }, ...opening.childNodes));
}
// Both of two arms are on a wide screen, and a crowd is named in its table.
bar.classList.toggle("pair", !samples.isMany);
bar.classList.toggle("crowd", Boolean(document.querySelector(".cards.crowd")));

const traceOf = (link) => document.getElementById(link.dataset.switch);

addEventListener("sampleschange", () => {
  for (const link of bar.querySelectorAll(".twin")) link.remove();
  for (const trace of document.querySelectorAll(".trace.twin")) {
    const name = trace.id === trace.dataset.column ? trace.querySelector("h2 a").textContent : `sample ${trace.dataset.sample}`;
    const link = make("a", { className: `${trace.className.match(/arm-\d+/)} twin`, href: `#${trace.id}` }, name);
    link.dataset.switch = trace.id;
    const before = [...row.children].findLast((other) => traceOf(other).compareDocumentPosition(trace) & Node.DOCUMENT_POSITION_FOLLOWING);
    row.insertBefore(link, before ? before.nextSibling : row.firstChild);
  }
});

addEventListener("armschange", () => {
  const all = [...row.children];
  for (const link of all) {
    link.ariaCurrent = arms.shown.includes(traceOf(link)) ? "true" : null;
    link.classList.toggle("unchosen", !arms.columns.includes(traceOf(link)));
  }
  const link = all.find(({ ariaCurrent }) => ariaCurrent);
  row.scrollLeft = link.offsetLeft - row.offsetLeft - (row.clientWidth - link.offsetWidth) / 2;
  // Side by side, the shorter trace's answer is already in view at its end.
  bar.parentElement.querySelector("[data-key=a]")?.removeAttribute("data-key");
  const longest = arms.shown.reduce((a, b) => (b.offsetHeight > a.offsetHeight ? b : a));
  longest.querySelector(".jump")?.setAttribute("data-key", "a");
});

const toggle = (trace) => places.keepThrough(() => {
  const others = arms.columns.filter((other) => other !== trace);
  const traces = arms.columns.includes(trace) && others.length ? others : arms.columnsWith(trace);
  arms.choose("replaceState", traces, linked());
});

bar.addEventListener("click", (event) => {
  const link = event.target.closest("[data-switch]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (arms.narrow.matches || !samples.isMany) places.switchTo(traceOf(link));
  else toggle(traceOf(link));
});

// The links to the next and previous problems carry the arms that the reader chose.
const carry = ({ target }) => {
  const link = target.closest?.(".top .step, .onward a:not(.all)");
  if (!link || !samples.isMany) return;
  const address = new URL((link.dataset.plain ??= link.href));
  const namesItsOwn = address.hash || [...address.searchParams.keys()].some((name) => !name.startsWith("_"));
  if (samples.inAddress().named.length && !namesItsOwn) {
    const chosen = new Set([...arms.shown, ...arms.columns].map((trace) => trace.dataset.column));
    address.search = new URLSearchParams([...[...chosen].map((arm) => [arm, ""]), ...address.searchParams]);
  }
  link.href = address;
};
for (const type of ["pointerover", "focusin", "click"]) addEventListener(type, carry);

const fadeIn = () => bar.classList.toggle("under-way", bar.parentElement.getBoundingClientRect().top < 1);
addEventListener("scroll", fadeIn, { passive: true });

// Picking a sample changes its arm's card and trace in place. Two of one arm can be compared.

const pickers = () => document.querySelectorAll("[data-picks]");
const linksOf = (picker) => [...picker.querySelectorAll("[data-pick]")];
const columnsOf = (arm) => arms.columns.filter((trace) => trace.dataset.column === arm);

// What was clicked stays under the pointer, though what is above it changes its height.
const change = async (control, wanted, choice) => {
  const lost = await arms.load(wanted);
  if (!lost) return;
  if (lost.length) return places.report(`${places.notFound(lost)}.`);
  const top = control.getBoundingClientRect().top;
  const [traces, lead] = choice(...wanted.map(samples.traceAt));
  places.save();
  arms.choose("pushState", traces, linked(), lead);
  arms.touch(lead);
  if (control.offsetParent) scrollBy(0, control.getBoundingClientRect().top - top);
  places.save();
};

// Of two columns of one arm the second changes, and picking the second makes it the first.
const pick = (link, arm) => change(link, [{ arm, number: link.dataset.pick }], (picked) => {
  const [first, second] = columnsOf(arm);
  if (!first) return [samples.isMany ? arms.columnsWith(picked) : besideOthers(picked), picked];
  const swaps = new Map(second ? [[second, picked]] : [[first, picked]]);
  if (second === picked) swaps.set(first, second).set(second, first);
  return [first === picked ? arms.columns : arms.columns.map((trace) => swaps.get(trace) ?? trace), picked];
});

// A trace beside another arm's, as that was last picked.
function besideOthers(trace) {
  const { column: arm } = trace.dataset;
  if (!samples.isMany && !samples.isGuest(arm)) return samples.arms.map((other) => (other === arm ? trace : document.getElementById(other)));
  const picked = samples.inAddress().off.map(samples.traceAt);
  return [trace, [...picked, ...arms.pairFor()].find((other) => other.dataset.column !== arm)];
}

// A right and a wrong sample, or else two whose scores or answers differ. The one on screen stays if it can.
const pairToCompare = (picker, { dataset }) => {
  const all = linksOf(picker).map((link) =>
    ({ number: link.dataset.pick, score: link.dataset.score, group: link.closest("li"), verdict: link.closest("li").className }));
  const own = all.find(({ number }) => number === dataset.sample) ?? (dataset.sample ? { number: dataset.sample, verdict: dataset.verdict } : all[0]);
  const others = all.filter((other) => other !== own);
  const first = (wanted) => [own, ...others].find(({ verdict }) => verdict === wanted);
  const [right, wrong] = [first("correct"), first("incorrect") ?? first("no_answer")];
  if (right && wrong) return wrong === own ? [wrong, right] : [right, wrong];
  return [own, others.find(({ score }) => score !== own.score) ?? others.find(({ group }) => group !== own.group) ?? others[0]];
};

const compare = (button, picker) => {
  const arm = picker.dataset.picks;
  const first = document.getElementById(arm);
  if (button.ariaPressed === "true") return change(button, [], () => [besideOthers(first), first]);
  change(button, pairToCompare(picker, first).map(({ number }) => ({ arm, number })), (...pair) => [pair, pair[1]]);
};

addEventListener("sampleschange", () => {
  for (const picker of [...pickers()].filter(({ onclick }) => !onclick)) {
    for (const link of linksOf(picker)) link.title = `Sample ${link.dataset.pick}${link.title && ", which has a note"}`;
    if (linksOf(picker).length > 1) {
      const button = make("button", { type: "button", className: "compare", onclick: () => compare(button, picker) }, "Compare two");
      button.title = "Read two samples of this arm side by side";
      picker.querySelector("h3").after(button);
    }
    picker.onclick = (event) => {
      const link = event.target.closest("[data-pick]");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      pick(link, picker.dataset.picks);
    };
  }
});

// Past two arms the cards are the rows of a table, and a row chooses its arm's column.

const table = document.querySelector(".cards.many");
addEventListener("sampleschange", () => {
  for (const card of table?.querySelectorAll(".card:not(:has(> input))") ?? []) {
    card.prepend(make("input", { type: "checkbox", ariaLabel: `Show ${card.querySelector("h2").textContent}` }));
  }
});
table?.addEventListener("click", ({ target }) => {
  const card = target.closest(".card");
  const isPlain = target.matches("input") || (getSelection().isCollapsed && !target.closest("a, button, details, .note, .aside"));
  if (!card || !isPlain) return;
  if (arms.narrow.matches) card.querySelector("h2 a")?.click();
  else toggle(arms.traceOf(card));
});

// Keeps the cards, the pickers and the strips of steps true to the traces.
addEventListener("armschange", () => {
  const isShown = (arm) => arms.shown.some((trace) => trace.dataset.column === arm);
  for (const card of document.querySelectorAll(".card[data-column]")) {
    const trace = arms.traceOf(card);
    // Two samples of one arm take the place of two arms, so that each card stays over its trace.
    card.classList.toggle("aside-now", !samples.isMany && !arms.columns.includes(trace));
    card.classList.toggle("on-screen", arms.shown.includes(trace));
    for (const box of card.querySelectorAll(":scope > input")) box.checked = arms.shown.includes(trace);
  }
  for (const picker of pickers()) {
    const arm = picker.dataset.picks;
    const numbers = columnsOf(arm).map((trace) => trace.dataset.sample);
    picker.classList.toggle("on-screen", isShown(arm));
    for (const link of linksOf(picker)) link.ariaCurrent = numbers.includes(link.dataset.pick) ? "true" : null;
    picker.querySelector(".compare")?.setAttribute("aria-pressed", numbers.length > 1);
    const all = picker.querySelector("[data-all-samples]");
    if (all) all.search = new URLSearchParams(arms.columns.map(samples.columnOf).map(({ arm, number }) => [arm, number]));
  }
  for (const cell of document.querySelectorAll(".steps .strip a")) cell.ariaCurrent = isShown(cell.hash.slice(1)) ? "true" : null;
});

// A click on a speaker picks out their turns. The cast is plain text until a script can act on it.
addEventListener("sampleschange", () => {
  for (const member of document.querySelectorAll("span[data-persona]")) {
    const { className, title, childNodes, dataset } = member;
    const button = make("button", { type: "button", className, title, ariaPressed: false }, ...childNodes);
    button.dataset.persona = dataset.persona;
    member.replaceWith(button);
  }
});

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-persona]");
  if (!button) return;
  const trace = button.closest(".trace");
  const persona = button.ariaPressed === "true" ? null : button.dataset.persona;
  for (const other of trace.querySelectorAll("[data-persona]")) {
    other.ariaPressed = other.dataset.persona === persona;
  }
  for (const turn of trace.querySelectorAll("[data-speaker]")) {
    turn.classList.toggle("picked", turn.dataset.speaker === persona);
  }
});
