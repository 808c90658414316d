// Marks the words in a trace that a search found or a label quotes. problem.js loads it where there are any.
import * as match from "./match.js";
import { linked } from "./page.js";
import * as units from "./units.js";

// A formula is matched by its TeX, and marked whole.
const markFound = async (query, only) => {
  const MOST_MARKS = 1000;
  const phrase = match.unquoted(query);
  const pattern = new RegExp(match.anySpelling(phrase), "giu");
  const done = new WeakSet();

  const leavesOf = (node) =>
    (node.nodeType === Node.TEXT_NODE || node.localName === "math" ? [node] : [...node.childNodes].flatMap(leavesOf));
  const sourceOf = (leaf) => leaf.data ?? leaf.getAttribute("alttext") ?? "";

  const wrap = (leaf, start, end) => {
    if (leaf.parentElement.matches("mark")) return;
    const range = new Range();
    range.selectNode(leaf);
    if (leaf.nodeType === Node.TEXT_NODE) {
      range.setStart(leaf, Math.max(start, 0));
      range.setEnd(leaf, Math.min(end, leaf.length));
      if (!range.toString().trim()) return;
    }
    range.surroundContents(document.createElement("mark"));
  };

  // It works from the end, since a mark splits its text and would move the offsets after it.
  const markIn = (unit) => {
    done.add(unit);
    const leaves = leavesOf(unit).filter((leaf) => leaf.parentElement.closest("[data-part]"));
    const sources = leaves.map(sourceOf);
    const text = sources.join("");
    const matches = [...text.matchAll(pattern)].filter(([words]) => words).slice(0, MOST_MARKS).reverse();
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

  const markAll = () => {
    const all = only ? [only] : units.within(document);
    let room = MOST_MARKS;
    for (const unit of [...all.filter((one) => one === linked()), ...all]) {
      if (room > 0 && !done.has(unit)) room -= markIn(unit);
    }
  };
  markAll();
  addEventListener("sampleschange", markAll);

  // In a long turn the words may lie below the screen. A reader who comes back keeps their place.
  await document.fonts.ready;
  requestAnimationFrame(() => {
    const first = linked()?.querySelector("mark");
    const isArriving = performance.getEntriesByType("navigation")[0]?.type === "navigate";
    if (isArriving && first?.getBoundingClientRect().bottom > innerHeight) first.scrollIntoView({ block: "center" });
  });
};

const parameters = new URLSearchParams(location.search);
if (parameters.has("_q") && parameters.has("_in")) markFound(parameters.get("_q"));

// A link to a label's paragraph shows which of its words were quoted.
const markQuoted = () => {
  const unit = linked();
  for (const quote of document.querySelectorAll(".labelled q")) {
    if (unit && quote.closest("a").hash === `#${unit.id}`) markFound(quote.textContent.replace(/…$/, ""), unit);
  }
};
markQuoted();
addEventListener("hashchange", markQuoted);
