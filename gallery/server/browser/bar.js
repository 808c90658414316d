// The bar at the foot of the page: what is being judged, and a button for every key.
import { make } from "../../../static/js/page.js";
import { isSame, parsed, session } from "./session.js";
import { badge, cardOf, checkOf, handLabels, isWaiting, queueName, showing, standing, target, traceOf, VERDICTS } from "./target.js";

const button = (label, action, key, properties = {}) => {
  const made = make("button", { type: "button", className: "button", ariaKeyShortcuts: key, ...properties },
    label, key && make("kbd", { ariaHidden: "true" }, key));
  made.dataset.review = action;
  return made;
};

// A copy must not be taken for the trace itself, by a link, a search or a test.
const copyOf = (node) => {
  const copy = make("div", {}, ...node.cloneNode(true).childNodes);
  for (const inner of copy.querySelectorAll("*")) {
    for (const name of inner.getAttributeNames().filter((name) => /^(id$|data-)/.test(name))) inner.removeAttribute(name);
  }
  return copy;
};

const exhibit = (label, content, absence) =>
  make("section", {},
    make("h2", { className: "label" }, label),
    make("div", { className: "text", tabIndex: 0, dir: "auto" },
      content?.textContent ? content : make("p", { className: "absent" }, absence)));

const evidenceFor = (sample) => {
  const { id, prompt, expected } = session.state.problem;
  const [card, trace] = [cardOf(sample), traceOf(sample)];
  const own = (name) => [card, trace].map((part) => part?.querySelector(`[data-own="${name}"]`)).find(Boolean);
  const answer = card?.querySelector('[data-part="answer"]');
  const response = make("div", {}, ...[...trace.querySelectorAll('[data-part="response"]')].map(copyOf));
  const reason = sample.gradedBy !== "override" && card?.querySelector(".reason");
  return [
    reason && make("section", { className: "review-reason" }, copyOf(reason)),
    exhibit(`Problem ${id}`, own("problem") ? copyOf(own("problem")) : parsed(prompt), "Its text is not in the input."),
    exhibit("Expected", own("expected") ? copyOf(own("expected")) : parsed(expected), "None is given."),
    exhibit(`${sample.label}: ${answer ? "answer" : "response"}`, answer ? copyOf(answer) : response, "There is none."),
  ].filter(Boolean);
};

const checkEvidence = ({ name, question, model, said, quote }) => [
  exhibit(`Label: ${name}`, make("p", {}, question)),
  exhibit(`${model} answered`, make("p", {}, said ? "Yes" : "No")),
  exhibit("The words that it quoted", make("p", {}, quote), "None. Read the whole trace."),
];

const labelButton = ({ name, value }, at) =>
  button(`${name}: ${value === null ? "?" : value ? "yes" : "no"}`, "label", at < 9 ? String(at + 1) : null, { value: name });

const checking = () => make("div", { className: "review-group review-verdicts", role: "group", ariaLabel: "The model’s answer" },
  button("✓ Agree", "agree", "a", { className: "button correct" }),
  button("✗ Disagree", "disagree", "d", { className: "button incorrect" }),
  button("Can’t tell", "unsure", "g", { className: "button ungraded" }));

const chip = (sample, current) => {
  const isCurrent = isSame(sample, current);
  const made = button(sample.label, "choose", null, { className: `review-chip ${sample.colour}`, ariaPressed: String(isCurrent) });
  made.value = JSON.stringify({ arm: sample.arm, number: sample.number });
  return made;
};

const judging = (sample) => {
  const shown = showing();
  return [
    make("div", { className: "review-group", role: "group", ariaLabel: "Sample to judge" },
      make("span", { className: "label" }, "Judging"),
      ...shown.map((other) => chip(other, sample)),
      shown.length > 1 && button("Switch", "switch", "s"),
      badge(sample), make("small", {}, standing(sample))),
    make("div", { className: "review-group", role: "group", ariaLabel: "Labels", hidden: !handLabels(sample).length },
      ...handLabels(sample).map(labelButton)),
    checkOf(sample) ? checking() : make("div", { className: "review-group review-verdicts", role: "group", ariaLabel: `Verdict on ${sample.label}` },
      ...Object.entries(VERDICTS).map(([verdict, { mark, name, key }]) =>
        button(verdict === "ungraded" ? "Can’t tell" : `${mark} ${name}`, verdict, key, { className: `button ${verdict}` }))),
  ];
};

