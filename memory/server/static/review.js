// The queue of conflicting pairs and unconfirmed records, workable from the keyboard.

import { get, present, recordPath } from "./api.js";
import { change } from "./changes.js";
import { fill, h, typing } from "./dom.js";
import { editor } from "./editor.js";
import { empty, filters, heading, input, latest, pager, spelledPlace, status } from "./parts.js";
import { link, note } from "./route.js";
import { source } from "./transcript.js";
import { day, t, term } from "./words.js";

const LIMIT = 20;
const MOVES = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

/** The choices for an item, by key: a label, and the changes to make in order. */
function choices({ record, older, newer }) {
  if (record) return { y: ["confirm", [["confirm", record]]], n: ["reject", [["reject", record]]] };
  const verify = newer.status === "verified" ? [] : [["confirm", newer]];
  return {
    1: ["keepOlder", [["reject", newer]]],
    2: ["keepNewer", verify.length ? verify : [["reject", older]]],
    ...(!verify.length && { b: ["keepBoth", [["confirm", newer]]] }),
  };
}

function claim(record, title) {
  const about = [h("span.owner", null, record.user), spelledPlace(record), day(record.valid_from), status(record)];
  return h(
    ".claim",
    null,
    h("small", null, title && h("b", null, title), about),
    h("a.text.lead", { href: link("memories", { record: record.id }) }, record.text),
  );
}

/** Why a record was held back, and the conversation that each record comes from. */
async function evidenceFor({ record, older, newer }) {
  const said = ({ sources }) => (sources.length ? source(sources.at(-1)) : null);
  if (!record) {
    const both = await Promise.all([older, newer].map(said));
    return both.some(Boolean) && h(".pair", null, both.map((each) => h("", null, each)));
  }
  const [[{ reason }], conversation] = await Promise.all([get(`${recordPath(record.id)}/history`), said(record)]);
  return [reason && h("p.why.text", null, t("heldBecause", { reason: term(reason) })), conversation];
}

export function review(root, wanted, left) {
  const fresh = latest();
  const list = h(".queue");
  let [items, total, offset, cursor, editing] = [[], 0, 0, 0, false];
  // Keys are handled one after another, so a quick second press acts on the next item and not on the same one.
  let pending = Promise.resolve();
  const queue = (work) => (pending = pending.then(work).catch(reportError));

  async function load() {
    const signal = fresh();
    const pairs = await get("conflicts", { ...wanted, offset, limit: LIMIT }, signal);
    const rest = { status: "unconfirmed", offset: Math.max(0, offset - pairs.total), limit: LIMIT };
    const singles = await get("records", { ...wanted, ...rest }, signal);
    items = [...pairs.items, ...singles.items.map((record) => ({ record }))].slice(0, LIMIT);
    total = pairs.total + singles.total;
    if (total && !items.length) return turn(Math.max(0, offset - LIMIT), LIMIT - 1);
    editing = false;
    fill(list, total ? items.map(card) : empty(t("review.empty")), pager({ total, offset, limit: LIMIT }, turn));
    if (total) point(Math.min(cursor, items.length - 1));
  }

  function turn(to, at = 0) {
    [offset, cursor] = [to, at];
    return load();
  }

  function card(item, index) {
    const key = (name, label) => {
      const onclick = () => queue(() => items[index] === item && press(name, index));
      return h("button", { type: "button", onclick }, h("kbd", null, name.toUpperCase()), t(label));
    };
    const pair = () => [
      h("p.muted", null, t("conflict"), " · ", term(item.reason)),
      h(".pair", null, claim(item.older, t("older")), claim(item.newer, t("newer"))),
    ];
    const keys = Object.entries(choices(item)).map(([name, [label]]) => key(name, label));
    return h(
      "article.card",
      { tabindex: -1, onclick: (event) => editing || event.target.closest("a, button") || point(index) },
      item.record ? claim(item.record) : pair(),
      h(".evidence"),
      h(".actions", null, keys, item.record && key("e", "edit")),
    );
  }

  async function point(index) {
    cursor = index;
    const cards = [...list.querySelectorAll("article")];
    cards.forEach((element, at) => element.classList.toggle("current", at === index));
    const element = cards[index];
    if (!document.activeElement.matches("input")) element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
    const evidence = element.querySelector(".evidence");
    if (!evidence || evidence.firstChild) return;
    fill(evidence, await evidenceFor(items[index]));
    if (cursor === index && element.isConnected) element.scrollIntoView({ block: "nearest" });
  }

  function move(step) {
    const to = cursor + step;
    if (to in items) return void point(to);
    if (to < 0 ? offset > 0 : offset + to < total) return turn(offset + step * LIMIT, to < 0 ? LIMIT - 1 : 0);
  }

  async function press(key, index) {
    const item = items[index];
    if (!item || left.aborted) return;
    if (key in MOVES) return move(MOVES[key]);
    cursor = index;
    if (key === "e" && item.record) {
      editing = true;
      return fill(list.children[index], editor(item.record, load));
    }
    const [, changes] = choices(item)[key] ?? [];
    if (!changes) return;
    for (const [name, record] of changes) await change(name, [record.id]);
    await load();
  }

  const shortcut = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    // A key that is held down moves, and never decides.
    if (typing(event) || editing || !(key in MOVES || ("yn12be".includes(key) && !event.repeat))) return;
    event.preventDefault();
    queue(() => editing || press(key, cursor));
  };
  document.addEventListener("keydown", shortcut, { signal: left });
  const narrow = (fields) => {
    note("review", (wanted = present(fields)));
    return turn(0);
  };
  fill(
    root,
    heading("review", h("p.muted.keys", null, h("kbd", null, "J"), h("kbd", null, "K"), t("review.move"))),
    filters(narrow, ["user", "project"].map((name) => input(name, wanted[name], { placeholder: t("any") }))),
    list,
  );
  return load();
}
