// Review mode: what each key and button does. Its bundle holds reload.js too.
import { keysAreOn } from "../../../static/js/page.js";
import { bar, drawBar, keysHelp } from "./bar.js";
import { hasDraftReason, reasonForm, writeReason } from "./forms.js";
import { drawNotes, editor, placeInView, resumeDraft, writeNote } from "./notes.js";
import { holds, kept } from "./reload.js";
import { announce, isSame, loaded, say, seen, send, session, waitForAGlance } from "./session.js";
import { checkOf, choose, goTo, handLabels, isWaiting, markPage, queueName, samples, showing, target, traceOf, VERDICTS } from "./target.js";

const CALM_MS = 10_000;

// The next sample of the queue in either direction: in this problem, in another, or round again.
const neighbour = (way, name = queueName()) => {
  const own = way === "next" ? samples() : samples().toReversed();
  const current = target();
  const here = own.findIndex((sample) => isSame(sample, current));
  const belongs = (sample) => sample.queues.includes(name);
  return own.slice(here + 1).find(belongs) ?? session.state.queues[name][way] ?? own.find(belongs);
};

const step = (way) => {
  const place = neighbour(way);
  if (place && isWaiting(target()) && session.state.queues[queueName()].count === 1) say("This is the last one.");
  else if (place) goTo(place);
};

// Resolves to whether the verdict was saved. With no reason given, the same verdict keeps its own.
const judge = async (sample, verdict, reason) => {
  if (document.querySelector("main[aria-busy=true]")) return false; // Its samples are still arriving.
  const name = queueName();
  choose(sample);
  const expected = structuredClone(session.state);
  const judged = expected.problem.samples.find((other) => isSame(other, sample));
  for (const queue of judged.queues) expected.queues[queue].count -= 1;
  Object.assign(judged, { verdict, gradedBy: "override", credit: null, disputed: false, queues: [] });
  const request = { action: "verdict", sample: seen(sample), expected_hash: loaded(sample)?.expectedHash, verdict, reason };
  const reply = await send(request, expected);
  kept.set("judged", reply && reason === undefined ? Date.now() : null);
  const place = reply && sample.queues.includes(name) && neighbour("next", name);
  if (place) {
    waitForAGlance();
    goTo(place);
  }
  return Boolean(reply);
};

const setLabel = (sample, { name, question }, answer) =>
  !document.querySelector("main[aria-busy=true]") && send({ action: "label", sample: seen(sample), label: name, question, answer });

// Each press moves on: from unknown to yes, to no, and back.
const turnLabel = async (button) => {
  const sample = target();
  const label = handLabels(sample).find(({ name }) => name === button.value);
  choose(sample);
  await setLabel(sample, label, label.value === null ? "yes" : label.value ? "no" : null);
};

// `agrees` is null where the author cannot tell.
const check = async (agrees) => {
  const sample = target();
  const label = checkOf(sample);
  if (session.isTooSoon) return;
  choose(sample);
  if (!await setLabel(sample, label, agrees === null ? "unsure" : agrees === label.said ? "yes" : "no")) return;
  kept.set("judged", Date.now());
  waitForAGlance();
  const place = checkOf(target()) ? target() : neighbour("next", "check");
  if (place) goTo(place);
};

const giveReason = (sample) => writeReason(sample, (verdict, reason) => judge(sample, verdict, reason));

const resumeReason = () => {
  const sample = samples().find((one) => traceOf(one) && hasDraftReason(one));
  if (sample && !editor.open && !reasonForm.open) giveReason(sample);
};

const undo = async () => {
  const reply = await send({ action: "undo" });
  kept.set("judged", reply?.wasVerdict ? Date.now() : null);
  if (reply?.place && (reply.wasVerdict || reply.place.problem !== session.state.problem?.slug)) goTo(reply.place);
};

const switchSample = () => {
  const [shown, current] = [showing(), target()];
  choose(shown[(shown.findIndex((sample) => isSame(sample, current)) + 1) % shown.length]);
};

const takeQueue = (name) => {
  kept.set("queue", name);
  announce();
  if (!isWaiting(target())) step("next");
};

const ACTIONS = {
  ...Object.fromEntries(Object.keys(VERDICTS).map((verdict) => [verdict, () => session.isTooSoon || judge(target(), verdict)])),
  next: () => step("next"),
  back: () => step("previous"),
  undo,
  switch: switchSample,
  choose: (button) => choose(JSON.parse(button.value)),
  reason: () => giveReason(target()),
  note: () => writeNote(placeInView()),
  open: () => takeQueue("open"),
  judge: () => takeQueue("judge"),
  check: () => takeQueue("check"),
  tally: () => takeQueue("tally"),
  label: turnLabel,
  agree: () => check(true),
  disagree: () => check(false),
  unsure: () => check(null),
};

const onClick = (event) => {
  const button = event.target.closest("[data-review]");
  if (button && !session.isBusy) ACTIONS[button.dataset.review](button);
};

const onKey = (event) => {
  const isTyping = event.target.closest?.("input, textarea, select, dialog[open]");
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || isTyping || !keysAreOn() || editor.open || reasonForm.open) return;
  const button = bar.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!button) return;
  event.preventDefault();
  button.click();
};

const draw = () => {
  markPage();
  drawBar();
  drawNotes();
};

// In another site's frame, the author could be lured into pressing a button.
if (window === top) {
  const boxes = [bar, editor, reasonForm];
  document.body.append(...boxes);
  const measure = () =>
    document.documentElement.style.setProperty("--review-height", `${Math.max(...boxes.map((box) => box.offsetHeight))}px`);
  const observer = new ResizeObserver(measure);
  for (const box of boxes) observer.observe(box);
  bar.addEventListener("click", onClick);
  addEventListener("keydown", onKey);
  addEventListener("reviewchange", draw);
  // A reload would swallow a key, so it waits while the author is working through a queue.
  holds.push(() => isWaiting(target()) && Date.now() - kept.get("judged") < CALM_MS);
  addEventListener("sampleschange", resumeReason);
  document.querySelector("#_help .keys")?.append(...keysHelp());
  draw();
  resumeDraft();
  resumeReason();
}