const progress = () => {
  const { open, judge, check, tally } = session.state.queues;
  const name = queueName();
  const left = open.count ? `${open.count} left to settle` : "Nothing left to settle";
  const { unshown } = session.state.queues[name];
  const queue = (label, which) => button(label, which, null, { className: "review-chip", ariaPressed: String(name === which) });
  return [
    judge.count + check.count + tally.count ? queue(left, "open") : make("b", {}, left),
    judge.count && queue(`${judge.count} by the judge`, "judge"),
    check.count && queue(`${check.count} to check`, "check"),
    tally.count && queue(`${tally.count} wrong, to label`, "tally"),
    unshown && make("small", {}, `and ${unshown} without a page`),
  ];
};

const steps = () => {
  const { queues, undo, problem } = session.state;
  const disabled = !queues[queueName()].count;
  return make("div", { className: "review-group review-steps" },
    problem && button("Reason", "reason", "r", { disabled: !target(), title: "Give a verdict with a reason" }),
    problem && button("Write a note", "note", "w"),
    button("Undo", "undo", "u", { disabled: !undo, title: undo ?? "" }),
    problem && button("Back", "back", "b", { disabled }),
    button(problem ? "Next" : "Start", "next", "f", { disabled }));
};

// For the site's own help.
export const keysHelp = () => [
  ...Object.values(VERDICTS).map(({ key, name }) => [key, `Mark the outlined sample as ${name.toLowerCase()}`]),
  ["r", "Give a verdict with a reason"], ["w", "Write a note"], ["u", "Undo"], ["s", "Switch the sample to judge"],
  ["a", "Agree with a model’s label"], ["d", "Disagree with it"], ["1–9", "Set a label to yes, no or unknown"],
  ["f", "Next sample to settle"], ["b", "Previous sample to settle"],
].flatMap(([key, meaning]) => [make("dt", {}, make("kbd", {}, key)), make("dd", {}, meaning)]);

const evidence = make("div", { className: "review-evidence" });
const choices = make("div", { className: "review-row" });
const count = make("div", { className: "review-group review-count" });
const message = make("p", { className: "review-message", role: "status" });
export const bar = make("aside", { className: "review-bar", ariaLabel: "Review" },
  evidence, choices, make("div", { className: "review-row" }, count, message, steps()));
let exhibited;

const drawEvidence = (sample) => {
  const trace = sample && traceOf(sample);
  if (checkOf(sample)) {
    exhibited = null;
    return evidence.replaceChildren(...checkEvidence(checkOf(sample)));
  }
  // It stays after a verdict, so that the buttons do not move under the pointer.
  if (trace && trace === exhibited) return;
  exhibited = isWaiting(sample) ? trace : null;
  evidence.replaceChildren(...(exhibited ? evidenceFor(sample) : []));
  // A response gives its answer last.
  if (exhibited && !cardOf(sample)?.querySelector('[data-part="answer"]')) {
    const box = evidence.lastChild.lastChild;
    box.scrollTop = box.scrollHeight;
  }
};

export const drawBar = () => {
  const sample = target();
  const focused = bar.contains(document.activeElement) && document.activeElement;
  bar.className = `review-bar ${sample?.colour ?? ""}`;
  bar.ariaBusy = String(session.isBusy || session.isTooSoon);
  drawEvidence(sample);
  choices.replaceChildren(...(sample ? judging(sample) : []));
  count.replaceChildren(...progress().filter(Boolean));
  bar.querySelector(".review-steps").replaceWith(steps());
  if (message.textContent !== (session.message?.text ?? "")) message.textContent = session.message?.text ?? "";
  message.classList.toggle("review-error", Boolean(session.message?.isError));
  if (focused && !focused.isConnected) {
    const isTwin = ({ dataset, value }) => dataset.review === focused.dataset.review && value === focused.value;
    [...bar.querySelectorAll("button")].find(isTwin)?.focus();
  }
};
