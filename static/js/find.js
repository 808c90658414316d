// The form that filters, sorts and searches the overview's list. The address holds its state.
import * as list from "./list.js";
import * as marks from "./marks.js";
import * as match from "./match.js";
import * as opens from "./opens.js";
import { loadScript, make } from "./page.js";
import * as traces from "./traces.js";

if (list.section) {
  const [section, rows] = [list.section, list.rows];
  const form = section.querySelector("form.find");
  const [more, progress] = [form.querySelector(".more"), form.querySelector("progress")];
  const chunks = section.dataset.chunks.split(" ");
  const TYPING_PAUSE_MS = 200;
  // Marking more rows than anyone reads would slow typing.
  const MOST_MARKED = 300;
  const FILTERS = ["outcome", "category", "right", "wrong", "band", "flag", "step", "label"];
  let latest = { state: null };
  let isTyping = false;
  let texts;

  // A link in a chart has no `search` of its own.
  const stateOf = (link) => new URL(link.getAttribute("href"), location).searchParams;
  const stateOfForm = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));

  // The index can be megabytes, so it is loaded only for a reader who searches.
  const loadTexts = () => (texts ??= loadScript("assets/search.js").catch(() => {}).then(() => new Map(rows.map((row, at) => {
    const text = window.gallerySearch?.[at] ?? row.element.textContent;
    // A ligature or a full-width letter is also found by its plain form.
    return [row, [...new Set([text, text.normalize("NFKC")])].join("\x1e")];
  }))));

  // A problem comes first if the query is its id, and next if it is all of its category or an answer.
  const inProblems = async (query, some) => {
    const known = await loadTexts();
    const patterns = match.terms(query).map(match.anySpelling);
    const id = match.unquoted(query).toLowerCase();
    const named = some.filter((row) => ["", "#", "problem "].some((prefix) => prefix + row.id.toLowerCase() === id));
    const found = some.filter((row) => named.includes(row) || patterns.every((one) => one.test(known.get(row))));
    const isWhole = match.wholeField(match.unquoted(query));
    const wholes = found.filter((row) => known.get(row).split("\x1e").some(isWhole));
    const firsts = [...named, ...(wholes.length < found.length ? wholes : [])];
    return { firsts, some: found, mark: (row) => marks.show(row.element, patterns, known.get(row)) };
  };

  const inTraces = async (query, isWanted) => {
    progress.hidden = false;
    progress.value = 0;
    if (isTyping) await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
    return isWanted() && traces.search(chunks, match.unquoted(query), isWanted, (share) => (progress.value = share));
  };

  const describe = (state, shown, wasInTraces) => {
    const [some, all] = [shown.length, rows.length].map((number) => number.toLocaleString("en"));
    const isNarrowed = [...state.keys()].some((name) => name !== "in");
    progress.hidden = true;
    form.querySelector("output").ariaBusy = null;
    section.classList.toggle("narrowed", isNarrowed);
    section.classList.toggle("emptied", !shown.length);
    form.querySelector("output").textContent = isNarrowed ? `${some} of ${all} shown` : "";
    form.querySelector("[type=reset]").hidden = !isNarrowed;
    section.querySelector(".no-match").hidden = shown.length > 0 || wasInTraces;
    section.querySelector(".no-match .elsewhere").hidden = !state.has("q");
    for (const link of document.querySelectorAll("[data-filter]")) {
      const wanted = [...stateOf(link)];
      link.ariaCurrent = wanted.every(([name, value]) => state.getAll(name).includes(value)) ? "true" : null;
    }
  };

  const draw = async (state) => {
    const isWanted = () => latest.state === state;
    const query = state.get("q")?.slice(0, form.q.maxLength);
    const isInTraces = Boolean(query && state.has("in"));
    const matched = await opens.find(list.filtered(state), state);
    let { some, firsts, mark } = { some: [...matched.keys()], firsts: [] };
    const found = isInTraces && await inTraces(query, isWanted);
    if (query && !isInTraces) ({ some, firsts, mark } = await inProblems(query, some));
    if (!isWanted()) return;
    traces.clearHits();
    marks.clear(section);
    if (found) some = traces.showHits(found, some, state.has("spelling"));
    const shown = list.show(some, state.get("sort"), firsts);
    if (mark) shown.slice(0, MOST_MARKED).forEach(mark);
    opens.show(matched, state);
    list.carry(shown, state);
    if (state.size) list.publish(shown, state);
    describe(state, shown, isInTraces);
  };

  const apply = () => {
    const state = stateOfForm();
    form.q.placeholder = state.has("in") ? "Search for a phrase or formula" : "Search the problems";
    if (String(state) !== String(latest.state)) {
      latest = { state };
      form.querySelector("output").ariaBusy = "true";
      latest.drawn = draw(state);
    }
    return latest.drawn;
  };

  // A band is chosen in a figure, and has a box here only while it applies.
  const bandBox = (value) => {
    const [slug, band] = value.split(":");
    if (!list.arms.has(slug) || !["never", "sometimes", "always"].includes(band)) return [];
    const box = make("input", { type: "checkbox", name: "band", value });
    return [make("label", {}, box, ` ${list.arms.get(slug).label} is ${band} correct`)];
  };

  const openMore = (isOpen) => {
    more.hidden = !isOpen;
    form.querySelector("[aria-controls]").ariaExpanded = isOpen;
  };

  // An address may name an arm by its id, where the form has its slug.
  const slugOf = (name) => [...list.arms.values()].find(({ id }) => id === name)?.slug ?? name;
  const withSlugs = (state) => new URLSearchParams([...state].map(([name, value]) => {
    if (name === "band") return [name, value.replace(/^.*(?=:)/s, slugOf)];
    return [name, ["right", "wrong", "step"].includes(name) ? slugOf(value) : value];
  }));

  // A filter that the form could not take would otherwise seem to hold for every row.
  const reportUnknown = (state) => {
    const [taken, notice] = [stateOfForm(), section.querySelector(":scope > .unknown")];
    const unknown = [...state].filter(([name, value]) => value && FILTERS.includes(name) && !taken.getAll(name).includes(value));
    notice.hidden = !unknown.length;
    notice.textContent = unknown.map(([name, value]) => `This site has no “${value}”, so the filter “${name}” is not applied.`).join(" ");
  };

  const fill = (given) => {
    const state = withSlugs(given);
    form.querySelector(".chosen-bands").replaceChildren(...state.getAll("band").flatMap(bandBox));
    for (const field of form.querySelectorAll("[name]")) {
      if (field.type === "checkbox") field.checked = state.getAll(field.name).includes(field.value);
      else field.value = state.get(field.name) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
    reportUnknown(state);
    if (more.querySelector(":checked:not([value=''])")) openMore(true);
    section.querySelector(".left-out")?.toggleAttribute("hidden", !state.has("in"));
    return apply();
  };

  // A run of typing is one step in the history.
  const record = (typing) => {
    const address = Object.assign(new URL(location), { search: stateOfForm(), hash: "problems" });
    history[typing && isTyping ? "replaceState" : "pushState"](null, "", address);
    isTyping = typing;
  };

  const restore = (goToPlace = list.placeToRestore()) => {
    isTyping = false;
    fill(new URLSearchParams(location.search)).then(goToPlace);
  };

  form.addEventListener("input", ({ target }) => {
    record(target.name === "q");
    reportUnknown([]);
    apply();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    fill(new URLSearchParams());
    record(false);
    form.q.focus();
  });
  form.q.addEventListener("focus", () => form.in?.checked || loadTexts());
  form.querySelector("[aria-controls]").addEventListener("click", () => openMore(more.hidden));
  section.querySelector(".no-match button")?.addEventListener("click", () => {
    form.in.click();
    form.q.focus();
  });
  addEventListener("click", (event) => {
    const link = event.target.closest("[data-filter]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    fill(stateOf(link));
    record(false);
    section.scrollIntoView();
    form.querySelector("select").focus({ preventScroll: true });
  });
  addEventListener("popstate", () => restore());
  // Browsers refill a form and scroll after scripts have run, so the address is read again then.
  // The place is not: one that was saved while the page loaded is not where the reader left it.
  const goToFirstPlace = list.placeToRestore();
  addEventListener("pageshow", ({ persisted }) => restore(persisted ? list.placeToRestore() : goToFirstPlace));
  restore(goToFirstPlace);

  // A link that holds a filter and names no place means the list, whose results may shift it a little.
  if ((stateOfForm().size || section.querySelector(":scope > .unknown:not([hidden])")) && !location.hash && !history.state) {
    section.scrollIntoView();
    apply().then(() => Math.abs(section.getBoundingClientRect().top) < innerHeight / 4 && section.scrollIntoView());
  }
}
