// The keys, the help and the colour switch. They need a script, so no page carries their markup.
import { isShortcut, keysAreOn, make, makeDialog, remembered } from "./page.js";

// A key acts on the element that lists it in data-key.
addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const target = [...document.querySelectorAll("[data-key]")].find((element) =>
    element.dataset.key.split(" ").includes(event.key));
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});

const ON_A_PROBLEM = [
  ["n j →", "Next problem"], ["p k ←", "Previous problem"], ["1 2 3", "Choose an arm"],
  ["a", "Jump to the answer"], ["t", "Jump to the top, and back"],
  ["l", "Link to the paragraph being read"], ["o", "Overview"],
];
const IN_THE_LIST = [["n j", "Next problem in the list"], ["p k", "Previous problem in the list"]];
const own = document.body.matches(".problem-page") ? ON_A_PROBLEM : IN_THE_LIST;
const keys = [...own, ["/", "Search the problems"], ["?", "This help"]].flatMap(([names, meaning]) => [
  make("dt", {}, ...names.split(" ").flatMap((name) => [make("kbd", {}, name), " "])),
  make("dd", {}, meaning),
]);
const box = make("input", { type: "checkbox", checked: keysAreOn() });
box.addEventListener("change", () => remembered.set("keys", box.checked ? "on" : "off"));
const help = makeDialog(
  "_help",
  "Keys and marks",
  make("dl", { className: "keys" }, ...keys),
  make("p", {}, make("label", {}, box, " Use these keys")),
  make("p", {}, "✓ correct, ✗ incorrect, – no answer, ? ungraded. A length with ≈ is an estimate."),
  make("p", { hidden: own !== ON_A_PROBLEM }, "On a map, ▼ is a note, and the line beneath shows where you are. Point at a mark to see its name."),
);

const icon = (properties, text = "") => make("button", { type: "button", className: "icon", ...properties }, text);
const opener = icon({ ariaLabel: "Help", title: "Help", onclick: () => help.showModal() }, "?");
opener.dataset.key = "?";

const { dataset } = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (dataset.scheme ? dataset.scheme === "dark" : system.matches);
const colours = icon({ ariaLabel: "Dark colours", title: "Light or dark", ariaPressed: isDark() });
colours.addEventListener("click", () => {
  dataset.scheme = isDark() ? "light" : "dark";
  remembered.set("scheme", dataset.scheme);
  colours.ariaPressed = isDark();
});
system.addEventListener("change", () => (colours.ariaPressed = isDark()));
document.querySelector(".tools")?.append(colours, opener);
