// A run's steps. A link to a step that is not on this page is sent on to that step's own, and any
// two can be set side by side on the problem's.
import { make } from "./page.js";

const cells = new Map([...document.querySelectorAll(".steps .strip a")].map((cell) => [cell.hash.slice(1), cell]));
const problem = document.querySelector("[data-problem]")?.dataset.problem;

const sendOn = () => {
  const place = location.hash.slice(1);
  if (document.getElementById(place)) return;
  const search = new URLSearchParams(location.search);
  // A place in a trace is its arm, then such as "-t3". An arm's second column is such as "arm.2".
  const [, name, twin, within] = /^(.*?)(?:\.(\d+))?((?:-t\d+|-m\d+|-answer)?(?:-note(?:-\d+)?)?)$/.exec(place);
  const named = [...search.keys()].filter((key) => cells.has(key));
  const arm = [place, name, ...named].find((key) => cells.has(key));
  // Where the page has traces, its script fetches any step that is named as a column.
  if (!arm || document.getElementById(arm) || (problem && named.includes(arm))) return;
  const address = new URL(cells.get(arm).href);
  const number = twin ?? search.get(arm);
  if (/^\d+$/.test(number)) address.pathname = address.pathname.replace(/\d+(?=\.html$)/, number);
  // The parameters that start with "_" carry the list's filter.
  address.search = new URLSearchParams([...search].filter(([key]) => key.startsWith("_")));
  address.hash = arm === name ? arm + within : arm;
  location.replace(address);
};

sendOn();
addEventListener("hashchange", sendOn);

const menus = ["Step to read", "Step to set beside it"].map((ariaLabel) => make("select", { ariaLabel, onchange: setSideBySide },
  make("option", { value: "", disabled: true }, "another step"),
  ...[...cells].map(([value, cell]) =>
    make("option", { value }, `${cell.closest("div").firstChild.textContent}, ${cell.title.split(":")[0].toLowerCase()}`))));

// A step that is on the page keeps its sample.
function setSideBySide() {
  const arms = new Set(menus.map(({ value }) => value).filter(Boolean));
  const columns = [...arms].map((arm) => [arm, document.getElementById(arm)?.dataset.sample ?? ""]);
  const filter = [...new URLSearchParams(location.search)].filter(([key]) => key.startsWith("_"));
  location.assign(`${problem}?${new URLSearchParams([...columns, ...filter])}`);
}

const showChoice = () => {
  const arms = new Set([...document.querySelectorAll(".trace:not(.unchosen)")].map(({ dataset }) => dataset.column));
  menus.forEach((menu, at) => (menu.value = [...arms].filter((arm) => cells.has(arm))[at] ?? ""));
};
if (problem) {
  document.querySelector(".steps").append(make("p", { className: "beside" }, "Read ", menus[0], " beside ", menus[1]));
  showChoice();
  for (const type of ["armschange", "pageshow"]) addEventListener(type, showChoice);
}
