// The form that filters, sorts and searches the overview's list. The address holds its state.
import * as list from "./list.js";
import * as match from "./match.js";
import { loadScript, make } from "./page.js";
import * as traces from "./traces.js";

if (list.section) {
  const [section, rows] = [list.section, list.rows];
  const form = section.querySelector("form.find");
  const [more, progress] = [form.querySelector(".more"), form.querySelector("progress")];
  const chunks = section.dataset.chunks.split(" ");
  const TYPING_PAUSE_MS = 200;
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

  const inProblems = async (query, some) => {
    const known = await loadTexts();
    const patterns = match.terms(query).map(match.anySpelling);
    const id = match.unquoted(query).toLowerCase();
    const first = some.find((row) => ["", "#", "problem "].some((prefix) => prefix + row.id.toLowerCase() === id));
    return { first, some: some.filter((row) => row === first || patterns.every((one) => one.test(known.get(row)))) };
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
    let [some, first] = [list.filtered(state)];
    const found = isInTraces && await inTraces(query, isWanted);
    if (query && !isInTraces) ({ some, first } = await inProblems(query, some));
    if (!isWanted()) return;
    traces.clearHits();
    if (found) some = traces.showHits(found, some, state.has("spelling"));
    const shown = list.show(some, state.get("sort"), first);
    list.carry(shown, state);
    if (state.size) list.publish(shown, state);
    describe(state, shown, isInTraces);
  };

  const apply = () => {
    const state = stateOfForm();
    form.q.placeholder = state.has("in") ? "Search for a phrase or formula" : "Search the problems";
    if (String(state) !== String(latest.state)) {
      latest = { state };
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

  const fill = (state) => {
    form.querySelector(".chosen-bands").replaceChildren(...state.getAll("band").flatMap(bandBox));
    for (const field of form.querySelectorAll("[name]")) {
      if (field.type === "checkbox") field.checked = state.getAll(field.name).includes(field.value);
      else field.value = state.get(field.name) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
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
  if (stateOfForm().size && !location.hash && !history.state) {
    section.scrollIntoView();
    apply().then(() => Math.abs(section.getBoundingClientRect().top) < innerHeight / 4 && section.scrollIntoView());
  }
}
