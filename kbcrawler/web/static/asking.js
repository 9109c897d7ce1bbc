// Ask: a question, its answer, and any follow-ups.

import { pushRoute, route } from "./address.js";
import { answerParts, answerTo, ownerActions } from "./answers.js";
import { get, state } from "./client.js";
import { fill, h } from "./dom.js";
import { heading, loadWhenIndexed, number, questionForm, stats } from "./parts.js";

const introduction = (overview, ask) => [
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
];

/** The last question of `asked` with its answer, and then the `later` ones or a box for the next. */
function turn(asked, history, later, useModel) {
  const question = asked.at(-1);
  const area = h("section");
  const answerIt = (options) => loadWhenIndexed(area, "Reading the site…",
    () => answerTo(question, { history, ...options }),
    (answer) => [
      answerParts(question, answer, () => answerIt({ useModel: true, again: true })),
      // A follow-up makes no sense by itself, so it can be neither pinned nor answered for good.
      !history.length && ownerActions(question, answer),
      next([...history, { role: "user", content: question }, { role: "assistant", content: answer.answer }]),
    ]);
  function next(turns) {
    const followUp = (text, rest, typed) =>
      [h("p.asked", { dir: "auto", tabindex: -1 }, text), turn([...asked, text], turns, rest, typed)];
    if (later.length) return followUp(later[0], later.slice(1), false);
    const place = h("section", questionForm("Ask a follow-up", "Send", "", (text) => {
      later = [text];
      pushRoute("ask", { q: asked[0], then: [...asked.slice(1), text] });
      fill(place, followUp(text, [], true)).firstChild.focus();
    }));
    return place;
  }
  answerIt({ useModel });
  return area;
}

export async function askView({ q = "" }, parameters) {
  const result = h("section");
  const form = questionForm("Ask a question", "Ask", q, ask);
  function ask(question) {
    form.querySelector("input").value = question;
    pushRoute("ask", { q: question });
    fill(result, turn([question], [], [], true));
  }
  fill(result, q.trim() ? turn([q], [], parameters.getAll("then"), false) : introduction(await get("overview"), ask));
  const lead = "Every answer comes with its sources. If no answer is found, you are told so.";
  return [heading(`Ask ${state.status.company || "the site"}`, lead), form, result];
}
