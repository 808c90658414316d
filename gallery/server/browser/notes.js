// Writing notes: the form, and the buttons in the page that open it.
import { elementOf, linked, make } from "../../../static/js/page.js";
import * as units from "../../../static/js/units.js";
import { action, faultLine, form, shut } from "./forms.js";
import { given, kept } from "./reload.js";
import { isSame, parsed, seen, send, session } from "./session.js";
import { cardOf, sampleAt, samples, target, traceOf } from "./target.js";

const unitsOf = (sample) => (traceOf(sample) ? units.within(traceOf(sample)) : []);
const unitAt = (node) => (!node || elementOf(node).closest("[data-note]") ? null : units.of(elementOf(node)));

// The form in which a note is written. What is typed outlasts a reload, or a visit to another page.

const DRAFT = `draft-${given.review.problem?.slug}`;

const turnField = (ariaLabel) => make("input", { type: "number", min: 1, required: true, ariaLabel });

const scope = make("select", { ariaLabel: "What the note is on" });
const [first, last] = [turnField("First turn or paragraph"), turnField("Last turn or paragraph")];
const range = make("span", { className: "review-group" }, first, "to", last);
const title = make("input", { type: "text", ariaLabel: "Title", placeholder: "Title (optional)" });
const text = make("textarea", { rows: 4, ariaLabel: "Text", placeholder: "Markdown, with $math$ and [links](https://…)" });
const featured = make("input", { type: "checkbox" });
const fault = faultLine();
const remover = action("Remove", () => finish({ action: "remove", key: draft.key }));

export const editor = form({
  name: "Note",
  fields: [make("div", { className: "review-group" }, make("span", { className: "label" }, "Note on"), scope, range), title, text, fault],
  extras: [make("label", {}, featured, " Feature it on the overview"), remover],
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
    unit.toggleAttribute("data-noting", units.numberOf(unit) >= first.valueAsNumber && units.numberOf(unit) <= last.valueAsNumber);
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
  shut(editor);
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

// Notes in the page: a button to add one, a button to edit each, and those not yet built.

const adder = make("button", { type: "button", className: "button review-add", hidden: true }, "+ Note");
let pointed = null;

const placeOf = (first, last = first) => {
  const { arm, number } = sampleAt(first);
  const ends = [first, sampleAt(last) === sampleAt(first) ? last : first].map(units.numberOf);
  return { sample: { arm, number }, turns: [Math.min(...ends), Math.max(...ends)] };
};

const isInView = (unit) => {
  const { top, bottom } = unit?.getBoundingClientRect() ?? {};
  return bottom > innerHeight / 8 && top < document.querySelector(".review-bar").offsetTop;
};

// What is selected, or else pointed at, or else linked to, or else first on the screen.
export const placeInView = () => {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  const first = unitAt(range?.startContainer);
  // A triple click ends its selection at the start of the next paragraph.
  const last = range?.endOffset ? unitAt(range.endContainer) : null;
  if (first) return placeOf(first, last ?? first);
  const sample = target();
  const linkedUnit = unitAt(linked());
  const unit = [pointed, linkedUnit, ...(sample ? unitsOf(sample) : [])].find(isInView);
  return unit ? placeOf(unit) : { sample: sample && { arm: sample.arm, number: sample.number } };
};

const offerNote = (event) => {
  if (event.target === adder) return;
  pointed?.removeAttribute("data-pointed");
  pointed = document.querySelector(".review-editor[open]") ? null : unitAt(event.target);
  pointed?.toggleAttribute("data-pointed");
  adder.hidden = !pointed;
  if (!pointed) return;
  if (!adder.isConnected) document.body.append(adder);
  const { top, right } = pointed.getBoundingClientRect();
  adder.style.top = `${scrollY + top - adder.offsetHeight + 6}px`;
  adder.style.left = `${scrollX + right - adder.offsetWidth}px`;
};

// This stands in for the note until a build has put it into the page.
const drawUnbuilt = (note) => {
  const box = make("aside", { className: "review-note" },
    make("p", { className: "label" }, "Your note, saved"),
    note.title && make("b", {}, note.title),
    make("div", {}, parsed(note.html)));
  box.dataset.note = note.key;
  if (!note.sample) return document.querySelector("main h1")?.parentElement.append(box);
  if (!note.turns) return cardOf(note.sample)?.append(box);
  const unit = unitsOf(note.sample).find((other) => units.numberOf(other) === note.turns[1]);
  if (unit) units.putAfter(unit, box);
};

export const drawNotes = () => {
  if (!session.state.problem) return;
  const notes = new Map(session.state.problem.notes.map((note) => [note.key, note]));
  for (const note of notes.values()) {
    if (!document.querySelector(`[data-note="${note.key}"]`)) drawUnbuilt(note);
  }
  for (const box of document.querySelectorAll("[data-note]:not([data-note=''])")) {
    box.hidden = !notes.has(box.dataset.note);
    if (!box.querySelector(".review-edit")) {
      box.append(make("button", { type: "button", className: "review-edit" }, "Edit or remove"));
    }
  }
};

if (window === top) addEventListener("pointerover", offerNote);
// Pressing the button must not clear a selection.
adder.addEventListener("pointerdown", (event) => event.preventDefault());
adder.addEventListener("click", () => {
  writeNote(getSelection().containsNode(pointed, true) ? placeInView() : placeOf(pointed));
  adder.hidden = true;
});
addEventListener("click", (event) => {
  const key = event.target.closest(".review-edit")?.closest("[data-note]").dataset.note;
  if (key) writeNote(session.state.problem.notes.find((note) => note.key === key));
});
