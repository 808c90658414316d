// Picking a sample changes its arm's card and trace in place. Two of one arm can be compared.
/* global make, samples, address, arms, places */
{
  const pickers = [...document.querySelectorAll("[data-picks]")];
  const linksOf = (picker) => [...picker.querySelectorAll("[data-pick]")];
  const shownOf = (arm) => arms.columns().map(samples.columnOf).filter((column) => column.arm === arm);

  // What was clicked stays under the pointer, though the cards above it change their height.
  const change = async (control, columns, { arm, number }) => {
    const [top, aimed] = [control.getBoundingClientRect().top, address.target()];
    places.save();
    if (!(await arms.choose(columns))) return;
    const trace = document.getElementById(`${arm}.${number}`) ?? document.getElementById(arm);
    arms.read(trace);
    scrollBy(0, control.getBoundingClientRect().top - top);
    const isStillThere = aimed === address.target() && aimed?.offsetHeight;
    places.record("pushState", isStillThere ? location.hash : arms.narrow.matches ? trace.id : "");
  };

  // Of two columns of one arm the second changes, and picking the second makes it the first.
  const pick = (link, arm) => {
    const picked = { arm, number: link.dataset.pick };
    const [first, second] = shownOf(arm);
    let own = [picked];
    if (second) own = picked.number === first.number ? [first, second] : [first, picked];
    if (second?.number === picked.number) own = [second, first];
    const others = arms.columns().map(samples.columnOf).filter((column) => column.arm !== arm);
    const columns = [...others, ...own].sort((a, b) => samples.arms.indexOf(a.arm) - samples.arms.indexOf(b.arm));
    if (!first) arms.show(document.getElementById(arm));
    const stays = ({ arm: other }) => other === arm || shownOf(other).length;
    change(link, columns.filter(stays), picked);
  };

  // The second sample is one with another answer, if there is any.
  const compare = (button, picker) => {
    const arm = picker.dataset.picks;
    const first = shownOf(arm)[0] ?? samples.columnOf(document.getElementById(arm));
    if (button.ariaPressed === "true") return change(button, [first], first);
    const links = linksOf(picker);
    const own = links.find((link) => link.dataset.pick === first.number) ?? links[0];
    const other = links.find((link) => link.closest("li") !== own.closest("li")) ?? links.find((link) => link !== own);
    const pair = [{ arm, number: first.number || own.dataset.pick }, { arm, number: other.dataset.pick }];
    change(button, pair, pair[1]);
  };

  for (const picker of pickers) {
    for (const link of linksOf(picker)) link.title = `Sample ${link.dataset.pick}${link.title && ", which has a note"}`;
    if (linksOf(picker).length > 1) {
      const button = make("button", { type: "button", className: "compare", onclick: () => compare(button, picker) }, "Compare two");
      button.title = "Read two samples of this arm side by side";
      picker.querySelector("h3").after(button);
    }
    picker.addEventListener("click", (event) => {
      const link = event.target.closest("[data-pick]");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      pick(link, picker.dataset.picks);
    });
  }

  addEventListener("armschange", () => {
    for (const picker of pickers) {
      const cards = document.querySelectorAll(`.card[data-column="${CSS.escape(picker.dataset.picks)}"]:not(.aside-now)`);
      const numbers = [...cards].map((card) => card.dataset.sample);
      for (const link of linksOf(picker)) link.ariaCurrent = numbers.includes(link.dataset.pick) ? "true" : null;
      picker.querySelector(".compare")?.setAttribute("aria-pressed", numbers.length > 1);
      const all = picker.querySelector("[data-all-samples]");
      if (all) all.search = new URLSearchParams(arms.columns().map(samples.columnOf).map(({ arm, number }) => [arm, number]));
    }
  });
}
