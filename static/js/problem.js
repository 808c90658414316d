// A problem's script. Modules act as they are imported, in this order.
import "./controls.js";
import "./scrollers.js";
import { ready } from "./places.js";
import "./choosing.js";
import "./buttons.js";
import "./map.js";
import { loadBundle } from "./page.js";

// What only some readers need is in bundles of its own. The list's parameters start with "_".
const parameters = new URLSearchParams(location.search);
if ([...parameters.keys()].some((name) => name.startsWith("_"))) loadBundle("trail");

let highlighting;
const highlight = () => (parameters.has("_in") || document.querySelector(".labelled q")) && (highlighting ??= loadBundle("highlight"));
ready.then(() => {
  highlight();
  addEventListener("sampleschange", highlight);
});
