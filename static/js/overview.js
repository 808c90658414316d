// The overview's script. Modules act as they are imported, in this order.
import "./controls.js";
import "./scrollers.js";
import "./find.js";
import { make } from "./page.js";

// Where a chart's points overlap, a click goes to the nearest, and not to the one drawn last.
const REACH = 16;
for (const chart of document.querySelectorAll(".chart:has(a)")) {
  chart.addEventListener("click", (event) => {
    if (!event.isTrusted || !event.detail) return;
    let [nearest, least] = [null, REACH];
    for (const point of chart.querySelectorAll("a circle")) {
      const { x, y, width, height } = point.getBoundingClientRect();
      const distance = Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
      if (distance < least) [nearest, least] = [point.closest("a"), distance];
    }
    if (!nearest || nearest === event.target.closest("a")) return;
    event.preventDefault();
    event.stopPropagation();
    nearest.dispatchEvent(new MouseEvent("click", event));
  });
}

// A heading of a table with data-sortable sorts it: one way, the other way, then as given.
for (const table of document.querySelectorAll("table[data-sortable]")) {
  const body = table.tBodies[0];
  const given = [...body.rows];
  const headings = [...table.tHead.querySelectorAll("th")];
  const names = new Intl.Collator("en", { numeric: true });

  const figure = (cell) =>
    parseFloat(cell.dataset.value ?? cell.textContent.replace(/[,≈<>]/g, "").replace("−", "-"));

  const sorted = (column, direction) => {
    const sign = direction === "ascending" ? 1 : -1;
    // Cells with no figure go last in either direction.
    const rank = (cell) => (Number.isNaN(figure(cell)) ? Number.MAX_VALUE : sign * figure(cell));
    const compare = (a, b) =>
      a.matches("th") ? sign * names.compare(a.textContent, b.textContent) : rank(a) - rank(b);
    return [...given].sort((a, b) => compare(a.cells[column], b.cells[column]));
  };

  for (const heading of headings) {
    const button = make("button", { type: "button" });
    const directions = heading.cellIndex ? ["descending", "ascending"] : ["ascending", "descending"];
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const direction = directions[directions.indexOf(heading.getAttribute("aria-sort")) + 1];
      for (const other of headings) other.removeAttribute("aria-sort");
      if (direction) heading.setAttribute("aria-sort", direction);
      body.append(...(direction ? sorted(heading.cellIndex, direction) : given));
    });
  }
}
