// Calls to the server. Every path is relative, since a site may be served under a prefix.

import { query } from "./address.js";

// `status` is the server's last word, and `shown` the version that the view was drawn from.
export const state = { status: {}, shown: null, isLocked: false };

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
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
