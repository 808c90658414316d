// The address names the columns on screen, as ?arm=sample&arm=sample.
/* global samples */
/* exported address */

const address = (() => {
  const isMany = samples.arms.length > 2;
  // An arm goes by its slug or by its exact name.
  const armNamed = (name) => samples.arms.find((arm) =>
    arm === name || (samples.builtWith(arm).dataset.arm ?? samples.pickerOf(arm)?.dataset.name) === name);
  const target = () => document.getElementById(location.hash.slice(1));

  const read = () => [...new URLSearchParams(location.search)]
    .map(([name, number]) => ({ arm: armNamed(name), number }))
    .filter(({ arm }) => arm);

  // One or two arms need no naming while they show what the page was built with.
  const named = (traces, page) =>
    !isMany && traces.length === samples.arms.length && traces.every((trace) => samples.pageOf(trace) === page)
      ? []
      : traces.map(samples.columnOf).map(({ arm, number }) => [arm, number]);

  // This page with these traces. Parameters that name no arm are the list's, and stay.
  const showing = (traces) => {
    const others = [...new URLSearchParams(location.search)].filter(([name]) => !armNamed(name));
    const search = new URLSearchParams([...named(traces, samples.thisPage), ...others]);
    return Object.assign(new URL(location), { search });
  };

  // A link for others. It leads to the sample's own page, which has its words even without scripts.
  const linkTo = (element, traces) => {
    const trace = element.closest(".trace");
    const page = trace ? samples.pageOf(trace) : samples.thisPage;
    const ordered = trace?.matches(".twin") ? [...new Set([trace, ...traces])] : traces;
    const hash = trace ? element.id.replace(trace.id, trace.dataset.column) : "";
    return Object.assign(new URL(page), { search: new URLSearchParams(named(ordered, page)), hash }).href;
  };

  return { isMany, target, read, showing, linkTo };
})();
