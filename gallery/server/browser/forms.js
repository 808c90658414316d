// What review mode's forms have in common, and the one for a verdict's reason.
import { make } from "../../../static/js/page.js";
import { holds } from "./reload.js";
import { session } from "./session.js";
import { VERDICTS } from "./target.js";

export const action = (label, onclick) => make("button", { type: "button", className: "button", onclick }, label);

export const faultLine = () => make("p", { className: "review-message review-error", role: "alert" });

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

// The form in which a verdict is given with its reason.

const heading = make("bdi");
const verdict = make("select", { ariaLabel: "Verdict", required: true },
  new Option("Choose a verdict", ""),
  ...Object.entries(VERDICTS).map(([value, { name }]) => new Option(name, value)));
const text = make("textarea", { rows: 3, ariaLabel: "Reason", placeholder: "Your reason, which readers see beside the verdict" });
const fault = faultLine();

export const reasonForm = form({
  name: "Verdict and reason",
  fields: [make("div", { className: "review-group" }, make("span", { className: "label" }, "Verdict on"), heading, verdict), text, fault],
  save,
  cancel: () => reasonForm.close(),
  isChanged: () => text.value !== text.defaultValue,
});

let onSave;

async function save() {
  if (session.isBusy || !verdict.reportValidity()) return;
  if (await onSave(verdict.value, text.value)) reasonForm.close();
  else fault.textContent = session.message?.text ?? "";
}

// `saver` takes the verdict and the reason, and resolves to whether they were saved.
export const writeReason = (sample, saver) => {
  onSave = saver;
  heading.textContent = sample.label;
  verdict.value = sample.gradedBy ? sample.verdict : "";
  text.value = text.defaultValue = sample.reason;
  fault.textContent = "";
  reasonForm.show();
  (verdict.value ? text : verdict).focus({ preventScroll: true });
};
