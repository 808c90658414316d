// Marks the words that a search of the problems found in a row of the list.
import { make } from "./page.js";

const AROUND = 50;

export const clear = (section) => {
  for (const mark of section.querySelectorAll(".rows mark")) {
    const parent = mark.parentElement;
    mark.replaceWith(...mark.childNodes);
    parent.normalize();
  }
};

// A formula is matched by its TeX, and marked whole.
const markIn = (element, pattern) => {
  for (const node of [...element.childNodes]) {
    if (node.localName === "math") {
      if (!pattern.test(node.getAttribute("alttext") ?? node.textContent)) continue;
      const mark = make("mark", {});
      node.replaceWith(mark);
      mark.append(node);
    } else if (node instanceof Text) {
      const found = pattern.exec(node.data);
      if (!found?.[0]) continue;
      const words = node.splitText(found.index);
      words.splitText(found[0].length);
      words.replaceWith(make("mark", {}, words.data));
    } else if (node.localName !== "mark") {
      markIn(node, pattern);
    }
  }
};

// `text` is all that was searched. Where the row does not show the match, it is quoted from that.
export const show = (row, patterns, text) => {
  for (const pattern of patterns) for (const part of row.querySelectorAll(".asks, .value")) markIn(part, pattern);
  if (row.querySelector("mark")) return;
  const found = text.split("\x1e").map((field) => patterns[0].exec(field)).find(Boolean);
  if (!found) return;
  const { input, index, 0: words } = found;
  const [start, end] = [Math.max(0, index - AROUND), index + words.length];
  const [before, after] = [input.slice(start, index), input.slice(end, end + AROUND)];
  const parts = [start && "…", before, make("mark", {}, words), after, end + AROUND < input.length && "…"];
  row.append(make("p", { className: "hits", dir: "auto" }, ...parts));
};
