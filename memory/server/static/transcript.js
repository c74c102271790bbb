// Messages, and a record's source among its neighbours.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { button, sessionLink } from "./parts.js";
import { t, time } from "./words.js";

const SHOWN = 1200;

function partText(part) {
  if (typeof part === "string") return part;
  if (typeof part?.text === "string") return part.text;
  if (part?.type === "tool_result") return [part.content ?? []].flat().map(partText).join("\n");
  if (part?.type === "tool_use") return `${part.name}(${JSON.stringify(part.input)})`;
  if (part?.function) return `${part.function.name}(${part.function.arguments})`;
  return `[${part?.type ?? "?"}]`;
}

function marked(text, quote) {
  const at = quote ? text.indexOf(quote) : -1;
  return at < 0 ? text : [text.slice(0, at), h("mark", null, quote), text.slice(at + quote.length)];
}

export function message(entry, quote) {
  const text = [entry.content ?? [], entry.tool_calls ?? []].flat().map(partText).join("\n");
  // A long message is cut to the part around the quote.
  const start = text.length > SHOWN && quote ? Math.max(0, text.indexOf(quote) - 200) : 0;
  const end = start + SHOWN + (quote?.length ?? 0);
  const cut = `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
  const body = h("p.text", null, marked(cut, quote));
  if (cut !== text) body.append(button(t("showAll"), () => fill(body, marked(text, quote)), ".quiet"));
  const voice = entry.injected ? "system" : entry.role;
  const who = [t(`role.${voice}`), entry.name, time(entry.at)].filter(Boolean).join(" · ");
  return h(`.message.${voice}`, null, h("small", null, who), body);
}

export async function source({ user, session, message_id, quote }) {
  const title = h("p.muted", null, t("session"), " ", sessionLink(user, session));
  try {
    const { items } = await get("session/messages", { user, session, around: message_id, limit: 5 });
    return h(".source", null, title, items.map((entry) => message(entry, entry.id === message_id ? quote : null)));
  } catch (error) {
    if (error.status !== 404) throw error;
    return h(".source", null, h("p.muted", null, t("transcriptGone")), quote && h("blockquote.text", null, quote));
  }
}
