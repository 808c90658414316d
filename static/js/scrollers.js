// Whatever is too wide for its column can be scrolled by keyboard, and is shrunk to fit paper.

const PAPER_WIDTH = 600;

const markScrollers = () => {
  // Rows of the list only fade, and measuring them would lay out all that are off screen.
  const boxes = [...document.querySelectorAll(":is(.wide, span.long, pre, .unit > [data-part], .run > *):not(.rows *)")];
  const excess = boxes.map((box) => box.scrollWidth - box.clientWidth);
  const isTall = boxes.map((box) => box.matches(".prompt pre") && box.scrollHeight > box.clientHeight + 1);
  boxes.forEach((box, index) => {
    box.toggleAttribute("data-scrolls", excess[index] > 1);
    if (excess[index] > 0 || isTall[index]) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  });
};
// The page's size changes whenever an arm, a sample, a font or a table appears.
new ResizeObserver(markScrollers).observe(document.body);
addEventListener("armschange", () => requestAnimationFrame(markScrollers));
document.fonts.addEventListener("loadingdone", markScrollers);

addEventListener("beforeprint", () => {
  const aside = [...document.querySelectorAll(".aside-now")];
  for (const trace of aside) trace.classList.remove("aside-now");
  const formulas = [...document.querySelectorAll(":is(.wide, .long) > math")];
  const widths = formulas.map((formula) => formula.parentElement.scrollWidth);
  formulas.forEach((formula, index) => {
    if (widths[index] > PAPER_WIDTH) formula.style.setProperty("--fit", PAPER_WIDTH / widths[index]);
  });
  for (const trace of aside) trace.classList.add("aside-now");
});
