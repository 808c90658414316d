// Which sample the keys will judge. It is always one whose trace is showing.
import { linked, make } from "../../../static/js/page.js";
import { kept } from "./reload.js";
import { announce, isSame, leaveFor, loaded, session } from "./session.js";

const HOOKED = "[data-arm][data-sample][data-verdict]";

export const VERDICTS = {
  correct: { mark: "✓", name: "Correct", key: "c" },
  incorrect: { mark: "✗", name: "Incorrect", key: "x" },
  no_answer: { mark: "–", name: "No answer", key: "-" },
  ungraded: { mark: "?", name: "Ungraded", key: "g" },
};

export const samples = () => session.state.problem?.samples ?? [];

export const sampleAt = (node) => {
  const hooks = node?.closest?.(HOOKED)?.dataset;
  return hooks && samples().find((sample) => isSame(sample, { arm: hooks.arm, number: Number(hooks.sample) }));
};

const partsOf = ({ arm, number }) =>
  [...document.querySelectorAll(`[data-arm="${CSS.escape(arm)}"][data-sample="${number}"][data-verdict]`)];
const isTrace = (part) => part.matches(".trace");
export const traceOf = (sample) => partsOf(sample).find(isTrace);
export const cardOf = (sample) => partsOf(sample).find((part) => !isTrace(part));

export const showing = () =>
  [...document.querySelectorAll(HOOKED)].filter((part) => isTrace(part) && part.offsetParent).map(sampleAt).filter(Boolean);

// A queue that is empty gives way to the open samples.
export const queueName = () => (session.state.queues[kept.get("queue")]?.count ? kept.get("queue") : "open");
export const isWaiting = (sample) => Boolean(sample?.queues.includes(queueName()));
// The model's answer that the keys will confirm or reject.
export const checkOf = (sample) => queueName() === "check" && sample?.labels.find((label) => label.is_drawn);
export const handLabels = (sample) => sample.labels.filter(({ question, pattern }) => !question && !pattern);

let wanted = kept.get("target")?.page === location.pathname ? kept.get("target") : null;

export const target = () => {
  const shown = showing();
  const linkedSample = sampleAt(linked());
  const among = (choice) => shown.find((sample) => isSame(sample, choice));
  return among(wanted) ?? among(linkedSample) ?? shown.find(isWaiting) ?? shown[0];
};

export const choose = ({ arm, number }) => {
  wanted = { arm, number, page: location.pathname };
  kept.set("target", wanted);
  announce();
};

export const goTo = (place) => {
  // A check starts at the words that the model quoted, or else at the top of the trace.
  const ending = queueName() !== "check" ? "-answer" : place.checkAt ? `-t${place.checkAt}` : "";
  const address = new URL(place.url.replace(/-answer$/, ending), location);
  const trace = place.arm !== undefined && place.problem === session.state.problem?.slug && traceOf(place);
  if (trace) {
    choose(place);
    const hash = `#${trace.id}${ending}`;
    if (hash === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = hash;
  } else if (address.pathname !== location.pathname || location.search) {
    kept.set("target", { ...place, page: address.pathname });
    leaveFor(address);
  }
};

export const badge = ({ verdict }) =>
  make("span", { className: `badge ${verdict}` }, `${VERDICTS[verdict].mark} ${VERDICTS[verdict].name}`);

export const standing = ({ disputed, gradedBy, credit }) => ({
  override: `judged by ${credit ?? "the author"}`,
  judge: `judged by ${credit}, a model`,
  recorded: disputed ? "as recorded, but the checker disagrees" : "as recorded",
  checker: "by the checker",
})[gradedBy] ?? "";

// Whose verdict each part shows, once that is no longer what the page was loaded with.
const redrawn = new WeakMap();

const drawVerdict = (part, sample) => {
  const built = loaded(sample) ?? sample;
  // The reason in the page was given for the verdict that the page was built with.
  const isOutdated = ["verdict", "credit", "reason"].some((key) => sample[key] !== built[key]);
  part.querySelector(".answer > .note:not([data-note])")?.toggleAttribute("hidden", isOutdated);
  if (part.dataset.verdict === sample.verdict && (redrawn.get(part) ?? standing(built)) === standing(sample)) return;
  redrawn.set(part, standing(sample));
  part.dataset.verdict = sample.verdict;
  const isJudges = sample.gradedBy === "judge";
  const named = badge(sample);
  if (isJudges) named.append(" ", make("small", {}, `by ${sample.credit}`));
  part.querySelector(".badge")?.replaceWith(named);
  part.querySelector(".verdict")?.replaceChildren(badge(sample), " ", make("span", {}, standing(sample)));
  part.querySelector(".reason")?.toggleAttribute("hidden", sample.gradedBy === "override");
};

// Marks the target, and shows verdicts that no build has put into the page yet.
export const markPage = () => {
  const current = target();
  for (const part of document.querySelectorAll(HOOKED)) {
    const sample = sampleAt(part);
    if (!sample) continue;
    part.toggleAttribute("data-judging", isSame(sample, current));
    drawVerdict(part, sample);
  }
};

const follow = (node) => {
  const sample = sampleAt(node);
  if (sample && !session.isBusy) choose(sample);
};
addEventListener("click", (event) => follow(event.target));
addEventListener("hashchange", () => follow(linked()));
addEventListener("armschange", announce);
