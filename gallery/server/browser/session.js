// The review's state, and the requests that change it. Each change is announced as "reviewchange".
import { given, holds, kept } from "./reload.js";

const ADDRESS = `/_preview/review?${new URLSearchParams({ page: given.page })}`;
const SAID_FOR_MS = 10_000;
const GLANCE_MS = 500;

const carried = kept.get("message");
let isLeaving = false;

export const session = {
  state: given.review,
  isBusy: false,
  // The sample has only just come up, so a verdict now was meant for the one before.
  isTooSoon: false,
  // The latest outcome follows the author to the next page.
  message: Date.now() - carried?.at < SAID_FOR_MS ? carried : null,
};

// Only for HTML that the server made, with the site's own escaping.
export const parsed = (html) => document.createRange().createContextualFragment(html);

export const isSame = (one, other) => one?.arm === other?.arm && one?.number === other?.number;

export const announce = () => dispatchEvent(new Event("reviewchange"));

export const say = (text, isError = false) => {
  session.message = { text, isError, at: Date.now() };
  kept.set("message", isError ? null : session.message);
  announce();
};

// A sample as it came with the page, so that a verdict goes only to what was read.
export const loaded = (sample) => given.review.problem.samples.find((other) => isSame(other, sample));
export const seen = ({ arm, number }) => ({ arm, number, hash: loaded({ arm, number })?.hash ?? "" });

// Call this as another sample comes up. The wait starts once it is drawn, here or on the next page.
export const waitForAGlance = () => {
  session.isTooSoon = true;
  kept.set("glance", true);
  requestAnimationFrame(() => setTimeout(() => {
    if (isLeaving) return;
    session.isTooSoon = false;
    kept.set("glance", false);
    announce();
  }, GLANCE_MS));
};

const refresh = async () => {
  const before = session.state;
  const state = await fetch(ADDRESS).then((reply) => reply.json()).catch(() => null);
  if (!state || session.isBusy || session.state !== before) return;
  session.state = state;
  announce();
};

// Resolves to the server's reply, or to null if nothing was saved. `expected` shows until then.
export const send = async (request, expected = session.state) => {
  if (session.isBusy) return null;
  const before = session.state;
  Object.assign(session, { state: expected, isBusy: true });
  announce();
  const reply = await fetch("/_preview/review", {
    method: "POST",
    headers: { "Content-Type": "application/json", "Gallery-Token": given.token },
    body: JSON.stringify({ problem: given.review.problem?.slug, ...request }),
  }).then((answer) => answer.json()).catch(() => ({ error: "The server does not answer. Is it still running?" }));
  Object.assign(session, { state: reply.state ?? before, isBusy: false });
  say(reply.error ? `Not saved. ${reply.error}` : reply.said, Boolean(reply.error));
  return reply.error ? null : reply;
};

// Keys wait for the next page, so that none judges a sample that the author has not seen.
export const leaveFor = (url) => {
  session.isBusy = isLeaving = true;
  announce();
  location.assign(url);
};

if (kept.get("glance")) waitForAGlance();
holds.push(() => session.isBusy);
addEventListener("rebuilt", refresh);
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
