// Ask, with its citations, and Search.

import { get, patiently, post, remember, route, state } from "./client.js";
import { announce, decorate, fill, h, icon, prose } from "./dom.js";
import {
  badge, counted, dates, DOCUMENT, empty, heading, inside, isWeb, load, number, outside, stats,
} from "./parts.js";

const WAITING = "Waiting for the search index. This goes on by itself when it is ready.";
// Kept, so that coming back from a source does not ask, and perhaps pay, again.
let last = null;

function questionForm(label, action, value, run) {
  const input = h("input", {
    value, placeholder: label, "aria-label": label, maxlength: 2000, required: "",
    autocomplete: "off", enterkeyhint: "search", dir: "auto", "data-focus": "",
  });
  function onsubmit(event) {
    event.preventDefault();
    if (input.value.trim()) run(input.value.trim());
  }
  return h("form.field.large", { role: "search", onsubmit },
    icon(action.toLowerCase()), input, h("button.primary", action));
}

function source(found, position, text, extra) {
  // The headings that a quote starts with say where it stands, so they go into its title.
  const names = new Set(found.path.split(" > "));
  while (text.children.length > 1 && text.firstElementChild.matches("h2, h3, h4, h5, h6")) {
    names.add(text.firstElementChild.textContent);
    text.firstElementChild.remove();
  }
  const section = [...names];
  const onclick = () => (state.quote = text.textContent);
  return h("li.card.source", { tabindex: -1 },
    h("span.mark", String(position)),
    h("h3", { dir: "auto" },
      section.length > 1 && h("span", section.slice(0, -1).join(" › "), " › "), section.at(-1)),
    h("blockquote", text),
    h("p.meta",
      isWeb(found.source) ? outside(found.link || found.source)
        : badge(found.source === DOCUMENT ? "Company document" : found.source),
      dates(found), found.stale && badge("stale: not confirmed by the last crawl", "warn"), extra,
      h("a.context", { href: inside(found.source, found.id), onclick }, "Show in context")));
}

function answered(question, answer) {
  if (!answer.answered) {
    announce(answer.answer);
    return h("div.empty", h("h2", { dir: "auto" }, answer.answer),
      h("p", "No passage answers this well enough, so nothing is guessed. ",
        h("a", { href: route("search", { q: question }) }, "See the closest matches")));
  }
  const cards = answer.citations.map((cited, n) => source(cited, n + 1, prose(cited.html)));
  const mark = ([, n]) => cards[n - 1] &&
    h("button.mark", { "aria-label": `Source ${n}`, onclick: () => cards[n - 1].focus() }, n);
  announce(`Answered, with ${counted(cards.length, "source")}.`);
  return [
    answer.model && [
      h("h2.label", "Answer", h("span", `Written by ${answer.model} from the sources below`)),
      h("div.card.answer", decorate(prose(answer.html), /\[(\d+)\]/g, mark)),
    ],
    answer.model ? h("h2.label", "Sources")
      : h("h2.label", "What the site says", h("span", "Quoted word for word, best first")),
    h("ol.sources", cards),
  ];
}

export async function askView({ q = "" }) {
  const overview = await get("overview");
  const result = h("section");
  const form = questionForm("Ask a question", "Ask", q, ask);
  function ask(question) {
    form.querySelector("input").value = question;
    remember("ask", { q: question });
    load(result, async (wanted, waiting) => {
      const answer = await patiently(() => post("ask", { question, wait: 2 }),
        () => wanted() && result.isConnected, () => fill(waiting, WAITING));
      if (!answer) return null;
      last = { question, answer, version: state.status.version };
      return answered(question, answer);
    }, "Reading the site…");
  }
  // A question in the address is only filled in: any website can link to that address.
  const isKnown = last?.question === q && last.version === state.status.version;
  fill(result, isKnown ? answered(q, last.answer) : [
    overview.questions.length > 0 && [
      h("h2.label", "Try one of the site’s own questions"),
      h("div.suggestions", overview.questions.map((question) =>
        h("button", { dir: "auto", onclick: () => ask(question) }, question))),
    ],
    h("h2.label", "In this knowledge base"),
    stats(
      ["Pages", h("a", { href: route("pages") }, number(overview.pages))],
      ["Chunks", h("a", { href: route("chunks") }, number(overview.chunks))],
      ["Company facts", h("a", { href: route("company") }, number(overview.facts))]),
  ]);
  const lead = "Every answer comes with its sources. If the site does not say, you are told so.";
  return [heading(`Ask ${state.status.company || "the site"}`, lead), form, result];
}

function highlighted(element, query) {
  const words = new Set(query.toLowerCase().match(/[\p{L}\p{N}]{4,}|\p{N}+/gu));
  return decorate(element, /[\p{L}\p{N}]+/gu,
    ([word]) => words.has(word.toLowerCase()) && h("mark", word));
}

export function searchView({ q = "" }) {
  const result = h("section");
  function search(query) {
    remember("search", { q: query });
    load(result, async (wanted, waiting) => {
      const hits = await patiently(() => get("search", { q: query, k: 10, wait: 2 }),
        () => wanted() && result.isConnected, () => fill(waiting, WAITING));
      if (!hits?.length) return empty("Nothing matches", "Try other words, or fewer.");
      announce(counted(hits.length, "result"));
      const method = hits[0].method === "hybrid" ? "By meaning and keywords"
        : `By keywords alone${state.status.index.ready ? "" : ", until the index is ready"}`;
      return [
        h("h2.label", counted(hits.length, "result"), h("span", method)),
        h("ol.sources", hits.map((hit, n) => source(hit, n + 1, highlighted(prose(hit.html), query),
          h("span", `Score ${hit.score.toFixed(2)}`)))),
      ];
    }, "Searching…");
  }
  if (q) search(q);
  else fill(result, empty("See what a chatbot would retrieve",
    "Type a question, a few keywords, or an exact part number or error code."));
  return [
    heading("Search", "The chunks that match best, each with its best passage."),
    questionForm("Search the site", "Search", q, search),
    result,
  ];
}
