// The form in which a verdict is given with its reason.
import { element } from "./page.js";
import { holds } from "./reload.js";
import { session } from "./session.js";
import { VERDICTS } from "./target.js";

const action = (label, onclick) => element("button", { type: "button", className: "button", onclick }, label);

const heading = element("bdi");
const verdict = element("select", { ariaLabel: "Verdict", required: true },
  new Option("Choose a verdict", ""),
  ...Object.entries(VERDICTS).map(([value, { name }]) => new Option(name, value)));
const text = element("textarea", { rows: 3, ariaLabel: "Reason", placeholder: "Your reason, which readers see beside the verdict" });
const fault = element("p", { className: "review-message review-error", role: "alert" });

export const reasonForm = element("dialog", { className: "review-editor", ariaLabel: "Verdict and reason" },
  element("div", { className: "review-group" }, element("span", { className: "label" }, "Verdict on"), heading, verdict),
  text, fault,
  element("div", { className: "review-group review-ends" },
    action("Cancel", () => reasonForm.close()),
    Object.assign(action("Save", () => save()), { className: "button review-save", title: "Ctrl+Enter" })));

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

reasonForm.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
  else if (event.key === "Escape" && text.value === text.defaultValue) reasonForm.close();
});
holds.push(() => reasonForm.open);
