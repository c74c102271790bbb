// What the admin can do to one record or to many.

import { call, post, recordPath } from "./api.js";
import { ask, toast } from "./parts.js";
import { t } from "./words.js";

const CHANGES = {
  confirm: (id) => post(`${recordPath(id)}/confirm`),
  reject: (id) => post(`${recordPath(id)}/reject`),
  pin: (id) => call("PATCH", recordPath(id), { body: { pinned: true } }),
  unpin: (id) => call("PATCH", recordPath(id), { body: { pinned: false } }),
  delete: (id) => call("DELETE", recordPath(id)),
};

export const NAMES = Object.keys(CHANGES);

/** Make a change to each record, and return the ids that it was not made to. One failure does not stop the rest. */
export async function change(name, ids) {
  const question = { title: t("delete.title", { n: ids.length }), detail: t("delete.detail"), action: t("delete") };
  if (name === "delete" && !(await ask(question))) return ids;
  const outcomes = await Promise.allSettled(ids.map(CHANGES[name]));
  const failed = ids.filter((_, index) => outcomes[index].status === "rejected");
  const cause = outcomes.find((outcome) => outcome.reason)?.reason.message;
  if (failed.length < ids.length) toast(t(`done.${name}`, { n: ids.length - failed.length }));
  if (failed.length) toast(t("failed", { n: failed.length, cause }), true);
  document.dispatchEvent(new Event("changed"));
  return failed;
}
