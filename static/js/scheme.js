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

document.documentElement.classList.add("js");
if (remembered.get("scheme")) document.documentElement.dataset.scheme = remembered.get("scheme");
