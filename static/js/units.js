// Turns and paragraphs. A paragraph has only an id in the page, so its link is offered from here.
/* global make, address, arms */
/* exported units */

const units = (() => {
  const SELECTOR = ".turn[id], .run > [id]";
  const of = (element) => element.closest?.(SELECTOR);
  const numberOf = (unit) => Number(unit.id.match(/\d+$/)[0]);
  const nameOf = (unit) => `${unit.matches(".turn") ? "turn" : "paragraph"} ${numberOf(unit)}`;

  // Only a model's words may lie in data-part, so a run of paragraphs is parted to make room.
  const putAfter = (unit, element) => {
    const run = unit.parentElement.closest(".run");
    if (run && unit.nextElementSibling) {
      const rest = new Range();
      rest.selectNodeContents(run);
      rest.setStartAfter(unit);
      run.after(run.cloneNode());
      run.nextSibling.append(rest.extractContents());
    }
    (run ?? unit).after(element);
  };

  // One link moves to whichever paragraph is pointed at or touched.
  const pin = make("a", { className: "pin", tabIndex: -1 }, "¶");
  let pinned;
  addEventListener("pointerover", ({ target }) => {
    const unit = of(target);
    if (!unit || unit.matches(".turn")) return;
    pinned = unit;
    const trace = unit.closest(".trace");
    const [inner, outer] = [unit, trace].map((element) => element.getBoundingClientRect());
    pin.href = address.linkTo(unit, arms.columns());
    pin.title = pin.ariaLabel = `Link to ${nameOf(unit)}`;
    pin.style.translate = `${inner.left - outer.left}px ${inner.top - outer.top}px`;
    if (pin.parentElement !== trace) trace.append(pin);
  });
  addEventListener("sampleschange", () => pin.remove());
  const linkedBy = (link) => (link === pin ? pinned : of(link));

  return { SELECTOR, of, numberOf, nameOf, putAfter, linkedBy };
})();
