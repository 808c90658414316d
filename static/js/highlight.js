// Marks the words that a search inside traces found. A formula is matched by its TeX, and marked whole.
/* global matching, samplesReady, units */
samplesReady.then(async () => {
  const MOST_MARKS = 1000;
  const phrase = matching.unquoted(new URLSearchParams(location.search).get("_q"));
  const pattern = new RegExp(matching.anySpelling(phrase), "giu");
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

  const linked = () => document.getElementById(location.hash.slice(1));
  const markAll = () => {
    const all = [...document.querySelectorAll(units.SELECTOR)];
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
});
