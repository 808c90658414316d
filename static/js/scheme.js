// Light or dark. This runs before the page is drawn, so that it never flashes the other way.
/* exported remembered, rememberedInTab */
"use strict";

// Storage throws in private windows and sandboxed frames; the choice then lasts for one page.
const memoryIn = (storage) => ({
  get(key) {
    try { return window[storage].getItem(`gallery-${key}`); } catch { return null; }
  },
  set(key, value) {
    try { window[storage].setItem(`gallery-${key}`, value); } catch { /* See above. */ }
  },
});
const remembered = memoryIn("localStorage");
const rememberedInTab = memoryIn("sessionStorage");

{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.scheme ? root.dataset.scheme === "dark" : system.matches);
  root.classList.add("js");
  if (remembered.get("scheme")) root.dataset.scheme = remembered.get("scheme");

  addEventListener("DOMContentLoaded", () => {
    const button = document.querySelector("[data-scheme-switch]");
    const describe = () => button?.setAttribute("aria-pressed", isDark());
    button?.addEventListener("click", () => {
      root.dataset.scheme = isDark() ? "light" : "dark";
      remembered.set("scheme", root.dataset.scheme);
      describe();
    });
    system.addEventListener("change", describe);
    describe();
  });
}
