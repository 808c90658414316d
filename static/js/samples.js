// Puts any sample's card and trace into this page, taking them from the sample's own.
import { askInFrame } from "./page.js";

const LENDING = "gallery-lender";
const main = document.querySelector("main");
const problemPage = new URL(document.querySelector("[data-problem]").dataset.problem, location).href;
const thisPage = new URL(location.pathname, location).href;
const partsOf = (arm, page = document) => [...page.querySelectorAll(`[data-column="${CSS.escape(arm)}"]`)];
const numberOf = (part) => part.dataset.sample ?? "";
export const pickerOf = (arm) => main.querySelector(`[data-picks="${CSS.escape(arm)}"]`);
// A link reads "#3". Pages hold many, and do not spend bytes on saying the number twice.
const numberPicks = (scope) => {
  for (const link of scope.querySelectorAll(".picks a")) link.dataset.pick = link.textContent.slice(1);
};
numberPicks(main);

// Each arm's samples that are at hand, by number. The one that the page was built with is also "".
const held = new Map([...main.querySelectorAll(".trace")].map(({ id: arm }) => {
  const sample = { parts: partsOf(arm), page: thisPage };
  return [arm, new Map([["", sample], [numberOf(sample.parts[0]), sample]])];
}));

export const arms = [...held.keys()];

// Any other step in the strips is a guest, which is in the page only while the address names it.
const cells = new Map([...main.querySelectorAll(".steps .strip a")].map((cell) => [cell.hash.slice(1), cell]));
export const isGuest = (arm) => cells.has(arm) && !arms.includes(arm);
const guestPickers = new Map();

export const isLender = window.name === LENDING && location.protocol === "file:";
if (isLender) parent.postMessage(main.outerHTML, "*");
const borrow = (address) => askInFrame(LENDING, address);
const download = (address) => fetch(address).then((reply) => reply.text());

const isStep = (arm) => isGuest(arm) || Boolean(pickerOf(arm)?.hasAttribute("data-step"));

