// Exporting and forgetting one user.

import { post, send } from "./api.js";
import { h } from "./dom.js";
import { ask, toast } from "./parts.js";
import { t } from "./words.js";

export async function exportUser(user) {
  const href = URL.createObjectURL(await (await send("GET", "v1/export", { query: { user } })).blob());
  h("a", { href, download: `wellkept-${user}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export async function forgetUser(user) {
  const question = { title: t("forget.title", { user }), detail: t("forget.detail"), action: t("forget"), typed: user };
  if (!(await ask(question))) return;
  toast(t("forget.working"));
  toast(t("forget.done", await post("forget", { user })));
  document.dispatchEvent(new Event("changed"));
}
