// Turns part of a page back into Markdown, with its formulas as TeX.
/* exported markdownQuote */

const markdownQuote = (() => {
  // Escapes only what would change meaning when pasted, so that a quote stays readable.
  const escaped = (text) => text.replace(/[\\`*$[\]~|]|<(?=[a-z/!?])|&(?=#?\w+;)|\b_|_\b/gi, "\\$&");
  const inner = (node) => [...node.childNodes].map(markdown).join("");
  const tidy = (text) => text.replace(/^\s+|\s+$/g, "");
  const block = (text) => `\n\n${tidy(text)}\n\n`;
  const quoted = (text) => tidy(text).replace(/^/gm, "> ").replace(/^> $/gm, ">");
  const fenceFor = (code, least) =>
    "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

  const list = (element) => {
    let number = (element.start ?? 1) - 1;
    return block([...element.children].map((item) => {
      number = item.value || number + 1;
      const marker = element.matches("ol") ? `${number}. ` : "- ";
      return marker + tidy(inner(item)).replaceAll("\n", `\n${" ".repeat(marker.length)}`);
    }).join("\n"));
  };

  const table = (element) => {
    const rows = [...element.rows].map((row) => [...row.cells].map((cell) => tidy(inner(cell))));
    rows.splice(1, 0, rows[0].map(() => "---"));
    return block(rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n"));
  };

  const formula = (element) => {
    const tex = tidy(element.getAttribute("alttext"));
    return element.getAttribute("display") === "block" ? `\n$$\n${tex}\n$$\n` : `$${tex}$`;
  };

  const RULES = [
    [".pin, .actions, .about, .note, header, summary", () => ""],
    ["math", formula],
    ["pre", ({ textContent: code }) => `\n\n${fenceFor(code, 3)}\n${code.trimEnd()}\n${fenceFor(code, 3)}\n\n`],
    ["code", ({ textContent: code }) => {
      const gap = code.includes("`") ? " " : "";
      return fenceFor(code, 1) + gap + code + gap + fenceFor(code, 1);
    }],
    ["br", () => "  \n"],
    ["hr", () => block("---")],
    ["h3, .heading, .caption", (element) => block(`### ${tidy(inner(element))}`)],
    ["b, strong", (element) => `**${inner(element)}**`],
    ["i, em", (element) => `*${inner(element)}*`],
    ["ul, ol", list],
    ["table", table],
    ["blockquote", (element) => block(quoted(inner(element)))],
    ["p, div", (element) => block(inner(element))],
  ];

  function markdown(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      const text = node.previousSibling?.nodeName === "BR" ? node.data.replace(/^\n/, "") : node.data;
      return escaped(text);
    }
    return (RULES.find(([selector]) => node.matches(selector))?.[1] ?? inner)(node);
  }

  // Blank lines pile up between blocks, but those inside a code fence are the model's own.
  const compact = (text) => text.replace(/^(`{3,})\n[^]*?\n\1$|\n\s*\n/gm, (found, fence) => (fence ? found : "\n\n"));

  return (element, source, address) =>
    quoted(`${compact(tidy(inner(element)))}\n\n— [${escaped(source)}](${address.replaceAll("(", "%28").replaceAll(")", "%29")})`);
})();
