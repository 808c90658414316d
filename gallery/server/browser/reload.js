// Reloads a page that a build has changed, and shows the build's error or warnings.
import { make, rememberedInTab } from "../../../static/js/page.js";

// What the server told this page.
export const given = JSON.parse(document.getElementById("_preview").textContent);

// Values that outlast a reload, in this tab only.
export const kept = {
  get: (name) => JSON.parse(rememberedInTab.get(`preview-${name}`)),
  set: (name, value) => rememberedInTab.set(`preview-${name}`, JSON.stringify(value ?? null)),
};

const POLL_MS = 500;
const ABSENT_POLL_MS = 3000;

// While any of these functions returns true, a reload waits.
export const holds = [];

const panel = make("div", { className: "preview-panel" });
let shown;
let { edition } = given;

const errorBox = (error) =>
  make("div", { className: "preview-error", role: "alert" },
    make("b", {}, "The build failed, so this is the last good site."),
    make("pre", {}, error));

// Warnings that the author has folded away stay so, until they change.
const warningsBox = (warnings) => {
  const text = warnings.join("\n");
  const box = make("details", { className: "preview-warnings", open: kept.get("folded") !== text },
    make("summary", {}, `${warnings.length} warning${warnings.length > 1 ? "s" : ""} from the build`),
    ...warnings.map((warning) => make("pre", {}, warning)));
  box.addEventListener("toggle", () => kept.set("folded", box.open ? null : text));
  return make("div", { role: "status" }, box);
};

const report = ({ error, warnings }) => {
  const latest = JSON.stringify([error, warnings]);
  if (latest === shown) return;
  shown = latest;
  if (!error && !warnings.length) return panel.remove();
  panel.replaceChildren(error ? errorBox(error) : warningsBox(warnings));
  document.body.append(panel);
};

const poll = async () => {
  const query = new URLSearchParams({ page: given.page, since: given.edition });
  const state = await fetch(`/_preview/state?${query}`).then((reply) => reply.json()).catch(() => null);
  if (state?.stale && !holds.some((isHeld) => isHeld())) return location.reload();
  if (state) report(state);
  if (state && state.edition !== edition) {
    edition = state.edition;
    dispatchEvent(new Event("rebuilt"));
  }
  setTimeout(poll, state ? POLL_MS : ABSENT_POLL_MS);
};

// The first poll waits for the page's other scripts, which may hold a reload.
addEventListener("load", poll);
