// Lets a short column wait beside a long one, and keeps what is linked to or focused in view.
/* exported sticky */

const sticky = (() => {
  const bar = document.querySelector(".switch");
  const measure = (trace) => trace.style.setProperty("--height", `${trace.offsetHeight}px`);
  const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => measure(target)));
  // With many arms the bar takes several lines.
  const measureBar = () => bar.parentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
  new ResizeObserver(measureBar).observe(bar);
  addEventListener("armschange", () => {
    for (const trace of document.querySelectorAll(".trace")) observer.observe(trace);
  });

  // A waiting column is not where the page has it, so it is released while the page is moved.
  const released = (trace, move) => {
    measureBar();
    measure(trace);
    trace.classList.add("unstuck");
    move();
    trace.classList.remove("unstuck");
  };

  // Where a trace's text comes out from under its heading.
  const edgeOf = (trace) => (trace.querySelector("header") ?? bar).getBoundingClientRect().bottom;

  addEventListener("focusin", ({ target }) => {
    const trace = target.closest(".trace");
    if (!trace || target.closest("header") || !target.matches(":focus-visible")) return;
    requestAnimationFrame(() => {
      const { top, bottom } = target.getBoundingClientRect();
      if (bottom > edgeOf(trace) + 8 && top < innerHeight) return;
      released(trace, () => target.scrollIntoView({ block: "center" }));
    });
  });

  return { released, edgeOf };
})();
