// Reloads a page that a build has changed, and shows the build's error or warnings.
import { element, given, kept } from "./page.js";

const POLL_MS = 500;
const ABSENT_POLL_MS = 3000;

// While any of these functions returns true, a reload waits.
export const holds = [];

const panel = element("div", { className: "preview-panel" });
let shown;
let { edition } = given;

const errorBox = (error) =>
  element("div", { className: "preview-error", role: "alert" },
    element("b", {}, "The build failed, so this is the last good site."),
    element("pre", {}, error));

// Warnings that the author has folded away stay so, until they change.
const warningsBox = (warnings) => {
  const text = warnings.join("\n");
  const box = element("details", { className: "preview-warnings", open: kept.get("folded") !== text },
    element("summary", {}, `${warnings.length} warning${warnings.length > 1 ? "s" : ""} from the build`),
    ...warnings.map((warning) => element("pre", {}, warning)));
  box.addEventListener("toggle", () => kept.set("folded", box.open ? null : text));
  return element("div", { role: "status" }, box);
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
