// A trace's turns and paragraphs, known by their ids.
import { traceOf } from "./target.js";

export const numberOf = (unit) => Number(unit.id.match(/-t(\d+)$/)?.[1]);

export const unitsOf = (sample) =>
  [...(traceOf(sample)?.querySelectorAll("[id*='-t']") ?? [])].filter(numberOf);

export const unitAt = (node) => {
  const start = node instanceof Element ? node : node?.parentElement;
  for (let unit = start; unit?.closest("[data-sample]"); unit = unit.parentElement) {
    if (unit.matches("[data-note], .review-note")) return null;
    if (numberOf(unit) && !unit.matches("[data-sample]")) return unit;
  }
  return null;
};
