// Turns what a reader types into a pattern. The text is never folded, so a match keeps its place.

const { raw } = String;
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, raw`\$&`);

// Each symbol, and the TeX commands that show it.
const COMMANDS = new Map([
  "α alpha,β beta,γ gamma,δ delta,ε epsilon varepsilon,ζ zeta,η eta,θ theta vartheta,ι iota,κ kappa",
  "λ lambda,μ mu,ν nu,ξ xi,π pi,ρ rho,σ sigma,τ tau,υ upsilon,φ phi varphi,χ chi,ψ psi,ω omega",
  "× times,÷ div,· cdot,± pm,∓ mp,≤ le leq leqslant,≥ ge geq geqslant,≠ ne neq,≈ approx,≡ equiv,∼ sim",
  "≅ cong,∝ propto,∞ infty,√ sqrt,∑ sum,∏ prod,∫ int,∂ partial,∇ nabla,∈ in,∉ notin,⊂ subset",
  "⊆ subseteq,∪ cup,∩ cap,∅ emptyset varnothing,∀ forall,∃ exists,¬ neg lnot,∧ land wedge,∨ lor vee",
  "→ to rightarrow,⇒ implies,⇔ iff,↦ mapsto,∠ angle,△ triangle,⊥ perp,∥ parallel,∘ circ,⊕ oplus",
  "⊗ otimes,⌊ lfloor,⌋ rfloor,⌈ lceil,⌉ rceil,⟨ langle,⟩ rangle,… dots ldots cdots,ℓ ell,ℏ hbar",
  "| mid vert lvert rvert,< lt,> gt",
].join().split(",").map((entry) => [entry[0], entry.slice(2).split(" ")]));
const SYMBOLS = new Map([...COMMANDS].flatMap(([symbol, names]) => names.map((name) => [name, symbol])));
const QUOTES = "\"“”„‟«»「」";
// These scripts put no space between words, so one may or may not part them from another script.
const UNSPACED = raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}`;
const TOKEN = new RegExp(raw`\d+|\^\d(?!\d)|\\?(?:(?![α-ω${UNSPACED}])[\p{L}\p{M}])+|\S`, "gu");
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

// Markup that shows as nothing. "}{" is left out, since it parts the halves of a fraction.
const STYLES = "left|right|text|textbf|mathrm|mathbf|mathbb|operatorname|displaystyle|quad";
const UNSEEN = raw`(?:[\s{$\x60]|\}(?!\{)|\*\*|\\(?:[,;:!()[\]]|${STYLES}|boxed|[dt]?frac)?)`;
const ARGUMENT = raw`\w|\{(?:[^{}]|\{[^{}]*\}){0,80}\}`;
const THOUSANDS = raw`(?:,(?:\\! ?)?|\{,\}|\\,)?`;
const OTHER_FORMS = new Map(Object.entries({
  "/": raw`⁄|\}?(?<=frac ?(?:${ARGUMENT}))`, "°": raw`\^\{?\\circ|\\degree`, "-": "[−–]", "×": "x", "·": "⋅",
  "≤": "<=", "≥": ">=", "≠": "!=", "√": "sqrt", "…": raw`\.\.\.|⋯`,
}));

const unaccented = (letter) => letter.normalize("NFKD").replace(/\p{M}/gu, "");

// Each plain letter's accented forms. Most readers never search, so they are listed at first use.
const accented = new Map();
const listAccented = () => {
  for (const [first, last] of [[0xc0, 0x4ff], [0x1e00, 0x1fff]]) {
    for (let code = first; code <= last; code++) {
      const letter = String.fromCharCode(code);
      if (/\p{L}/u.test(letter)) accented.set(unaccented(letter), (accented.get(unaccented(letter)) ?? "") + letter);
    }
  }
};

// As typed, but for letter case, the shape of quotation marks and the amount of white space.
const exact = (phrase) => escaped(phrase)
  .replace(/['‘’‚‹›]/g, "['‘’‚‹›]").replace(new RegExp(`[${QUOTES}]`, "g"), `[${QUOTES}]`).replace(/\s+/g, raw`\s+`);

// The phrase as a page would show it, with a fraction as a/b and a power as x^2.
const shown = (phrase) => {
  const fraction = new RegExp(raw`\\[dt]?frac ?(${ARGUMENT}) ?(${ARGUMENT})`, "g");
  return phrase
    .replace(/[⁰¹²³⁴-⁹]+/g, "^$&").normalize("NFKC").toLowerCase()
    .replace(fraction, "$1/$2").replace(fraction, "$1/$2")
    .replace(/\^\{?\\circ/g, "°").replace(/\\?\bsqrt/g, "√").replace(/\.\.\./g, "…")
    .replace(/<=/g, "≤").replace(/>=/g, "≥").replace(/!=/g, "≠").replace(/[−–]/g, "-").replace(/⋅/g, "·")
    .replace(/\\([a-z]+)/g, (command, name) => SYMBOLS.get(name) ?? command)
    .replace(/\$([^$]+)\$/g, "$1").replace(/(?<=\d ?)x(?= ?\d)/g, "×").replace(/ß/g, "ss")
    .replace(new RegExp(raw`\\(?:[,;:!()[\]]|(?:${STYLES})\b)|[{}]|\*\*`, "g"), "")
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, "").trim();
};

const letterPattern = (letter) => {
  if (!accented.size) listAccented();
  const plain = unaccented(letter);
  return accented.has(plain) ? raw`[${letter}${plain}${accented.get(plain)}]\p{M}*` : escaped(letter);
};

const characterPattern = (character) => {
  const names = COMMANDS.get(character);
  const forms = [/\p{L}/u.test(character) ? letterPattern(character) : exact(character)];
  if (names) forms.push(raw`\\(?:${names.join("|")})(?![a-z])`);
  if (OTHER_FORMS.has(character)) forms.push(OTHER_FORMS.get(character));
  return `(?:${forms.join("|")})`;
};

const tokenPattern = (token, hasGroups) => {
  if (/^\d/.test(token)) return token.replace(/\B(?=(?:\d{3})+$)/g, THOUSANDS);
  if (/^\^\d/.test(token)) return raw`(?:\^[{ ]?${token[1]}|${SUPERSCRIPTS[token[1]]})`;
  // What is typed as (a+b)/c or √(x) is written with braces.
  if (hasGroups && "()".includes(token)) return token === "(" ? "[({]" : "[)}]";
  return token.match(/ss(?!s)|./gsu).map((part) => (part === "ss" ? "(?:ss|ß)" : characterPattern(part))).join("");
};

const loose = (phrase) => {
  const text = shown(phrase);
  const tokens = text.match(TOKEN) ?? [];
  const hasGroups = /[/√^_]\(|\)\//.test(text);
  return tokens.map((token, at) => {
    const joint = at ? [...tokens[at - 1]].at(-1) + token[0] : "";
    // Two numbers or two words must stay apart, and x2 is how a page shows both x_2 and x^2.
    const gap = `${UNSEEN}{${/^(?:\d\d|[a-z]{2})$/.test(joint) ? 1 : 0},16}?`;
    const lift = /^\p{L}\d$/u.test(joint) ? "[_^]?" : "";
    const own = tokenPattern(token, hasGroups);
    // A lookahead is never tried again, or a line of stars or braces would take for ever.
    return at ? `(?=(${lift}${gap}${own}))\\${at}` : own;
  }).join("");
};

// A browser refuses a pattern that is too large, so a long passage is looked for only as typed.
const LONGEST_LOOSE = 300;
const sources = (phrase) => [exact(phrase), phrase.length <= LONGEST_LOOSE && loose(phrase)];
const QUOTED = `[${QUOTES}]([^${QUOTES}]+)[${QUOTES}]`;
export const unquoted = (query) => query.trim().replace(new RegExp(`^${QUOTED}$`), "$1").trim();

export const asTyped = (phrase) => new RegExp(exact(phrase), "iu");
export const anySpelling = (phrase) => new RegExp(sources(phrase).filter(Boolean).join("|"), "iu");

// Tells whether a text is the phrase and nothing more, but for markup.
export const wholeField = (phrase) => {
  const plain = (text) => shown(text).replace(/\s+/g, "");
  const wanted = plain(phrase);
  return (text) => text.length < 2 * phrase.length + 40 && plain(text) === wanted;
};

// Words, quoted phrases, and formulas, whose spaces part nothing.
export const terms = (query) =>
  (query.match(new RegExp(raw`${QUOTED}|(?:\s+[-−=+<>≤≥÷×/]\s+|\S)+`, "g")) ?? []).map(unquoted).filter(Boolean);
