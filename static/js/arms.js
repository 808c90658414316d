// Which traces show: one on a phone, and on a wide screen the reader's pick of those that fit.
/* global remembered, samplesReady, addressOf, traceOf */
/* exported arms */

const arms = (() => {
  const narrow = matchMedia("(width < 56rem)");
  const switches = [...document.querySelectorAll("[data-switch]")];
  const all = switches.map((link) => link.dataset.switch);
  const query = new URLSearchParams(location.search);
  const named = all.filter((arm) => query.has(arm) || query.has(traceOf(arm).dataset.arm));
  const present = all.filter((arm) => traceOf(arm).dataset.sample);
  const usual = (remembered.get("arms") ?? "").split(" ").filter((arm) => present.includes(arm));
  const places = new Map(history.state?.places);
  // The latest pick is last, and the earliest makes way when the columns run out.
  let picked = all.length <= 2 ? all : [named, usual, present.slice(0, 2)].find(({ length }) => length);
  let current = history.state?.arm ?? [...named, ...picked].find((arm) => present.includes(arm)) ?? picked[0];

  // The grid lists every track that would fit, in use or not.
  const columns = () =>
    Math.max(2, getComputedStyle(document.querySelector(".traces")).gridTemplateColumns.split(" ").length);
  const shown = () => (narrow.matches ? [current] : picked.slice(-columns()));

  const draw = () => {
    const showing = shown();
    switches.forEach((link, index) => {
      const isShown = showing.includes(all[index]);
      traceOf(all[index]).classList.toggle("aside-now", !isShown);
      link.ariaCurrent = isShown && (narrow.matches || all.length > 2) ? "true" : null;
    });
    const link = switches[all.indexOf(current)];
    link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.clientWidth / 3;
    // Without scripts a mark leads to its sample's own page; with them, it changes one arm alone.
    const room = columns() - 1;
    for (const mark of document.querySelectorAll("[data-pick]")) {
      const arm = mark.closest("[data-picks]").dataset.picks;
      const others = picked.filter((other) => other !== arm).slice(-room);
      const beside = all.filter((other) => other === arm || others.includes(other));
      const address = addressOf(beside, { [arm]: mark.dataset.pick });
      mark.href = narrow.matches ? `${address}#${arm}` : address;
    }
    dispatchEvent(new Event("armschange"));
  };

  const show = (arm) => {
    if (narrow.matches && arm !== current) places.set(current, scrollY);
    const beside = picked.slice(-columns());
    if (!beside.includes(arm)) picked = [...beside.slice(0, Math.max(1, beside.length - 1)), arm];
    current = arm;
    history.replaceState({ arm, places }, "");
    draw();
  };

  const switchTo = (arm) => {
    if (arm === current) return;
    const start = document.querySelector(".reading").getBoundingClientRect().top + scrollY;
    const place = Math.max(places.get(arm) ?? 0, Math.min(scrollY, start));
    show(arm);
    scrollTo(0, place);
    if (all.length > 2) remembered.set("arms", [arm, ...picked.filter((other) => other !== arm)].join(" "));
  };

  const toggle = (arm) => {
    const others = shown().filter((other) => other !== arm);
    picked = shown().includes(arm) && others.length ? others : [...others, arm].slice(-columns());
    current = picked.at(-1);
    remembered.set("arms", picked.join(" "));
    history.replaceState({ arm: current, places }, "", addressOf(picked).search);
    draw();
  };

  for (const link of switches) {
    link.addEventListener("click", (event) => {
      if (!narrow.matches && all.length <= 2) return;
      event.preventDefault();
      (narrow.matches ? switchTo : toggle)(link.dataset.switch);
    });
  }
  samplesReady.then(() => {
    draw();
    addEventListener("resize", draw);
  });

  return { show, current: () => traceOf(current) };
})();
