// Searches inside the traces, whose text is loaded when a reader first asks.
/* global make, matching */
/* exported searchTraces */

const searchTraces = (() => {
  const [UNIT_START, TRACE_END] = ["\x1e", "\0"];
  const [BEFORE, AFTER] = [60, 130];
  const LONGEST_STALL_MS = 40;
  const loading = new Map();

  const runScript = (src) => new Promise((onload, onerror) => {
    document.head.append(make("script", { src, onload, onerror }));
  });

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
      await runScript(chunk);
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
    const match = pattern.exec(text);
    if (!match?.[0]) return null;
    const earlier = text.slice(0, match.index).split(UNIT_START);
    const [later] = text.slice(match.index + match[0].length).split(UNIT_START, 1);
    const [before, after] = [earlier.at(-1).slice(-BEFORE), later.slice(0, AFTER)];
    return {
      unit: earlier.length - 1,
      before: before === earlier.at(-1) ? before : before.replace(/^(?:\S{0,20}\s+|.)/u, "…"),
      words: match[0],
      after: after === later ? after : after.replace(/(?:\s+\S{0,20}|.)$/u, "…"),
    };
  };

  // Gives every trace with its hit as typed and in any spelling, or null once `isWanted` says no.
  return async (chunks, phrase, isWanted, onProgress) => {
    for (const chunk of chunks) if (!loading.has(chunk)) loading.set(chunk, load(chunk));
    const [asTyped, anySpelling] = [matching.asTyped(phrase), matching.anySpelling(phrase)];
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
})();
