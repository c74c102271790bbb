// The health of the store and its indexes, and the calls that touch all of it.

import { get, post } from "./api.js";
import { fill, h } from "./dom.js";
import { button, facts, form, heading, input, toast } from "./parts.js";
import { exportUser, forgetUser } from "./people.js";
import { number, t } from "./words.js";

const COUNTS = ["records", "sessions", "messages", "unextracted", "waiting"];

export function store(root) {
  const health = h("", null, h("p.muted", null, t("checking")));

  async function check() {
    health.ariaBusy = true;
    const report = await get("check");
    fill(
      health,
      h(report.ok ? "p.notice.sound" : "p.notice.failed", null, t(report.ok ? "healthy" : "unhealthy")),
      report.problems.length > 0 && h("ul", null, report.problems.map((problem) => h("li", null, problem))),
      h(".counts", null, COUNTS.map((name) => h("", null, h("b", null, number(report[name])), t(`count.${name}`)))),
      facts([["embedder", report.embedder], ["vectorIndex", report.vector_index], ["format", report.format]]),
    );
    health.ariaBusy = false;
  }

  const run = (name) => async () => {
    toast(t(`${name}.working`));
    await post(name);
    toast(t(`${name}.done`));
    await check();
  };
  const forUser = (action) => () => person.reportValidity() && action(person.elements.user.value);
  const person = form(
    ".filters",
    () => {},
    input("user", "", { required: true }),
    button(t("export"), forUser(exportUser)),
    button(t("forget"), forUser((user) => forgetUser(user).then(check)), ".danger"),
  );
  const card = (name, ...content) =>
    h("section.card", null, h("h2", null, t(name)), h("p.muted", null, t(`${name}.about`)), content);
  const indexes = h(".actions", null, button(t("checkAgain"), check), button(t("rebuild"), run("rebuild")));
  fill(
    root,
    heading("store"),
    card("health", health, indexes),
    h(".pair", null, card("person", person), card("erasure", button(t("purge"), run("purge")))),
  );
  return check();
}
