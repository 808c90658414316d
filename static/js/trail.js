// After a filtered list, the ways on and back keep its filter and its order. The filter comes in
// the parameters that start with "_", and list.js gives the order.
import { make, rememberedInTab } from "./page.js";

const carried = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith("_"));
const filter = new URLSearchParams(carried.map(([name, value]) => [name.slice(1), value]));
const home = document.querySelector(".top .home");

const follow = ({ problems }) => {
  const at = problems.findIndex(({ slug }) => home.hash === `#prob-${slug}`);
  if (at < 0) return;
  const [top, onward] = [home.parentElement, document.querySelector(".onward")];
  for (const link of document.querySelectorAll(".top .step, .onward a:not(.all)")) link.remove();
  const addStep = (problem, rel, key, words) => {
    if (!problem) return;
    const [href, title] = [new URL(problem.href, home.href), `Problem ${problem.id}`];
    const step = make("a", { className: "step", href, rel, title }, ...words);
    step.dataset.key = key;
    top.append(step);
    const label = make("span", { className: "label" }, step.textContent);
    onward?.[rel === "next" ? "append" : "prepend"](make("a", { className: rel, href }, label, ` ${title}`));
  };
  addStep(problems[at - 1], "prev", "p k ArrowLeft", ["← ", make("span", {}, "Previous")]);
  top.append(make("small", { className: "among", title: "In the filtered list" }, `${at + 1} of ${problems.length}`));
  addStep(problems[at + 1], "next", "n j ArrowRight", [make("span", {}, "Next"), " →"]);
};

if (home) {
  for (const link of [home, ...document.querySelectorAll(".onward .all")]) Object.assign(link, { search: filter, hash: home.hash });
  document.querySelector(".onward .all")?.lastChild.replaceWith(" Back to the list");
  const order = JSON.parse(rememberedInTab.get("order"));
  if (order?.of === `${new URL(".", home.href)}?${filter}`) {
    follow(order);
  } else {
    const frame = make("iframe", { name: "gallery-lister", hidden: true, src: home.href });
    addEventListener("message", ({ source, data }) => {
      if (source !== frame.contentWindow) return;
      follow(JSON.parse(data));
      setTimeout(() => frame.remove());
    });
    document.body.append(frame);
  }
}
