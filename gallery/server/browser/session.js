// The review's state, and the requests that change it. Each change is announced as "reviewchange".
import { given, holds, kept } from "./reload.js";

const ADDRESS = `/_preview/review?${new URLSearchParams({ page: given.page })}`;
const SAID_FOR_MS = 10_000;

const carried = kept.get("message");

export const session = {
  state: given.review,
  isBusy: false,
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

// The hash is the one that came with the page, so a verdict goes only to the trace that was read.
export const seen = ({ arm, number }) => {
  const hash = given.review.problem.samples.find((sample) => isSame(sample, { arm, number }))?.hash;
  return { arm, number, hash: hash ?? "" };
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
  session.isBusy = true;
  announce();
  location.assign(url);
};

holds.push(() => session.isBusy);
addEventListener("rebuilt", refresh);
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
