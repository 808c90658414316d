// Turns an excerpt into HTML that needs no stylesheet.
/* global make */
/* exported htmlQuote */

const htmlQuote = (() => {
  // Text keeps the colour and font of the page that it is pasted into, and tints are translucent.
  const [RULE, TINT] = ["1px solid #8886", "#8882"];
  const VOICES = ["#1fa3ad", "#9a6ad6", "#d659a3", "#97a022", "#7388a6", "#b07d58"];
  const SCROLLS = "max-width:100%;overflow:auto hidden";
  const strike = (corner) => "position:absolute;inset:0;background:" +
    `linear-gradient(to top ${corner},transparent calc(50% - .8px),currentcolor 50%,transparent calc(50% + .8px))`;
  const STYLES = [
    ["p, ul, ol, pre, blockquote, div.wide", "margin:.5em 0"],
    ["ul, ol", "padding-left:1.6em"],
    ["blockquote", `padding-left:.9em;border-left:${RULE}`],
    [".turn", "margin:.9em 0"],
    [".speaker", "display:inline-block;padding:.1em .65em;border-radius:1em;font:600 .8em/1.5 system-ui,sans-serif"],
    ...VOICES.map((colour, index) => [`.voice-${index + 1} .speaker`, `background:${colour}40`]),
    [".heading", "font-weight:600"],
    [".label, .caption, .code-info, .absent", "font:.8em system-ui,sans-serif;opacity:.8"],
    [".spaces, .math-error", "white-space:pre-wrap;tab-size:4"],
    ["pre", `padding:.6em .8em;border-radius:.3em;background:${TINT};color:inherit;white-space:pre;tab-size:4;${SCROLLS}`],
    ["code", "font:.85em ui-monospace,monospace"],
    ["table", "border-collapse:collapse"],
    ["th, td", `padding:.25em .7em;border-bottom:${RULE}`],
    [".wide", `display:block;${SCROLLS}`],
    ["span.wide", "padding:.5em 0"],
    [".long", `display:inline-flex;align-items:baseline;padding:.15em 0;${SCROLLS}`],
    ["span:not([class]):has(> math)", "white-space:nowrap"],
    // The rest stands in for math.css.
    ["math", "font-family:'STIX Two Math','Cambria Math','Latin Modern Math',math"],
    ["mtd", "padding:.2em .35em"],
    [".math-box", "margin:0 .1em;padding:.22em .3em;border:1px solid"],
    [".math-vector", "font-size:.7em"],
    [".math-prime", "position:relative;top:.36em;margin-top:-.3em;font-size:1.4em;font-feature-settings:'ssty' 0"],
    [".math-phantom", "border:1px dotted;opacity:.7"],
    [".math-strike", "position:relative"],
    [".menclose-updiagonalstrike", strike("left")],
    [".menclose-downdiagonalstrike", strike("right")],
    ["mover:has(> .math-bar) > :first-child", "padding-top:.14em;border-top:.06em solid"],
    ["munder:has(> .math-bar) > :first-child", "padding-bottom:.14em;border-bottom:.06em solid"],
  ];

  const styled = (element, style) => {
    element.setAttribute("style", [style, element.getAttribute("style")].filter(Boolean).join(";"));
    return element;
  };

  return (content, { source, link, details }) => {
    const quote = make("blockquote", { cite: link, dir: "auto" }, ...(content.matches(".turn") ? [content] : content.childNodes));
    for (const label of quote.querySelectorAll("h3")) label.replaceWith(make("p", { className: "label" }, label.textContent));
    for (const code of quote.querySelectorAll("pre code")) code.replaceChildren(code.textContent);
    // A style is put before those that an element has, so later rules and the page's own win.
    for (const [selector, style] of STYLES.toReversed()) {
      for (const element of quote.querySelectorAll(selector)) styled(element, style);
    }
    for (const wrapper of quote.querySelectorAll("details, div:not([style])")) wrapper.replaceWith(...wrapper.childNodes);
    for (const element of quote.querySelectorAll("*")) {
      for (const name of element.getAttributeNames()) {
        if (/^(id|class|tabindex|data-.*)$/.test(name)) element.removeAttribute(name);
      }
    }
    const credit = make("figcaption", {}, "— ", styled(make("a", { href: link }, source), "color:inherit"), ...details.map((text) => ` · ${text}`));
    const figure = make("figure", {},
      styled(quote, `margin:0;padding:0;border:0;color:inherit;font-style:normal;${SCROLLS}`),
      styled(credit, "margin-top:.4em;font:.8em/1.5 system-ui,sans-serif;text-align:start;opacity:.8"));
    styled(figure, `margin:1.5em 0;padding:.4em 1.1em .8em;border-left:3px solid #8888;background:#8881;line-height:1.5;overflow-wrap:break-word`);
    // In a post's source, a blank line would end the HTML, and {{ or {% would start a template's tag.
    return figure.outerHTML.replace(/\n(?=\s*\n)|\{(?=[{%#])/g, (character) => `&#${character.codePointAt(0)};`);
  };
})();
