// A key acts on the element that lists it in data-key.
/* global remembered */
/* exported isShortcut */

const isShortcut = (event) =>
  remembered.get("keys") !== "off" &&
  !(event.ctrlKey || event.metaKey || event.altKey) &&
  !event.target.closest?.("[type=search], select, dialog[open]") &&
  // Arrows also extend a selection and scroll a wide formula.
  !(event.key.startsWith("Arrow") && (event.shiftKey || event.target.matches?.("[data-scrolls]")));

addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const target = [...document.querySelectorAll("[data-key]")].find((element) =>
    element.dataset.key.split(" ").includes(event.key));
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
});
