// What several views are made of.

import { route, state } from "./client.js";
import { announce, fill, h, icon } from "./dom.js";

export const DOCUMENT = "knowledge_base.md";

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const isWeb = (url) => /^https?:\/\//i.test(url ?? "");

export function date(iso, withTime = false) {
  // A date with no time is a day of the calendar, which no time zone moves.
  const zone = iso.length <= 10 ? { timeZone: "UTC" } : withTime ? { timeStyle: "short" } : {};
  const parsed = new Date(iso);
  const text = isNaN(parsed) ? iso : parsed.toLocaleString("en-GB", { dateStyle: "medium", ...zone });
  return h("time", { datetime: iso, title: iso }, text);
}

export const dates = ({ published, fetched }) => [
  published && h("span.dated", "Published ", date(published.slice(0, 10))),
  fetched && h("span", "Fetched ", date(fetched)),
];

/** A URL as it is easiest to read: only its path, if it is on the site itself. */
export function short(url) {
  const origin = state.status.source && new URL(state.status.source).origin;
  const text = origin && url.startsWith(`${origin}/`) ? url.slice(origin.length) : url;
  if (text === "/") return new URL(url).host;
  try {
    return decodeURI(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, encodeURI);
  } catch {
    return text;
  }
}

export function outside(url, text = short(url)) {
  if (!isWeb(url)) return h("span", text);
  const attributes = { href: url, target: "_blank", rel: "noreferrer", title: url };
  return h("a.outside", attributes, text, icon("out"), h("span.unseen", " (opens the site)"));
}

export const inside = (source, chunk) =>
  source === DOCUMENT ? route("company") : route("page", { url: source, chunk });

/** Tints the blocks that a citation quoted, or that hold all of it. */
export function withQuote(text) {
  const squeezed = (words) => words.replace(/\s+/g, "");
  const quote = squeezed(state.quote);
  for (const block of quote ? text.querySelectorAll("p, li, tr, pre") : []) {
    const own = squeezed(block.textContent);
    if ((own.length > 20 && quote.includes(own)) || own.includes(quote)) block.classList.add("quoted");
  }
  return text;
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const heading = (title, lead) => h("header.heading", h("h1", title), lead && h("p", lead));
export const empty = (title, ...text) => h("div.empty", h("h2", title), h("p", text));
export const loading = (text = "Loading…") => h("p.loading", text);

export const failure = (error, retry) =>
  h("div.notice.bad", { role: "alert" }, h("span", error.message),
    retry && h("button", { onclick: retry }, "Try again"));

export const stats = (...pairs) =>
  h("dl.stats", pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))));

/** Shows what `produce` gives in `area`, unless a later call has taken the area over. */
export async function load(area, produce, text) {
  const turn = (area.turn = {});
  const wanted = () => area.turn === turn;
  const waiting = text ? loading(text) : null;
  if (waiting || !area.firstChild) fill(area, waiting ?? loading());
  area.setAttribute("aria-busy", "true");
  const content = await produce(wanted, waiting).catch((error) =>
    failure(error, () => load(area, produce, text)),
  );
  if (wanted()) fill(area, content).removeAttribute("aria-busy");
}

export function filterBox(label, value, onChange) {
  let timer;
  const input = h("input", {
    type: "search", value, placeholder: label, "aria-label": label, spellcheck: "false",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => input.isConnected && onChange(input.value.trim()), 200);
    },
  });
  return h("div.field", { role: "search" }, icon("search"), input);
}

/** A list that starts with `first`, a part of the whole, and gets the rest on request. */
export function paged(first, more, row, noun) {
  const list = h("ul.rows", first.items.map(row));
  const tally = h("span");
  const trouble = h("div");
  const button = h("button", { onclick: extend }, "Show more");
  async function extend() {
    const shown = list.children.length;
    button.disabled = true;
    try {
      list.append(...(await more(shown)).items.map(row));
      list.children[shown]?.querySelector("a, summary")?.focus();
      fill(trouble);
    } catch (error) {
      fill(trouble, failure(error));
    }
    update();
  }
  function update() {
    const shown = list.children.length;
    button.disabled = false;
    button.hidden = shown >= first.total;
    tally.textContent = (button.hidden ? "" : `${number(shown)} of `) + counted(first.total, noun);
    announce(tally.textContent);
  }
  update();
  return [list, h("div.more", tally, button), trouble];
}

/** Buttons of which one is pressed. `options` holds pairs of a value and a label. */
export function choices(label, options, chosen, onChoose) {
  const buttons = options.map(([value, text]) =>
    h("button", {
      "aria-pressed": String(value === chosen),
      onclick({ currentTarget }) {
        for (const button of buttons) button.setAttribute("aria-pressed", button === currentTarget);
        onChoose(value);
      },
    }, text),
  );
  return h("div.choices", { role: "group", "aria-label": label }, buttons);
}
