// The company document, where each statement opens to the quotes that support it.

import { get } from "./client.js";
import { h, prose } from "./dom.js";
import { badge, counted, heading, inside, outside, withQuote } from "./parts.js";

const ORIGINS = { model: "Worded by a model, checked against the quote", owner: "Set by the owner" };

/** For each source, its quotes. */
function evidence(facts) {
  const cited = facts.flatMap((fact) => fact.evidence.map((found) => ({ ...fact, ...found })));
  return [...Map.groupBy(cited, (found) => found.source)].map(([source, group]) =>
    h("div.quote",
      [...new Set(group.map((found) => found.quote))].map((quote) =>
        quote && h("q", { dir: "auto" }, quote)),
      h("span.meta", outside(source),
        [...new Set(group.map((found) => ORIGINS[found.origin]))].map((how) => how && badge(how)),
        group.some((found) => found.unconfirmed) && badge("Unconfirmed", "warn"),
        source !== "corrections.toml" && h("a", { href: inside(source) }, "Stored page"))));
}

/** Each element that states facts, with those facts. Of nested ones, the innermost counts. */
function statements(text, facts) {
  const atLine = new Map();
  for (const element of text.querySelectorAll("[data-lines]")) {
    const [first, last] = element.dataset.lines.split(" ").map(Number);
    for (let line = first; line <= last; line++) atLine.set(line, element);
  }
  const stated = new Map();
  for (const fact of facts.filter((each) => each.evidence.length)) {
    for (const element of new Set(fact.lines.map((line) => atLine.get(line)))) {
      if (element) stated.set(element, [...(stated.get(element) ?? []), fact]);
    }
  }
  return stated;
}

function addSources(element, facts) {
  const quotes = evidence(facts);
  const isRow = element.matches("tr");
  const box = h("div.evidence", quotes);
  const panel = isRow ? h("tr", h("td", { colspan: element.cells.length }, box)) : box;
  panel.hidden = true;
  const button = h("button.cite", {
    "aria-expanded": "false",
    onclick() {
      panel.hidden = !panel.hidden;
      button.ariaExpanded = String(!panel.hidden);
    },
  }, quotes.length > 1 ? `${quotes.length} sources` : "source");
  if (element.matches("li")) {
    element.insertBefore(panel, element.querySelector("ul, ol")).before(" ", button);
  } else {
    (isRow ? element.lastElementChild : element).append(" ", button);
    element.after(panel);
  }
}

const dropped = (facts) =>
  h("details.card.dropped",
    h("summary", `${counted(facts.length, "statement")} left out`),
    h("ul", facts.map((fact) =>
      h("li", [fact.subject, fact.value].filter(Boolean).join(": "), " ", badge(fact.reason, "warn")))));

export async function companyView() {
  const found = await get("document");
  const text = withQuote(prose(found.html));
  const sections = [...text.querySelectorAll("h3")].map((section) => {
    section.tabIndex = -1;
    function onclick() {
      section.scrollIntoView();
      section.focus();
    }
    return h("button", { onclick }, section.textContent);
  });
  for (const [element, facts] of statements(text, found.facts)) addSources(element, facts);
  function toggleAll({ currentTarget }) {
    const others = `.cite[aria-expanded=${!currentTarget.checked}]`;
    for (const button of text.querySelectorAll(others)) button.click();
  }
  const lead = `${counted(found.facts.length, "fact")}, each with the words that it was taken from.`;
  return [
    h("div.titled", heading("Company document", lead),
      h("label", h("input", { type: "checkbox", onchange: toggleAll }), "Show all sources")),
    h("div.choices", { role: "group", "aria-label": "Contents" }, sections),
    h("article.card.document", text),
    found.dropped.length > 0 && dropped(found.dropped),
  ];
}
