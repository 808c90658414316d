// What review mode's forms have in common, and the one for a verdict's reason.
import { make } from "../../../static/js/page.js";
import { holds, kept } from "./reload.js";
import { seen, session } from "./session.js";
import { VERDICTS } from "./target.js";

export const action = (label, onclick) => make("button", { type: "button", className: "button", onclick }, label);

export const faultLine = () => make("p", { className: "review-message review-error", role: "alert" });

// A closed form would keep the focus until the next frame, and swallow a quick key.
export const shut = (dialog) => {
  dialog.querySelector(":focus")?.blur();
  dialog.close();
};

// `extras` stand beside the buttons. Escape cancels only while nothing would be lost.
export const form = ({ name, fields, extras = [], save, cancel, isChanged }) => {
  const saver = Object.assign(action("Save", save), { className: "button review-save", title: "Ctrl+Enter" });
  const dialog = make("dialog", { className: "review-editor", ariaLabel: name }, ...fields,
    make("div", { className: "review-group review-ends" }, ...extras, action("Cancel", cancel), saver));
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
    else if (event.key === "Escape" && !isChanged()) cancel();
  });
  holds.push(() => dialog.open);
  return dialog;
};

// The form in which a verdict is given with its reason. What is typed outlasts a reload, as a note does.

const heading = make("bdi");
const verdict = make("select", { ariaLabel: "Verdict", required: true },
  new Option("Choose a verdict", ""),
  ...Object.entries(VERDICTS).map(([value, { name }]) => new Option(name, value)));
const text = make("textarea", { rows: 3, ariaLabel: "Reason", placeholder: "Your reason, which readers see beside the verdict" });
const aside = make("p", { className: "review-message" });
const fault = faultLine();

export const reasonForm = form({
  name: "Verdict and reason",
  fields: [make("div", { className: "review-group" }, make("span", { className: "label" }, "Verdict on"), heading, verdict), text, aside, fault],
  save,
  cancel: close,
  isChanged: () => text.value !== text.defaultValue,
});

let sample, onSave;

const draftName = ({ arm, number }) => `reason-${JSON.stringify([session.state.problem.slug, arm, number])}`;
export const hasDraftReason = (one) => Boolean(kept.get(draftName(one)));

// Only the author's own reason is offered for editing, and only with the verdict that it was given for.
const ownReason = () => (!sample.credit && verdict.value === sample.verdict ? sample.reason : "");

function close() {
  kept.set(draftName(sample), null);
  shut(reasonForm);
}

async function save() {
  if (session.isBusy || !verdict.reportValidity()) return;
  // A field that was left empty removes nobody's reason.
  if (await onSave(verdict.value, text.value || text.defaultValue ? text.value : undefined)) close();
  else fault.textContent = session.message?.text ?? "";
}

reasonForm.addEventListener("input", ({ target }) => {
  if (target === verdict && text.value === text.defaultValue) text.value = text.defaultValue = ownReason();
  const draft = { hash: seen(sample).hash, verdict: verdict.value, text: text.value };
  kept.set(draftName(sample), text.value === text.defaultValue ? null : draft);
});

// `saver` takes the verdict and the reason, and resolves to whether they were saved.
export const writeReason = (judged, saver) => {
  [sample, onSave] = [judged, saver];
  const draft = kept.get(draftName(sample));
  const isStale = draft && draft.hash !== seen(sample).hash;
  heading.textContent = sample.label;
  verdict.value = isStale ? "" : draft?.verdict ?? (sample.gradedBy ? sample.verdict : "");
  text.defaultValue = ownReason();
  text.value = draft?.text ?? text.defaultValue;
  aside.textContent = sample.gradedBy && sample.credit ? `Your verdict and reason take the place of those by ${sample.credit}.` : "";
  fault.textContent = isStale ? "The trace has changed since you typed this. Read it again, and choose a verdict." : "";
  reasonForm.show();
  (verdict.value ? text : verdict).focus({ preventScroll: true });
};
