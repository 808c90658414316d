// Copies a link, a quote or an iframe snippet.
import * as arms from "./arms.js";
import { makeDialog } from "./controls.js";
import * as excerpts from "./excerpts.js";
import { askInFrame, loadScript, make } from "./page.js";
import * as samples from "./samples.js";
import * as units from "./units.js";

const field = make("textarea", { readOnly: true, rows: 6, ariaLabel: "The text to copy" });
const caveat = make("p", { className: "caveat" });
const again = make("button", { type: "button", className: "button", onclick: () => copy(field.value, "Text copied") }, "Copy");
const dialog = makeDialog("_copy", "Copy this", caveat, field, again, " ");
const toast = document.querySelector(".toast");
const heading = document.querySelector("h1").textContent.trim();
let fading;

const offer = (title, text, warning = "") => {
  dialog.querySelector("h2").textContent = title;
  caveat.textContent = warning;
  caveat.hidden = !warning;
  field.value = text;
  dialog.showModal();
  field.select();
};

// HTML goes in both forms: an editor of rich text takes the quotation, and any other its source.
const write = (text, isHtml) => {
  if (!isHtml || !window.ClipboardItem) return navigator.clipboard.writeText(text);
  const forms = ["text/plain", "text/html"].map((type) => [type, new Blob([text], { type })]);
  return navigator.clipboard.write([new ClipboardItem(Object.fromEntries(forms))]);
};

const copy = async (text, message, isHtml) => {
  try {
    await write(text, isHtml);
  } catch {
    // Plain http has no clipboard, and a reader may refuse it.
    return offer("Select this and copy it", text);
  }
  dialog.close();
  toast.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), Math.max(2000, 60 * message.length));
};

// A preview listens for this, to give the address that the page will have, or else a caveat.
const forOthers = (address) => {
  const detail = { link: String(address), caveat: "" };
  dispatchEvent(new CustomEvent("sharing", { detail }));
  return detail;
};

const nameOf = (trace) => trace.querySelector("h2").textContent.replace(/ (sample -?\d+)$/, ", $1");

const extentOf = ({ first, last }) => {
  if (!first.matches(units.SELECTOR)) return "";
  const [from, to] = [first, last].map(units.nameOf);
  if (first === last) return from;
  const isAlike = first.matches(".turn") === last.matches(".turn");
  return isAlike ? `${from.replace(" ", "s ")}–${units.numberOf(last)}` : `${from} to ${to}`;
};

const creditFor = (excerpt) => {
  const trace = excerpt.first.closest(".trace");
  // An arm's settings start with its model, if that is known.
  const model = trace?.querySelector(".setup li")?.textContent.replace(/^(temperature|limit) .*/, "");
  const site = document.querySelector("[property='og:site_name']")?.content;
  return {
    source: [heading, trace && nameOf(trace), extentOf(excerpt)].filter(Boolean).join(", "),
    ...forOthers(samples.linkTo(excerpt.first, arms.columns)),
    details: [model, site].filter(Boolean),
  };
};

const excerptFor = (button) => {
  if (button.closest(".note")) return excerpts.ofNote(button.closest(".note"));
  const place = (actions.contains(button) ? document.querySelector(".aimed") : button.closest(".trace")) ??
    document.querySelector(".prompt") ?? document.querySelector(".question");
  // A button in one trace never quotes what is selected in another.
  const isOwn = [null, excerpts.selectedIn()].includes(button.closest(".trace"));
  const takesSelection = selectionBar.contains(button) || (button.dataset.copy !== "link" && isOwn);
  return (takesSelection && excerpts.selected()) || excerpts.of(place);
};

// Few readers quote, so that code is loaded only when one of them nears a button.
const QUOTING = new URL("quoting.js", document.currentScript.src);
let quoting;
const loadQuoting = () => (quoting ??= loadScript(QUOTING).then(() => window.galleryQuoting));
for (const type of ["pointerover", "focusin"]) {
  addEventListener(type, ({ target }) => target.closest?.("[data-copy]") && loadQuoting());
}

const share = async (button) => {
  const excerpt = excerptFor(button);
  const credit = creditFor(excerpt);
  const what = extentOf(excerpt) ? `Quote of ${extentOf(excerpt)}` : "Quote";
  const done = (message) => [message, credit.caveat].filter(Boolean).join(". ");
  if (button.dataset.copy === "link") return copy(credit.link, done("Link copied"));
  const { htmlQuote, markdownQuote } = await loadQuoting();
  if (button.dataset.copy === "html") copy(htmlQuote(excerpt.content, credit), done(`${what} copied as HTML`), true);
  else copy(markdownQuote(excerpt.content, credit), done(`${what} copied`));
};

// The embed is asked how tall its content is, on a phone and in a post's column.
const frameHeight = (path) => Promise.all([358, 698].map((width) =>
  askInFrame("gallery-measurer", path, `position: fixed; top: 0; width: ${width}px; height: 100vh; border: 0; visibility: hidden`)))
  // The frame's border takes two pixels. An embed adapts to any height, so a guess will do.
  .then((heights) => Math.max(...heights) + 2, () => 700);

const offerEmbed = async (path) => {
  const frame = document.createElement("iframe");
  const address = forOthers(new URL(path, location));
  const attributes = {
    src: address.link, title: document.title, width: "100%", height: await frameHeight(path),
    loading: "lazy", style: "box-sizing: border-box; border: 1px solid #8884; border-radius: 8px",
  };
  for (const [name, value] of Object.entries(attributes)) frame.setAttribute(name, value);
  const unshown = arms.columns.filter((trace) => {
    const { arm, number } = samples.columnOf(trace);
    return number && number !== (samples.pickerOf(arm)?.dataset.first ?? number);
  });
  const warning = `The embed shows each arm’s first sample, not what you picked (${unshown.map(nameOf).join("; ")}). ` +
    "To share that, copy a link or a quote.";
  offer("Embed this problem", frame.outerHTML, [unshown.length && warning, address.caveat].filter(Boolean).join(" "));
};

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
const actions = make("p", { className: "actions" }, ...buttons(), htmlButton());
addEventListener("aim", ({ detail: target }) => {
  if (target.matches(units.SELECTOR)) units.putAfter(target, actions);
  else actions.remove();
});

// Another shows while words are selected. It stands clear of them, and of a phone's own menu.
const selectionBar = make("p", { className: "actions for-selection", role: "group", ariaLabel: "The selection" });
toast.before(selectionBar);
document.addEventListener("selectionchange", () => {
  if (!excerpts.selectedIn()) selectionBar.replaceChildren();
  else if (!selectionBar.firstChild) selectionBar.append(...buttons(), htmlButton());
});
// Pressing a button would clear the selection before the click arrives.
addEventListener("mousedown", (event) => event.target.closest("[data-copy]") && event.preventDefault());

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy], [data-embed]");
  if (button?.dataset.embed) offerEmbed(button.dataset.embed);
  else if (button) share(button);
});
