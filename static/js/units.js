// A trace's turns and paragraphs. Importing this changes nothing in the page.
import { elementOf } from "./page.js";

export const SELECTOR = ".turn[id], .run > [id]";
export const of = (element) => element.closest?.(SELECTOR);
export const within = (trace) => [...trace.querySelectorAll(SELECTOR)];
export const numberOf = (unit) => Number(unit.id.match(/\d+$/)[0]);
export const nameOf = (unit) => `${unit.matches(".turn") ? "turn" : "paragraph"} ${numberOf(unit)}`;

export const WORDS = ".trace [data-part], .prompt.text";
// The trace or prompt in which the reader has selected something.
export const selectedIn = () => {
  const { isCollapsed, anchorNode, focusNode } = getSelection();
  const words = [anchorNode, focusNode].map((node) => elementOf(node)?.closest(`${WORDS}, .trace .text`)).find(Boolean);
  return isCollapsed ? null : words?.closest(".trace, .prompt");
};

// Only a model's words may lie in data-part, so a run of paragraphs is parted to make room.
export const putAfter = (unit, element) => {
  const run = unit.parentElement.closest(".run");
  if (run && unit.nextElementSibling) {
    const rest = new Range();
    rest.selectNodeContents(run);
    rest.setStartAfter(unit);
    run.after(run.cloneNode());
    run.nextSibling.append(rest.extractContents());
  }
  (run ?? unit).after(element);
};
