// Keeps the reader's place in the list. A browser remembers a distance from the top of the page,
// which means little once rows are filtered, or skipped while they are off screen.
/* exported listPlace */

const listPlace = (() => {
  const ROW = "#problems .rows > li";
  const REST_MS = 150;
  const SETTLING_FRAMES = 12;
  let resting;
  let framesLeft = 0;

  const save = (row) => {
    clearTimeout(resting);
    const place = row ? { id: row.id, top: row.getBoundingClientRect().top } : null;
    history.replaceState({ ...history.state, place }, "");
  };
  const rowInView = () => [0.3, 0.5, 0.7]
    .map((share) => document.elementFromPoint(innerWidth / 2, innerHeight * share)?.closest(ROW)).find(Boolean);

  addEventListener("scroll", () => {
    clearTimeout(resting);
    resting = setTimeout(() => save(rowInView()), REST_MS);
  });
  addEventListener("click", ({ target }) => target.closest("a") && save(target.closest(ROW) ?? rowInView()), true);
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, () => (framesLeft = 0), { passive: true });

  // Rows near the place get their true heights only once drawn, which moves it for a few frames.
  const hold = (scroll) => {
    framesLeft = SETTLING_FRAMES;
    const step = () => {
      if (framesLeft-- <= 0) return;
      scroll();
      requestAnimationFrame(step);
    };
    step();
  };

  // Reads the place now, and gives a function that goes there once the list is ready.
  return () => {
    const place = history.state?.place;
    const linked = document.getElementById(location.hash.slice(1))?.closest(ROW);
    const row = place && document.getElementById(place.id);
    return () => {
      document.querySelector(`${ROW}.linked`)?.classList.remove("linked");
      // :target would miss a row that sorting has moved.
      linked?.classList.add("linked");
      if (row && !row.hidden) hold(() => scrollBy(0, row.getBoundingClientRect().top - place.top));
      else if (place === undefined && linked) hold(() => linked.scrollIntoView());
    };
  };
})();
