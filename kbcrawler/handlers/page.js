// Reports a page's state, scrolls it and copies its HTML. handlers/page_reader.py joins this file and
// clicks.js into one function of `config`, which runs before the page's own scripts.
const LOADING = new RegExp(config.loading, "i");
const CHROME = "nav, header, footer, aside, dialog, [role=dialog], [role=navigation]";
const UNREAD = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE"]);
const SPINNER = /spinner|skeleton|\bloader\b|\bloading\b/i;
const { setTimeout: later, clearTimeout: cancel } = window;

// kbcrawler's own chat widget does not start if its name is taken, so it is never read or clicked.
customElements.define("kbcrawler-chat", class extends HTMLElement {});

// A timer may be all that stands between the page and its content. One that a timer has set,
// and that one's in turn, is an animation.
const timers = new Map();
let nesting = 0;
window.setTimeout = (action, delay, ...rest) => {
  if (typeof action !== "function" || nesting >= 2 || !(delay > 20)) {
    return later(action, delay, ...rest);
  }
  const level = nesting + 1;
  const id = later(() => {
    timers.delete(id);
    nesting = level;
    try {
      action.apply(window, rest);
    } finally {
      nesting = 0;
    }
  }, delay);
  timers.set(id, Number(delay));
  return id;
};
window.clearTimeout = (id) => (timers.delete(id), cancel(id));
const nextTimer = () => (timers.size ? Math.min(...timers.values()) / 1000 : null);

const MAX_SOCKETS = 20;
const sockets = [];
window.WebSocket = new Proxy(WebSocket, {
  construct(target, values, kind) {
    const socket = Reflect.construct(target, values, kind);
    if (sockets.length < MAX_SOCKETS) sockets.push(socket);
    return socket;
  },
});

function childrenOf(node) {
  if (node.shadowRoot) return node.shadowRoot.childNodes;
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length ? assigned : node.childNodes;
}

// Calls visit(node, what its parent's visit returned) in the order shown. Undefined prunes.
function walk(root, first, visit) {
  const stack = [[root, first]];
  while (stack.length) {
    const [node, above] = stack.pop();
    const own = visit(node, above);
    if (own === undefined) continue;
    const children = childrenOf(node);
    for (let i = children.length - 1; i >= 0; i--) stack.push([children[i], own]);
  }
}

// A placeholder further down is waiting to be scrolled to.
function isShown(element) {
  const { top, bottom, width } = element.getBoundingClientRect();
  const isInView = top < innerHeight && bottom > 0 && width > 0;
  return isInView && element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}
const isSpinner = (element) =>
  element.getAttribute("aria-busy") === "true" ||
  (SPINNER.test(element.getAttribute("class") ?? "") && !element.textContent.trim());

function state() {
  // `letters` leaves digits out, so that a clock or a counter does not look like progress.
  const found = { letters: 0, content: 0, loading: false };
  walk(document.documentElement ?? document, true, (node, isContent) => {
    if (node.nodeType === Node.TEXT_NODE) {
      const letters = node.data.replace(/[\s\d]+/g, "").length;
      found.letters += letters;
      if (isContent && letters < 60 && LOADING.test(node.data.trim())) {
        found.loading ||= Boolean(node.parentElement && isShown(node.parentElement));
      } else if (isContent) {
        found.content += letters;
      }
      return undefined;
    }
    if (node.nodeType !== Node.ELEMENT_NODE || UNREAD.has(node.tagName)) return undefined;
    if (isContent && isSpinner(node) && isShown(node)) found.loading = true;
    return isContent && !node.matches(`head, h1, ${CHROME}`);
  });
  return {
    ...found,
    parsed: document.readyState !== "loading",
    timer: nextTimer(),
    sockets: sockets.map((socket) => socket.url),
    connecting: sockets.some((socket) => socket.readyState === 0),
  };
}

const frame = () =>
  new Promise((done) => (requestAnimationFrame(() => later(done)), later(done, 200)));
const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
const squeeze = (text) => text.replace(/\s+/g, " ").trim();
const withText = (element) => [...element.children].filter((child) => child.textContent.trim());
const windowPane = () => document.scrollingElement ?? document.documentElement;
const canScroll = (element) =>
  element.scrollHeight > element.clientHeight + 20 &&
  /auto|scroll/.test(getComputedStyle(element).overflowY);

// Tells whether a pane's text ends well above its end, as in a list that draws only some rows.
function endsEarly(pane) {
  let last = pane;
  for (let inner; (inner = withText(last).at(-1));) last = inner;
  const bottom = last.getBoundingClientRect().bottom - pane.getBoundingClientRect().top;
  return last !== pane && pane.scrollHeight - pane.scrollTop - bottom > pane.clientHeight / 2;
}

