// An embed's script. Whatever is too tall for its share of the frame can be scrolled by keyboard.
import "./scrollers.js";

// A problem's page asks how tall its embed is, to write that into the snippet.
if (window.name === "gallery-measurer") {
  document.body.classList.add("natural");
  const height = () => Math.ceil(document.body.getBoundingClientRect().height);
  // Only a layout makes the browser ask for the math font.
  height();
  document.fonts.ready.then(() => parent.postMessage(height(), "*"));
}

const observer = new ResizeObserver((entries) => {
  for (const { target: box } of entries) {
    if (box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
for (const box of document.querySelectorAll(".prompt, .expected, .cards, .answer, .missing, .openings .text")) observer.observe(box);
