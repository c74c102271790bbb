// The navigation, and which view is on screen.

import { get, signOut } from "./api.js";
import { fill, h } from "./dom.js";
import { memories } from "./memories.js";
import { button, empty, toast } from "./parts.js";
import { playground } from "./playground.js";
import { review } from "./review.js";
import { current, link } from "./route.js";
import { sessions } from "./sessions.js";
import { store } from "./store.js";
import { number, switchLanguage, t } from "./words.js";

// Each takes its element, the address's parameters, and a signal that is aborted when the admin leaves it.
const VIEWS = new Map(Object.entries({ memories, review, playground, sessions, store }));

const waiting = h("span.count");
const links = new Map([...VIEWS.keys()].map((name) => [name, h("a", { href: link(name) }, t(name))]));
let visit;

function report(error) {
  if (error?.name !== "AbortError") toast(error?.message ?? String(error), true);
}

async function countWaiting() {
  const pages = await Promise.all([get("conflicts", { limit: 1 }), get("records", { status: "unconfirmed", limit: 1 })]);
  const total = pages[0].total + pages[1].total;
  fill(waiting, total > 0 && number(total));
}

async function show() {
  const { view, parameters } = current();
  const name = VIEWS.has(view) ? view : "memories";
  visit?.abort();
  visit = new AbortController();
  for (const [each, element] of links) element.ariaCurrent = each === name ? "page" : null;
  document.title = `${t(name)} · wellkept`;
  const root = h("");
  fill(document.querySelector("main"), root);
  try {
    await VIEWS.get(name)(root, parameters, visit.signal);
  } catch (error) {
    if (error.name !== "AbortError") root.append(empty(error.message));
    return;
  }
  await countWaiting();
}

links.get("review").append(waiting);
fill(
  document.querySelector("nav"),
  h(".brand", null, h("img", { src: "static/icon.svg", alt: "" }), "wellkept"),
  [...links.values()],
  h(".foot", null, button(t("otherLanguage"), switchLanguage, ".quiet"), button(t("signOut"), signOut, ".quiet")),
);
addEventListener("unhandledrejection", (event) => report(event.reason));
addEventListener("error", (event) => report(event.error));
addEventListener("hashchange", show);
document.addEventListener("changed", countWaiting);
show();
