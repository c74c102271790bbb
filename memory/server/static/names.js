// Suggestions for the user and project fields, from the newest records and sessions.

import { get } from "./api.js";
import { fill, h } from "./dom.js";

const FRESH_MILLISECONDS = 60000;

const lists = { user: h("datalist", { id: "names-user" }), project: h("datalist", { id: "names-project" }) };
let fetched = -Infinity;

async function refresh() {
  if (Date.now() - fetched < FRESH_MILLISECONDS) return;
  fetched = Date.now();
  const pages = await Promise.all(["records", "sessions"].map((path) => get(path, { limit: 200 })));
  for (const [field, list] of Object.entries(lists)) {
    const names = new Set(pages.flatMap((page) => page.items.map((item) => item[field])).filter(Boolean));
    fill(list, [...names].sort().map((value) => h("option", { value })));
  }
}

/** The attributes that give a field of this name its suggestions, if it has any. */
export const suggested = (name) => name in lists && { list: lists[name].id, onfocus: refresh };

document.body.append(...Object.values(lists));
