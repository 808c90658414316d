// Shows on each map which part of its trace is on screen, and makes the map one tab stop.
import * as places from "./places.js";
import * as units from "./units.js";

places.ready.then(() => {
  const linksOf = (map) => [...map.children].sort((a, b) => placeOf(a) - placeOf(b));
  const targetOf = (link) => document.getElementById(link.hash.slice(1));
  const placeOf = (link) =>
    link.style.left ? parseFloat(link.style.left) : (100 * link.offsetLeft) / link.parentElement.offsetWidth;
  const shownMaps = () => [...document.querySelectorAll("div[data-map]")].filter((map) => map.offsetWidth);
  const isUnfolded = (unit) => !unit.closest("details:not([open])");
  const traceOf = (map) => targetOf(map.firstElementChild)?.closest(".trace");

  // A map measures characters and the page pixels. Each link is a point where the two are known.
  const knownPoints = (map) => {
    const points = [];
    for (const link of linksOf(map)) {
      const target = targetOf(link);
      if (!target || !isUnfolded(target)) continue;
      const y = target.getBoundingClientRect().top;
      if (!points.length || y > points.at(-1).y) points.push({ along: placeOf(link), y });
    }
    return [...points, { along: 100, y: traceOf(map).getBoundingClientRect().bottom }];
  };
  const convert = (points, from, to, value) => {
    const after = points.findIndex((point) => point[from] > value);
    if (after <= 0) return points.at(after)[to];
    const [a, b] = [points[after - 1], points[after]];
    return a[to] + ((b[to] - a[to]) * (value - a[from])) / (b[from] - a[from]);
  };

  const showPlace = () => {
    for (const map of shownMaps().filter(traceOf)) {
      const points = knownPoints(map);
      const edges = [map.getBoundingClientRect().bottom, innerHeight];
      const [from, to] = edges.map((y) => convert(points, "y", "along", y));
      const isPart = to > from && to - from < 100;
      map.style.cssText = isPart ? `--from:${from}%;--to:${to}%` : "";
    }
  };

  const makeTabStop = (link) => {
    for (const other of link.parentElement.children) other.tabIndex = other === link ? 0 : -1;
  };
  const setUp = () => {
    for (const map of document.querySelectorAll("div[data-map]:not([role])")) {
      Object.assign(map, { role: "toolbar", ariaLabel: "Map of the trace" });
      makeTabStop(map.firstElementChild);
      const key = traceOf(map)?.querySelector(".map-key");
      key?.insertAdjacentHTML("beforeend", ' <span><i class="is-shown"></i>On screen</span>');
    }
    showPlace();
  };

  // This runs before the page's own shortcuts, in which an arrow leads to another problem.
  document.addEventListener("keydown", (event) => {
    const map = event.target.closest?.("[data-map]");
    if (!map || event.altKey || event.ctrlKey || event.metaKey) return;
    const links = linksOf(map);
    const at = links.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: links.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    if (links[to]) makeTabStop(links[to]);
    links[to]?.focus({ preventScroll: true });
  });

  // A long stretch links to its start, but a click on it should lead to the place clicked.
  document.addEventListener("click", (event) => {
    const link = event.target.closest?.("[data-map] > a:is(.is-thinks, .is-responds)");
    if (!link || !event.detail || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const map = link.parentElement;
    const { left, width } = map.getBoundingClientRect();
    const y = convert(knownPoints(map), "along", "y", (100 * (event.clientX - left)) / width);
    const all = units.within(traceOf(map)).filter(isUnfolded);
    const unit = all.find((one) => one.getBoundingClientRect().bottom > y) ?? all.at(-1);
    event.preventDefault();
    places.save();
    location.hash = unit.id;
  });

  // The list of stated answers lies over the text, so it closes once it has been used or left.
  const closeOutlines = (kept) => {
    for (const outline of document.querySelectorAll(".outline[open]")) outline.open = outline === kept;
  };
  addEventListener("click", ({ target }) => closeOutlines(!target.closest("a") && target.closest(".outline")));
  addEventListener("keydown", ({ key, target }) => {
    if (key !== "Escape") return;
    target.closest(".outline")?.querySelector("summary").focus();
    closeOutlines();
  });

  addEventListener("scroll", showPlace, { passive: true });
  addEventListener("resize", showPlace);
  addEventListener("armschange", setUp);
  setUp();
});
