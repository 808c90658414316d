// Which traces show: one on a phone, all of two on a wide screen, or the reader's pick of more.
/* global samplesReady, addressOf, traceOf */
/* exported arms */

const arms = (() => {
  const narrow = matchMedia("(width < 56rem)");
  const switches = [...document.querySelectorAll("[data-switch]")];
  const all = switches.map((link) => link.dataset.switch);
  const query = new URLSearchParams(location.search);
  const named = all.filter((arm) => query.has(arm) || query.has(traceOf(arm).dataset.arm));
  const present = all.filter((arm) => traceOf(arm).dataset.sample);
  const places = new Map();
  let picked = all.length <= 2 ? all : named.length ? named : present.slice(0, 2);
  let current = (named.length ? named : present)[0];

  const draw = () => {
    const shown = narrow.matches ? [current] : picked;
    switches.forEach((link, index) => {
      const isShown = shown.includes(all[index]);
      traceOf(all[index]).classList.toggle("aside-now", !isShown);
      link.ariaCurrent = isShown && (narrow.matches || all.length > 2) ? "true" : null;
    });
    const link = switches[all.indexOf(current)];
    link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.clientWidth / 3;
    // Without scripts a mark leads to its sample's own page; with them, it changes one arm alone.
    for (const mark of document.querySelectorAll("[data-pick]")) {
      const arm = mark.closest("[data-picks]").dataset.picks;
      const beside = all.filter((other) => other === arm || picked.includes(other));
      mark.href = addressOf(beside, { [arm]: mark.dataset.pick });
    }
    dispatchEvent(new Event("armschange"));
  };

  const show = (arm) => {
    if (narrow.matches && arm !== current) places.set(current, scrollY);
    if (!picked.includes(arm)) picked = [...picked.slice(0, Math.max(1, picked.length - 1)), arm];
    current = arm;
    draw();
  };

  const switchTo = (arm) => {
    if (arm === current) return;
    const start = document.querySelector(".reading").getBoundingClientRect().top + scrollY;
    const place = Math.max(places.get(arm) ?? 0, Math.min(scrollY, start));
    show(arm);
    scrollTo(0, place);
  };

  const toggle = (arm) => {
    const next = all.filter((other) => picked.includes(other) !== (other === arm));
    picked = next.length ? next : picked;
    current = picked.includes(arm) ? arm : picked[0];
    draw();
    history.replaceState(null, "", addressOf(picked).search);
  };

  for (const link of switches) {
    link.addEventListener("click", (event) => {
      if (!narrow.matches && all.length <= 2) return;
      event.preventDefault();
      (narrow.matches ? switchTo : toggle)(link.dataset.switch);
    });
  }
  narrow.addEventListener("change", draw);
  samplesReady.then(draw);

  return { show, current: () => traceOf(current) };
})();
