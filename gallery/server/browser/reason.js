// The form in which a verdict is given with its reason.
import { faultLine, form } from "./form.js";
import { element } from "./page.js";
import { session } from "./session.js";
import { VERDICTS } from "./target.js";

const heading = element("bdi");
const verdict = element("select", { ariaLabel: "Verdict", required: true },
  new Option("Choose a verdict", ""),
  ...Object.entries(VERDICTS).map(([value, { name }]) => new Option(name, value)));
const text = element("textarea", { rows: 3, ariaLabel: "Reason", placeholder: "Your reason, which readers see beside the verdict" });
const fault = faultLine();

export const reasonForm = form({
  name: "Verdict and reason",
  fields: [element("div", { className: "review-group" }, element("span", { className: "label" }, "Verdict on"), heading, verdict), text, fault],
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
