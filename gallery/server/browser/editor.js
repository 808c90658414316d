// The form in which a note is written. What is typed outlasts a reload, or a visit to another page.
import { action, faultLine, form } from "./form.js";
import { element, given, kept } from "./page.js";
import { isSame, seen, send, session } from "./session.js";
import { samples } from "./target.js";
import { numberOf, unitsOf } from "./units.js";

const DRAFT = `draft-${given.review.problem?.slug}`;

const turnField = (ariaLabel) => element("input", { type: "number", min: 1, required: true, ariaLabel });

const scope = element("select", { ariaLabel: "What the note is on" });
const [first, last] = [turnField("First turn or paragraph"), turnField("Last turn or paragraph")];
const range = element("span", { className: "review-group" }, first, "to", last);
const title = element("input", { type: "text", ariaLabel: "Title", placeholder: "Title (optional)" });
const text = element("textarea", { rows: 4, ariaLabel: "Text", placeholder: "Markdown, with $math$ and [links](https://…)" });
const featured = element("input", { type: "checkbox" });
const fault = faultLine();
const remover = action("Remove", () => finish({ action: "remove", key: draft.key }));

export const editor = form({
  name: "Note",
  fields: [element("div", { className: "review-group" }, element("span", { className: "label" }, "Note on"), scope, range), title, text, fault],
  extras: [element("label", {}, featured, " Feature it on the overview"), remover],
  save,
  cancel: close,
  isChanged: () => isChanged(),
});

// The note as it was opened, with the hash of the trace that it is about.
let draft = null;

const typed = () => ({
  key: draft.key,
  sample: scope.value === "problem" ? null : draft.sample,
  turns: scope.value === "turns" ? [first.valueAsNumber, last.valueAsNumber] : null,
  title: title.value,
  text: text.value,
  featured: featured.checked,
});

const isChanged = () => title.value !== (draft.title ?? "") || text.value !== (draft.text ?? "");

const markPlace = () => {
  for (const unit of document.querySelectorAll("[data-noting]")) unit.removeAttribute("data-noting");
  range.hidden = scope.value !== "turns";
  if (!editor.open || range.hidden) return;
  for (const unit of unitsOf(draft.sample)) {
    unit.toggleAttribute("data-noting", numberOf(unit) >= first.valueAsNumber && numberOf(unit) <= last.valueAsNumber);
  }
};

const remember = () => {
  kept.set(DRAFT, { draft, values: typed() });
  markPlace();
};

const open = (note, values) => {
  draft = note;
  const label = samples().find((sample) => isSame(sample, note.sample))?.label ?? note.sample?.arm;
  const own = note.sample ? [new Option(`${label}: turns or paragraphs`, "turns"), new Option(`${label}: the whole sample`, "sample")] : [];
  scope.replaceChildren(...own, new Option("The problem", "problem"));
  scope.value = (values.turns && "turns") || (values.sample ? "sample" : "problem");
  [first.value, last.value] = values.turns ?? [1, 1];
  [title.value, text.value, featured.checked] = [values.title ?? "", values.text ?? "", Boolean(values.featured)];
  remover.hidden = !note.key;
  fault.textContent = "";
  editor.show();
  text.focus({ preventScroll: true });
  remember();
  document.querySelector("[data-noting]")?.scrollIntoView({ block: "nearest" });
};

function close() {
  editor.close();
  kept.set(DRAFT, null);
  markPlace();
}

async function finish(request) {
  if (session.isBusy) return;
  kept.set("judged", null);
  if (await send(request)) return close();
  fault.textContent = session.message.text;
  // If the note has changed elsewhere, saving again adds what was typed as a new note.
  if (!session.state.problem?.notes.some((note) => note.key === draft.key)) draft.key = null;
}

function save() {
  first.max = last.max = (draft.sample && unitsOf(draft.sample).length) || "";
  last.min = first.value;
  if (range.hidden || (first.reportValidity() && last.reportValidity())) finish({ action: "note", ...typed() });
}

export const writeNote = (note) => {
  if (editor.open && isChanged()) {
    fault.textContent = "Save or cancel this note first.";
    text.focus();
  } else {
    open({ ...note, sample: note.sample && seen(note.sample) }, note);
  }
};

// The author now has the page's own trace in view, so the note is pinned to that.
export const resumeDraft = () => {
  const { draft: note, values } = kept.get(DRAFT) ?? {};
  if (note) open({ ...note, sample: note.sample && seen(note.sample) }, values);
};

editor.addEventListener("input", remember);
