// The frame: which view is shown, the theme and the keyboard.

import { here, ignoreScroll, restoreScroll, route } from "./address.js";
import { askView } from "./asking.js";
import { chunksView } from "./chunks.js";
import { state } from "./client.js";
import { companyView } from "./company.js";
import { fill, h } from "./dom.js";
import { pagesView, pageView } from "./pages.js";
import { empty, heading, load, loaded } from "./parts.js";
import { referenceView } from "./reference.js";
import { searchView } from "./search.js";
import { showStatus, watch } from "./status.js";
import { takeToken, tokenForm } from "./token.js";
import { urlsView } from "./urls.js";
import { versionsView } from "./versions.js";

const VIEWS = new Map(Object.entries({
  ask: askView, search: searchView, company: companyView, pages: pagesView, page: pageView,
  chunks: chunksView, urls: urlsView, versions: versionsView, api: referenceView,
}));
const element = (id) => document.getElementById(id);
const main = element("main");

const nothingPublished = () => [
  heading("Nothing is published yet"),
  empty("No crawl has finished in this folder",
    "This page fills in when one does. If one has failed, ", h("a", { href: route("urls") }, "URLs"),
    " says why."),
];

async function show() {
  const { view, parameters } = here();
  const name = VIEWS.has(view) ? view : "ask";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === route(name === "page" ? "pages" : name) ? "page" : null;
  }
  state.shown = state.status.version;
  if (!state.isLocked) showStatus();
  ignoreScroll();
  fill(main);
  scrollTo(0, 0);
  const drawing = load(main, async () => {
    if (state.isLocked) return tokenForm();
    if (!state.shown && name !== "urls" && name !== "api") return nothingPublished();
    return VIEWS.get(name)(Object.fromEntries(parameters), parameters);
  });
  const { turn } = main;
  await drawing;
  if (main.turn !== turn) return;
  document.title = [main.querySelector("h1")?.textContent, "kbcrawler"].filter(Boolean).join(" · ");
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  await loaded(main);
  if (main.turn === turn) restoreScroll(scrollToTarget);
}

function scrollToTarget() {
  const target = main.querySelector("[data-target]");
  if (target) target.scrollIntoView({ block: target.offsetHeight < innerHeight / 2 ? "center" : "start" });
  else main.querySelector("[data-focus]:not(input, textarea)")?.scrollIntoView();
}

async function start() {
  takeToken();
  if (await watch()) show();
}

function setTheme(theme) {
  if (theme) localStorage.setItem("theme", (document.documentElement.dataset.theme = theme));
}

setTheme(localStorage.getItem("theme"));
element("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark");
});
element("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", () => (takeToken() ? start() : show()));
addEventListener("redraw", start);
addEventListener("keydown", (event) => {
  const input = main.querySelector(".field input");
  if (event.key !== "/" || !input || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  input.select();
  input.focus();
});
start();
