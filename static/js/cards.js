// Keeps the cards true to the samples that are shown.
/* global make, address, arms */
{
  // The same wording as the build's, for a pair that no page was built for.
  const amount = (card, first) => {
    const ratio = card.dataset.tokens / first.dataset.tokens;
    const sign = [card, first].some(({ dataset }) => dataset.tokensFrom === "estimate") ? "≈" : "";
    if (ratio < 0.01) return "under 1%";
    if (ratio < 0.95) return `${sign}${Math.round(100 * ratio)}%`;
    return ratio < 1.05 ? "about" : `${sign}${ratio.toFixed(1)}×`;
  };

  const restateRatios = (cards) => {
    const [first] = cards;
    for (const card of cards) {
      const ratio = card.querySelector(".ratio");
      ratio?.replaceChildren();
      if (card === first || !card.dataset.tokens || !first.dataset.tokens) continue;
      const isTwin = card.dataset.arm === first.dataset.arm;
      const name = first.querySelector(isTwin ? "h2 small" : "h2 a").textContent;
      ratio.append(`${amount(card, first)} as long as `, make("bdi", {}, name));
    }
  };

  addEventListener("sampleschange", ({ detail: { lost, hasTwins } }) => {
    const cards = [...document.querySelectorAll(".card[data-column]")];
    // Two samples of one arm take the place of two arms, so that each card stays over its trace.
    const named = arms.columns().map((trace) => trace.dataset.column);
    for (const card of cards) {
      card.classList.toggle("aside-now", hasTwins && !address.isMany && !named.includes(card.dataset.column));
    }
    restateRatios(cards.filter((card) => !card.matches(".aside-now")));
    for (const notice of document.querySelectorAll(".mishap")) notice.remove();
    document.querySelector(".results").prepend(...lost.map(({ arm, number }) =>
      make("p", { className: "mishap", role: "status" }, `Sample ${number} of ${arm} could not be found, so another is shown.`)));
  });
}
