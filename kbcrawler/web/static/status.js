// Keeping up with the server: the published version, the index, and the notices about them.

import { get, state } from "./client.js";
import { announce, fill, h } from "./dom.js";
import { date, failure, number, redraw } from "./parts.js";

const element = (id) => document.getElementById(id);
let timer;

/** Fills an area only when `key` has changed, so that a button in it keeps the focus. */
function update(id, key, content) {
  if (element(id).dataset.shown === JSON.stringify(key)) return false;
  fill(element(id), content).dataset.shown = JSON.stringify(key);
  return true;
}

function indexing({ done, total }) {
  const isCounting = done > 0 && done < total;
  const step = isCounting ? `${number(done)} of ${number(total)} passages.`
    : total ? "Preparing the search." : "Reading the pages.";
  return h("div.notice.indexing",
    h("span", h("b", "Building the search index. "), step, " You can browse meanwhile."),
    h("progress", { "aria-label": "Search index", ...(isCounting && { value: done, max: total }) }));
}

export function showStatus() {
  const { version, company, source, created, index } = state.status;
  fill(element("company"), company || "kbcrawler");
  fill(element("site"), source?.replace(/^https?:\/\/|\/$/g, ""));
  fill(element("version"), version && [h("b", `Version ${version}`), date(created)]);
  update("banner", [index], index && !index.ready && indexing(index));
  const news = state.shown && version !== state.shown && (version < state.shown
    ? `A rollback has published version ${version} again.` : `Version ${version} is now published.`);
  const notice = news && h("div.toast", h("span", news), h("button", { onclick: redraw }, "Show it"));
  if (update("news", [news], notice) && news) announce(news);
}

/** Asks the server for its state, now and every few seconds. Returns whether it answered. */
export async function watch() {
  try {
    state.status = await get("status");
    state.isLocked = false;
    showStatus();
    return true;
  } catch (error) {
    state.isLocked = error.status === 401;
    update("banner", error.message, !state.isLocked && failure(error));
    return state.isLocked;
  } finally {
    clearTimeout(timer);
    timer = setTimeout(tick, state.status.index?.ready === false ? 1000 : 4000);
  }
}

async function tick() {
  if (document.hidden || state.isLocked) return;
  await watch();
  if (state.isLocked || (!state.shown && state.status.version)) redraw();
}

document.addEventListener("visibilitychange", tick);