// For each element, the children in which scrolling removed or replaced text.
const redrawn = new Map();
// A row's text lies at most so deep in it, and a list redraws at least so many rows.
const ROW_DEPTH = 8;
const MIN_ROWS = 3;
const redraws = new MutationObserver((records) => {
  const note = (parent, child) =>
    redrawn.set(parent, (redrawn.get(parent) ?? new Set()).add(child));
  for (const { type, target, removedNodes } of records) {
    const lost = [...removedNodes].filter((node) => node.textContent.trim());
    if (type === "childList" && !lost.length) continue;
    for (const node of lost.filter(isElement)) {
      for (const row of lost.length > 1 ? [node] : [node, ...withText(listIn(node))])
        note(target, row);
    }
    for (let node = target, up = 0; node.parentElement && up < ROW_DEPTH; up++) {
      note(node.parentElement, node);
      node = node.parentElement;
    }
  }
});

// How far each pane has been scrolled.
let reached = new WeakMap();

// Scrolls the window and its panes to their ends. Returns false if nothing was left to see.
async function scroll() {
  const panes = new Set([windowPane()]);
  walk(document.documentElement, true, (node) => {
    if (!isElement(node)) return undefined;
    if (node.clientHeight >= 100 && (reached.has(node) || canScroll(node))) {
      const isLarge = node.clientHeight > 200 && node.clientWidth > innerWidth / 3;
      if (isLarge || reached.has(node) || (!node.closest(CHROME) && endsEarly(node)))
        panes.add(node);
    }
    return true;
  });
  let moved = false;
  for (const pane of panes) {
    const end = pane.scrollHeight - pane.clientHeight;
    const step = Math.max(Math.min(pane.clientHeight, innerHeight) * 0.95, end / 100);
    for (let top = reached.get(pane) ?? 0; top < end;) {
      redraws.observe(pane, { subtree: true, childList: true, characterData: true });
      top = Math.min(top + step, end);
      pane.scrollTo({ top, behavior: "instant" });
      reached.set(pane, top);
      moved = true;
      await frame();
    }
  }
  return moved;
}

// Returns the element whose children are the rows, below any wrappers.
function listIn(element) {
  for (;;) {
    const inner = element.tBodies?.length ? [element.tBodies[0]] : withText(element);
    if (inner.length !== 1 || !inner[0].children.length) return element;
    [element] = inner;
  }
}

// The lists that are still to be collected, and copies of all rows of those that have been.
let lists = [];
let allRows = new WeakMap();

// Finds the lists that may recycle their rows, and returns their number.
function findVirtualLists() {
  redraws.disconnect();
  const found = [...redrawn.keys()].filter((x) => x.isConnected && redrawn.get(x).size >= MIN_ROWS);
  redrawn.clear();
  lists = found
    .filter((x) => !x.closest(CHROME) && !found.some((other) => other !== x && other.contains(x)))
    .map((element) => {
      let pane = element;
      while (pane && !canScroll(pane)) pane = parentOf(pane);
      return { element, pane: pane ?? windowPane(), rows: [], isStarted: false };
    });
  return lists.length;
}

// Adds the rows in view to a list. A row is known by its place, since two may have one text.
function collectRows({ element, pane, rows }, height) {
  const viewTop = pane === windowPane() ? 0 : pane.getBoundingClientRect().top;
  const inView = withText(listIn(element)).flatMap((node) => {
    const box = node.getBoundingClientRect();
    if (!box.height || box.bottom <= viewTop || box.top >= viewTop + height) return [];
    const [top, text] = [box.top - viewTop + pane.scrollTop, squeeze(node.textContent)];
    const isPinned = /sticky|fixed/.test(getComputedStyle(node).position);
    if (isPinned && rows.some((row) => row.text === text)) return [];
    return [{ node, text, top, left: box.left, height: box.height, isPinned }];
  });
  // A list that measures its rows as it draws them moves those that it had only estimated.
  const recent = rows.filter(
    (row) => !row.isPinned && row.top + row.height > pane.scrollTop - height,
  );
  const moves = inView.flatMap((now) =>
    recent.filter((x) => x.text === now.text).map((x) => now.top - x.top),
  );
  const [shift = 0] = moves
    .filter((by) => Math.abs(by) < height)
    .sort((a, b) => Math.abs(a) - Math.abs(b));
  if (shift) for (const row of rows) row.top += shift;
  for (const { node, ...now } of inView) {
    const isHere = (row) =>
      Math.abs(row.left - now.left) < 2 &&
      Math.abs(row.top - now.top) < Math.min(row.height, now.height) / 2;
    const known = now.isPinned ? undefined : recent.find(isHere);
    if (known?.text === now.text) continue;
    now.copy = copy(node)[0];
    now.copy?.removeAttribute("style");
    if (known) Object.assign(known, now);
    else if (now.copy) rows.push(now);
  }
}

