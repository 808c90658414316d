// Notes in the page: a button to add one, a button to edit each, and those not yet built.
import { writeNote } from "./editor.js";
import { element, parsed } from "./page.js";
import { session } from "./session.js";
import { cardOf, sampleAt, target, traceOf } from "./target.js";
import { numberOf, unitAt, unitsOf } from "./units.js";

const adder = element("button", { type: "button", className: "button review-add", hidden: true }, "+ Note");
let pointed = null;

const placeOf = (first, last = first) => {
  const { arm, number } = sampleAt(first);
  const ends = [first, sampleAt(last) === sampleAt(first) ? last : first].map(numberOf);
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
  const linked = unitAt(document.getElementById(location.hash.slice(1)));
  const unit = [pointed, linked, ...(sample ? unitsOf(sample) : [])].find(isInView);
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
  const box = element("aside", { className: "review-note" },
    element("p", { className: "label" }, "Your note, saved"),
    note.title && element("b", {}, note.title),
    element("div", {}, parsed(note.html)));
  box.dataset.note = note.key;
  if (!note.sample) return document.querySelector("main h1")?.parentElement.append(box);
  if (!note.turns) return cardOf(note.sample)?.append(box);
  const unit = traceOf(note.sample) && unitsOf(note.sample).find((other) => numberOf(other) === note.turns[1]);
  (unit?.closest("[data-part]") ?? unit)?.after(box);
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
      box.append(element("button", { type: "button", className: "review-edit" }, "Edit or remove"));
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
