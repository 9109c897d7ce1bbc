// Runs in each page before the page's own scripts. handlers/waiting.py asks it how things stand.
(() => {
  const LOADING = new RegExp(__LOADING__, "i");
  const CHROME = "nav, header, footer, aside, dialog, [role=dialog], [role=navigation]";
  const UNREAD = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE"]);
  const SPINNER = /spinner|skeleton|\bloader\b|\bloading\b/i;
  const { setTimeout: later, clearTimeout: cancel } = window;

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

  const sockets = [];
  window.WebSocket = new Proxy(WebSocket, {
    construct(target, values, kind) {
      const socket = Reflect.construct(target, values, kind);
      if (sockets.length < 20) sockets.push(socket);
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
      timer: timers.size ? Math.min(...timers.values()) / 1000 : null,
      sockets: sockets.map((socket) => socket.url),
      connecting: sockets.some((socket) => socket.readyState === 0),
    };
  }

  const frame = () => new Promise((done) => (requestAnimationFrame(() => later(done)), later(done, 200)));
  const reached = new WeakMap();

  // A screen at a time, in the window and in any large pane. False if nothing was left to see.
  async function scroll() {
    const panes = new Set([document.scrollingElement ?? document.documentElement]);
    walk(document.documentElement, true, (node) => {
      if (node.nodeType !== Node.ELEMENT_NODE) return undefined;
      const isLarge = node.clientHeight > 200 && node.clientWidth > innerWidth / 3;
      if (isLarge && node.scrollHeight > node.clientHeight + 20) {
        if (/auto|scroll/.test(getComputedStyle(node).overflowY)) panes.add(node);
      }
      return true;
    });
    let moved = false;
    for (const pane of panes) {
      const end = pane.scrollHeight - pane.clientHeight;
      const step = Math.max(Math.min(pane.clientHeight, innerHeight) * 0.95, end / 100);
      for (let top = reached.get(pane) ?? 0; top < end; ) {
        top = Math.min(top + step, end);
        pane.scrollTo({ top, behavior: "instant" });
        reached.set(pane, top);
        moved = true;
        await frame();
      }
    }
    return moved;
  }

  // One address for a route, without the heading that a link points to in it.
  const route = (href) => href.replace(window.$docsify ? /(#\/[^#?]*)\?id=.*/ : /(#!?\/[^#]*)#.*/, "$1");

  // The page as shown, with open shadow roots in place, copied where no script or load runs.
  function html(limit) {
    const inert = document.implementation.createHTMLDocument("");
    const holder = inert.createElement("div");
    walk(document.documentElement, holder, (node, parent) => {
      if (node.nodeType === Node.TEXT_NODE) return void parent.append(node.data);
      if (node.nodeType !== Node.ELEMENT_NODE) return undefined;
      // The page's own rules say which text is hidden. Those of a shadow root would leak out of it.
      if (node instanceof HTMLStyleElement && node.getRootNode() === document) {
        const style = parent.appendChild(inert.importNode(node, false));
        const rules = node.sheet && !node.sheet.disabled ? [...node.sheet.cssRules] : [];
        style.textContent = rules.map((rule) => rule.cssText).join("\n").replaceAll("</", "<\\/");
        return undefined;
      }
      if (UNREAD.has(node.tagName) && !/ld\+json|math\//.test(node.type ?? "")) return undefined;
      if (node instanceof HTMLSlotElement) return parent;
      const copy = parent.appendChild(inert.importNode(node, false));
      if (copy.matches("a[href]")) copy.setAttribute("href", route(copy.getAttribute("href")));
      return copy;
    });
    return `<!doctype html>${holder.innerHTML}`.slice(0, limit).toWellFormed();
  }

  Object.defineProperty(window, "__kbcrawler", { value: Object.freeze({ state, scroll, html }) });
})();