// Collects one screen of the first unfinished list and scrolls on. With `stop`, keeps what it has.
async function nextScreen(stop) {
  const [list] = lists;
  const { element, pane, rows } = list;
  const height = Math.min(pane.clientHeight, innerHeight);
  const from = pane.scrollTop;
  if (list.isStarted) collectRows(list, height);
  // Screens overlap, so that a move of the rows can be seen.
  pane.scrollTo({ top: list.isStarted ? from + 0.75 * height : 0, behavior: "instant" });
  const isDone = list.isStarted && pane.scrollTop <= from;
  let hasClosedRows = false;
  if (isDone || stop) {
    const live = withText(listIn(element));
    const texts = new Set(live.map((node) => squeeze(node.textContent)));
    if (rows.length > live.length && rows.some((row) => !texts.has(row.text))) {
      rows.sort((a, b) => Math.round(a.top - b.top) || a.left - b.left);
      allRows.set(
        listIn(element),
        rows.map((row) => row.copy),
      );
      hasClosedRows = rows.some((row) =>
        row.copy.querySelector("[aria-expanded=false]:not([aria-haspopup])"),
      );
    }
    lists.shift();
    return { lists: lists.length, rows: 0, isDrawn: true, hasClosedRows };
  }
  list.isStarted = true;
  const before = element.textContent;
  await frame();
  if (element.textContent === before) await frame();
  const isDrawn = element.textContent !== before && !isLoading(element);
  return { lists: lists.length, rows: rows.length, isDrawn, hasClosedRows };
}

// Tells whether a node shows a spinner or a loading message.
function isLoading(root) {
  let found = false;
  walk(root, true, (node) => {
    if (!isElement(node)) return void (found ||= LOADING.test(squeeze(node.textContent)));
    if (found || UNREAD.has(node.tagName) || !isDisplayed(node)) return undefined;
    found = isSpinner(node) || node.matches("[role=progressbar]:not([aria-valuenow])");
    return true;
  });
  return found;
}
const isDisplayed = (element) =>
  element.checkVisibility() || getComputedStyle(element).display === "contents";

// One address for a route, without the heading that a link points to in it.
const route = (href) =>
  href.replace(window.$docsify ? /(#\/[^#?]*)\?id=.*/ : /(#!?\/[^#]*)#.*/, "$1");

// Copies live in a document where no script or load runs.
const inert = document.implementation.createHTMLDocument("");
// Each node's latest copy, and the copies of what "Load more" replaced with that node.
const copies = new WeakMap();
let replaced = new WeakMap();
let hasShadowRoots = false;
// A longer hidden text may be for another screen size, which only the style sheet can tell.
const MAX_BADGE = 60;

// Writes into inline styles what any style sheet does to a text: hide a badge or strike a price.
function copyStyle(text) {
  const add = (element, style) => {
    const twin = copies.get(element);
    const own = twin?.getAttribute("style") ?? "";
    if (!own.includes(style)) twin?.setAttribute("style", own ? `${own};${style}` : style);
  };
  let element = text.parentElement;
  if (!element || text.length > 4 * MAX_BADGE || !text.data.trim()) return;
  if (!element.checkVisibility()) {
    while (element.parentElement && !element.parentElement.checkVisibility())
      element = element.parentElement;
    if (
      element.childElementCount > 5 ||
      element.closest(`head, a, ${CHROME}`) ||
      element.querySelector("a")
    )
      return;
    const isBadge = squeeze(element.textContent).length <= MAX_BADGE;
    if (isBadge && getComputedStyle(element).display === "none") add(element, "display:none");
  } else if (text.length <= MAX_BADGE && /\d/.test(text.data)) {
    for (let up = 0; element && up < 3; up++, element = element.parentElement) {
      if (getComputedStyle(element).textDecorationLine.includes("line-through")) {
        if (!element.matches("s, del, strike")) add(element, "text-decoration:line-through");
      }
    }
  }
}

// Copies a node as shown, with open shadow roots and collected rows in place. Returns a list.
function copy(root) {
  const holder = inert.createElement("div");
  walk(root, holder, (node, parent) => {
    for (const earlier of replaced.get(node) ?? []) parent.append(earlier.cloneNode(true));
    if (node.nodeType === Node.TEXT_NODE) {
      copies.set(node, parent.appendChild(inert.createTextNode(node.data)));
      return void copyStyle(node);
    }
    if (!isElement(node)) return undefined;
    // The page's own rules say which text is hidden. Those of a shadow root would leak out of it.
    if (node instanceof HTMLStyleElement && node.getRootNode() === document) {
      const style = parent.appendChild(inert.importNode(node, false));
      const rules = node.sheet && !node.sheet.disabled ? [...node.sheet.cssRules] : [];
      style.textContent = rules
        .map((rule) => rule.cssText)
        .join("\n")
        .replaceAll("</", "<\\/");
      return undefined;
    }
    if (UNREAD.has(node.tagName) && !/ld\+json|math\//.test(node.type ?? "")) return undefined;
    if (node instanceof HTMLSlotElement) return parent;
    const twin = parent.appendChild(inert.importNode(node, false));
    copies.set(node, twin);
    hasShadowRoots ||= Boolean(node.shadowRoot);
    if (twin.matches("a[href]")) twin.setAttribute("href", route(twin.getAttribute("href")));
    if (!allRows.has(node)) return twin;
    twin.removeAttribute("style"); // it is shifted to the last rows, which would look off screen
    for (const row of allRows.get(node)) twin.append(row.cloneNode(true));
    return undefined;
  });
  return [...holder.childNodes];
}
