// Clicks tabs, accordions and "Load more", and builds one page from all that they show.
//
// The result is a copy of the page. What a click reveals is copied into it at once, so it does not
// matter that the page then unmounts it. A scope is a part of the live page with its place in the
// result: scope 0 is the whole page, and each opened panel is another.

const result = inert.createElement("div");
const scopes = [];
const controls = [];
const numbers = new WeakMap();
// The copies that a click put in the result. A later click never removes one.
const grafted = new WeakSet();
let lastClick = null;
let panes = 0;

const TAB_BARS =
  "[role=tablist], .tabs, [class*=-tabs], [class*=tab-], [class*=tabs-], [class*=tabs_]";
const TAB_PANELS = "[role=tabpanel], .tab-pane";
const COLLAPSED = "[aria-expanded=false], details:not([open]) > summary";
const ACCORDION_CLASS =
  /(accordion|faq|collaps)\w*[-_]+(head|title|question|trigger|toggle|button)/i;
const ANY_CONTROL = `${config.tabs}, ${config.buttons}, ${COLLAPSED}, [class*=accordion i], [class*=faq i], [class*=tab]`;
const MENUS =
  "nav, footer, aside, dialog, [role=dialog], [role=navigation], [role=menu], [role=banner], header:not(main *, article *, section *)";
// A label is a line at most, and its panel is at most so many levels above it in the tree.
const MAX_LABEL = 300;
const MAX_LEVELS = 8;

