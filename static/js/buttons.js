// The buttons that copy and embed. Few readers use them, so share.js is loaded only when one is neared.
import * as arms from "./arms.js";
import { loadBundle, make } from "./page.js";
import * as places from "./places.js";
import * as samples from "./samples.js";
import * as units from "./units.js";

const buttons = () => [...document.querySelectorAll(".context [data-copy]")].map((button) => button.cloneNode(true));
const htmlButton = () => {
  const button = make("button", { type: "button" }, "Copy as HTML");
  button.dataset.copy = "html";
  return button;
};
addEventListener("sampleschange", () => {
  for (const trace of document.querySelectorAll("article.trace:not(:has(> .actions))")) {
    trace.append(make("p", { className: "actions" }, ...buttons()));
  }
  for (const note of document.querySelectorAll(".note[data-note]:not(:has([data-copy]))")) {
    note.append(make("p", { className: "actions" }, Object.assign(htmlButton(), { title: "The passage that this note is about" })));
  }
});

// One row of buttons moves to whichever turn or paragraph was last linked to.
const actions = make("p", { className: "actions for-aimed" }, ...buttons(), htmlButton());
addEventListener("aim", ({ detail: target }) => {
  if (target.matches(units.SELECTOR)) units.putAfter(target, actions);
  else actions.remove();
});

// Another shows while words are selected. It stands clear of them, and of a phone's own menu.
const selectionBar = make("p", { className: "actions for-selection", role: "group", ariaLabel: "The selection" });
document.querySelector(".toast").before(selectionBar);
document.addEventListener("selectionchange", () => {
  if (!units.selectedIn()) selectionBar.replaceChildren();
  else if (!selectionBar.firstChild) selectionBar.append(...buttons(), htmlButton());
});
// Pressing a button would clear the selection before the click arrives.
addEventListener("mousedown", (event) => event.target.closest("[data-copy]") && event.preventDefault());

const BUTTON = "[data-copy], [data-embed]";
let loading;
const load = () => (loading ??= loadBundle("share").then(() => window.galleryShare, () => (loading = null)));
for (const type of ["pointerover", "focusin"]) addEventListener(type, ({ target }) => target.closest?.(BUTTON) && load());

const isPicked = (trace) => {
  const { arm, number } = samples.columnOf(trace);
  return samples.isGuest(arm) || (number && number !== (samples.pickerOf(arm)?.dataset.first ?? number));
};

addEventListener("click", async ({ target }) => {
  const button = target.closest(BUTTON);
  if (!button) return;
  const sharing = await load();
  if (!sharing) places.report("The script that copies could not be loaded.");
  else if (button.dataset.embed) sharing.offerEmbed(button.dataset.embed, arms.columns.filter(isPicked));
  else sharing.share(button, (element) => samples.linkTo(element, arms.columns));
});
