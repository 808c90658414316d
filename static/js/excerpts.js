// Takes a passage out of the page, without the links, notes and buttons that stand among its words.
import { elementOf, make } from "./page.js";
import * as units from "./units.js";

// A prompt that is folded whole has its start repeated above the fold.
const OURS = ".pin, .actions, .about, .margin, .note, header, summary, button, .prompt > p:has(+ .fold:last-child)";
const INDIVISIBLE = "math, table, .speaker";

const cleaned = (copy) => {
  for (const element of copy.querySelectorAll(OURS)) element.remove();
  for (const remark of copy.querySelectorAll(".absent")) remark.textContent = `[${remark.textContent}]`;
  return copy;
};

// An excerpt has a copy of its `content`, and the `first` and `last` places that it comes from.
export const of = (place) => (place.matches(".lines") ? between(place, place) : { content: cleaned(place.cloneNode(true)), first: place, last: place });

const numberOfItem = (item) => [...item.parentElement.children]
  .slice(0, [...item.parentElement.children].indexOf(item) + 1)
  .reduce((number, each) => (each.hasAttribute("value") ? each.value : number + 1), item.parentElement.start - 1);

// A range's own copy lacks what encloses both of its ends, such as its list or its turn.
const copyOf = (range, scope) => {
  let copy = range.cloneContents();
  for (let outer = elementOf(range.commonAncestorContainer); scope.contains(outer); outer = outer.parentElement) {
    const shell = outer.cloneNode();
    shell.append(copy);
    copy = shell;
  }
  return cleaned(copy);
};

const between = (first, last) => {
  const range = new Range();
  range.setStartBefore(first);
  range.setEndAfter(last);
  return { content: copyOf(range, first.closest(".trace")), first, last };
};

// The selection, drawn in to the first and last of the words that it holds.
const selectedWords = (scope) => {
  const selected = getSelection().getRangeAt(0);
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  let range;
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const start = node === selected.startContainer ? selected.startOffset : 0;
    const end = node === selected.endContainer ? selected.endOffset : node.length;
    if (!node.data.slice(start, end).trim() || !node.parentElement.closest(units.WORDS) || !selected.intersectsNode(node)) continue;
    const whole = node.parentElement.closest("table") ?? node.parentElement.closest(INDIVISIBLE);
    if (!range) {
      range = new Range();
      if (whole) range.setStartBefore(whole);
      else range.setStart(node, start);
    }
    if (whole) range.setEndAfter(whole);
    else range.setEnd(node, end);
  }
  return range;
};

export const selected = () => {
  const scope = units.selectedIn();
  const range = scope && selectedWords(scope);
  if (!range) return null;
  const [start, end] = [range.startContainer, range.endContainer].map(elementOf);
  const [first, last] = [start, end].map((element) => units.of(element) ?? scope);
  // An item keeps its number when those before it are left out.
  for (let item = start.closest("ol > li"); item; item = item.parentElement.closest("ol > li")) item.value = numberOfItem(item);
  const content = copyOf(range, scope);

  const [before, after] = [new Range(), new Range()];
  before.selectNodeContents(first);
  before.setEnd(range.startContainer, range.startOffset);
  after.selectNodeContents(last);
  after.setStart(range.endContainer, range.endOffset);
  const [skipsStart, skipsEnd] = [before, after].map((rest) => {
    const copy = cleaned(rest.cloneContents());
    copy.querySelector(".speaker")?.remove();
    return Boolean(copy.textContent.trim());
  });
  markCuts(content, skipsStart, skipsEnd);

  const speaker = first.querySelector(":scope.turn .speaker");
  const turn = content.querySelector(".turn");
  if (speaker && !turn.querySelector(".speaker")) turn.prepend(speaker.cloneNode(true));
  return { content, first, last };
};

// An ellipsis shows where a turn or a paragraph was cut.
function markCuts(content, atStart, atEnd) {
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  const pieces = [];
  while (walker.nextNode()) {
    const { currentNode: node, currentNode: { parentElement: parent } } = walker;
    const whole = parent.closest("div.wide, .code") ?? parent.closest("span.wide") ?? parent.closest("math, code");
    if (node.data.trim() && !parent.closest(".speaker")) pieces.push(whole ?? node);
  }
  if (atStart) pieces[0]?.before(make("span", {}, "… "));
  if (atEnd) pieces.at(-1)?.after(make("span", {}, " …"));
}

// A note on a whole sample quotes its response, or else where it stopped, as on the overview.
const ofCard = ({ dataset: { column, sample } }) => {
  const trace = document.querySelector(`.trace[data-column="${column}"][data-sample="${sample}"]`);
  const own = units.within(trace);
  const first = own.find((unit) => unit.closest(".response")) ?? own.at(-1);
  return first ? between(first, own.findLast((unit) => unit.closest(".response")) ?? first) : of(trace);
};

export const ofNote = (note) => {
  if (note.closest(".card")) return ofCard(note.closest(".card"));
  if (note.closest(".question")) return of(document.querySelector(".prompt") ?? note.parentElement);
  // The byline links to the first of the turns, and the link's words end with the number of the last.
  const link = note.querySelector(".byline a");
  const lastNumber = Number(link.textContent.match(/\d+$/)[0]);
  const own = units.within(note.closest(".trace"));
  // In an episode, a lower number may come later.
  const ends = own.filter((unit) => `#${unit.id}` === link.hash || units.numberOf(unit) === lastNumber);
  return ends.length ? between(ends[0], ends.at(-1)) : of(note.closest(".noted"));
};
