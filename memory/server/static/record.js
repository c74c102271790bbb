// One record in full: its fields, its sources in their conversations, and its history.

import { get, recordPath } from "./api.js";
import { change } from "./changes.js";
import { fill, h } from "./dom.js";
import { editor } from "./editor.js";
import { button, empty, facts, pin, place, status } from "./parts.js";
import { link } from "./route.js";
import { source } from "./transcript.js";
import { t, term, time } from "./words.js";

const SOURCES_AT_ONCE = 3;

function revision(entry, before) {
  return h(
    "li",
    null,
    h("b", null, term(entry.action)),
    h("small", null, ` ${entry.by} · ${time(entry.at)} · v${entry.version}`),
    entry.text !== before?.text && h("p.text", null, entry.text),
    entry.reason && h("p.muted.text", null, term(entry.reason)),
  );
}

async function sources(all) {
  const rest = all.slice(SOURCES_AT_ONCE);
  const more = button(t("moreSources", { n: rest.length }), async () => more.replaceWith(await sources(rest)));
  return h("", null, await Promise.all(all.slice(0, SOURCES_AT_ONCE).map(source)), rest.length > 0 && more);
}

/** `changed` is called after each change, and `close` when the panel should go. */
export async function recordPanel(id, { changed, close }) {
  const top = (...badges) => h(".top", null, badges, button(t("close"), close, ".quiet"));
  let record, history;
  try {
    [record, history] = await Promise.all([get(recordPath(id)), get(`${recordPath(id)}/history`)]);
  } catch (error) {
    if (error.status !== 404) throw error;
    return [top(), empty(t("recordGone"))];
  }

  const act = (name, style) =>
    button(t(name), async () => (await change(name, [id])).length || changed(name === "delete"), style);
  const open = ["verified", "unconfirmed"].includes(record.status);
  const summary = h(
    "",
    null,
    h("p.text.lead", null, record.text),
    h(
      ".actions",
      null,
      ["unconfirmed", "rejected"].includes(record.status) && act("confirm", ".primary"),
      button(t("edit"), () => fill(summary, editor(record, () => changed(false)))),
      act(record.pinned ? "unpin" : "pin"),
      open && act("reject"),
      act("delete", ".danger"),
    ),
  );
  return [
    top(status(record), pin(record)),
    summary,
    facts([
      ["user", h("a", { href: link("memories", { user: record.user }) }, record.user)],
      ["scope", place(record)],
      ["kind", term(record.kind)],
      ["key", record.key && h("code", null, record.key)],
      ["validFrom", time(record.valid_from)],
      ["validTo", record.valid_to && time(record.valid_to)],
      ["expires", record.expires_at && time(record.expires_at)],
      ["metadata", Object.keys(record.metadata).length > 0 && h("code", null, JSON.stringify(record.metadata))],
      ["id", h("code", null, record.id)],
    ]),
    h("h2", null, t("sources")),
    record.sources.length ? await sources(record.sources) : h("p.muted", null, t("noSources")),
    h("h2", null, t("history")),
    h("ol.history", null, history.map((entry, index) => revision(entry, history[index - 1])).reverse()),
  ];
}
