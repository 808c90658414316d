// Shows the samples that the address names (?arm=sample), taking each from its own page.
/* exported samplesReady, addressOf, traceOf */

const traceOf = (arm, page = document) =>
  page.querySelector(`.trace[data-column="${CSS.escape(arm)}"]`);

// The address that shows the same samples as this page, but for `changes`.
const addressOf = (arms, changes = {}) => {
  const numbers = arms.map((arm) => [arm, changes[arm] ?? traceOf(arm).dataset.sample]);
  const address = new URL(document.querySelector("[data-problem]").dataset.problem, location);
  address.search = new URLSearchParams(numbers.filter(([, number]) => number !== undefined));
  return address;
};

const samplesReady = (() => {
  const LENDING = "gallery-lender";
  const PATIENCE_MS = 8000;
  const main = document.querySelector("main");

  // A page opened from file:// cannot fetch its neighbour, but can ask it in a hidden frame.
  if (window.name === LENDING && location.protocol === "file:") {
    parent.postMessage(main.outerHTML, "*");
    return new Promise(() => {});
  }
  const borrow = (address) => new Promise((resolve, reject) => {
    const frame = Object.assign(document.createElement("iframe"), { name: LENDING, hidden: true, src: address });
    addEventListener("message", ({ source, data }) => {
      if (source !== frame.contentWindow) return;
      frame.remove();
      resolve(data);
    });
    setTimeout(reject, PATIENCE_MS);
    document.body.append(frame);
  });
  const download = (address) => fetch(address).then((reply) => reply.text());

  const swapIn = async (arm, link) => {
    const address = Object.assign(new URL(link.href), { hash: "" });
    const html = await (location.protocol === "file:" ? borrow : download)(address);
    const page = new DOMParser().parseFromString(html, "text/html");
    if (traceOf(arm, page)?.dataset.sample !== link.dataset.pick) throw new Error("Not there");
    for (const part of page.querySelectorAll(`[data-column="${CSS.escape(arm)}"]`)) {
      for (const anchor of part.querySelectorAll("a[href]:not([href^='#'])")) {
        anchor.href = new URL(anchor.getAttribute("href"), address);
      }
      main.querySelector(`.${part.classList[0]}[data-column="${CSS.escape(arm)}"]`).replaceWith(part);
    }
  };

  const choose = async (picker) => {
    const query = new URLSearchParams(location.search);
    const { picks: arm, name } = picker.dataset;
    const wanted = query.get(arm) ?? query.get(name);
    if (wanted === null || wanted === traceOf(arm).dataset.sample) return;
    main.ariaBusy = "true";
    try {
      await swapIn(arm, picker.querySelector(`[data-pick="${CSS.escape(wanted)}"]`));
    } catch {
      const textContent = `Sample ${wanted} of ${name} could not be found, so another is shown.`;
      const notice = Object.assign(document.createElement("p"), { className: "mishap", textContent });
      main.querySelector(".cards").before(notice);
    }
  };

  // The same wording as the build's, for a pair that no page was built for.
  const restateRatios = () => {
    const [first, ...others] = main.querySelectorAll(".card[data-column]");
    for (const card of others.filter((other) => other.dataset.tokens && first.dataset.tokens)) {
      const ratio = card.dataset.tokens / first.dataset.tokens;
      const digits = ratio < 1 ? Number(ratio.toPrecision(2)) : ratio.toFixed(1);
      const sign = [card, first].some(({ dataset }) => dataset.tokensFrom === "estimate") ? "≈" : "";
      card.querySelector(".ratio").textContent = `${sign}${digits}× ${first.querySelector("h2 a").textContent}`;
    }
  };

  const pickers = [...main.querySelectorAll("[data-picks]")];
  return Promise.all(pickers.map(choose)).then(() => {
    if (main.ariaBusy) {
      for (const ratio of main.querySelectorAll(".ratio")) ratio.textContent = "";
      restateRatios();
      main.ariaBusy = null;
    }
    for (const picker of pickers) {
      const shown = picker.querySelector(`[data-pick="${traceOf(picker.dataset.picks).dataset.sample}"]`);
      shown?.setAttribute("aria-current", "true");
    }
  });
})();
