// One rule for every filter: a row opens the samples that matched, and shows them.
import * as list from "./list.js";
import { loadScript, make } from "./page.js";

const VERDICTS = { correct: "✓ Correct", incorrect: "✗ Incorrect", no_answer: "– No answer", ungraded: "? Ungraded" };
// These flags are about a whole run or problem, so a chosen step does not narrow them.
const ACROSS_STEPS = ["learned", "forgotten", "differ"];
const arms = [...list.arms.values()];
let loading;

const load = () => (loading ??= loadScript("assets/matches.js").catch(() => {}).then(() => {
  list.rows.forEach((row, at) => {
    row.samples = (window.galleryMatches?.[at] ?? []).map(([arm, number, position, siblings, verdict, tags, map, judge]) =>
      ({ arm: arms[arm], number, position, siblings, verdict, tags, map, judge }));
  });
}));

const isRight = ({ verdict }) => verdict === "correct";
const isWrong = ({ verdict }) => verdict === "incorrect" || verdict === "no_answer";
const of = (slug, test) => (sample) => sample.arm.slug === slug && test(sample);
const tagged = (tag) => (sample) => tag in sample.tags;

// What the filters ask for, as a test for each sample that it takes to show them.
const testsOf = (state) => {
  const [a, b] = arms.map(({ slug }) => slug);
  const hasNoneRight = (sample, row) => !row.samples.some(of(sample.arm.slug, isRight));
  const outcomes = {
    both: [of(a, isRight), of(b, isRight)], neither: [of(a, isWrong), of(b, isWrong)],
    only_a: [of(a, isRight), of(b, isWrong)], only_b: [of(a, isWrong), of(b, isRight)],
    some: [isRight, (sample, row) => isWrong(sample) && hasNoneRight(sample, row)],
    unknown: [tagged("ungraded")], ...(arms.length === 1 && { all: [isRight], none: [isWrong] }),
  };
  const bands = { never: [isWrong], sometimes: [isRight, isWrong], always: [isRight] };
  return [
    ...list.flagsOf(state).flatMap((flag) => [tagged(flag), tagged(`${flag}+`)]),
    ...state.getAll("right").map((slug) => of(slug, isRight)),
    ...state.getAll("wrong").map((slug) => of(slug, isWrong)),
    ...state.getAll("band").map((band) => band.split(":")).flatMap(([slug, band]) => bands[band].map((test) => of(slug, test))),
    ...(outcomes[state.get("outcome")] ?? []),
    ...state.getAll("step").map((slug) => of(slug, () => true)),
  ];
};

// As few samples as pass all the tests that any can.
const chosenBy = (tests, candidates, row) => {
  const chosen = [];
  const passed = (sample) => tests.filter((test) => test(sample, row)).length;
  for (const test of tests) {
    if (chosen.some((sample) => test(sample, row))) continue;
    const passing = candidates.filter((sample) => test(sample, row));
    if (passing.length) chosen.push(passing.reduce((best, next) => (passed(next) > passed(best) ? next : best)));
  }
  return chosen;
};

// Gives those of these rows that have the chosen step, each with the samples that it opens.
export const find = async (rows, state) => {
  const [tests, step] = [testsOf(state), state.get("step")];
  if (tests.length) await load();
  const needed = list.flagsOf(state).filter((flag) => !ACROSS_STEPS.includes(flag));
  return new Map(rows.flatMap((row) => {
    const candidates = (row.samples ?? []).filter(({ arm }) => !step || arm.slug === step);
    if (step && !(candidates.length && needed.every((flag) => candidates.some(tagged(flag))))) return [];
    return [[row, chosenBy(tests, candidates, row)]];
  }));
};

const placeOf = (sample, state) => list.flagsOf(state).map((flag) => sample.tags[flag]).find(Boolean);

// The address of a page with these samples on screen, at the place that matched.
const addressOf = (row, samples, state) => {
  const [first] = samples;
  const isOneStep = first.arm.run && samples.every(({ arm }) => arm === first.arm);
  const page = isOneStep ? `p/${row.slug}/${first.arm.slug}.${first.number}.html` : `p/${row.slug}.html`;
  const isAsBuilt = isOneStep ? samples.length === 1 : arms.length <= 2 && samples.every(({ position }) => !position);
  const search = new URLSearchParams(isAsBuilt ? [] : samples.map(({ arm, number }) => [arm.slug, number]));
  const place = placeOf(first, state);
  return `${page}${search.size ? `?${search}` : ""}${place ? `#${first.arm.slug}-t${place}` : ""}`;
};

const lineOf = (row, sample, state) => {
  const { arm, number, siblings, verdict, map, judge } = sample;
  const source = make("span", { className: "arm-name" }, arm.label, siblings > 1 && make("small", {}, ` sample ${number}`));
  const flags = list.flagsOf(state).filter((flag) => flag !== "ungraded" && flag in sample.tags && !row.samples.some(tagged(`${flag}+`)));
  const facts = make("span", { className: "matched" },
    (verdict !== "ungraded" || list.isJudged) && make("span", { className: `badge ${verdict}` }, VERDICTS[verdict]),
    judge && make("span", { className: "flag" }, judge),
    ...flags.map((flag) => make("span", { className: "flag" }, list.nameOfFlag(flag))),
    // A map is made by the build, and holds no text of the input.
    placeOf(sample, state) && make("span", { className: "drawn", innerHTML: map }));
  const line = make("a", { className: arm.colour }, source, facts);
  line.setAttribute("href", addressOf(row, [sample], state));
  return line;
};

export const show = (found, state) => {
  for (const [row, samples] of found) {
    row.opens = samples.length ? addressOf(row, samples, state) : null;
    // A full cell with one sample shows it already.
    const isShown = (sample) => sample.siblings === 1 && row.element.querySelector("div.cell") && !placeOf(sample, state);
    const lines = samples.filter((sample) => !isShown(sample)).map((sample) => lineOf(row, sample, state));
    if (lines.length) row.element.append(make("div", { className: "hits" }, ...lines));
  }
};
