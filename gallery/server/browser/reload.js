// Reloads a page that a build has changed, shows the build's error, warnings or advice, and mends copied links.
import { make, rememberedInTab } from "../../../static/js/page.js";

// What the server told this page.
export const given = JSON.parse(document.getElementById("_preview").textContent);

// Values that outlast a reload, in this tab only.
export const kept = {
  get: (name) => JSON.parse(rememberedInTab.get(`preview-${name}`)),
  set: (name, value) => rememberedInTab.set(`preview-${name}`, JSON.stringify(value ?? null)),
};

const POLL_MS = 250;
const ABSENT_POLL_MS = 3000;

// While any of these functions returns true, a reload waits.
export const holds = [];

const panel = make("div", { className: "preview-panel" });
let shown;
let { edition } = given;
let misses = 0;

const errorBox = (heading, detail) =>
  make("div", { className: "preview-error", role: "alert" }, make("b", {}, heading), make("pre", {}, detail));

// Warnings that the author has folded away stay so until there are more. Any save may reword them.
const warningsBox = (warnings) => {
  const box = make("details", { className: "preview-warnings", open: warnings.length > kept.get("folded") },
    make("summary", {}, `${warnings.length} warning${warnings.length > 1 ? "s" : ""} from the build`),
    ...warnings.map((warning) => make("pre", {}, warning)));
  box.firstChild.addEventListener("click", () => kept.set("folded", box.open ? warnings.length : 0));
  return box;
};

const noticeBox = (notice) => {
  const box = make("details", { className: "preview-notice", open: !kept.get("noticed") },
    make("summary", {}, "Only in this preview"), make("p", {}, notice));
  box.firstChild.addEventListener("click", () => kept.set("noticed", box.open));
  return box;
};

const boxFor = (state) => {
  if (!state) return errorBox("The server has stopped.", "This page can neither update nor save until you run gallery serve again.");
  if (state.error) return errorBox("The build failed, so this is the last good site.", state.error);
  const boxes = [state.warnings.length && warningsBox(state.warnings), state.notice && noticeBox(state.notice)].filter(Boolean);
  return boxes.length ? make("div", { role: "status" }, ...boxes) : null;
};

const report = (state) => {
  const latest = JSON.stringify([state?.error, state?.warnings, state?.notice]);
  if (latest === shown) return;
  shown = latest;
  const box = boxFor(state);
  if (!box) return panel.remove();
  panel.replaceChildren(box);
  document.body.append(panel);
};

const poll = async () => {
  const query = new URLSearchParams({ page: given.page, since: given.version });
  const state = await fetch(`/_preview/state?${query}`).then((reply) => reply.json()).catch(() => null);
  if (state?.stale && !holds.some((isHeld) => isHeld())) return location.reload();
  // Leaving the page fails one request too.
  misses = state ? 0 : misses + 1;
  if (misses !== 1) report(state);
  if (state?.progress) document.querySelector(".preview-missing progress")?.setAttribute("value", state.progress);
  if (state && state.edition !== edition) {
    edition = state.edition;
    dispatchEvent(new Event("rebuilt"));
  }
  setTimeout(poll, misses > 1 ? ABSENT_POLL_MS : POLL_MS);
};

// This server's address means nothing to anyone else.
addEventListener("sharing", ({ detail }) => {
  if (given.baseUrl) detail.link = given.baseUrl + detail.link.slice(`${location.origin}/`.length);
  else detail.caveat = "Its address works only in this preview. Set base_url for the published one.";
});

// The first poll waits for the page's other scripts, which may hold a reload.
addEventListener("load", poll);
