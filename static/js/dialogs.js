// Makes, opens and closes dialogs. Only a script can open one, so no page carries their markup.
/* global remembered */
/* exported make, makeDialog */

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

const makeDialog = (id, title, ...children) => {
  const close = make("button", { type: "button", className: "button", onclick: () => dialog.close() }, "Close");
  const dialog = make("dialog", { id }, make("h2", { id: `${id}-title` }, title), ...children, close);
  dialog.setAttribute("aria-labelledby", `${id}-title`);
  document.body.append(dialog);
  return dialog;
};

{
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
  const box = make("input", { type: "checkbox", checked: remembered.get("keys") !== "off" });
  box.addEventListener("change", () => remembered.set("keys", box.checked ? "on" : "off"));
  makeDialog(
    "_help",
    "Keys and marks",
    make("dl", { className: "keys" }, ...keys),
    make("p", {}, make("label", {}, box, " Use these keys")),
    make("p", {}, "✓ correct, ✗ incorrect, – no answer, ? ungraded. A length with ≈ is an estimate."),
  );
}

addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
});
