// Takes the reader to a linked place, and keeps their own through jumps, Back and reloading.
import * as arms from "./arms.js";
import { isShortcut, linked, make } from "./page.js";
import * as samples from "./samples.js";
import * as units from "./units.js";

const reading = document.querySelector(".reading");
// Where the reader last was in each trace that they have left, by its id.
const left = new Map(history.state?.left);
let saving;
// The browser would restore a count of pixels, before the samples and fonts that it counted.
history.scrollRestoration = "manual";

const unitAtTop = (trace) => {
  const shown = trace.querySelectorAll(`:is(${units.SELECTOR}):not(details:not([open]) *)`);
  const edge = arms.edgeOf(trace) + 32;
  let [low, high] = [0, shown.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (shown[middle].getBoundingClientRect().bottom > edge) high = middle;
    else low = middle + 1;
  }
  return shown[low];
};

const isUnderWay = () => reading.getBoundingClientRect().top < -1;
export const here = () => {
  const unit = isUnderWay() && unitAtTop(arms.beingRead());
  return unit ? { id: unit.id, top: unit.getBoundingClientRect().top } : { y: scrollY };
};

const unfold = (element) => element.closest("details")?.setAttribute("open", "");
export const goTo = ({ id, top, y }) => {
  const unit = document.getElementById(id);
  if (!unit?.closest(".trace").offsetHeight) return scrollTo(0, y ?? scrollY + reading.getBoundingClientRect().top);
  unfold(unit);
  arms.released(unit.closest(".trace"), () => scrollBy(0, unit.getBoundingClientRect().top - top));
};

export const save = () => {
  clearTimeout(saving);
  if (arms.current) history.replaceState({ place: here(), arm: arms.current.id, left }, "");
};
const leave = () => {
  const place = here();
  if (place.id) left.set(arms.beingRead().id, place);
  save();
  return place;
};

// Makes the address say what is on screen, as a new step of the history or in place of this one.
export const record = (method, hash = location.hash) => {
  history[method](null, "", Object.assign(samples.addressOf(arms.columns()), { hash }));
  highlight();
  save();
};

const highlight = () => {
  const [old, target] = [document.querySelector(".aimed"), linked()];
  if (old === target) return;
  old?.classList.remove("aimed");
  // :target would miss a sample that was put in after the page loaded.
  if (target?.closest(".trace, .note")) target.classList.add("aimed");
  dispatchEvent(new CustomEvent("aim", { detail: target ?? document.body }));
};

const reveal = () => {
  const target = linked();
  const trace = target?.closest(".trace");
  if (trace) {
    arms.read(trace);
    unfold(target);
  }
  highlight();
  if (trace) arms.released(trace, () => target.scrollIntoView());
  else target?.scrollIntoView();
};

// Goes to where the reader left a trace, or else to its start.
export const switchTo = (trace) => {
  const isSame = trace === arms.current && trace === arms.beingRead() && isUnderWay();
  const place = isSame ? null : left.get(trace.id);
  const start = Math.min(scrollY, scrollY + reading.getBoundingClientRect().top);
  leave();
  arms.read(trace);
  goTo(place ?? { y: start });
  record("pushState", place?.id ?? trace.id);
};

const restore = ({ place, arm }) => {
  for (const id of [arm, place.id]) {
    const trace = document.getElementById(id)?.closest(".trace");
    if (trace) arms.read(trace);
  }
  highlight();
  goTo(place);
};

// After "Top", the way back to the paragraph is offered until the reader is in a trace again.
const back = make("button", { type: "button", className: "resume", hidden: true });
reading.before(back);
const offerWayBack = (place) => {
  back.textContent = `Back to ${units.nameOf(document.getElementById(place.id))} ↓`;
  back.hidden = false;
  back.dataset.key = "t";
  back.onclick = () => {
    save();
    restore({ place });
    record("pushState", place.id);
  };
};
const withdrawWayBack = () => {
  back.hidden = true;
  delete back.dataset.key;
};
addEventListener("sampleschange", withdrawWayBack);

// A paragraph has only an id in the page, so one link moves to whichever is pointed at or touched.
const pin = make("a", { className: "pin", tabIndex: -1 }, "¶");
let pinned;
addEventListener("pointerover", ({ target }) => {
  const unit = units.of(target);
  if (!unit || unit.matches(".turn")) return;
  pinned = unit;
  const trace = unit.closest(".trace");
  const [inner, outer] = [unit, trace].map((element) => element.getBoundingClientRect());
  pin.href = samples.linkTo(unit, arms.columns());
  pin.title = pin.ariaLabel = `Link to ${units.nameOf(unit)}`;
  pin.style.translate = `${inner.left - outer.left}px ${inner.top - outer.top}px`;
  if (pin.parentElement !== trace) trace.append(pin);
});
addEventListener("sampleschange", () => pin.remove());
const linkedBy = (link) => (link === pin ? pinned : units.of(link));

const aimAt = (unit) => record("replaceState", unit.id);
addEventListener("keydown", (event) => {
  const unit = event.key === "l" && isShortcut(event) && unitAtTop(arms.beingRead());
  if (!unit) return;
  aimAt(unit);
  document.querySelector(".text .actions [data-copy=link]")?.focus();
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.matches(".pin")) {
    // Its place is already in view, and scrolling would lose the other column's.
    event.preventDefault();
    aimAt(linkedBy(link));
  } else if (link.matches(".trace > header h2 a")) {
    event.preventDefault();
    switchTo(link.closest(".trace"));
  } else if (link.matches("[href^='#']")) {
    const place = leave();
    if (place.id && link.hash === "#_main") offerWayBack(place);
    // Where the address does not change, no hashchange follows.
    if (link.hash === location.hash) setTimeout(reveal);
  } else {
    save();
  }
});
addEventListener("scroll", () => {
  if (!back.hidden && isUnderWay()) withdrawWayBack();
  clearTimeout(saving);
  saving = setTimeout(save, 150);
}, { passive: true });
addEventListener("beforeunload", save);

// A step that has no state is a link just followed, and one that has is the reader coming back.
addEventListener("hashchange", () => {
  if (history.state?.place || !arms.current) return;
  reveal();
  record("replaceState");
});
addEventListener("popstate", async ({ state }) => {
  clearTimeout(saving);
  if (state?.place && (await arms.fromAddress())) restore(state);
});

const arrive = async () => {
  const { state } = history;
  const main = document.querySelector("main");
  main.ariaBusy = "true";
  await arms.fromAddress();
  main.ariaBusy = null;
  const settle = () => (state?.place ? restore(state) : reveal());
  settle();
  // The math font moves the text when it arrives.
  const arrived = scrollY;
  if (arrived) document.fonts.ready.then(() => Math.abs(scrollY - arrived) < 200 && settle());
};

// Resolves once the samples that the address names are in the page.
export const ready = samples.isLender ? new Promise(() => {}) : arrive();
