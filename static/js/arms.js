// Which traces show: one on a phone, and on a wide screen the reader's choice of those that fit.
import { linked, rememberedInTab } from "./page.js";
import * as samples from "./samples.js";

const COLUMN_REM = 24.5;
export const narrow = matchMedia("(width < 56rem)");
const grid = document.querySelector(".traces");
let chosen = [];
export let current = null;
let latest = 0;

const room = () => {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  return Math.max(2, Math.floor((grid.clientWidth / rem + 2.5) / COLUMN_REM));
};

// A short column that has ended waits beside a longer one, which is then the one being read.
export const beingRead = () => {
  const top = grid.getBoundingClientRect().top;
  const moving = [current, ...chosen].filter((trace) => trace.offsetHeight && trace.getBoundingClientRect().top < top + 1);
  return moving[0] ?? current;
};

// So many of the chosen: those in use, and then the latest.
const kept = (count, ...inUse) => {
  const best = [...new Set([...inUse, current, ...chosen.toReversed()])].slice(0, count);
  return chosen.filter((trace) => best.includes(trace));
};
export const columns = () => kept(room());

const draw = () => {
  const shown = narrow.matches ? [current] : columns();
  for (const trace of grid.querySelectorAll(".trace")) trace.classList.toggle("aside-now", !shown.includes(trace));
  dispatchEvent(new Event("armschange"));
};

// Shows these columns, each an arm and a sample's number. Resolves to false if a later call won.
export const choose = async (wanted) => {
  const call = ++latest;
  const found = await Promise.all(wanted.map(samples.load));
  if (call !== latest) return false;
  const lost = wanted.filter((_, index) => !found[index]);
  wanted = wanted.map((column, index) => (found[index] ? column : { ...column, number: "" }));
  const traces = new Map(samples.arms.map((arm) =>
    [arm, samples.put(arm, wanted.filter((column) => column.arm === arm).map(({ number }) => number))]));
  const hasTwins = [...traces.values()].some((own) => own.length > 1);
  const shownArms = samples.isMany || hasTwins ? wanted.map(({ arm }) => arm) : samples.arms;
  chosen = [...new Set(shownArms)].flatMap((arm) => traces.get(arm));
  if (!chosen.includes(current)) {
    const firstNamed = wanted.flatMap(({ arm }) => traces.get(arm));
    const candidates = [...firstNamed, ...chosen].filter((trace) => trace.dataset.sample);
    current = candidates.find((trace) => trace.id === current?.id) ?? candidates[0] ?? chosen[0];
  }
  dispatchEvent(new CustomEvent("sampleschange", { detail: { lost, hasTwins } }));
  draw();
  return true;
};

const asBuilt = (names) => names.filter((arm) => samples.arms.includes(arm)).map((arm) => ({ arm, number: "" }));
const firstPair = asBuilt(document.querySelector(".switch").dataset.firstPair?.split(" ") ?? []);
const usual = () => asBuilt(rememberedInTab.get("arms")?.split(" ") ?? [])
  .filter(({ arm }) => samples.isMany && samples.builtWith(arm).dataset.sample);

// Where the address names no columns: the reader's last choice, or two arms that differ.
export const fromAddress = async () => {
  const named = samples.inAddress();
  const linkedTrace = linked()?.closest(".trace");
  let wanted = [named, usual(), firstPair].find(({ length }) => length) ?? [];
  if (wanted === firstPair && linkedTrace && !wanted.some(({ arm }) => arm === linkedTrace.dataset.column)) {
    const differs = ({ arm }) => samples.builtWith(arm).dataset.verdict !== linkedTrace.dataset.verdict;
    wanted = [wanted.find(differs) ?? wanted[0], ...asBuilt([linkedTrace.dataset.column])];
  }
  const isDone = await choose(wanted);
  if (isDone && !named.length && usual().length) history.replaceState(history.state, "", samples.addressOf(columns()));
  return isDone;
};

// Brings a trace on screen. If the columns have run out, the one being read stays.
export const show = (trace) => {
  if (!columns().includes(trace)) chosen = [...kept(room() - 1, beingRead()).filter((other) => other !== trace), trace];
  draw();
};
export const read = (trace) => {
  show(trace);
  current = trace;
  draw();
};

addEventListener("pointerdown", ({ target }) => (current = target.closest?.(".text")?.closest(".trace") ?? current));
addEventListener("resize", () => current && draw());

// Lets a short column wait beside a long one, and keeps what is linked to or focused in view.

const bar = document.querySelector(".switch");
const measure = (trace) => trace.style.setProperty("--height", `${trace.offsetHeight}px`);
const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => measure(target)));
// With many arms the bar takes several lines.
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
export const edgeOf = (trace) => (trace.querySelector("header") ?? bar).getBoundingClientRect().bottom;

addEventListener("focusin", ({ target }) => {
  const trace = target.closest(".trace");
  if (!trace || target.closest("header") || !target.matches(":focus-visible")) return;
  requestAnimationFrame(() => {
    const { top, bottom } = target.getBoundingClientRect();
    if (bottom > edgeOf(trace) + 8 && top < innerHeight) return;
    released(trace, () => target.scrollIntoView({ block: "center" }));
  });
});
