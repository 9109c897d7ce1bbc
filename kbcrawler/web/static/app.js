// The frame: which view is shown, the state of the knowledge base, the token and the theme.

import { askView, searchView } from "./asking.js";
import { chunksView } from "./chunks.js";
import { get, state } from "./client.js";
import { companyView } from "./company.js";
import { announce, fill, h } from "./dom.js";
import { pagesView, pageView } from "./pages.js";
import { date, empty, failure, heading, load, number } from "./parts.js";
import { referenceView } from "./reference.js";
import { urlsView } from "./urls.js";
import { versionsView } from "./versions.js";

const VIEWS = new Map(Object.entries({
  ask: askView, search: searchView, company: companyView, pages: pagesView, page: pageView,
  chunks: chunksView, urls: urlsView, versions: versionsView, api: referenceView,
}));
const element = (id) => document.getElementById(id);
const main = element("main");
let timer;
let shownVersion;
let isLocked = false;

async function show() {
  const [path, query] = location.hash.slice(2).split(/\?(.*)/s);
  const name = VIEWS.has(path) ? path : "ask";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name === "page" ? "pages" : name}` ? "page" : null;
  }
  shownVersion = state.status.version;
  if (!isLocked) showStatus();
  fill(main);
  scrollTo(0, 0);
  await load(main, async () => {
    if (isLocked) return tokenForm();
    if (!shownVersion && name !== "urls" && name !== "api") return nothingPublished();
    return VIEWS.get(name)(Object.fromEntries(new URLSearchParams(query)));
  });
  document.title = [main.querySelector("h1")?.textContent, "kbcrawler"].filter(Boolean).join(" · ");
  const target = main.querySelector("[data-focus]");
  (target ?? main).focus({ preventScroll: true });
  if (target?.matches("article")) target.scrollIntoView();
  main.querySelector(".quoted")?.scrollIntoView({ block: "center" });
  state.quote = "";
}

const nothingPublished = () => [
  heading("Nothing is published yet"),
  empty("No crawl has finished in this folder",
    "This page fills in when one does. If one has failed, ", h("a", { href: "#/urls" }, "URLs"),
    " says why."),
];

function tokenForm() {
  const input = h("input", {
    type: "password", "aria-label": "Token", placeholder: "Token", required: "",
    autocomplete: "current-password", pattern: "[ -~]+", "data-focus": "",
  });
  function onsubmit(event) {
    event.preventDefault();
    sessionStorage.setItem("token", input.value.trim());
    start();
  }
  return [
    heading("This server needs its token",
      "It is the value of KB_SERVE_TOKEN, or the end of the link that kbcrawler serve printed."),
    h("form.field.large", { onsubmit }, input, h("button.primary", "Unlock")),
    sessionStorage.getItem("token") && failure(new Error("That token is not the right one.")),
  ];
}

function showStatus() {
  const { version, company, source, created, index } = state.status;
  fill(element("company"), company || "kbcrawler");
  fill(element("site"), source?.replace(/^https?:\/\/|\/$/g, ""));
  fill(element("version"), version && [h("b", `Version ${version}`), date(created)]);
  const news = shownVersion && version !== shownVersion && `Version ${version} is now published.`;
  const banner = element("banner");
  // Drawn only when it differs, so that its button keeps the focus.
  const content = JSON.stringify([news, index]);
  if (banner.dataset.shown === content) return;
  banner.dataset.shown = content;
  fill(banner,
    news && h("div.notice", h("span", news), h("button", { onclick: show }, "Show it")),
    index && !index.ready && indexing(index));
  if (news) announce(news);
}

function indexing({ done, total }) {
  const isCounting = done > 0 && done < total;
  const step = isCounting ? `${number(done)} of ${number(total)} passages.`
    : total ? "Preparing the search." : "Reading the pages.";
  return h("div.notice.indexing",
    h("span", h("b", "Building the search index. "), step, " You can browse meanwhile."),
    h("progress", { "aria-label": "Search index", ...(isCounting && { value: done, max: total }) }));
}

/** Keeps up with refreshes and rollbacks. Returns whether the server answered. */
async function watch() {
  try {
    state.status = await get("status");
    isLocked = false;
    showStatus();
    return true;
  } catch (error) {
    isLocked = error.status === 401;
    fill(element("banner"), !isLocked && failure(error)).dataset.shown = "";
    return isLocked;
  } finally {
    clearTimeout(timer);
    timer = setTimeout(tick, state.status.index?.ready === false ? 1000 : 4000);
  }
}

async function tick() {
  if (document.hidden || isLocked) return;
  await watch();
  if (isLocked || (!shownVersion && state.status.version)) show();
}

async function start() {
  const token = location.hash.match(/^#token=([\w-]+)$/)?.[1];
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", "#/ask");
  }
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
addEventListener("hashchange", () => (location.hash.startsWith("#token=") ? start() : show()));
document.addEventListener("visibilitychange", tick);
addEventListener("keydown", (event) => {
  const input = main.querySelector(".field input");
  if (event.key !== "/" || !input || event.target.matches("input, select")) return;
  event.preventDefault();
  input.select();
  input.focus();
});
start();
