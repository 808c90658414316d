// Filters, sorts and searches the overview's list. The address holds the state.
for (const form of document.querySelectorAll("form.find")) {
  const section = form.closest("section");
  const sorted = section.querySelector(".sorted");
  const groups = [...section.querySelectorAll(".group")];
  const rows = groups.flatMap((group) =>
    [...group.querySelectorAll(":scope > .rows > li")].map((element) =>
      ({ element, group, home: element.parentElement })));
  const ORDERS = {
    longest: ["length", -1], shortest: ["length", 1],
    "ratio-high": ["ratio", -1], "ratio-low": ["ratio", 1],
  };
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  let texts = null;
  let order = "";
  let isTyping = false;

  // The index can be megabytes, so it is loaded only for a reader who searches.
  const index = Object.assign(document.createElement("script"), { src: "assets/search.js" });
  const loadIndex = () => index.isConnected || document.head.append(index);
  for (const outcome of ["load", "error"]) {
    index.addEventListener(outcome, () => {
      texts = (window.gallerySearch ?? rows.map((row) => row.element.textContent)).map(fold);
      apply();
    });
  }

  const stateOfForm = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));

  const arrange = (name) => {
    if (name === order) return;
    order = name;
    sorted.hidden = !name;
    if (!name) {
      for (const { element, home } of rows) home.append(element);
      return;
    }
    const [key, sign] = ORDERS[name];
    // Rows with no figure go last in either direction.
    const ranked = rows.map(({ element }) => [sign * element.dataset[key] || Number.MAX_VALUE, element]);
    for (const [, element] of ranked.sort((a, b) => a[0] - b[0])) sorted.append(element);
  };

  const apply = () => {
    const state = stateOfForm();
    const [outcome, category, flags] = [state.get("outcome"), state.get("category"), state.getAll("flag")];
    const words = fold(state.get("q") ?? "").split(/\s+/).filter(Boolean);
    if (words.length && !texts) return loadIndex();
    const shown = new Set(rows.filter(({ element, group }, position) =>
      (!outcome || element.dataset.outcome === outcome) &&
      (!category || group.dataset.category === category) &&
      flags.every((flag) => element.dataset.flags.includes(flag)) &&
      words.every((word) => texts[position].includes(word))));
    for (const row of rows) {
      if (row.element.hidden === shown.has(row)) row.element.hidden = !shown.has(row);
    }
    section.classList.toggle("narrowed", state.size > 0);
    arrange(state.get("sort") ?? "");
    const filled = new Set([...shown].map((row) => row.group));
    for (const group of groups) group.hidden = Boolean(order) || !filled.has(group);

    const [some, all] = [shown.size, rows.length].map((number) => number.toLocaleString("en"));
    form.querySelector("output").textContent = state.size ? `${some} of ${all} shown` : "";
    form.querySelector("[type=reset]").hidden = !state.size;
    for (const link of document.querySelectorAll("[data-outcome-link]")) {
      link.ariaCurrent = link.dataset.outcomeLink === outcome ? "true" : null;
    }
  };

  const fill = (state) => {
    for (const field of form.querySelectorAll("[name]")) {
      if (field.type === "checkbox") field.checked = state.getAll(field.name).includes(field.value);
      else field.value = state.get(field.name) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
    apply();
  };

  // A run of typing is one step in the history.
  const record = (typing) => {
    const address = Object.assign(new URL(location), { search: stateOfForm(), hash: "problems" });
    history[typing && isTyping ? "replaceState" : "pushState"](null, "", address);
    isTyping = typing;
  };

  const restore = () => {
    isTyping = false;
    fill(new URLSearchParams(location.search));
  };

  form.addEventListener("input", ({ target }) => {
    apply();
    record(target.name === "q");
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    fill(new URLSearchParams());
    record(false);
    form.q.focus();
  });
  form.q.addEventListener("focus", loadIndex);
  addEventListener("click", (event) => {
    const link = event.target.closest("[data-outcome-link]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    fill(new URLSearchParams({ outcome: link.dataset.outcomeLink }));
    record(false);
    section.scrollIntoView();
    form.outcome.focus({ preventScroll: true });
  });
  addEventListener("popstate", restore);
  // Browsers refill a form after scripts have run, so the address is read again then.
  addEventListener("pageshow", restore);
  restore();
}
