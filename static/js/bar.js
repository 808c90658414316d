// The bar above the traces: it names the problem, and chooses among the arms.
/* global make, rememberedInTab, samples, address, arms, places */
{
  const bar = document.querySelector(".switch");
  const links = [...bar.querySelectorAll("[data-switch]")];
  links.slice(0, 9).forEach((link, index) => (link.dataset.key = index + 1));
  const opening = document.querySelector(".prompt.text > *")?.cloneNode(true);
  if (opening?.matches("p")) {
    const where = bar.querySelector(".where");
    // A long id would fill the bar, and say less than the problem's own words.
    if (where.textContent.length > 24) where.replaceChildren();
    where.append(make("span", { dir: "auto", ariaHidden: "true" }, ...opening.childNodes));
  }

  const traceOf = (link) => document.getElementById(link.dataset.switch);

  addEventListener("sampleschange", () => {
    for (const link of bar.querySelectorAll(".twin")) link.remove();
    for (const { id, dataset } of [...document.querySelectorAll(".trace.twin")].reverse()) {
      const first = links.find((link) => link.dataset.switch === dataset.column);
      first.after(make("a", { className: `${first.className} twin`, href: `#${id}` }, `sample ${dataset.sample}`));
      first.nextSibling.dataset.switch = id;
    }
  });

  addEventListener("armschange", () => {
    bar.classList.toggle("pair", !address.isMany);
    for (const link of bar.querySelectorAll("[data-switch]")) {
      link.ariaCurrent = traceOf(link).matches(".aside-now") ? null : "true";
      if (traceOf(link) !== arms.current()) continue;
      const row = link.parentElement;
      row.scrollLeft = link.offsetLeft - row.offsetLeft - (row.clientWidth - link.offsetWidth) / 2;
    }
    // Side by side, the shorter trace's answer is already in view at its end.
    const shown = [...document.querySelectorAll(".trace:not(.aside-now)")];
    bar.parentElement.querySelector("[data-key=a]")?.removeAttribute("data-key");
    const longest = shown.reduce((a, b) => (b.offsetHeight > a.offsetHeight ? b : a));
    longest.querySelector(".jump")?.setAttribute("data-key", "a");
  });

  const toggle = async (trace) => {
    const [place, before] = [places.here(), arms.columns()];
    if (!before.includes(trace)) arms.show(trace);
    else if (before.length > 1) await arms.choose(before.filter((other) => other !== trace).map(samples.columnOf));
    places.goTo(place);
    places.record("replaceState", address.target()?.offsetHeight ? location.hash : "");
  };

  bar.addEventListener("click", async (event) => {
    const link = event.target.closest("[data-switch]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (arms.narrow.matches || !address.isMany) places.switchTo(traceOf(link));
    else await toggle(traceOf(link));
    if (!address.isMany) return;
    const chosen = [arms.current(), ...arms.columns()].map((trace) => trace.dataset.column);
    rememberedInTab.set("arms", [...new Set(chosen)].join(" "));
  });

  const fadeIn = () => bar.classList.toggle("under-way", bar.parentElement.getBoundingClientRect().top < 1);
  addEventListener("scroll", fadeIn, { passive: true });
}
