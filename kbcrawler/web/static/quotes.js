// Finding a quote in the text that it came from. Only words are compared, since markup may differ.

const BLOCKS = "tr, li, p, pre, h1, h2, h3, h4, h5, h6, .path";

const spaced = (text) =>
  (text.normalize("NFKC").toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).map((word) => `${word} `).join("");

/** Lists the innermost blocks of an element, each with its own text. */
function blocksOf(element) {
  const texts = new Map();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const block = walker.currentNode.parentElement.closest(BLOCKS);
    if (element.contains(block)) texts.set(block, (texts.get(block) ?? "") + walker.currentNode.data);
  }
  return [...texts];
}

/** Returns the plain text of a rendered quote, without the header that was put above its rows. */
export const quotedText = (element) =>
  blocksOf(element)
    .filter(([block]) => !block.matches("table:has(tbody) thead tr"))
    .map(([, text]) => text.replace(/\s+/g, " ").trim()).join("\n");

/** Returns a function that lists each place of some words, with the blocks that it touches. */
function finder(element) {
  let whole = " ";
  const spans = blocksOf(element).map(([block, text]) =>
    ({ block, start: whole.length, end: (whole += spaced(text)).length }));
  return (words) => {
    const places = [];
    for (let at = 0; words && (at = whole.indexOf(` ${words}`, at) + 1);) {
      const touched = spans.filter(({ start, end }) => start < at + words.length && end > at);
      const beside = touched.at(-1).end - touched[0].start - words.length;
      places.push({ at, beside, blocks: touched.map((span) => span.block) });
    }
    return places;
  };
}

const least = (places, cost) => places.sort((a, b) => cost(a) - cost(b))[0];

/** Tints the blocks that hold each quote, and makes one the view's target. Returns if any does. */
export function markQuotes(element, quotes) {
  const find = finder(element);
  // A quote that is not there in one piece is looked for line by line.
  const pieces = quotes.flatMap((quote) => (find(spaced(quote)).length ? quote : quote.split("\n")));
  const found = pieces.map(spaced).sort((a, b) => b.length - a.length).map(find).filter((p) => p.length);
  if (!found.length) return false;
  // The longest piece is the least likely to be elsewhere too. The others stand near it.
  const main = least(found[0], (place) => place.beside);
  const others = found.slice(1).map((places) => least(places, (place) => Math.abs(place.at - main.at)));
  for (const block of [main, ...others].flatMap((place) => place.blocks)) block.classList.add("quoted");
  main.blocks[0].dataset.target = "";
  return true;
}
