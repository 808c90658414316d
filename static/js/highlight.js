// Marks the words in a trace that a search found or a label quotes. problem.js loads it where there are any.
import { markIn, MOST_MARKS } from "./marks.js";
import * as match from "./match.js";
import { linked } from "./page.js";
import * as units from "./units.js";

const markFound = async (query, only) => {
  const pattern = match.anySpelling(match.unquoted(query));
  const done = new WeakSet();
  const markAll = () => {
    const all = only ? [only] : units.within(document);
    let room = MOST_MARKS;
    for (const unit of [...all.filter((one) => one === linked()), ...all]) {
      if (room <= 0 || done.has(unit)) continue;
      done.add(unit);
      room -= markIn(unit, pattern, "[data-part]");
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