const pageWith = (arm, number) => {
  if (!number) return cells.get(arm).href.replace(/#.*/, "");
  const mayExist = isGuest(arm) || pickerOf(arm).querySelector(`[data-pick="${CSS.escape(number)}"], [data-all-samples]`);
  if (!mayExist || !/^-?\d+$/.test(number)) throw new Error("No such sample");
  if (!isStep(arm) && number === pickerOf(arm).dataset.first) return problemPage;
  return problemPage.replace(/\.html$/, `/${isStep(arm) ? `${arm}.` : ""}${number}.html`);
};

const fetchSample = async (arm, number) => {
  const page = pageWith(arm, number);
  const lender = new DOMParser().parseFromString(await (location.protocol === "file:" ? borrow : download)(page), "text/html");
  const parts = partsOf(arm, lender);
  if (![numberOf(parts[0]), ""].includes(number)) throw new Error("No such sample");
  // A turn's link must show the same words without scripts, so it too leads to the sample's page.
  for (const link of lender.querySelectorAll("a.pin, a[href]:not([href^='#'])")) link.href = new URL(link.getAttribute("href"), page);
  for (const image of lender.images) image.src = new URL(image.getAttribute("src"), page);
  if (isGuest(arm) && !guestPickers.has(arm)) {
    numberPicks(lender);
    guestPickers.set(arm, lender.querySelector("[data-picks]"));
  }
  // A guest may be asked for both with its number and without.
  const own = held.get(arm);
  if (!own.has(numberOf(parts[0]))) own.set(numberOf(parts[0]), { parts, page });
  own.set(number, own.get(numberOf(parts[0])));
};

// Resolves to whether the sample is now at hand.
export const load = async ({ arm, number }) => {
  if (!held.has(arm)) held.set(arm, new Map());
  if (!held.get(arm).has(number)) await fetchSample(arm, number).catch(() => {});
  return held.get(arm).has(number);
};

// Ids must not repeat, so those of an arm's further column start with "arm.3" and not with "arm".
const rename = (parts, name) => {
  const old = parts.at(-1).id;
  if (old === name) return;
  const renamed = (id) => (id === old || id.startsWith(`${old}-`) ? name + id.slice(old.length) : id);
  for (const part of parts) {
    for (const element of [part, ...part.querySelectorAll("[id]")]) element.id &&= renamed(element.id);
    for (const link of part.querySelectorAll("a[href^='#']")) link.setAttribute("href", `#${renamed(link.hash.slice(1))}`);
  }
};

// A sample that is not at hand gives way to the one that the page was built with, if there is one.
const partsAt = ({ arm, number }) => (held.get(arm)?.get(number) ?? held.get(arm)?.get(""))?.parts;
export const traceAt = (column) => partsAt(column)?.at(-1);

// Puts elements where their arm belongs among others of their kind: a step before all later ones.
const order = [...new Set([...arms.filter((arm) => !cells.has(arm)), ...cells.keys()])];
const insert = (arm, elements, kind) => {
  const others = [...main.querySelectorAll(kind)];
  const later = others.find(({ dataset }) => order.indexOf(dataset.column ?? dataset.picks) > order.indexOf(arm));
  if (later) later.before(...elements);
  else others.at(-1)?.after(...elements);
};

// Makes these the arm's samples in the page. A column that it was not built with is a "twin".
const put = (arm, columns) => {
  const wanted = [...new Set(columns.map(partsAt))].filter(Boolean);
  const present = partsOf(arm);
  const traces = present.filter((part) => part.matches(".trace"));
  if (traces.length === wanted.length && wanted.every((parts, index) => parts.at(-1) === traces[index])) return false;
  wanted.forEach((parts, index) => {
    rename(parts, index ? `${arm}.${numberOf(parts[0])}` : arm);
    for (const part of parts) part.classList.toggle("twin", index > 0 || isGuest(arm));
  });
  for (const kind of [".card", ".trace"]) {
    const [now, next] = [present, wanted.flat()].map((parts) => parts.filter((part) => part.matches(kind)));
    const spot = new Text();
    if (now.length) now[0].before(spot);
    else insert(arm, [spot], `${kind}[data-column]`);
    for (const part of now) part.remove();
    spot.replaceWith(...next);
  }
  const picker = guestPickers.get(arm);
  if (!wanted.length) picker?.remove();
  else if (picker && !main.contains(picker)) insert(arm, [picker], "[data-picks]");
  return true;
};

let isArranged = false;
// Puts in the samples that an address names, on screen or off.
export const arrange = ({ named, off }) => {
  const changes = [...held.keys()].map((arm) => {
    const own = named.filter((column) => column.arm === arm);
    return put(arm, own.length || isGuest(arm) ? own : [off.find((column) => column.arm === arm) ?? { arm, number: "" }]);
  });
  if (!isArranged || changes.includes(true)) dispatchEvent(new Event("sampleschange"));
  isArranged = true;
};

export const columnOf = ({ dataset }) => ({ arm: dataset.column, number: dataset.sample ?? "" });
export const nameOf = (arm) => (isGuest(arm) ? cells.get(arm).title.split(":")[0] : builtWith(arm).querySelector("h2 a, bdi").textContent);
const pageOf = (trace) => held.get(trace.dataset.column).get(numberOf(trace)).page;
export const builtWith = (arm) => traceAt({ arm, number: "" });

// The address names the columns, as ?arm=sample&arm=sample. An arm that is off screen keeps its
// picked sample as arm.off=sample; no slug has a dot.

const OFF = ".off";
export const isMany = arms.length > 2;
// An arm goes by its slug or by its exact name.
const armNamed = (name) => (isGuest(name) ? name : arms.find((arm) =>
  arm === name || (builtWith(arm).dataset.arm ?? pickerOf(arm)?.dataset.name) === name));

export const inAddress = ({ search } = location) => {
  const found = { named: [], off: [], others: [] };
  for (const [name, number] of new URLSearchParams(search)) {
    const [arm, offArm] = [armNamed(name), name.endsWith(OFF) && armNamed(name.slice(0, -OFF.length))];
    if (arm) found.named.push({ arm, number });
    else if (arms.includes(offArm)) found.off.push({ arm: offArm, number });
    else found.others.push([name, number]);
  }
  return found;
};

// One or two arms need no naming while they show what the page was built with.
const namesOf = (traces, page) =>
  !isMany && traces.length === arms.length && traces.every((trace) => pageOf(trace) === page)
    ? []
    : traces.map(columnOf).map(({ arm, number }) => [arm, number]);

// This page with these traces. Parameters that start with "_" are the list's, and stay.
export const addressOf = (traces) => {
  const off = arms
    .filter((arm) => !traces.some((trace) => trace.dataset.column === arm) && document.getElementById(arm) !== builtWith(arm))
    .map((arm) => [arm + OFF, numberOf(document.getElementById(arm))]);
  const others = inAddress().others.filter(([name]) => name.startsWith("_"));
  return Object.assign(new URL(location), { search: new URLSearchParams([...namesOf(traces, thisPage), ...off, ...others]) });
};

// A link for others. It leads to the sample's own page, which has its words even without scripts.
export const linkTo = (element, traces) => {
  const trace = element.closest(".trace");
  const page = trace ? pageOf(trace) : thisPage;
  const ordered = trace?.matches(".twin") ? [...new Set([trace, ...traces])] : traces;
  // A step's sample has a page to itself, and is on no other sample's.
  const isThere = ({ dataset: { column } }) => [thisPage, problemPage].includes(page) ||
    column === trace.dataset.column || !(isStep(column) || isStep(trace.dataset.column));
  const hash = trace ? element.id.replace(trace.id, trace.dataset.column) : "";
  return Object.assign(new URL(page), { search: new URLSearchParams(namesOf(ordered.filter(isThere), page)), hash }).href;
};
