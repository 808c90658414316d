// Turns and paragraphs. A paragraph has only an id in the page, so its link is offered from here.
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
  const pin = Object.assign(document.createElement("a"), { className: "pin", textContent: "¶", tabIndex: -1 });
  addEventListener("pointerover", ({ target }) => {
    const unit = of(target);
    if (!unit || unit.matches(".turn")) return;
    const trace = unit.closest(".trace");
    const [inner, outer] = [unit, trace].map((element) => element.getBoundingClientRect());
    Object.assign(pin, { href: `#${unit.id}`, title: `Link to ${nameOf(unit)}`, ariaLabel: `Link to ${nameOf(unit)}` });
    pin.style.translate = `${inner.left - outer.left}px ${inner.top - outer.top}px`;
    if (pin.parentElement !== trace) trace.append(pin);
  });

  return { SELECTOR, of, numberOf, nameOf, putAfter };
})();
