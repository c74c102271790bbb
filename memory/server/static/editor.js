// Editing a record. An edit names the version it started from, so it never overwrites another in silence.

import { call, get, present, recordPath } from "./api.js";
import { fill, h } from "./dom.js";
import { button, field, form } from "./parts.js";
import { t, time } from "./words.js";

function localTime(iso) {
  if (!iso) return "";
  const date = new Date(iso);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

/** `done` is called once the record is saved or the edit is given up. */
export function editor(record, done) {
  const problem = h("", { role: "alert" });
  const text = h("textarea", { name: "text", rows: 4, required: true }, record.text);
  const expiry = h("input", { name: "expires", type: "datetime-local", value: localTime(record.expires_at) });
  const reason = h("input", { name: "reason", autocomplete: "off" });

  async function save(version) {
    // Only what was touched is sent, so that saving over a conflict keeps the other changes.
    const body = present({ version, reason: reason.value, text: text.value === record.text ? null : text.value });
    if (expiry.value !== expiry.defaultValue) body.expires_at = expiry.value ? new Date(expiry.value) : null;
    try {
      await call("PATCH", recordPath(record.id), { body });
    } catch (error) {
      return error.status === 409 ? showConflict() : fill(problem, h("p.notice.failed", null, error.message));
    }
    await done();
  }

  async function showConflict() {
    const [theirs, history] = await Promise.all([get(recordPath(record.id)), get(`${recordPath(record.id)}/history`)]);
    const { by, at } = history.at(-1);
    const choices = [button(t("stale.discard"), done), button(t("stale.overwrite"), () => save(theirs.version))];
    fill(
      problem,
      h(
        ".notice",
        null,
        h("b", null, t("stale.title")),
        h("p", null, t("stale.detail", { by, at: time(at), version: theirs.version })),
        h("blockquote.text", null, theirs.text),
        h(".actions", null, choices),
      ),
    );
  }

  const element = form(
    ".editor",
    () => save(record.version),
    field(t("text"), text),
    h(".filters", null, field(t("expires"), expiry), field(t("reason"), reason)),
    problem,
    h(".actions", null, h("button.primary", null, t("save")), button(t("cancel"), done)),
  );
  element.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
    if (event.key !== "Escape") return;
    event.stopPropagation();
    done();
  });
  queueMicrotask(() => text.focus());
  return element;
}
