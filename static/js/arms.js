// Which traces show. That follows from the address and the window's width alone: to change it,
// `choose` changes the address and draws the page again.
import { linked } from "./page.js";
import * as samples from "./samples.js";

const COLUMN_REM = 24.5;
export const narrow = matchMedia("(width < 56rem)");
const main = document.querySelector("main");
const grid = document.querySelector(".traces");
// What was last drawn: the columns in the address's order, and those of them that are on screen.
export let columns = [];
export let shown = [];
export let drawnAddress = null;

const room = () => {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  return Math.max(2, Math.floor((grid.clientWidth / rem + 2.5) / COLUMN_REM));
};
const allTraces = () => [...grid.querySelectorAll(".trace")];

// The trace that an element is in, or whose card it is in.
export const traceOf = (element) => {
  const part = element?.closest("[data-column]");
  return part ? samples.traceAt(samples.columnOf(part)) : null;
};
// A link to a place that a trace lacks still names the trace.
export const linkedTrace = () => (linked()
  ? traceOf(linked())
  : allTraces().findLast(({ id }) => [`#${id}-`, `#${id}.`].some((start) => location.hash.startsWith(start))));

// Where the address names no columns: two arms that differ, of which one is the linked one.
export const pairFor = (aimed) => {
  const pair = (document.querySelector(".switch").dataset.firstPair?.split(" ") ?? samples.arms)
    .map((arm) => document.getElementById(arm)).filter(Boolean);
  if (!aimed || pair.includes(aimed)) return pair;
  return [pair.find((trace) => trace.dataset.verdict !== aimed.dataset.verdict) ?? pair[0], aimed];
};

// If not all fit, the linked trace stays, and then the first named. A phone shows only the foremost.
const layOut = (aimed) => {
  const named = [...new Set(samples.inAddress().named.map(samples.traceAt))].filter(Boolean);
  let wanted = named.length ? named : pairFor(aimed);
  if (!samples.isMany && !named.some((trace) => trace.matches(".twin"))) wanted = [...named, ...allTraces()];
  const ranked = [...new Set([aimed, ...wanted.filter((trace) => trace.dataset.sample), ...wanted])].filter(Boolean).slice(0, room());
  const fitting = [...new Set([...wanted, aimed])].filter((trace) => ranked.includes(trace));
  return [fitting, narrow.matches ? ranked.slice(0, 1) : fitting];
};

export const draw = () => {
  samples.arrange(samples.inAddress());
  [columns, shown] = layOut(linkedTrace());
  for (const trace of allTraces()) {
    trace.classList.toggle("aside-now", !shown.includes(trace));
    trace.classList.toggle("unchosen", !columns.includes(trace));
  }
  drawnAddress = location.href;
  dispatchEvent(new Event("armschange"));
};

let latest = 0;
// Fetches samples, and resolves to those that failed, or to null if the reader has since moved on.
export const load = async (wanted) => {
  const call = ++latest;
  main.ariaBusy = "true";
  const found = await Promise.all(wanted.map(samples.load));
  if (call !== latest) return null;
  main.ariaBusy = null;
  return wanted.filter((_, index) => !found[index]);
};

// The address gets a link to `target` if that is among the columns, or else what keeps `lead` on screen.
const write = (method, address, target, lead) => {
  latest++;
  main.ariaBusy = null;
  history[method](null, "", Object.assign(address, { hash: target?.id ?? "" }));
  if (lead && !layOut(linkedTrace())[1].includes(lead)) history.replaceState(null, "", `#${lead.id}`);
  draw();
  dispatchEvent(new Event("addresschange"));
};

// `method` is "pushState" or "replaceState". The traces' samples must be at hand.
export const choose = (method, traces, target, lead) => {
  const address = samples.addressOf(traces);
  // A column's ids depend on whether it is its arm's first, so the samples move before any is read.
  samples.arrange(samples.inAddress(address));
  const isKept = target?.isConnected && [null, ...traces].includes(traceOf(target));
  write(method, address, isKept ? target : null, lead);
};

let touched = null;
export const touch = (trace) => (touched = trace);
// A short column that has ended waits beside a longer one, which is then the one being read.
export const beingRead = () => {
  const top = grid.getBoundingClientRect().top;
  const likeliest = [touched, ...shown].filter((trace) => shown.includes(trace));
  return likeliest.find((trace) => trace.getBoundingClientRect().top < top + 1) ?? likeliest[0];
};

// The columns with this trace among them. If they have run out, the one being read and the latest stay.
export const columnsWith = (trace, others = columns) => {
  if (others.includes(trace)) return others;
  const staying = [...new Set([beingRead(), ...others.toReversed()])].filter((other) => others.includes(other)).slice(0, room() - 1);
  return [...others.filter((other) => staying.includes(other)), trace];
};

// Links the address to an element, and changes no more of it or of the columns than that needs.
export const aim = (method, target, trace = traceOf(target)) => {
  const [wanted, lead] = trace ? [columnsWith(trace), trace] : [columns, beingRead()];
  const [fitting, onScreen] = layOut(trace);
  const isEnough = wanted.length === fitting.length && wanted.every((one) => fitting.includes(one)) && onScreen.includes(lead);
  touch(lead);
  if (isEnough) write(method, new URL(location), target, lead);
  else choose(method, wanted, target, lead);
};

// Lets a short column wait beside a long one, and keeps what is linked to or focused in view.

const bar = document.querySelector(".switch");
const measure = (trace) => trace.style.setProperty("--height", `${trace.offsetHeight}px`);
const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => measure(target)));
// The bar may take several lines.
const measureBar = () => bar.parentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
new ResizeObserver(measureBar).observe(bar);
addEventListener("armschange", () => {
  for (const trace of document.querySelectorAll(".trace")) observer.observe(trace);
});

// A waiting column is not where the page has it, so it is released while the page is moved.
export const released = (trace, move) => {
  measureBar();
  measure(trace);
  trace.classList.add("unstuck");
  move();
  trace.classList.remove("unstuck");
};

// Where a trace's text comes out from under its heading.
export const edgeOf = (trace) => bar.offsetHeight + (trace.querySelector("header")?.offsetHeight ?? 0);

addEventListener("focusin", ({ target }) => {
  const trace = target.closest(".trace");
  if (!trace || target.closest("header") || !target.matches(":focus-visible")) return;
  requestAnimationFrame(() => {
    const { top, bottom } = target.getBoundingClientRect();
    if (bottom > edgeOf(trace) + 8 && top < innerHeight) return;
    released(trace, () => target.scrollIntoView({ block: "center" }));
  });
});
