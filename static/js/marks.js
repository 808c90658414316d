// Marks the words that a search found, in a row of the list or in a trace.
import { make } from "./page.js";

const AROUND = 50;
export const MOST_MARKS = 1000;

export const clear = (section) => {
  for (const mark of section.querySelectorAll(".rows mark")) {
    const parent = mark.parentElement;
    mark.replaceWith(...mark.childNodes);
    parent.normalize();
  }
};

// A formula is matched by its TeX, and marked whole.
const leavesOf = (node) => (node instanceof Text || node.localName === "math" ? [node] : [...node.childNodes].flatMap(leavesOf));
const sourceOf = (leaf) => leaf.data ?? leaf.getAttribute("alttext") ?? "";

const wrap = (leaf, start, end) => {
  if (leaf.parentElement.matches("mark")) return;
  const range = new Range();
  range.selectNode(leaf);
  if (leaf instanceof Text) {
    range.setStart(leaf, Math.max(start, 0));
    range.setEnd(leaf, Math.min(end, leaf.length));
    if (!range.toString().trim()) return;
  }
  range.surroundContents(document.createElement("mark"));
};

// Marks only text that lies in something like `within`, and gives the number of matches.
export const markIn = (element, pattern, within = "*") => {
  const leaves = leavesOf(element).filter((leaf) => leaf.parentElement.closest(within));
  const sources = leaves.map(sourceOf);
  const text = sources.join("");
  const matches = [...text.matchAll(new RegExp(pattern, "giu"))].filter(([words]) => words).slice(0, MOST_MARKS).reverse();
  // It works from the end, since a mark splits its text and would move the offsets after it.
  let end = text.length;
  for (let at = leaves.length - 1; at >= 0 && matches.length; at--) {
    const start = end - sources[at].length;
    for (const { index, 0: words } of matches) {
      if (index < end && index + words.length > start) wrap(leaves[at], index - start, index + words.length - start);
    }
    end = start;
  }
  return matches.length;
};

// `text` is all that was searched. Where the row does not show the match, it is quoted from that.
export const show = (row, patterns, text) => {
  for (const pattern of patterns) for (const part of row.querySelectorAll("a.asks, .asks > a > *, .expects, .value")) markIn(part, pattern);
  if (row.querySelector("mark")) return;
  const found = text.split("\x1e").map((field) => patterns[0].exec(field)).find(Boolean);
  if (!found) return;
  const { input, index, 0: words } = found;
  const [start, end] = [Math.max(0, index - AROUND), index + words.length];
  const [before, after] = [input.slice(start, index), input.slice(end, end + AROUND)];
  const parts = [start && "…", before, make("mark", {}, words), after, end + AROUND < input.length && "…"];
  row.append(make("p", { className: "hits", dir: "auto" }, ...parts));
};
