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

  const highlight = () => {
    document.querySelector(".aimed")?.classList.remove("aimed");
    const target = document.getElementById(location.hash.slice(1));
    if (!target?.closest(".trace")) return null;
    // :target would miss a sample that was put in after the page loaded.
    target.classList.add("aimed");
    dispatchEvent(new CustomEvent("aim", { detail: target }));
    return target;
  };

  const reveal = () => {
    const target = highlight();
    if (!target) return;
    const trace = target.closest(".trace");
    arms.show(trace.dataset.column);
    // A stuck column is not where the page has it, so it is released while the place is found.
    measure(trace);
    trace.classList.add("unstuck");
    target.scrollIntoView();
    trace.classList.remove("unstuck");
  };

  addEventListener("hashchange", reveal);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
    if (link.matches(".pin")) {
      // Its place is already in view, and scrolling would lose the other column's.
      event.preventDefault();
      history.replaceState(history.state, "", link.hash);
      highlight();
    } else if (link.hash === location.hash) {
      setTimeout(reveal); // The address does not change, so no hashchange follows.
    }
  });

  // A reader who comes back has a place of their own, which the browser restores.
  if (history.state && performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
    highlight();
    return;
  }
  reveal();
  // The math font moves the text when it arrives.
  const arrived = scrollY;
  document.fonts.ready.then(() => Math.abs(scrollY - arrived) < 200 && reveal());
});
