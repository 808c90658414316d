// Shows how far along the traces the reader is, and points "Answer" at the arm being read.
/* global samplesReady, arms */
samplesReady.then(() => {
  const bar = document.querySelector(".progress");
  const jump = document.querySelector("[data-jump]");

  const update = () => {
    const { top, height } = document.querySelector(".reading").getBoundingClientRect();
    const along = Math.min(1, Math.max(0, -top / Math.max(1, height - innerHeight)));
    bar.style.setProperty("--along", along);
    bar.parentElement.classList.toggle("under-way", top < -30);
    bar.ariaValueNow = Math.round(100 * along);
  };

  // Side by side, the shorter trace's answer is already in view at its end.
  const aim = () => {
    const shown = [...document.querySelectorAll(".trace:not(.aside-now)")];
    const longest = shown.reduce((a, b) => (b.offsetHeight > a.offsetHeight ? b : a), arms.current());
    jump.setAttribute("href", `#${longest.id}-answer`);
    update();
  };

  addEventListener("scroll", update, { passive: true });
  addEventListener("armschange", aim);
  aim();
});
