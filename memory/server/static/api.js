// The token travels in a header that no other site can make the browser send. No cookie opens the API.

import { t } from "./words.js";

const TOKEN = "wellkept.token";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function present(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== "" && value != null));
}

export async function send(method, path, { query = {}, body, signal } = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(present(query))}`, {
    method,
    signal,
    headers: { Authorization: `Bearer ${localStorage.getItem(TOKEN)}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError(0, t("unreachable"));
  });
  if (response.ok) return response;
  if (response.status === 401) leave();
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  throw new ApiError(response.status, isJson ? (await response.json()).message : `HTTP ${response.status}`);
}

export async function call(method, path, options) {
  const response = await send(method, `v1/${path}`, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query, signal) => call("GET", path, { query, signal });
export const post = (path, body = {}, query = {}) => call("POST", path, { body, query });
export const recordPath = (id) => `records/${encodeURIComponent(id)}`;

export async function signOut() {
  await send("DELETE", "signin");
  leave();
}

function leave() {
  localStorage.removeItem(TOKEN);
  location.replace("signin");
}
