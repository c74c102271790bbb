// Sessions, and one session's transcript with its forks and compactions.

import { call, get } from "./api.js";
import { fill, h } from "./dom.js";
import { ask, button, empty, facts, filters, heading, input, latest, pager, sessionLink } from "./parts.js";
import { link, note } from "./route.js";
import { message } from "./transcript.js";
import { number, t, time } from "./words.js";

const LIMIT = 50;

const expired = (info) => info.expired && h("span.badge.expired", null, t("status.expired"));

function row(info) {
  return h(
    "tr",
    { onclick: () => (location.hash = link("sessions", { owner: info.user, session: info.id })) },
    h(
      "td.memory",
      null,
      expired(info),
      sessionLink(info.user, info.id),
      info.forked_from && h("small", null, ` · ${t("forkedFrom")} ${info.forked_from}`),
    ),
    h("td.user", null, info.user),
    h("td.project", null, info.project),
    h("td.messages", null, number(info.length)),
    h("td.updated", null, time(info.updated_at)),
  );
}

function listing(root, wanted) {
  const fresh = latest();
  const list = h("");

  async function load(offset) {
    const page = await get("sessions", { ...wanted, offset, limit: LIMIT }, fresh());
    const titles = ["session", "user", "project", "messages", "updated"].map((name) => h(`th.${name}`, null, t(name)));
    const table = h("table", null, h("thead", null, h("tr", null, titles)), h("tbody", null, page.items.map(row)));
    fill(list, page.total ? table : empty(t("noSessions")), pager(page, load));
  }

  const narrow = (fields) => {
    note("sessions", (wanted = fields));
    return load(0);
  };
  const fields = ["user", "project"].map((name) => input(name, wanted[name], { placeholder: t("any") }));
  fill(root, heading("sessions"), filters(narrow, fields), list);
  return load(0);
}

async function detail(root, user, session) {
  const who = { user, session };
  const [info, compactions, forks] = await Promise.all([
    get("session", who),
    get("session/compactions", who),
    get("sessions", { user, forked_from: session, limit: 1000 }),
  ]);
  const fresh = latest();
  const transcript = h("section.transcript");

  const summary = (compaction) =>
    h(
      ".event",
      null,
      h("b", null, t("compacted", { n: compaction.first_kept })),
      h("small", null, ` ${time(compaction.at)}`),
      h("p.text", null, compaction.summary),
    );
  const branch = (fork) => h(".event", null, h("b", null, `${t("forkedHere")} `), sessionLink(user, fork.id));

  async function load(where) {
    const page = await get("session/messages", { ...who, ...where, limit: LIMIT }, fresh());
    const entries = page.items.map((entry, index) => [
      message(entry),
      forks.items.filter((fork) => fork.forked_at === entry.id).map(branch),
      compactions.filter((compaction) => compaction.first_kept === page.offset + index + 1).map(summary),
    ]);
    fill(transcript, page.total ? entries : empty(t("noMessages")), pager(page, (offset) => load({ offset })));
  }

  async function remove() {
    const question = { title: t("deleteSession.title"), detail: t("deleteSession.detail"), action: t("delete") };
    if (!(await ask(question))) return;
    await call("DELETE", "session", { query: who });
    location.hash = link("sessions", { user });
  }

  const jump = ({ first_kept: n }) => button(t("compacted", { n }), () => load({ offset: Math.max(0, n - 3) }), ".quiet");
  const listed = (entries) => entries.length > 0 && entries.map((entry) => h("", null, entry));
  const about = facts([
    ["user", h("a", { href: link("sessions", { user }) }, user)],
    ["project", info.project],
    ["messages", number(info.length)],
    ["created", time(info.created_at)],
    ["updated", time(info.updated_at)],
    ["expires", info.expires_at && time(info.expires_at)],
    ["forkedFrom", info.forked_from && sessionLink(user, info.forked_from)],
    ["forks", listed(forks.items.map((fork) => sessionLink(user, fork.id)))],
    ["compactions", listed(compactions.map(jump))],
  ]);
  const actions = h(
    ".actions",
    null,
    h("a.button", { href: link("memories", who) }, t("sessionMemories")),
    h("a.button", { href: link("playground", { ...who, project: info.project }) }, t("playground")),
    button(t("delete"), remove, ".danger"),
  );
  const title = h("", null, h("a", { href: link("sessions") }, `← ${t("sessions")}`), h("h1", null, session, expired(info)));
  await load({ offset: 0 });
  fill(root, h("header", null, title, actions), h(".split", null, transcript, h("aside", null, about)));
}

export function sessions(root, { owner, session, ...wanted }) {
  return session ? detail(root, owner, session) : listing(root, wanted);
}
