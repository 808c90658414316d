// Which traces show: one on a phone, and on a wide screen the reader's choice of those that fit.
/* global samples, address, rememberedInTab */
/* exported arms */

const arms = (() => {
  const COLUMN_REM = 24.5;
  const narrow = matchMedia("(width < 56rem)");
  const grid = document.querySelector(".traces");
  let chosen = [];
  let current = null;
  let latest = 0;

  const room = () => {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    return Math.max(2, Math.floor((grid.clientWidth / rem + 2.5) / COLUMN_REM));
  };

  // A short column that has ended waits beside a longer one, which is then the one being read.
  const beingRead = () => {
    const top = grid.getBoundingClientRect().top;
    const moving = [current, ...chosen].filter((trace) => trace.offsetHeight && trace.getBoundingClientRect().top < top + 1);
    return moving[0] ?? current;
  };

  // So many of the chosen: those in use, and then the latest.
  const kept = (count, ...inUse) => {
    const best = [...new Set([...inUse, current, ...chosen.toReversed()])].slice(0, count);
    return chosen.filter((trace) => best.includes(trace));
  };
  const columns = () => kept(room());

  const draw = () => {
    const shown = narrow.matches ? [current] : columns();
    for (const trace of grid.querySelectorAll(".trace")) trace.classList.toggle("aside-now", !shown.includes(trace));
    dispatchEvent(new Event("armschange"));
  };

  // Shows these columns, each an arm and a sample's number. Resolves to false if a later call won.
  const choose = async (wanted) => {
    const call = ++latest;
    const found = await Promise.all(wanted.map(samples.load));
    if (call !== latest) return false;
    const lost = wanted.filter((_, index) => !found[index]);
    wanted = wanted.map((column, index) => (found[index] ? column : { ...column, number: "" }));
    const traces = new Map(samples.arms.map((arm) =>
      [arm, samples.put(arm, wanted.filter((column) => column.arm === arm).map(({ number }) => number))]));
    const hasTwins = [...traces.values()].some((own) => own.length > 1);
    const shownArms = address.isMany || hasTwins ? wanted.map(({ arm }) => arm) : samples.arms;
    chosen = [...new Set(shownArms)].flatMap((arm) => traces.get(arm));
    if (!chosen.includes(current)) {
      const firstNamed = wanted.flatMap(({ arm }) => traces.get(arm));
      const candidates = [...firstNamed, ...chosen].filter((trace) => trace.dataset.sample);
      current = candidates.find((trace) => trace.id === current?.id) ?? candidates[0] ?? chosen[0];
    }
    dispatchEvent(new CustomEvent("sampleschange", { detail: { lost, hasTwins } }));
    draw();
    return true;
  };

  const asBuilt = (names) => names.filter((arm) => samples.arms.includes(arm)).map((arm) => ({ arm, number: "" }));
  const firstPair = asBuilt(document.querySelector(".switch").dataset.firstPair?.split(" ") ?? []);
  const usual = () => asBuilt(rememberedInTab.get("arms")?.split(" ") ?? [])
    .filter(({ arm }) => address.isMany && samples.builtWith(arm).dataset.sample);

  // Where the address names no columns: the reader's last choice, or two arms that differ.
  const fromAddress = async () => {
    const named = address.read();
    const linked = address.target()?.closest(".trace");
    let wanted = [named, usual(), firstPair].find(({ length }) => length) ?? [];
    if (wanted === firstPair && linked && !wanted.some(({ arm }) => arm === linked.dataset.column)) {
      const differs = ({ arm }) => samples.builtWith(arm).dataset.verdict !== linked.dataset.verdict;
      wanted = [wanted.find(differs) ?? wanted[0], ...asBuilt([linked.dataset.column])];
    }
    const isDone = await choose(wanted);
    if (isDone && !named.length && usual().length) history.replaceState(history.state, "", address.showing(columns()));
    return isDone;
  };

  // Brings a trace on screen. If the columns have run out, the one being read stays.
  const show = (trace) => {
    if (!columns().includes(trace)) chosen = [...kept(room() - 1, beingRead()).filter((other) => other !== trace), trace];
    draw();
  };
  const read = (trace) => {
    show(trace);
    current = trace;
    draw();
  };

  addEventListener("pointerdown", ({ target }) => (current = target.closest?.(".text")?.closest(".trace") ?? current));
  addEventListener("resize", () => current && draw());

  return { narrow, columns, current: () => current, beingRead, choose, fromAddress, show, read };
})();
