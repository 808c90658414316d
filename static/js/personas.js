// Highlights one persona's turns.
/* global make */

// The cast is plain text until a script can act on it.
addEventListener("sampleschange", () => {
  for (const member of document.querySelectorAll("span[data-persona]")) {
    const { className, title, childNodes, dataset } = member;
    const button = make("button", { type: "button", className, title, ariaPressed: false }, ...childNodes);
    button.dataset.persona = dataset.persona;
    member.replaceWith(button);
  }
});

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-persona]");
  if (!button) return;
  const trace = button.closest(".trace");
  const persona = button.ariaPressed === "true" ? null : button.dataset.persona;
  for (const other of trace.querySelectorAll("[data-persona]")) {
    other.ariaPressed = other.dataset.persona === persona;
  }
  for (const turn of trace.querySelectorAll("[data-speaker]")) {
    turn.classList.toggle("picked", turn.dataset.speaker === persona);
  }
});