// From the first click on, the page can neither send anything nor leave. The relay refuses requests.
const isReadOnly = () => lastClick !== null;
for (const [owner, name] of [
  [WebSocket.prototype, "send"],
  [HTMLFormElement.prototype, "submit"],
  [HTMLFormElement.prototype, "requestSubmit"],
  [window, "open"],
]) {
  owner[name] = new Proxy(owner[name], {
    apply(target, self, values) {
      if (!isReadOnly()) return Reflect.apply(target, self, values);
      if (name !== "open")
        lastClick.refused = name === "send" ? "a WebSocket message" : "a form to be sent";
      return null;
    },
  });
}
addEventListener(
  "submit",
  (event) => {
    if (!isReadOnly()) return;
    lastClick.refused = "a form to be sent";
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);
window.navigation?.addEventListener("navigate", (event) => {
  if (isReadOnly() && !event.destination.sameDocument) event.preventDefault();
});

// Returns the texts that a node displays, less bare symbols such as an accordion's "+".
function linesOf(root) {
  const lines = [];
  walk(root, true, (node) => {
    if (node.nodeType === Node.TEXT_NODE && /[\p{L}\p{N}]/u.test(node.data))
      lines.push(squeeze(node.data));
    return isElement(node) && !UNREAD.has(node.tagName) && isDisplayed(node) ? true : undefined;
  });
  return lines;
}
const textOf = (node) => linesOf(node).join(" ");
const labelOf = (element) =>
  textOf(element) || element.value || element.getAttribute("aria-label") || "";
const pageAddress = () =>
  location.pathname + (/^#!?\//.test(location.hash) ? location.hash.split("?")[0] : "");

function panelOf(element) {
  const root = element.getRootNode();
  const ids = config.panelAttributes.map((name) => element.getAttribute(name)?.replace(/^#/, ""));
  const panel = ids.map((id) => id && root.getElementById?.(id)).find(Boolean);
  return panel && !panel.contains(element) ? panel : null;
}

function isFilled(panel) {
  const text = squeeze(panel.textContent);
  if (text) return !LOADING.test(text);
  return (
    Boolean(panel.querySelector?.("img, video, iframe, canvas, input")) &&
    !/spinner|skeleton/.test(panel.innerHTML)
  );
}

// Returns the bar that an element is a tab of, if it is one.
function tabBarOf(element) {
  const item = element.parentElement?.matches("li") ? element.parentElement : element;
  if (element.matches(config.tabs)) return element.closest("[role=tablist]") ?? item.parentElement;
  const bar = item.parentElement;
  const isNamed = /(^|\s|[-_])tab([-_]?(btn|button|link|item))?(\s|$)/i.test(
    element.getAttribute("class") ?? "",
  );
  const isButton = element.matches("button, a");
  if (
    !bar ||
    !(isButton
      ? isNamed || bar.matches(TAB_BARS)
      : isNamed && getComputedStyle(element).cursor === "pointer")
  )
    return null;
  const isBar =
    bar.children.length > 1 &&
    [...bar.children].filter((x) => x.tagName === item.tagName).length > 1;
  return isBar && !bar.matches(TAB_PANELS) && !/content|pane/i.test(bar.className) ? bar : null;
}

// Tells whether a collapsed control's panel is in the page already, so that a click adds nothing.
function hasPanel(element) {
  const panel = panelOf(element);
  if (panel) return isFilled(panel) && !(isShared(panel) && panel.checkVisibility());
  const hasWords = (node) =>
    node.nodeType !== Node.COMMENT_NODE &&
    !UNREAD.has(node.tagName) &&
    /[\p{L}\p{N}]/u.test(node.textContent);
  for (let node = element, up = 0; node.parentElement && up < 3; node = node.parentElement, up++) {
    const siblings = [...node.parentElement.childNodes].filter(hasWords);
    const next = siblings[siblings.indexOf(node) + 1];
    if (node.matches("summary")) return Boolean(next) && isFilled(next);
    if (next) {
      const isHidden =
        isElement(next) &&
        (!next.checkVisibility({ visibilityProperty: true }) || next.clientHeight < 2);
      return isHidden && isFilled(next);
    }
    if (siblings.length > 1) break; // it is the last item of its list
  }
  return false;
}

// Tells whether several controls show their content in this one panel.
function isShared(panel) {
  const owners = panel.getRootNode().querySelectorAll(`[aria-controls="${CSS.escape(panel.id)}"]`);
  return new Set([...owners].map(labelOf)).size > 1;
}

function kindOf(element, label) {
  if (tabBarOf(element)) return "tab";
  if (element.getAttribute("aria-expanded") === "true") return null;
  const isNamed =
    ACCORDION_CLASS.test(element.getAttribute("class") ?? "") &&
    !element.closest("summary, [aria-expanded]");
  if (
    element.matches(COLLAPSED) ||
    isNamed ||
    (element.matches("button, [role=button]") && /[?？]$/.test(label))
  ) {
    return hasPanel(element) ? null : "accordion";
  }
  return element.matches(config.buttons) ? "button" : null;
}

// Returns the innermost controls under the given nodes, in the order shown.
function findControls(nodes) {
  const found = [];
  for (const root of nodes.filter(isElement)) {
    // Most of a page holds no control, and a query finds that out faster than a walk.
    const holders = new Set([root]);
    for (let node of root.querySelectorAll(`:is(${ANY_CONTROL}):not(${config.excluded})`)) {
      for (; !holders.has(node); node = node.parentElement) holders.add(node);
    }
    walk(root, true, (node) => {
      if (!hasShadowRoots && !holders.has(node)) return undefined;
      if (!isElement(node) || node.matches(`head, svg, ${config.excluded}`) || allRows.has(node))
        return undefined;
      if (node.matches(MENUS) && !node.querySelector(config.tabs)) return undefined;
      if (!node.matches(ANY_CONTROL) || node.textContent.length > 4 * MAX_LABEL) return true;
      if (!node.checkVisibility({ visibilityProperty: true })) return true;
      const isWrapper = node.querySelector("button, a[href], [aria-expanded], [role=tab]");
      if (isWrapper && !node.matches(`${COLLAPSED}, [role=tab]`)) return true;
      const label = labelOf(node);
      const kind = label && label.length <= MAX_LABEL && kindOf(node, label);
      if (kind) found.push({ element: node, kind, label });
      return kind || node.matches("button") ? undefined : true;
    });
  }
  return found;
}

// Lists what could be clicked in a scope. Python decides by the labels, with its word lists.
function listControls(scope) {
  const found = findControls(scopes[scope].nodes);
  const bars = new Map();
  const seen = new Map();
  for (const control of found) {
    control.rank = seen.get(control.label) ?? 0;
    seen.set(control.label, control.rank + 1);
    if (control.kind !== "tab") continue;
    const bar = tabBarOf(control.element);
    if (!bars.has(bar)) bars.set(bar, { tabs: [], bar });
    (control.group = bars.get(bar)).tabs.push(control);
  }
  for (const group of bars.values()) {
    const isSelected = ({ element }) =>
      element.matches(
        "[aria-selected=true], [class*=active i]:not([class*=inactive i], [class*='active:']), .selected, .current, li.active > *",
      );
    group.selected = group.tabs.find(isSelected) ?? group.tabs[0];
    let panels = group.tabs.map((tab) => panelOf(tab.element));
    for (
      let node = group.bar, up = 0;
      node && up < 3 && !panels.some(Boolean);
      node = node.parentElement, up++
    ) {
      panels = [...node.querySelectorAll(TAB_PANELS)];
    }
    const filled = new Set(panels.filter((panel) => panel && isFilled(panel)));
    // Controls in a hidden panel can be clicked only once it is shown.
    const hidesControls = [...filled].some((panel) =>
      [...panel.querySelectorAll(COLLAPSED)].some((x) => !hasPanel(x)),
    );
    group.isRead = group.tabs.length < 2 || (filled.size >= group.tabs.length && !hidesControls);
  }
  // The selected tab comes last of its group, when a click on it changes the page again.
  const ordered = found.flatMap((control) => {
    const { group } = control;
    if (!group) return [control];
    return group.isRead || control !== group.tabs[0]
      ? []
      : [...group.tabs.filter((x) => x !== group.selected), group.selected];
  });
  return ordered.map((control) => {
    const { element, kind, label } = control;
    if (!numbers.has(element)) numbers.set(element, controls.length);
    const number = numbers.get(element);
    controls[number] = Object.assign(control, { scope, twin: copies.get(element) });
    return {
      number,
      kind,
      label,
      names: `${element.getAttribute("aria-label") ?? ""} ${element.title ?? ""}`,
      submits: Boolean(element.form) && /^(submit|reset|image)$/.test(element.type),
      isSelected: control.group?.selected === control,
    };
  });
}

// Returns a control's element. A page that redraws itself has a new one with the same label.
function elementOf(control) {
  if (control.element.isConnected) return control.element;
  const roots = scopes[control.scope].nodes.filter((node) => node.isConnected);
  const same = [];
  for (const root of roots.length ? roots : [document.body]) {
    walk(root, true, (node) => {
      if (!isElement(node)) return undefined;
      if (
        node.tagName !== control.element.tagName ||
        !node.matches(ANY_CONTROL) ||
        labelOf(node) !== control.label
      )
        return true;
      if (!node.querySelector(node.tagName) || node.matches("[role], [aria-expanded]"))
        return void same.push(node);
      return true;
    });
  }
  return same[control.rank] ?? null;
}

// Of several panes in one box, returns the one that is displayed.
function shownPane(node) {
  const shape = (x) => `${x.tagName}.${x.classList[0] ?? ""}`.replace(/active|hidden/, "");
  const shown = isElement(node) ? [...node.children].filter(isDisplayed) : [];
  const hasHiddenTwin =
    shown.length === 1 &&
    [...node.children].some((x) => x !== shown[0] && shape(x) === shape(shown[0]));
  return hasHiddenTwin ? shown[0] : node;
}

// Records the text beside an element and beside each of its ancestors, the nearest first.
function surroundings(element) {
  const levels = [];
  for (
    let branch = element, parent;
    levels.length < MAX_LEVELS && (parent = parentOf(branch));
    branch = parent
  ) {
    levels.push(level(parent, branch));
    if (parent === document.body || parent.matches("main")) break;
  }
  return levels;
}
function level(parent, branch) {
  const children = [...childrenOf(parent)];
  const siblings = children.flatMap((node, place) => {
    const isOther =
      node === branch || (isElement(node) && node.matches(`${MENUS}, [role=alert], [role=status]`));
    const lines = isOther ? [] : linesOf(node);
    if (!lines.length) return [];
    const pane = shownPane(node);
    return [
      {
        node,
        pane,
        twin: copies.get(pane),
        lines,
        text: lines.join(" "),
        follows: place > children.indexOf(branch),
      },
    ];
  });
  return { parent, branch, siblings };
}

// Clicks a control as a mouse would. Returns false if it is no longer on the page.
async function click(number) {
  const control = controls[number];
  const element = elementOf(control);
  if (!element || (control.kind !== "button" && !result.contains(control.twin))) return false;
  control.element = element;
  element.scrollIntoView({ block: "center", behavior: "instant" });
  const panel = panelOf(element);
  lastClick = {
    control,
    before: surroundings(element),
    address: pageAddress(),
    panelText: panel && textOf(panel),
  };
  lastClick.box = lastClick.before.slice(0, 3).at(-1).parent;
  lastClick.wasLoading = isLoading(lastClick.box);
  timers.clear();
  if (control.kind === "tab")
    [reached, allRows, replaced] = [new WeakMap(), new WeakMap(), new WeakMap()];
  const how = {
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    pointerType: "mouse",
    isPrimary: true,
    detail: 1,
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    element.dispatchEvent(new (type.startsWith("pointer") ? PointerEvent : MouseEvent)(type, how));
  }
  await frame();
  return true;
}

// Compares the page with what it was before the last click. `came` and `gone` are at one `depth`.
function difference(addsItems) {
  const { control, before } = lastClick;
  const element = elementOf(control);
  if (!element && !addsItems) return null;
  const after =
    element && !addsItems
      ? surroundings(element)
      : before[0].parent.isConnected || !element
        ? before.map(({ parent, branch }) => level(parent, branch))
        : surroundings(element);
  const changes = after.slice(0, before.length).map(({ parent, branch, siblings }, depth) => {
    const old = before[depth].siblings;
    const [was, is] = [old, siblings].map((side) => new Set(side.map((x) => x.text)));
    let came = siblings.filter((x) => !was.has(x.text) && x.text !== control.label);
    if (!parent.isConnected) came = [];
    // Another item that has closed has less text than it had, and is not this one's panel.
    if (control.kind === "accordion" && !addsItems)
      came = came.filter((x) => x.follows && !old.some((y) => y.text.startsWith(x.text)));
    if (control.kind === "tab")
      came = came.filter((x) => !control.group.tabs.some((tab) => tab.label === x.text));
    return { depth, branch, came, gone: old.filter((x) => !is.has(x.text)) };
  });
  const size = ({ came }) => came.reduce((sum, x) => sum + x.text.length, 0);
  // Beside "Load more" a counter may change too.
  const change = addsItems ? changes.sort((a, b) => size(b) - size(a))[0] : changes.find(size);
  const panel = addsItems ? null : panelOf(element);
  if (panel && isDisplayed(panel)) {
    const isStale =
      textOf(panel) === lastClick.panelText && (control.kind === "accordion" || lastClick.refused);
    return {
      gone: [],
      ...change,
      panel,
      nodes: isStale ? [] : [panel],
      isSame: textOf(panel) === lastClick.panelText,
    };
  }
  return (
    change && {
      ...change,
      nodes: change.came.map((x) => (control.kind === "tab" ? x.pane : x.node)),
    }
  );
}

// Describes what the last click has shown so far.
function clickState(addsItems) {
  const { nodes = [], gone = [], isSame = false } = difference(addsItems) ?? {};
  const old = new Set(gone.flatMap((x) => x.lines));
  const lines = nodes.flatMap(linesOf).filter((line) => !LOADING.test(line));
  const isReplaced = !addsItems || replacesItems(nodes, gone);
  const element = elementOf(lastClick.control);
  // A spinner has no text, so it is not among the nodes that came.
  const isPending =
    (addsItems || !lines.length) && !lastClick.wasLoading && isLoading(lastClick.box);
  const added = addsItems ? lines.filter((line) => !old.has(line)) : lines;
  // A counter such as "Page 2" may go up although no item came.
  const isCounter = (line) =>
    [...old].some((x) => !lines.includes(x) && x.replace(/\d+/g, "") === line.replace(/\d+/g, ""));
  return {
    text: addsItems && added.length === 1 && isCounter(added[0]) ? "" : added.join(" "),
    isSame,
    loading:
      isPending || nodes.some(isLoading) || (addsItems && Boolean(element?.matches(":disabled"))),
    timer: nextTimer(),
    refused: lastClick.refused ?? null,
    hasLeft: pageAddress() !== lastClick.address && !element && isReplaced,
  };
}

// Tells whether "Load more" took the earlier items away, and did not add to them.
function replacesItems(nodes, gone) {
  const now = nodes.flatMap(linesOf);
  const kept = new Set(now);
  // A teaser that ends in an ellipsis lives on in the full text.
  const isKept = (line) =>
    kept.has(line) ||
    (/(…|\.\.\.)$/.test(line) && now.some((x) => x.startsWith(line.slice(0, -4))));
  const old = gone.flatMap((x) => x.lines).filter((line) => !LOADING.test(line));
  const lost = old.filter((line) => !isKept(line));
  return lost.length > 1 && lost.length > old.length / 4;
}

// Copies a scope into the result again, as it is now.
function save(number) {
  const scope = (scopes[number] ??= {
    nodes: [document.documentElement],
    copies: [result.appendChild(inert.createTextNode(""))],
  });
  const fresh = scope.nodes.filter((node) => node.isConnected).flatMap(copy);
  if (!fresh.length) return;
  for (const twin of number ? fresh : []) {
    grafted.add(twin);
    if (!isElement(twin)) continue;
    // It may have been copied in the middle of its opening animation.
    for (const name of ["style", "hidden", "aria-hidden"]) twin.removeAttribute(name);
    twin.setAttribute("data-state", "open");
    if (scope.isTab) unmarkPanel(twin);
  }
  scope.copies[0].before(...fresh);
  for (const old of scope.copies) old.remove();
  scope.copies = fresh;
}

// Its wrapper is the tab's panel now.
function unmarkPanel(twin) {
  if (!twin.matches?.(TAB_PANELS)) return;
  twin.removeAttribute("role");
  twin.classList.remove("tab-pane");
}

// Keeps the items that the last click added to a scope.
function keepItems(number) {
  const { nodes, gone } = difference(true);
  if (replacesItems(nodes, gone)) {
    const earlier = gone.flatMap((x) => [...(replaced.get(x.node) ?? []), copies.get(x.node)]);
    replaced.set(nodes[0], earlier.filter(Boolean));
  }
  const scope = scopes[number];
  const parent = parentOf(nodes[0]);
  if (number && !scope.nodes.some((node) => node.contains(parent))) {
    scope.nodes = [...childrenOf(parent)].filter(
      (node) => scope.nodes.includes(node) || nodes.includes(node),
    );
  }
  save(number);
}

// Keeps the panel that the last click opened, under its control's label. Returns its scope.
function keepPanel() {
  const { control } = lastClick;
  const { nodes, gone, depth, panel } = difference(false);
  const place = inert.createTextNode("");
  const isOriginal = (twin) => twin && result.contains(twin) && !grafted.has(twin);
  const stale = nodes.map((node) => copies.get(node)).filter(isOriginal);
  let branch = control.twin;
  for (let up = 0; up < depth && branch.parentElement; up++) branch = branch.parentElement;
  if (control.kind === "tab") {
    const { group } = control;
    if (!group.box) {
      // The first change also shows which part was the selected tab's panel.
      const named = copies.get(panelOf(group.selected.element) ?? result);
      const first = (named ? [named] : gone.map((x) => x.twin)).filter(isOriginal);
      group.box = inert.createElement("div");
      if (first[0] ?? stale[0]) (first[0] ?? stale[0]).before(group.box);
      else branch.after(group.box);
      for (const tab of group.tabs) tab.pane = group.box.appendChild(inert.createElement("div"));
      for (const twin of first)
        (grafted.add(twin), unmarkPanel(twin), labelPane(group.selected).append(twin));
    }
    for (const twin of stale.filter(isOriginal)) twin.remove();
    labelPane(control).replaceChildren(place);
  } else {
    const heading = control.twin.closest("h1, h2, h3, h4, h5, h6, dt") ?? control.twin;
    if (stale.length && !(panel && isShared(panel))) stale[0].before(place);
    else (panel ? heading : branch).after(place);
    for (const twin of stale) twin.remove();
    control.twin.setAttribute("aria-expanded", "true");
  }
  const number = scopes.push({ nodes, copies: [place], isTab: control.kind === "tab" }) - 1;
  save(number);
  return number;
}

// Ties a tab to its pane in the result with ARIA's attributes, by which extraction labels it.
function labelPane({ twin, pane }) {
  pane.id ||= `kb-tab-${++panes}`;
  pane.setAttribute("role", "tabpanel");
  twin.setAttribute("role", "tab");
  twin.setAttribute("aria-controls", pane.id);
  return pane;
}

const html = (limit) => `<!doctype html>${result.innerHTML}`.slice(0, limit).toWellFormed();

// Copies the page, and returns its HTML and its controls.
function read(limit) {
  save(0);
  return [html(limit), listControls(0)];
}

const api = {
  state,
  scroll,
  findVirtualLists,
  nextScreen,
  read,
  listControls,
  click,
  clickState,
  keepItems,
  keepPanel,
  save,
  html,
};
Object.defineProperty(window, "__kbcrawler", { value: Object.freeze(api) });
