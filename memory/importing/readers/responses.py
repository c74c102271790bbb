"""Items of OpenAI's Responses API that are not messages: tool calls, their output, and reasoning."""

from wellkept.importing.readers.fields import Fields, as_list, as_text, first, injected, tool_call, word


def message(item: Fields) -> Fields | None:
    """The item as a message, or None if it holds nothing that was said or done."""
    kind, call = word(item.get("type")), first(item, "call_id", "id")
    if kind.endswith("_call"):
        name = item.get("name") or kind.removesuffix("_call")
        arguments = first(item, "arguments", "input", "action", "revised_prompt")
        return {"role": "assistant", "content": None, "tool_calls": [tool_call(call, name, arguments)]}
    if kind.endswith("_output"):
        output = item.get("output", as_text(item.get("tools", "")))
        content = output if isinstance(output, list) else as_text(output)
        return {"role": "tool", "content": content, "tool_call_id": call}
    if kind == "reasoning":
        parts = [*as_list(item.get("summary"), "summary"), *as_list(item.get("content"), "content")]
        thoughts = [{"type": "thinking", "thinking": part.get("text")} for part in parts if isinstance(part, dict)]
        return {"role": "assistant", "content": thoughts} if thoughts else None
    # One agent writing to another.
    return injected(item.get("content")) if kind == "agent_message" else None
