// The server's token: taken from the link or typed, and kept until the tab is closed.

import { h } from "./dom.js";
import { failure, heading, redraw } from "./parts.js";

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a % of the token's own
  }
}

/** Moves a token from the address to the tab's storage. Returns whether there was one. */
export function takeToken() {
  const [, written] = location.hash.match(/^#token=(.*)/s) ?? [];
  if (written == null) return false;
  history.replaceState(null, "", location.pathname + location.search);
  // A header can carry nothing else, and the server makes no other token.
  sessionStorage.setItem("token", decoded(written).replace(/[^ -~]/g, "?"));
  return true;
}

/** Gets the token from the user's other tabs on this server, and gives it to new ones. */
export function shareToken() {
  const channel = new BroadcastChannel("token");
  channel.onmessage = ({ data }) => {
    const own = sessionStorage.getItem("token");
    if (!data && own) channel.postMessage(own);
    if (!data || own) return;
    sessionStorage.setItem("token", data);
    redraw();
  };
  if (!sessionStorage.getItem("token")) channel.postMessage(null);
}

export function tokenForm() {
  const input = h("input", {
    type: "password", "aria-label": "Token", placeholder: "The link, or its token", required: "",
    autocomplete: "current-password", pattern: "[ -~]+", "data-focus": "",
  });
  function onsubmit(event) {
    event.preventDefault();
    sessionStorage.setItem("token", input.value.trim().replace(/^http\S+#token=/, ""));
    redraw();
  }
  return [
    heading("This is for the owner",
      "Open the link that was shown when the server started, or paste it here. The value of KB_SERVE_TOKEN works too."),
    h("form.field.large", { onsubmit }, input, h("button.primary", "Unlock")),
    sessionStorage.getItem("token") && failure(new Error("That token is not the right one.")),
  ];
}
