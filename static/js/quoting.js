// Turns an excerpt into a quote.
import { make } from "./page.js";

// The Markdown renders as the same words, with its formulas as TeX.

// Pages show control characters as pictures, so these two are free to mark where emphasis goes.
const [OPEN, CLOSE] = ["\x01", "\x02"];
const STARS = new RegExp(`(?<=(.?))[${OPEN}${CLOSE}]+(?=(.?))`, "gu");
const LETTER = /[^\s\p{P}\p{S}]/u;
const BLOCKS = "p, div, details, h3, ul, ol, dl, dd, pre, hr, table, blockquote, span.wide";

// Escapes only what would change meaning when pasted, so that a quote stays readable.
const escaped = (text) =>
  text.replace(/[\\`*$[\]~|]|<(?!\s)|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
const escapedStart = (line) =>
  line.replace(/^(?:>|(?:\+|#+)(?!\S)|-(?![^\s:-])|=+$|:-)/, "\\$&").replace(/^(\d+)([.)])(?!\S)/, "$1\\$2");
const entity = (character) => `&#${character.codePointAt(0)};`;
const oneLine = (text) => text.replace(/\s*\n\s*/g, " ");
const prefixed = (text, first, rest) =>
  text.split("\n").map((line, index) => (line ? (index ? rest : first) + line : (index ? rest : first).trimEnd())).join("\n");
const quoted = (text) => prefixed(text, "> ", "> ");
const fenceFor = (code, least) =>
  "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

// A table is split at its bars before its code and formulas are read.
const literal = (element, text) => (element.closest("table") ? text.replaceAll("|", "\\|") : text);

// On one line, none of it can start a list. A bare dollar sign would end it, and % would hide the rest.
const texOf = (formula) => oneLine(formula.getAttribute("alttext")).trim()
  .replace(/\\.|\$((?:\\.|[^\\$])*)\$|[$%]|\\$/g, (found, nested) =>
    (nested === undefined ? { $: "\\$", "%": "\\%", "\\": "\\ {}" }[found] ?? found : `\\(${nested}\\)`)) || "{}";

const codeSpan = (element) => {
  const code = element.textContent.replaceAll("\n", " ");
  const gap = code.includes("`") || /^ .*\S.* $/.test(code) ? " " : "";
  return code && literal(element, fenceFor(code, 1) + gap + code + gap + fenceFor(code, 1));
};

const emphasis = (element, stars) => {
  const text = inline(element.childNodes);
  const words = text.trim();
  return words ? text.replace(words, () => OPEN.repeat(stars) + words + CLOSE.repeat(stars)) : text;
};

const INLINE_RULES = [
  ["math", (formula) => literal(formula, `$${texOf(formula)}$`)],
  ["code", codeSpan],
  ["br", () => "\n"],
  [".spaces", ({ textContent: gap }) => gap.replaceAll("\t", "    ").replaceAll(" ", "&nbsp;")],
  ["b, strong", (element) => emphasis(element, 2)],
  ["em", (element) => emphasis(element, 1)],
];

function inline(nodes) {
  const pieces = [...nodes].map((node) => {
    if (node instanceof Text) return escaped(node.data.replaceAll("\n", " "));
    return INLINE_RULES.find(([selector]) => node.matches(selector))?.[1](node) ?? inline(node.childNodes);
  }).filter(Boolean);
  // Two formulas or code spans that touched would be read as one.
  const touches = (piece, previous = "") => /^[$`]/.test(piece) && previous.endsWith(piece[0]) && previous.at(-2) !== "\\";
  return pieces.map((piece, index) => (touches(piece, pieces[index - 1]) ? ` ${piece}` : piece)).join("");
}

// Stars between punctuation and a letter, as in **Answer:**42, count only if the letter is an entity.
const starred = (line) => {
  const awkward = new Set();
  for (const { 0: marks, 1: before, 2: after, index } of line.matchAll(STARS)) {
    if (marks.includes(OPEN) && LETTER.test(before) && !LETTER.test(after)) awkward.add(index - before.length);
    if (marks.includes(CLOSE) && LETTER.test(after) && !LETTER.test(before)) awkward.add(index + marks.length);
  }
  return line.replace(/./gu, (character, index) => {
    if (character === OPEN || character === CLOSE) return "*";
    return awkward.has(index) ? entity(character) : character;
  });
};

const lines = (nodes) => inline(nodes).split("\n").map((line) => starred(line.trim())).filter(Boolean);
const paragraph = (nodes) => lines(nodes).map(escapedStart).join("  \n");

const fenced = (element) => {
  const code = element.querySelector("pre")?.textContent.replace(/\n$/, "") ?? "";
  const label = element.querySelector(".code-info");
  const language = label?.textContent.match(/^[\w+#.-]+$/)?.[0] ?? "";
  const fence = fenceFor(code, 3);
  return [label && !language ? paragraph([label]) : "", `${fence}${language}\n${code}\n${fence}`];
};

const table = (element) => {
  const rows = [...element.rows].map((row) => [...row.cells].map((cell) => lines(cell.childNodes).join("<br>")));
  const dividers = [...element.rows[0].cells].map(({ style }) => ({ center: ":-:", right: "--:" })[style.textAlign] ?? "---");
  return rows.toSpliced(1, 0, dividers).map((cells) => `| ${cells.join(" | ")} |`).join("\n");
};

const items = (list) => {
  let number = list.start - 1;
  return [...list.children].map((item) => {
    number = item.hasAttribute("value") ? item.value : number + 1;
    return { item: markdown(item), number: list.matches("ol") ? number : null };
  });
};

// Each gives a block or several. A block is its text, or a list's `item` with its `number`.
const BLOCK_RULES = [
  ["span.wide:has(> math)", (element) => `$$${texOf(element.firstElementChild)}$$`],
  [".code", fenced],
  ["hr", () => "***"],
  ["h3, .heading, .caption", (element) => `### ${lines(element.childNodes).join(" ").replace(/#$/, "\\#")}`],
  ["ul, ol", items],
  ["table", table],
  ["blockquote", (element) => quoted(markdown(element))],
];

function blocks(element) {
  const [found, run] = [[], []];
  for (const node of element.childNodes) {
    if (node.matches?.(BLOCKS)) {
      const rule = BLOCK_RULES.find(([selector]) => node.matches(selector))?.[1] ?? blocks;
      found.push(paragraph(run.splice(0)), rule(node));
    } else {
      run.push(node);
    }
  }
  return [...found, paragraph(run)].flat().filter(Boolean);
}

function markdown(element) {
  let delimiter = ".";
  return blocks(element).map((block, index, all) => {
    const previous = all[index - 1];
    const gap = previous ? "\n\n" : "";
    if (typeof block === "string") return gap + block;
    const isNumbered = block.number !== null;
    const carriesOn = previous?.number === (isNumbered ? block.number - 1 : null);
    // A renderer counts on from a list's first number. Another delimiter starts another list.
    if (!carriesOn) delimiter = Number.isInteger(previous?.number) && delimiter === "." ? ")" : ".";
    const marker = isNumbered ? `${block.number}${delimiter} ` : "- ";
    return (carriesOn ? "\n" : gap) + prefixed(block.item, marker, " ".repeat(marker.length));
  }).join("");
}

export const markdownQuote = (content, { source, link }) =>
  quoted(`${markdown(content)}\n\n— [${escaped(oneLine(source))}](${link.replaceAll("(", "%28").replaceAll(")", "%29")})`);

// The HTML needs no stylesheet.

// Text keeps the colour and font of the page that it is pasted into, and tints are translucent.
const [RULE, TINT] = ["1px solid #8886", "#8882"];
const VOICES = ["#1fa3ad", "#9a6ad6", "#d659a3", "#97a022", "#7388a6", "#b07d58"];
const SCROLLS = "max-width:100%;overflow:auto hidden";
const strike = (corner) => "position:absolute;inset:0;background:" +
  `linear-gradient(to top ${corner},transparent calc(50% - .8px),currentcolor 50%,transparent calc(50% + .8px))`;
const STYLES = [
  ["p, ul, ol, pre, blockquote, div.wide", "margin:.5em 0"],
  ["ul, ol", "padding-left:1.6em"],
  ["blockquote", `padding-left:.9em;border-left:${RULE}`],
  [".turn", "margin:.9em 0"],
  [".speaker", "display:inline-block;padding:.1em .65em;border-radius:1em;font:600 .8em/1.5 system-ui,sans-serif"],
  ...VOICES.map((colour, index) => [`.voice-${index + 1} .speaker`, `background:${colour}40`]),
  [".heading", "font-weight:600"],
  [".label, .caption, .code-info, .absent", "font:.8em system-ui,sans-serif;opacity:.8"],
  [".spaces, .math-error", "white-space:pre-wrap;tab-size:4"],
  ["pre", `padding:.6em .8em;border-radius:.3em;background:${TINT};color:inherit;white-space:pre;tab-size:4;${SCROLLS}`],
  ["code", "font:.85em ui-monospace,monospace"],
  ["table", "border-collapse:collapse"],
  ["th, td", `padding:.25em .7em;border-bottom:${RULE}`],
  [".wide", `display:block;${SCROLLS}`],
  ["span.wide", "padding:.5em 0"],
  [".long", `display:inline-flex;align-items:baseline;padding:.15em 0;${SCROLLS}`],
  ["span:not([class]):has(> math)", "white-space:nowrap"],
  // The rest stands in for math.css.
  ["math", "font-family:'STIX Two Math','Cambria Math','Latin Modern Math',math"],
  ["mtd", "padding:.2em .35em"],
  [".math-box", "margin:0 .1em;padding:.22em .3em;border:1px solid"],
  [".math-vector", "font-size:.7em"],
  [".math-prime", "position:relative;top:.36em;margin-top:-.3em;font-size:1.4em;font-feature-settings:'ssty' 0"],
  [".math-phantom", "border:1px dotted;opacity:.7"],
  [".math-strike", "position:relative"],
  [".menclose-updiagonalstrike", strike("left")],
  [".menclose-downdiagonalstrike", strike("right")],
  ["mover:has(> .math-bar) > :first-child", "padding-top:.14em;border-top:.06em solid"],
  ["munder:has(> .math-bar) > :first-child", "padding-bottom:.14em;border-bottom:.06em solid"],
];

const styled = (element, style) => {
  element.setAttribute("style", [style, element.getAttribute("style")].filter(Boolean).join(";"));
  return element;
};

export const htmlQuote = (content, { source, link, details }) => {
  const quote = make("blockquote", { cite: link, dir: "auto" }, ...(content.matches(".turn") ? [content] : content.childNodes));
  for (const label of quote.querySelectorAll("h3")) label.replaceWith(make("p", { className: "label" }, label.textContent));
  for (const code of quote.querySelectorAll("pre code")) code.replaceChildren(code.textContent);
  // A style is put before those that an element has, so later rules and the page's own win.
  for (const [selector, style] of STYLES.toReversed()) {
    for (const element of quote.querySelectorAll(selector)) styled(element, style);
  }
  for (const wrapper of quote.querySelectorAll("details, div:not([style])")) wrapper.replaceWith(...wrapper.childNodes);
  for (const element of quote.querySelectorAll("*")) {
    for (const name of element.getAttributeNames()) {
      if (/^(id|class|tabindex|data-.*)$/.test(name)) element.removeAttribute(name);
    }
  }
  const credit = make("figcaption", {}, "— ", styled(make("a", { href: link }, source), "color:inherit"), ...details.map((text) => ` · ${text}`));
  const figure = make("figure", {},
    styled(quote, `margin:0;padding:0;border:0;color:inherit;font-style:normal;${SCROLLS}`),
    styled(credit, "margin-top:.4em;font:.8em/1.5 system-ui,sans-serif;text-align:start;opacity:.8"));
  styled(figure, `margin:1.5em 0;padding:.4em 1.1em .8em;border-left:3px solid #8888;background:#8881;line-height:1.5;overflow-wrap:break-word`);
  // In a post's source, a blank line would end the HTML, and {{ or {% would start a template's tag.
  return figure.outerHTML.replace(/\n(?=\s*\n)|\{(?=[{%#])/g, (character) => `&#${character.codePointAt(0)};`);
};
