// The exact context for a request, and why each record came in or stayed out.

import { call, present } from "./api.js";
import { fill, h } from "./dom.js";
import { button, empty, field, form, heading, input, latest, pin, spelledPlace, toast } from "./parts.js";
import { link, note } from "./route.js";
import { t, term } from "./words.js";

function reasons(title, entries) {
  const entry = ({ record, reason }) =>
    h(
      "li",
      null,
      h("a.text.clamp", { href: link("memories", { record: record.id }) }, record.text),
      h("small", null, h("span.why", null, term(reason)), spelledPlace(record), pin(record)),
    );
  return h(
    `section.card.${title}`,
    null,
    h("h2", null, t(title, { n: entries.length })),
    entries.length ? h("ul.reasons", null, entries.map(entry)) : h("p.muted", null, t("none")),
  );
}

function result(context, budget) {
  const copy = () => navigator.clipboard.writeText(context.text).then(() => toast(t("copied")));
  const used = t("tokens", { used: context.tokens, budget });
  const text = h(
    "section.card",
    null,
    h(
      ".top",
      null,
      h("h2", null, t("context")),
      h("meter", { value: context.tokens, max: budget, "aria-label": used }),
      h("small", null, used),
      navigator.clipboard && button(t("copy"), copy, ".quiet"),
    ),
    context.text
      ? h("pre", null, h("span.stable", null, context.stable), context.text.slice(context.stable.length))
      : empty(t("context.empty")),
    context.stable && h("small", null, t("context.stable")),
  );
  const included = context.records.map((record) => ({ record, reason: context.reasons[record.id] }));
  return [text, h("", null, reasons("included", included), reasons("omitted", context.omitted))];
}

export function playground(root, given, left) {
  const fresh = latest();
  const output = h(".pair.output");

  async function run({ request, budget, history, ...who }) {
    const body = { ...present(who), request, budget: Number(budget), history: Boolean(history), explain: true };
    try {
      fill(output, result(await call("POST", "context", { body, signal: fresh() }), body.budget));
    } catch (error) {
      if (error.name === "AbortError") return;
      fill(output, h("p.notice.failed", { role: "alert" }, error.message));
    }
    if (!left.aborted) note("playground", { ...who, request, budget, history });
  }

  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    ask.requestSubmit();
  };
  const request = { name: "request", rows: 2, required: true, placeholder: t("request.hint"), onkeydown };
  const history = h("input", { type: "checkbox", name: "history", checked: Boolean(given.history) });
  const ask = form(
    ".card",
    run,
    field(t("request"), h("textarea", request, given.request)),
    h(
      ".filters",
      null,
      input("user", given.user, { required: true }),
      ["project", "session"].map((name) => input(name, given[name], { placeholder: t("none") })),
      input("budget", given.budget ?? 800, { type: "number", min: 1, required: true }),
      h("label.inline", null, history, t("withHistory")),
      h("button.primary", null, t("run")),
    ),
  );
  fill(root, heading("playground"), ask, output);
  if (ask.checkValidity()) ask.requestSubmit();
}
