// The versions that are kept, and what differs between two of them.

import { get, remember } from "./client.js";
import { h } from "./dom.js";
import { badge, counted, date, empty, heading, load, number, outside, paged, short } from "./parts.js";

const TONES = { added: "good", removed: "bad", changed: "warn" };
const OPEN_LINES = 60;

/** `text`, with the words marked between the start and the end that it shares with `other`. */
function contrasted(text, other) {
  if (other == null) return text;
  const [own, theirs] = [text, other].map((line) => line.split(/(\s+)/));
  const limit = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < limit && own[start] === theirs[start]) start++;
  while (start + end < limit && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from, to) => own.slice(from, to).join("");
  const stop = own.length - end;
  return start + end ? [part(0, start), h("mark", part(start, stop)), part(stop)] : text;
}

function replaced(before, after) {
  const partner = (lines, n) => (before.length === after.length ? lines[n] : null);
  return [
    before.map((line, n) => h("del", { dir: "auto" }, contrasted(line, partner(after, n)))),
    after.map((line, n) => h("ins", { dir: "auto" }, contrasted(line, partner(before, n)))),
  ];
}

function diff(lines) {
  const shown = [];
  let [before, after] = [[], []];
  for (const line of lines) {
    if (line[0] === "-") before.push(line.slice(1));
    else if (line[0] === "+") after.push(line.slice(1));
    else {
      if (before.length || after.length) shown.push(replaced(before, after));
      [before, after] = [[], []];
      if (line[0] !== "@") shown.push(h("span", { dir: "auto" }, line.slice(1)));
      else if (shown.length) shown.push(h("hr"));
    }
  }
  return h("div.diff", shown, replaced(before, after));
}

function page({ change, url, title, diff: text }) {
  const label = [
    h("span.outcome", badge(change, TONES[change])),
    h("span.what", h("b", { dir: "auto" }, title || short(url)), h("small", short(url))),
  ];
  if (!text) return h("li.row", label);
  const lines = text.split("\n");
  return h("li", h("details", { open: lines.length <= OPEN_LINES && "" },
    h("summary.row", label, h("span.figure", counted(lines.filter((line) => /^[+-]/.test(line)).length, "line"))),
    diff(lines)));
}

const fact = ({ label, old, new: now, source }) =>
  h("li", h("div.row", h("span.what", h("b", label[0].toUpperCase() + label.slice(1))), outside(source)),
    h("div.diff", replaced(old ? [old] : [], now ? [now] : [])),
    !old && !now && h("div.diff", old === null ? h("ins", "Added") : h("del", "Removed")));

function comparison(first) {
  if (first.old === first.new) return empty("Nothing to compare", "Choose two different versions.");
  if (!first.total && !first.facts.length) return empty("No difference", "Every page and fact is the same.");
  const more = (offset) => get("changes", { old: first.old, new: first.new, offset });
  const counts = Object.entries(first.counts).map(([name, count]) => `${number(count)} ${name}`);
  return [
    first.facts.length > 0 && [
      h("h2.label", "Facts", h("span", counted(first.facts.length, "change"))),
      h("ul.rows", first.facts.map(fact)),
    ],
    first.total > 0 && [
      h("h2.label", "Pages", h("span", counts.join(", "))),
      paged(first, more, page, "page"),
    ],
  ];
}

const version = (v) =>
  h("li.row", h("span.what", h("b", `Version ${v.version}`), h("small", date(v.created, true))),
    v.current ? badge("current", "good") : v.rejected && badge("rolled back", "warn"),
    h("span.figure", counted(v.pages, "page"), h("small", counted(v.chunks, "chunk"))));

export async function versionsView(asked) {
  const versions = (await get("versions")).reverse();
  const top = [
    heading("Versions", "A crawl that finds a change publishes a version. kbcrawler rollback undoes it."),
    h("ul.rows", versions.map(version)),
  ];
  if (versions.length < 2) {
    return [top, empty("Nothing to compare yet", "Crawl again after the site has changed.")];
  }
  const kept = (value) => versions.find((v) => String(v.version) === value)?.version;
  const first = await get("changes", { old: kept(asked.old), new: kept(asked.new) });
  const result = h("section", comparison(first));
  const [from, to] = [first.old, first.new].map((chosen) =>
    h("select", { onchange }, versions.map((v) =>
      h("option", { value: v.version, selected: v.version === chosen && "" }, `Version ${v.version}`))));
  function onchange() {
    const pair = { old: from.value, new: to.value };
    remember("versions", pair);
    load(result, async () => comparison(await get("changes", pair)));
  }
  return [top, h("div.compare", h("label", "Changes from ", from), h("label", "to ", to)), result];
}
