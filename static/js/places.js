// Takes the reader to a linked place, and keeps their own through jumps, Back and reloading.
import * as arms from "./arms.js";
import { isShortcut, linked, make } from "./page.js";
import * as samples from "./samples.js";
import * as units from "./units.js";

const reading = document.querySelector(".reading");
// Where the reader last was in each trace that they have left.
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

// Where the reader is in each trace on screen, the one being read first. Only their own moves change
// this, so the place outlasts any number of new widths and of arms switched off and on.
let places = [];
let noted = {};
const note = () => {
  const traces = isUnderWay() ? [...new Set([arms.beingRead(), ...arms.shown])] : [];
  places = traces.map(unitAtTop).filter(Boolean).map((unit) => {
    const { top, height } = unit.getBoundingClientRect();
    return { unit, below: top - arms.edgeOf(unit.closest(".trace")), height };
  });
  noted = { y: scrollY, width: innerWidth };
};
const noteIfMoved = () => arms.drawnAddress && scrollY !== noted.y && innerWidth === noted.width && note();
const isOnScreen = ({ unit }) => arms.shown.includes(unit?.closest(".trace"));

// A place that can be kept in the history.
const here = () => {
  noteIfMoved();
  const { unit, ...rest } = places.find(isOnScreen) ?? { y: scrollY };
  return { id: unit?.id, ...rest };
};

const unfold = (element) => {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
};
const scrollToPlace = ({ id, unit = document.getElementById(id), below, height, y }) => {
  if (!isOnScreen({ unit })) return scrollTo(0, y ?? scrollY + reading.getBoundingClientRect().top);
  const trace = unit.closest(".trace");
  unfold(unit);
  arms.released(trace, () => {
    const box = unit.getBoundingClientRect();
    // Of a paragraph that has been set anew, the same share lies above the edge.
    scrollBy(0, box.top - arms.edgeOf(trace) - (below < 0 ? (below * box.height) / height : below));
  });
};
const goTo = (place) => {
  scrollToPlace(place);
  note();
};

export const save = () => {
  clearTimeout(saving);
  if (location.href === arms.drawnAddress) history.replaceState({ place: here(), left }, "");
};
const keyOf = ({ dataset }) => `${dataset.column}.${dataset.sample}`;
// Browsers refuse to change the history as often as a window is scrolled or dragged wider.
const saveSoon = () => {
  clearTimeout(saving);
  saving = setTimeout(save, 150);
};
const leave = () => {
  const place = here();
  if (place.id) left.set(keyOf(arms.traceOf(document.getElementById(place.id))), place);
  return place;
};

// Changes the columns or their widths, and keeps the reader where they are.
export const keepThrough = (change) => {
  leave();
  change();
  if (places.length) scrollToPlace(places.find(isOnScreen) ?? {});
  noted = { y: scrollY, width: innerWidth };
  saveSoon();
};

addEventListener("resize", () => {
  // A phone's toolbars change only the height, and do so while the reader scrolls.
  if (innerWidth === noted.width || location.href !== arms.drawnAddress) return;
  keepThrough(() => {
    const [before, trace] = [arms.columns, arms.traceOf(places.find(isOnScreen)?.unit)];
    arms.draw();
    if (trace && !arms.shown.includes(trace)) arms.choose("replaceState", before, trace);
  });
});
addEventListener("pointerdown", ({ target }) => {
  const trace = target.closest?.(".text")?.closest(".trace");
  if (!trace) return;
  arms.touch(trace);
  note();
});

// What went wrong is said at the foot of the window, where it shows wherever the reader is.
const dismiss = make("button", { type: "button", className: "icon", ariaLabel: "Dismiss", onclick: () => mishap.remove() }, "×");
const mishap = make("p", { className: "mishap", role: "alert" });
export const report = (words) => {
  mishap.replaceChildren(words, dismiss);
  reading.before(mishap);
};
export const notFound = (lost) => lost.map(({ arm, number }) => `${number && `Sample ${number} of `}${samples.nameOf(arm)} could not be loaded`).join(". ");

const isStep = (name) => [...document.querySelectorAll(".strip a")].some(({ hash }) => `#${name}`.startsWith(hash));
const reportMissingPlace = () => {
  const [trace, id] = [arms.linkedTrace(), location.hash.slice(1)];
  // steps.js sends a link to a step on to that step's page.
  if (!id || linked() || (!trace && isStep(id))) return;
  if (!trace) return report("The linked place is not on this page.");
  const [number] = id.slice(trace.id.length).match(/(?<=^-t)\d+$/) ?? [];
  const last = units.within(trace).reduce((most, unit) => Math.max(most, units.numberOf(unit)), 0);
  const name = samples.nameOf(trace.dataset.column);
  report(number ? `This trace of ${name} has no paragraph or turn ${number}. It has ${last}.` : `The linked place is not in this trace of ${name}.`);
};

