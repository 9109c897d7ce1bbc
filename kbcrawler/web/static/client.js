// Calls to the server, the addresses of views, and what is known of the knowledge base.

// `quote` is the text of the citation that was last followed to its page.
export const state = { status: {}, quote: "" };

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  let response;
  try {
    response = await fetch(path, { ...options, headers });
  } catch {
    throw new Refused("The server does not answer. Is kbcrawler serve still running?", 0);
  }
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({}));
  throw new Refused(body.detail ?? `The server failed (${response.status}).`, response.status);
}

export const get = (name, parameters = {}) => call(`api/${name}${query(parameters)}`);
export const description = () => call("openapi.json");
export const post = (name, body) =>
  call(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Repeats a request for as long as the index is being built and `wanted()` holds. */
export async function patiently(request, wanted, onWait) {
  do {
    try {
      return await request();
    } catch (error) {
      if (error.status !== 503) throw error;
      onWait();
      await new Promise((resume) => setTimeout(resume, 500));
    }
  } while (wanted());
  return null;
}

export const route = (view, parameters = {}) => `#/${view}${query(parameters)}`;

/** Puts a view's state in the address without drawing it again. */
export function remember(view, parameters) {
  history.replaceState(null, "", route(view, parameters));
}
