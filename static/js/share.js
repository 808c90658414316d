// Copies a link, a quote or an iframe snippet. It is a bundle of its own, which buttons.js loads.
import * as excerpts from "./excerpts.js";
import { askInFrame, make, makeDialog } from "./page.js";
import { htmlQuote, markdownQuote } from "./quoting.js";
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

const creditFor = (excerpt, linkTo) => {
  const trace = excerpt.first.closest(".trace");
  // An arm's settings start with its model, if that is known.
  const model = trace?.querySelector(".setup li")?.textContent.replace(/^(temperature|limit) .*/, "");
  const site = document.querySelector("[property='og:site_name']")?.content;
  return {
    source: [heading, trace && nameOf(trace), extentOf(excerpt)].filter(Boolean).join(", "),
    ...forOthers(linkTo(excerpt.first)),
    details: [model, site].filter(Boolean),
  };
};

const excerptFor = (button) => {
  if (button.closest(".note")) return excerpts.ofNote(button.closest(".note"));
  const place = (button.closest(".for-aimed") ? document.querySelector(".aimed") : button.closest(".trace")) ??
    document.querySelector(".prompt") ?? document.querySelector(".question");
  // A button in one trace never quotes what is selected in another.
  const isOwn = [null, units.selectedIn()].includes(button.closest(".trace"));
  const takesSelection = button.closest(".for-selection") || (button.dataset.copy !== "link" && isOwn);
  return (takesSelection && excerpts.selected()) || excerpts.of(place);
};

const share = (button, linkTo) => {
  const excerpt = excerptFor(button);
  const credit = creditFor(excerpt, linkTo);
  const what = extentOf(excerpt) ? `Quote of ${extentOf(excerpt)}` : "Quote";
  const done = (message) => [message, credit.caveat].filter(Boolean).join(". ");
  if (button.dataset.copy === "link") return copy(credit.link, done("Link copied"));
  if (button.dataset.copy === "html") copy(htmlQuote(excerpt.content, credit), done(`${what} copied as HTML`), true);
  else copy(markdownQuote(excerpt.content, credit), done(`${what} copied`));
};

// The embed is asked how tall its content is, on a phone and in a post's column.
const frameHeight = (path) => Promise.all([358, 698].map((width) =>
  askInFrame("gallery-measurer", path, `position: fixed; top: 0; width: ${width}px; height: 100vh; border: 0; visibility: hidden`)))
  // The frame's border takes two pixels. An embed adapts to any height, so a guess will do.
  .then((heights) => Math.max(...heights) + 2, () => 700);

const offerEmbed = async (path, unshown) => {
  const frame = document.createElement("iframe");
  const address = forOthers(new URL(path, location));
  const attributes = {
    src: address.link, title: document.title, width: "100%", height: await frameHeight(path),
    loading: "lazy", style: "box-sizing: border-box; border: 1px solid #8884; border-radius: 8px",
  };
  for (const [name, value] of Object.entries(attributes)) frame.setAttribute(name, value);
  const warning = `The embed shows each arm’s first sample, not what you picked (${unshown.map(nameOf).join("; ")}). ` +
    "To share that, copy a link or a quote.";
  offer("Embed this problem", frame.outerHTML, [unshown.length && warning, address.caveat].filter(Boolean).join(" "));
};

window.galleryShare = { share, offerEmbed };
