// An embed's script. Whatever is too tall for its share of the frame can be scrolled by keyboard.
import "./scrollers.js";

const observer = new ResizeObserver((entries) => {
  for (const { target: box } of entries) {
    if (box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
for (const box of document.querySelectorAll(".prompt, .expected, .cards, .answer, .missing, .openings .text")) observer.observe(box);
