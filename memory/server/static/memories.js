// Find records, open one, and act on many.

import { get } from "./api.js";
import { change, NAMES } from "./changes.js";
import { fill, h, typing } from "./dom.js";
import { button, empty, filters, heading, input, latest, pager, pin, place, select, status } from "./parts.js";
import { exportUser, forgetUser } from "./people.js";
import { recordPanel } from "./record.js";
import { link, note } from "./route.js";
import { day, t } from "./words.js";

const LIMIT = 50;
const STATUSES = ["verified", "unconfirmed", "superseded", "rejected", "expired"];

export function memories(root, { record: opened, offset = 0, ...wanted }, left) {
  const selected = new Set();
  const fresh = latest();
  const [person, bulk, list] = [h(".actions"), h(".bulk"), h("")];
  const panel = h("aside", { "aria-label": t("memory"), tabindex: -1 });
  const remember = () => left.aborted || note("memories", { ...wanted, offset: offset || null, record: opened });
  let page;

  async function load() {
    list.ariaBusy = true;
    page = await get("records", { ...wanted, offset, limit: LIMIT }, fresh());
    // The last records of the last page were just removed.
    if (page.total && !page.items.length) return turn(Math.floor((page.total - 1) / LIMIT) * LIMIT);
    remember();
    draw();
  }

  function turn(to) {
    offset = to;
    root.scrollIntoView();
    return load();
  }

  function draw() {
    const { user } = wanted;
    fill(
      person,
      user && button(t("exportUser", { user }), () => exportUser(user)),
      user && button(t("forgetUser", { user }), () => forgetUser(user).then(() => refresh(true)), ".danger"),
    );
    const all = h("input", { type: "checkbox", "aria-label": t("selectAll"), onchange: () => choose(page.items, all) });
    const titles = ["memory", "user", "scope", "status", "date"].map((name) => h(`th.${name}`, null, t(name)));
    const head = h("thead", null, h("tr", null, h("th.check", null, all), titles));
    const none = empty(t(Object.values(wanted).some(Boolean) ? "noMatch" : "noMemories"));
    fill(list, page.total ? h("table", null, head, h("tbody", null, page.items.map(row))) : none, pager(page, turn));
    list.ariaBusy = false;
    mark();
  }

  function row(record) {
    const box = h("input", { type: "checkbox", "aria-label": t("select"), onchange: () => choose([record], box) });
    const onclick = (event) => {
      if (event.target.closest(".check") || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      return open(record.id);
    };
    const text = h("a.text.clamp", { href: link("memories", { record: record.id }) }, record.text.slice(0, 400));
    return h(
      "tr",
      { onclick },
      h("td.check", null, box),
      h("td.memory", null, pin(record), text),
      h("td.user", null, record.user),
      h("td.scope", null, place(record)),
      h("td.status", null, status(record)),
      h("td.date", null, day(record.valid_from)),
    );
  }

  function choose(records, box) {
    for (const { id } of records) box.checked ? selected.add(id) : selected.delete(id);
    mark();
  }

  function mark() {
    list.querySelectorAll("tbody tr").forEach((element, index) => {
      element.querySelector("input").checked = selected.has(page.items[index].id);
      element.classList.toggle("current", page.items[index].id === opened);
    });
    const all = list.querySelector("thead input");
    if (all) all.checked = page.items.every(({ id }) => selected.has(id));
    const actions = NAMES.map((name) => button(t(name), () => act(name), name === "delete" ? ".danger" : ""));
    const clear = button(t("clear"), () => mark(selected.clear()), ".quiet");
    fill(bulk, selected.size > 0 && [h("b", null, t("selected", { n: selected.size })), actions, clear]);
  }

  async function act(name) {
    const ids = [...selected];
    const failed = new Set(await change(name, ids));
    for (const id of ids) if (!failed.has(id)) selected.delete(id);
    await refresh(name === "delete" && ids.includes(opened) && !failed.has(opened));
  }

  const refresh = (close) => Promise.all([load(), open(close ? null : opened)]);

  async function open(id) {
    opened = id;
    remember();
    mark();
    const content = id && (await recordPanel(id, { changed: refresh, close: () => open(null) }));
    if (opened !== id) return;
    fill(panel, content);
    if (id) panel.focus({ preventScroll: true });
  }

  const search = filters(
    (fields) => {
      wanted = fields;
      selected.clear();
      return turn(0);
    },
    input("query", wanted.query, { type: "search", placeholder: t("query.hint") }),
    ["user", "project", "session"].map((name) => input(name, wanted[name], { placeholder: t("any") })),
    select("scope", ["user", "project", "session"], wanted.scope),
    select("status", STATUSES, wanted.status),
  );
  const shortcut = (event) => {
    if (typing(event)) return;
    if (event.key === "Escape") open(null);
    if (event.key !== "/") return;
    event.preventDefault();
    search.elements.query.focus();
  };
  document.addEventListener("keydown", shortcut, { signal: left });
  fill(root, heading("memories", person), search, h(".split", null, h("", null, list, bulk), panel));
  return refresh(false);
}
