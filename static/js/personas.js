// Highlights one persona's turns.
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
