// Small tools that every page's scripts share. Importing this changes nothing in the page.

// Children that are text stay text. Any that are false, null or empty are left out.
export const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
};

export const makeDialog = (id, title, ...children) => {
  const close = make("button", { type: "button", className: "button", onclick: () => dialog.close() }, "Close");
  const dialog = make("dialog", { id }, make("h2", { id: `${id}-title` }, title), ...children, close);
  dialog.setAttribute("aria-labelledby", `${id}-title`);
  document.body.append(dialog);
  return dialog;
};

export const elementOf = (node) => (node instanceof Element ? node : node?.parentElement);

// The element that the address points to.
export const linked = () => document.getElementById(location.hash.slice(1));

// A page opened from file:// can neither fetch nor import, but it can run a classic script.
export const loadScript = (src) => new Promise((onload, onerror) => {
  document.head.append(make("script", { src, onload, onerror }));
});

// Another of the site's bundles, which lie beside this one.
const ownScript = document.currentScript?.src;
export const loadBundle = (name) => loadScript(new URL(`${name}.js`, ownScript));

// A page opened from file:// cannot fetch or measure its neighbour, but can ask it in a hidden frame.
// The neighbour knows what is wanted by the frame's name.
export const askInFrame = (name, src, style = "display: none") => {
  const frame = make("iframe", { name, src, style });
  return new Promise((resolve, reject) => {
    addEventListener("message", ({ source, data }) => source === frame.contentWindow && resolve(data));
    frame.addEventListener("load", () => setTimeout(reject, 3000));
    document.body.append(frame);
  }).finally(() => frame.remove());
};

// Storage throws in private windows and sandboxed frames; the choice then lasts for one page.
const memoryIn = (storage) => ({
  get(key) {
    try { return window[storage].getItem(`gallery-${key}`); } catch { return null; }
  },
  set(key, value) {
    try { window[storage].setItem(`gallery-${key}`, value); } catch { /* See above. */ }
  },
});
export const remembered = memoryIn("localStorage");
export const rememberedInTab = memoryIn("sessionStorage");

export const keysAreOn = () => remembered.get("keys") !== "off";

export const isShortcut = (event) =>
  keysAreOn() &&
  !(event.ctrlKey || event.metaKey || event.altKey) &&
  !event.target.closest?.("[type=search], select, dialog[open]") &&
  // Arrows also extend a selection and scroll a wide formula.
  !(event.key.startsWith("Arrow") && (event.shiftKey || event.target.matches?.("[data-scrolls]")));
