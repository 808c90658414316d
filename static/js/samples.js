// Puts any sample's card and trace into this page, taking them from the sample's own.
import { make } from "./page.js";

const LENDING = "gallery-lender";
const main = document.querySelector("main");
const problemPage = new URL(document.querySelector("[data-problem]").dataset.problem, location).href;
const thisPage = new URL(location.pathname, location).href;
const partsOf = (arm, page = document) => [...page.querySelectorAll(`[data-column="${CSS.escape(arm)}"]`)];
const numberOf = (part) => part.dataset.sample ?? "";
export const pickerOf = (arm) => main.querySelector(`[data-picks="${CSS.escape(arm)}"]`);
// A link reads "#3". Pages hold many, and do not spend bytes on saying the number twice.
for (const link of main.querySelectorAll(".picks a")) link.dataset.pick = link.textContent.slice(1);

// Each arm's samples that are at hand, by number. The one that the page was built with is also "".
const held = new Map([...main.querySelectorAll(".trace")].map(({ id: arm }) => {
  const sample = { parts: partsOf(arm), page: thisPage };
  return [arm, new Map([["", sample], [numberOf(sample.parts[0]), sample]])];
}));

export const arms = [...held.keys()];

// A page opened from file:// cannot fetch its neighbour, but can ask it in a hidden frame.
export const isLender = window.name === LENDING && location.protocol === "file:";
if (isLender) parent.postMessage(main.outerHTML, "*");
const borrow = (address) => {
  const frame = make("iframe", { name: LENDING, hidden: true, src: address });
  return new Promise((resolve, reject) => {
    addEventListener("message", ({ source, data }) => source === frame.contentWindow && resolve(data));
    frame.addEventListener("load", () => setTimeout(reject, 3000));
    document.body.append(frame);
  }).finally(() => frame.remove());
};
const download = (address) => fetch(address).then((reply) => reply.text());

const fetchSample = async (arm, number) => {
  const picker = pickerOf(arm);
  const mayExist = picker.querySelector(`[data-pick="${CSS.escape(number)}"], [data-all-samples]`);
  if (!mayExist || !/^-?\d+$/.test(number)) throw new Error("No such sample");
  const isStep = "step" in picker.dataset;
  const ownPage = problemPage.replace(/\.html$/, `/${isStep ? `${arm}.` : ""}${number}.html`);
  const page = number === picker.dataset.first && !isStep ? problemPage : ownPage;
  const html = await (location.protocol === "file:" ? borrow : download)(page);
  const parts = partsOf(arm, new DOMParser().parseFromString(html, "text/html"));
  if (numberOf(parts[0]) !== number) throw new Error("No such sample");
  // A turn's link must show the same words without scripts, so it too leads to the sample's page.
  for (const link of parts.flatMap((part) => [...part.querySelectorAll("a.pin, a[href]:not([href^='#'])")])) {
    link.href = new URL(link.getAttribute("href"), page);
  }
  return { parts, page };
};

// Resolves to whether the sample is now at hand.
export const load = async ({ arm, number }) => {
  const own = held.get(arm);
  if (!own.has(number)) {
    await fetchSample(arm, number).then((sample) => own.has(number) || own.set(number, sample), () => {});
  }
  return own.has(number);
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

// Makes these the arm's samples in the page, and returns their traces.
export const put = (arm, numbers) => {
  const wanted = [...new Set((numbers.length ? numbers : [""]).map((number) => held.get(arm).get(number).parts))];
  const present = partsOf(arm);
  wanted.forEach((parts, index) => {
    rename(parts, index ? `${arm}.${numberOf(parts[0])}` : arm);
    for (const part of parts) part.classList.toggle("twin", index > 0);
  });
  for (const kind of [".card", ".trace"]) {
    const [now, next] = [present, wanted.flat()].map((parts) => parts.filter((part) => part.matches(kind)));
    if (now.length === next.length && now.every((part, index) => part === next[index])) continue;
    const spot = new Text();
    now[0]?.before(spot);
    for (const part of now) part.remove();
    spot.replaceWith(...next);
  }
  return wanted.map((parts) => parts.at(-1));
};

export const columnOf = (trace) => ({ arm: trace.dataset.column, number: numberOf(trace) });
const pageOf = (trace) => held.get(trace.dataset.column).get(numberOf(trace)).page;
export const builtWith = (arm) => held.get(arm).get("").parts.at(-1);
// The address names the columns on screen, as ?arm=sample&arm=sample.

export const isMany = arms.length > 2;
// An arm goes by its slug or by its exact name.
const armNamed = (name) => arms.find((arm) =>
  arm === name || (builtWith(arm).dataset.arm ?? pickerOf(arm)?.dataset.name) === name);

export const inAddress = () => [...new URLSearchParams(location.search)]
  .map(([name, number]) => ({ arm: armNamed(name), number }))
  .filter(({ arm }) => arm);

// One or two arms need no naming while they show what the page was built with.
const named = (traces, page) =>
  !isMany && traces.length === arms.length && traces.every((trace) => pageOf(trace) === page)
    ? []
    : traces.map(columnOf).map(({ arm, number }) => [arm, number]);

// This page with these traces. Parameters that name no arm are the list's, and stay.
export const addressOf = (traces) => {
  const others = [...new URLSearchParams(location.search)].filter(([name]) => !armNamed(name));
  const search = new URLSearchParams([...named(traces, thisPage), ...others]);
  return Object.assign(new URL(location), { search });
};

// A link for others. It leads to the sample's own page, which has its words even without scripts.
export const linkTo = (element, traces) => {
  const trace = element.closest(".trace");
  const page = trace ? pageOf(trace) : thisPage;
  const ordered = trace?.matches(".twin") ? [...new Set([trace, ...traces])] : traces;
  const hash = trace ? element.id.replace(trace.id, trace.dataset.column) : "";
  return Object.assign(new URL(page), { search: new URLSearchParams(named(ordered, page)), hash }).href;
};
