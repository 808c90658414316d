// Lets the short column wait beside the long one, and takes the reader to a linked place.
/* global samplesReady, arms */
samplesReady.then(() => {
  const traces = [...document.querySelectorAll(".trace")];
  const measure = (trace) => trace.style.setProperty("--height", `${trace.offsetHeight}px`);
  const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => measure(target)));
  for (const trace of traces) observer.observe(trace);

  // With many arms the bar takes several lines.
  const bar = document.querySelector(".switch");
  const measureBar = () => bar.parentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
  new ResizeObserver(measureBar).observe(bar);
  measureBar();

  const reveal = () => {
    document.querySelector(".aimed")?.classList.remove("aimed");
    const target = document.getElementById(location.hash.slice(1));
    const trace = target?.closest(".trace");
    if (!trace) return;
    arms.show(trace.dataset.column);
    // :target misses a sample that was put in after the page loaded.
    target.classList.add("aimed");
    dispatchEvent(new CustomEvent("aim", { detail: target }));
    // A stuck column is not where the page has it, so it is released while the place is found.
    measure(trace);
    trace.classList.add("unstuck");
    target.scrollIntoView();
    trace.classList.remove("unstuck");
  };

  addEventListener("hashchange", reveal);
  // Following the link that is already in the address fires no hashchange.
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (link?.hash === location.hash && !event.defaultPrevented) setTimeout(reveal);
  });

  if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
    const trace = document.getElementById(location.hash.slice(1))?.closest(".trace");
    if (trace) arms.show(trace.dataset.column);
    return;
  }
  reveal();
  // The math font moves the text when it arrives.
  const arrived = scrollY;
  document.fonts.ready.then(() => Math.abs(scrollY - arrived) < 200 && reveal());
});