const highlight = () => {
  const [old, target] = [document.querySelector(".aimed"), linked()];
  if (old === target) return;
  old?.classList.remove("aimed");
  // :target would miss a sample that was put in after the page loaded.
  if (target?.closest(".trace, .note")) target.classList.add("aimed");
  dispatchEvent(new CustomEvent("aim", { detail: target ?? document.body }));
};
addEventListener("armschange", highlight);
addEventListener("addresschange", () => {
  mishap.remove();
  save();
});

const reveal = (target = linked() ?? arms.linkedTrace()) => {
  const trace = target?.closest(".trace");
  if (target) unfold(target);
  if (trace) arms.touch(trace);
  if (trace) arms.released(trace, () => target.scrollIntoView());
  else target?.scrollIntoView();
  note();
  save();
};

// Goes to where the reader left a trace, or else to its start.
export const switchTo = (trace) => {
  const isSame = trace === arms.beingRead() && isUnderWay();
  const place = isSame ? null : left.get(keyOf(trace));
  const unit = place && units.within(trace).find(({ id }) => id.endsWith(place.id.match(/-\w+$/)[0]));
  const start = Math.min(scrollY, scrollY + reading.getBoundingClientRect().top);
  leave();
  save();
  arms.choose("pushState", arms.columnsWith(trace), unit ?? trace);
  arms.touch(trace);
  goTo(unit ? { ...place, unit } : { y: start });
  save();
};

// After "Top", the way back to the paragraph is offered until the reader is in a trace again.
const back = make("button", { type: "button", className: "resume", hidden: true });
reading.before(back);
const offerWayBack = (place) => {
  const unit = document.getElementById(place.id);
  back.textContent = `Back to ${units.nameOf(unit)} ↓`;
  back.hidden = false;
  back.dataset.key = "t";
  back.onclick = () => {
    save();
    arms.aim("pushState", unit);
    goTo({ ...place, unit });
    save();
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
  pin.href = samples.linkTo(unit, arms.columns);
  pin.title = pin.ariaLabel = `Link to ${units.nameOf(unit)}`;
  pin.style.translate = `${inner.left - outer.left}px ${inner.top - outer.top}px`;
  if (pin.parentElement !== trace) trace.append(pin);
});
addEventListener("sampleschange", () => pin.remove());
const linkedBy = (link) => (link === pin ? pinned : units.of(link));

const aimAt = (unit) => arms.aim("replaceState", unit);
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
    save();
    if (place.id && link.hash === "#_main") offerWayBack(place);
    // Where the address does not change, no hashchange follows.
    if (link.hash === location.hash) setTimeout(() => reveal());
  } else {
    save();
  }
});
addEventListener("scroll", () => {
  if (!back.hidden && isUnderWay()) withdrawWayBack();
  noteIfMoved();
  saveSoon();
}, { passive: true });
addEventListener("beforeunload", save);

// Draws the page that the address names. `place` is where the reader was, if they have been here.
const arrive = async (place) => {
  const { named, off } = samples.inAddress();
  const lost = await arms.load([...named, ...off]);
  if (!lost) return;
  mishap.remove();
  arms.draw();
  if (lost.length) {
    // A place in the sample that was asked for is not that place in another.
    const trace = arms.linkedTrace();
    arms.choose("replaceState", arms.columns, lost.some(({ arm }) => arm === trace?.dataset.column) ? trace : linked());
    report(`${notFound(lost)}, so another is shown.`);
  } else {
    reportMissingPlace();
  }
  settle(place);
};
function settle(place) {
  if (!place) return reveal();
  arms.touch(arms.traceOf(document.getElementById(place.id)));
  goTo(place);
  save();
}

// A step that has no state is a link just followed, and one that has is the reader coming back.
addEventListener("hashchange", () => {
  if (history.state?.place || !arms.drawnAddress) return;
  const target = linked();
  if (!target) return arrive();
  arms.aim("replaceState", target);
  reveal(target);
});
addEventListener("popstate", ({ state }) => state?.place && arrive(state.place));

const open = async () => {
  const { place } = history.state ?? {};
  document.body.classList.add("arriving");
  await arrive(place);
  document.body.classList.remove("arriving");
  // The math font moves the text when it arrives.
  const arrived = scrollY;
  if (arrived) document.fonts.ready.then(() => Math.abs(scrollY - arrived) < 200 && settle(place));
};

// Resolves once the samples that the address names are in the page.
export const ready = samples.isLender ? new Promise(() => {}) : open();
