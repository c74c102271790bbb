"""A chat agent that resumes its sessions and remembers across them. It needs the `llm` extra.

python examples/agent.py --user lin --model qwen3 --url http://localhost:11434/v1 [--session ID]
"""

import argparse
import os
import sys
import uuid

from openai import OpenAI, OpenAIError

from wellkept import Memory, WellkeptError

INSTRUCTIONS = "You are a helpful assistant."
# Past this many messages, a summary takes the place of the older ones.
LONGEST_VIEW = 40


def chat(memory: Memory, client: OpenAI, options: argparse.Namespace) -> None:
    if options.session is None:
        session = memory.sessions.create(user=options.user, project=options.project)
    else:
        session = memory.sessions.resume(options.session, user=options.user)
    print(f"To come back to this chat, add --session {session.id}. Ctrl-D ends it.", file=sys.stderr)

    for line in filter(None, map(str.strip, sys.stdin)):
        # Stored first, so the model gets it redacted and a failed request loses nothing. The id marks a repeat as new.
        session.append({"id": uuid.uuid4().hex, "role": "user", "content": line})
        if len(session.view()) > LONGEST_VIEW:
            session.compact(keep=LONGEST_VIEW // 2)
        context = memory.context(line, user=options.user, project=options.project, session=session.id)
        view = [message.to_dict() for message in session.view()]
        # Many chat templates take one system message, so the summary joins it.
        summary = [view.pop(0)["content"]] if view[0]["role"] == "system" else []
        system = "\n\n".join(filter(None, [INSTRUCTIONS, context.text, *summary]))
        response = client.chat.completions.create(
            model=options.model, messages=[{"role": "system", "content": system}, *view]
        )
        answer = response.choices[0].message.content or ""
        session.append({"role": "assistant", "content": answer})
        print(answer, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Chat with a model that remembers you.")
    parser.add_argument("--user", required=True)
    parser.add_argument("--project")
    parser.add_argument("--session", metavar="ID", help="resume this session")
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", help="an OpenAI-compatible endpoint; by default OPENAI_BASE_URL, or OpenAI's")
    parser.add_argument("--store", default=os.environ.get("WELLKEPT_STORE") or None)
    options = parser.parse_args()
    # The client insists on a key, which local servers ignore.
    client = OpenAI(base_url=options.url, api_key=os.environ.get("OPENAI_API_KEY") or "none")
    try:
        with Memory(options.store) as memory:
            chat(memory, client, options)
    except (WellkeptError, OpenAIError) as error:
        sys.exit(f"agent: {error}")


if __name__ == "__main__":
    main()
