// Small pieces that several views use.

import { h } from "./dom.js";
import { suggested } from "./names.js";
import { link } from "./route.js";
import { t } from "./words.js";

export function toast(text, failed = false) {
  const note = h(failed ? ".toast.failed" : ".toast", { onclick: () => note.remove() }, text);
  const all = document.getElementById("toasts");
  all.querySelector(".toast:not(.failed)")?.remove();
  all.append(note);
  setTimeout(() => note.remove(), failed ? 15000 : 3000);
}

/** A button that is disabled while its action runs. `style` is "", ".primary" or ".danger". */
export function button(label, action, style = "") {
  const element = h(`button${style}`, { type: "button" }, label);
  element.addEventListener("click", async () => {
    const focused = document.activeElement === element;
    element.disabled = true;
    try {
      await action();
    } finally {
      element.disabled = false;
      if (focused && document.activeElement === document.body) element.focus();
    }
  });
  return element;
}

export const heading = (view, ...actions) =>
  h("header", null, h("", null, h("h1", null, t(view)), h("p.muted", null, t(`${view}.about`))), actions);

export const field = (label, control) => h("label", null, h("span", null, label), control);

export const input = (name, value, more = {}) =>
  field(t(name), h("input", { name, value, autocomplete: "off", ...suggested(name), ...more }));

export function select(name, choices, chosen) {
  const options = choices.map((value) => h("option", { value, selected: value === chosen }, t(`${name}.${value}`)));
  return field(t(name), h("select", { name }, h("option", { value: "" }, t("any")), options));
}

export const values = (form) => Object.fromEntries(new FormData(form));

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(values(element));
  };
  const element = h(`form${selector}`, { onsubmit }, children);
  return element;
}

/** A row of filters that applies itself after a pause in typing. */
export function filters(apply, ...fields) {
  let timer;
  const now = () => {
    clearTimeout(timer);
    if (element.isConnected) return apply(values(element));
  };
  const soon = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(now, event.target.matches("select") ? 0 : 300);
  };
  const element = form(".filters", now, fields, h("button", { hidden: true }));
  element.addEventListener("input", soon);
  element.addEventListener("compositionend", soon);
  return element;
}

/** Gives each request of a view a signal that cancels the one before, so a slow answer never replaces a newer. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export function pager({ total, offset, limit }, go) {
  if (!total) return null;
  const step = (label, to, off) => h("button", { type: "button", disabled: off, onclick: () => go(to) }, t(label));
  const last = Math.floor((total - 1) / limit) * limit;
  return h(
    ".pager",
    null,
    h("span.muted", null, t("range", { from: offset + 1, to: Math.min(offset + limit, total), total })),
    total > limit && [
      step("first", 0, offset === 0),
      step("previous", Math.max(0, offset - limit), offset === 0),
      step("next", offset + limit, offset >= last),
      step("last", last, offset >= last),
    ],
  );
}

export const empty = (text) => h("p.empty", null, text);

export const status = (record) => h(`span.badge.${record.status}`, null, t(`status.${record.status}`));

export const pin = (record) => record.pinned && h("span.badge.pinned", null, t("pinned"));

export const sessionLink = (user, session) => h("a", { href: link("sessions", { owner: user, session }) }, session);

/** Where a record applies, such as "Project shop". */
export function place(record) {
  const name = { project: record.project, session: record.session }[record.scope];
  return h("span.place", null, t(`scope.${record.scope}`), name && [" ", h("b", null, name)]);
}

/** The same where no heading says that it is a scope. */
export const spelledPlace = (record) => (record.scope === "user" ? h("span.place", null, t("userScope")) : place(record));

export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value || value === 0);
  return h("dl", null, shown.map(([name, value]) => [h("dt", null, t(name)), h("dd", null, value)]));
}

/** Ask before something that cannot be undone. With `typed`, the admin must type that text too. */
export function ask({ title, detail, action, typed }) {
  const agree = h("button.danger.solid", { value: "yes", disabled: typed !== undefined }, action);
  const check = (event) => (agree.disabled = event.target.value !== typed);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, t("cancel"));
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h(
      "form",
      { method: "dialog" },
      h("h2", null, title),
      h("p", null, detail),
      typed !== undefined && field(t("typeToConfirm", { text: typed }), h("input", { oninput: check })),
      h(".actions", null, cancel, agree),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
