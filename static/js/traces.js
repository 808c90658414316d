// Searches inside the traces, whose text is loaded when a reader first asks.
import * as list from "./list.js";
import * as match from "./match.js";
import { loadScript, make } from "./page.js";

const [UNIT_START, TRACE_END] = ["\x1e", "\0"];
const [BEFORE, AFTER] = [60, 130];
const LONGEST_STALL_MS = 40;
const loading = new Map();

const inflated = (base64) => {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate-raw"))).text();
};

const parsed = (stored) => {
  const [heading] = stored.split(UNIT_START, 1);
  const [problem, arm, number, page] = heading.split(" ");
  return { problem, arm, number, page, text: stored.slice(heading.length) };
};

// Gives null for a chunk that is missing or damaged, and the next search asks for it again.
const load = async (chunk) => {
  try {
    await loadScript(chunk);
    const text = await inflated(window.galleryTraces[chunk]);
    delete window.galleryTraces[chunk];
    return text.split(TRACE_END).slice(0, -1).map(parsed);
  } catch {
    loading.delete(chunk);
    return null;
  }
};

// The first match in a trace: the number of its turn or paragraph, and the words round it.
const firstHit = (text, pattern) => {
  const hit = pattern.exec(text);
  if (!hit?.[0]) return null;
  const earlier = text.slice(0, hit.index).split(UNIT_START);
  const [later] = text.slice(hit.index + hit[0].length).split(UNIT_START, 1);
  const [before, after] = [earlier.at(-1).slice(-BEFORE), later.slice(0, AFTER)];
  return {
    unit: earlier.length - 1,
    before: before === earlier.at(-1) ? before : before.replace(/^(?:\S{0,20}\s+|.)/u, "…"),
    words: hit[0],
    after: after === later ? after : after.replace(/(?:\s+\S{0,20}|.)$/u, "…"),
  };
};

// Gives every trace with its hit as typed and in any spelling, or null once `isWanted` says no.
export const search = async (chunks, phrase, isWanted, onProgress) => {
  for (const chunk of chunks) if (!loading.has(chunk)) loading.set(chunk, load(chunk));
  const [asTyped, anySpelling] = [match.asTyped(phrase), match.anySpelling(phrase)];
  const found = { traces: [], isPartial: false };
  let paused = performance.now();
  for (const [done, arriving] of chunks.map((chunk) => loading.get(chunk)).entries()) {
    const traces = await arriving;
    if (performance.now() - paused > LONGEST_STALL_MS) {
      onProgress(done / chunks.length);
      await new Promise((resume) => setTimeout(resume));
      paused = performance.now();
    }
    if (!isWanted()) return null;
    found.isPartial ||= !traces;
    for (const { text, ...trace } of traces ?? []) {
      const typed = firstHit(text, asTyped);
      found.traces.push({ ...trace, asTyped: typed, anySpelling: typed ?? firstHit(text, anySpelling) });
    }
  }
  return found;
};

// Shows what a search inside traces found: a count for each arm, and a snippet for each trace.

const tally = list.section?.querySelector(".hit-counts");
const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const element = (tag, className, ...children) => make(tag, className ? { className } : {}, ...children);

const snippet = (trace, hit, hasSiblings) => {
  const arm = list.arms.get(trace.arm);
  const source = element("span", "arm-name", arm.label);
  if (hasSiblings) source.append(" ", element("small", "", `sample ${trace.number}`));
  const quote = element("span", "snippet", hit.before, element("mark", "", hit.words), hit.after);
  quote.dir = "auto";
  const link = element("a", arm.colour, source, " ", quote);
  link.setAttribute("href", `${trace.page}#${trace.arm}-t${hit.unit}`);
  link.dataset.hit = "";
  return link;
};

// The steps of a run are counted together.
const lineOf = (arm) => arm.run ?? arm.slug;
const countByArm = (searched, matched) => [...new Map([...list.arms.values()].map((arm) => [lineOf(arm), arm]))].map(([line, arm]) => {
  const [some, all] = [matched, searched].map((traces) => traces.filter((trace) => lineOf(list.arms.get(trace.arm)) === line).length);
  const name = element("span", "arm-name", arm.run ?? arm.label);
  return element("li", arm.colour, name, ": ", element("b", "", grouped(some)), ` of ${grouped(all)}`);
});

export const clearHits = () => {
  for (const shown of list.section.querySelectorAll(".hits")) shown.remove();
  tally.hidden = true;
};

// Puts snippets in those of `rows` that have a hit, and gives these rows.
export const showHits = (found, rows, wantsAnySpelling) => {
  const bySlug = new Map(rows.map((row) => [row.slug, []]));
  const searched = found.traces.filter((trace) => bySlug.has(trace.problem) && list.arms.has(trace.arm));
  const typed = searched.filter((trace) => trace.asTyped);
  const spelled = searched.filter((trace) => trace.anySpelling);
  const matched = wantsAnySpelling || !typed.length ? spelled : typed;
  const hasSiblings = found.traces.some((trace) => trace.page !== `p/${trace.problem}.html`);
  for (const trace of matched) bySlug.get(trace.problem).push(snippet(trace, trace.anySpelling, hasSiblings));
  const withHits = rows.filter((row) => bySlug.get(row.slug).length);
  for (const row of withHits) row.element.append(element("div", "hits", ...bySlug.get(row.slug)));

  const others = spelled.length - typed.length;
  const total = matched.length ? `Found in ${counted(matched.length, "trace")}` : "Found in no trace";
  tally.querySelector(".total").textContent = total + (others && !typed.length ? ", in other spellings" : "");
  tally.querySelector("ul").replaceChildren(...(matched.length ? countByArm(searched, matched) : []));
  tally.querySelector(".spellings").hidden = !(others && typed.length);
  tally.querySelector(".spellings span").textContent = counted(others, "more trace");
  tally.querySelector(".partial").hidden = !found.isPartial;
  tally.hidden = false;
  return withHits;
};
