// Copies a link, a quote or an iframe snippet.
/* global make, makeDialog, markdownQuote, units, address, arms */
{
  const field = make("textarea", { readOnly: true, rows: 6, ariaLabel: "The text to copy" });
  const again = make("button", { type: "button", className: "button", onclick: () => copy(field.value, "Text") }, "Copy");
  const dialog = makeDialog("_copy", "Copy this", field, again, " ");
  const toast = document.querySelector(".toast");
  const heading = document.querySelector("h1").textContent.trim();
  let fading;

  const offer = (title, text) => {
    dialog.querySelector("h2").textContent = title;
    field.value = text;
    dialog.showModal();
    field.select();
  };

  const copy = async (text, what) => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Plain http has no clipboard, and a reader may refuse it.
      return offer("Select this and copy it", text);
    }
    dialog.close();
    toast.textContent = `${what} copied`;
    clearTimeout(fading);
    fading = setTimeout(() => (toast.textContent = ""), 2000);
  };

  const sourceOf = (place) => {
    const trace = place.closest(".trace");
    if (!trace) return heading;
    const arm = trace.querySelector("h2").textContent.replace(" sample ", ", sample ");
    const unit = place === trace ? null : units.nameOf(place);
    return [heading, arm, unit].filter(Boolean).join(", ");
  };

  const share = (button) => {
    const place = (actions.contains(button) ? document.querySelector(".aimed") : button.closest(".trace")) ??
      document.querySelector(".prompt") ?? document.querySelector(".question");
    const link = address.linkTo(place, arms.columns());
    if (button.dataset.copy === "link") copy(link, "Link");
    else copy(markdownQuote(place, sourceOf(place), link), "Quote");
  };

  const snippet = (path) => {
    const frame = document.createElement("iframe");
    const attributes = {
      src: new URL(path, location), title: document.title, width: "100%", height: 700,
      loading: "lazy", style: "border: 1px solid #8884; border-radius: 8px",
    };
    for (const [name, value] of Object.entries(attributes)) frame.setAttribute(name, value);
    return frame.outerHTML;
  };

  const buttons = () => [...document.querySelectorAll(".context [data-copy]")].map((button) => button.cloneNode(true));
  addEventListener("sampleschange", () => {
    for (const row of document.querySelectorAll(".about > .actions:not(:has(button))")) row.append(...buttons());
  });

  // One pair of buttons moves to whichever turn or paragraph was last linked to.
  const actions = make("p", { className: "actions" }, ...buttons());
  addEventListener("aim", ({ detail: target }) => {
    if (target.matches(units.SELECTOR)) units.putAfter(target, actions);
    else actions.remove();
  });

  addEventListener("click", ({ target }) => {
    const button = target.closest("[data-copy], [data-embed]");
    if (button?.dataset.embed) offer("Embed this problem", snippet(button.dataset.embed));
    else if (button) share(button);
  });
}
