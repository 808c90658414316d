// Moves through the overview's list by key.
/* global isShortcut */
addEventListener("keydown", (event) => {
  const step = { n: 1, j: 1, p: -1, k: -1 }[event.key];
  if (!step || !isShortcut(event)) return;
  const rows = [...document.querySelectorAll("#problems .rows > li:not([hidden])")];
  const at = rows.indexOf(event.target.closest("li") ?? document.querySelector("li:target"));
  rows[Math.max(0, at + step)]?.querySelector("a").focus();
});
