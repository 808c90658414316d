// Shows what a search inside traces found: a count for each arm, and a snippet for each trace.
/* global list, make */
/* exported hits */

const hits = (() => {
  const tally = list.section?.querySelector(".hit-counts");
  const grouped = (number) => number.toLocaleString("en");
  const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
  const element = (tag, className, ...children) => make(tag, className ? { className } : {}, ...children);

  const snippet = (trace, hit, hasSiblings) => {
    const arm = list.arms.get(trace.arm);
    const source = element("span", "arm-name", arm.label);
    if (hasSiblings) source.append(" ", element("small", "", `sample ${trace.number}`));
    const quote = element("span", "snippet", hit.before, element("mark", "", hit.words), hit.after);
    quote.dir = "auto";
    const link = element("a", arm.colour, source, " ", quote);
    link.setAttribute("href", `${trace.page}#${trace.arm}-t${hit.unit}`);
    link.dataset.hit = "";
    return link;
  };

  const countByArm = (searched, matched) => [...list.arms].map(([slug, arm]) => {
    const [some, all] = [matched, searched].map((traces) => traces.filter((trace) => trace.arm === slug).length);
    const name = element("span", "arm-name", arm.label);
    return element("li", arm.colour, name, ": ", element("b", "", grouped(some)), ` of ${grouped(all)}`);
  });

  const clear = () => {
    for (const shown of list.section.querySelectorAll(".hits")) shown.remove();
    tally.hidden = true;
  };

  // Puts snippets in those of `rows` that have a hit, and gives these rows.
  const show = (found, rows, wantsAnySpelling) => {
    const bySlug = new Map(rows.map((row) => [row.slug, []]));
    const searched = found.traces.filter((trace) => bySlug.has(trace.problem) && list.arms.has(trace.arm));
    const typed = searched.filter((trace) => trace.asTyped);
    const spelled = searched.filter((trace) => trace.anySpelling);
    const matched = wantsAnySpelling || !typed.length ? spelled : typed;
    const hasSiblings = found.traces.some((trace) => trace.page !== `p/${trace.problem}.html`);
    for (const trace of matched) bySlug.get(trace.problem).push(snippet(trace, trace.anySpelling, hasSiblings));
    const matching = rows.filter((row) => bySlug.get(row.slug).length);
    for (const row of matching) row.element.append(element("div", "hits", ...bySlug.get(row.slug)));

    const others = spelled.length - typed.length;
    const total = matched.length ? `Found in ${counted(matched.length, "trace")}` : "Found in no trace";
    tally.querySelector(".total").textContent = total + (others && !typed.length ? ", in other spellings" : "");
    tally.querySelector("ul").replaceChildren(...(matched.length ? countByArm(searched, matched) : []));
    tally.querySelector(".spellings").hidden = !(others && typed.length);
    tally.querySelector(".spellings span").textContent = counted(others, "more trace");
    tally.querySelector(".partial").hidden = !found.isPartial;
    tally.hidden = false;
    return matching;
  };

  return { clear, show };
})();
