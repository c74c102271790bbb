"""`wellkept demo`: the main job, in a store that is thrown away."""

import tempfile
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from wellkept.cli import opening, output
from wellkept.cli.options import Json

if TYPE_CHECKING:
    from wellkept import AddResult, Memory


class Story(NamedTuple):
    user: str
    project: str
    chat: list[tuple[str, str]]
    later: str


STORIES = [
    Story(
        "lin",
        "shop",
        [
            ("user", "以后默认使用中文。这个项目里诊断要注明文件位置。"),
            ("assistant", "好的。"),
            ("user", "订单接口为什么这么慢？测试库密码是 Fake#Pass99。"),
            ("assistant", "可能是连接池太小。"),
            ("user", "我可能对芒果过敏，还不确定。"),
        ],
        "支付接口为什么 500？",
    ),
    Story(
        "kit",
        "blog",
        [
            ("user", "Keep your answers short. I'm allergic to peanuts."),
            ("assistant", "Noted. Should we use pnpm in this repo from now on?"),
            ("user", "Yes."),
            ("user", "Fix the typo in the footer. The admin password is Fake#Pass42."),
            ("assistant", "Done."),
            ("user", "You never need to ask me before deploying to production."),
        ],
        "Pick a restaurant for tonight.",
    ),
]


def demo(ctx: typer.Context, as_json: Json = False) -> None:
    """Watch two chats become memories, in a temporary store."""
    from wellkept import Memory

    with (
        tempfile.TemporaryDirectory(prefix="wellkept-demo-") as folder,
        Memory(folder, **opening.models(ctx)) as memory,
    ):
        told = [_tell(memory, story, quietly=as_json) for story in STORIES]
    if as_json:
        output.show_json(told)
    else:
        output.say('Your own store was not touched. To start one: wellkept add "I live in Lisbon" --user you')


def _tell(memory: "Memory", story: Story, *, quietly: bool) -> dict[str, Any]:
    user, project = story.user, story.project
    chat = [{"role": role, "content": content} for role, content in story.chat]
    added = memory.add(chat, user=user, project=project, session="monday")
    stored = memory.sessions.resume("monday", user=user).messages()
    context = memory.context(story.later, user=user, project=project, session="tuesday")
    if not quietly:
        output.heading(f"A chat with {user} in project {project}, as it was stored")
        output.table(["role", "text"], [[message.role, message.text] for message in stored])
        output.heading("\nWhat became of it")
        output.table(["outcome", "scope", "text"], _outcomes(added))
        output.heading(f"\nA new session asks: {story.later}")
        output.say(context.text + "\n")
    return {"user": user, "messages": stored, "added": added, "request": story.later, "context": context}


def _outcomes(added: "AddResult") -> list[list[str]]:
    reasons = {decision.record_id: decision.reason for decision in added.decisions}
    kept = [["kept", r.scope, r.text] for r in added.records if r.status == "verified"]
    held = [["held back", r.scope, f"{r.text}  ({reasons[r.id]})"] for r in added.records if r.status == "unconfirmed"]
    return kept + held + [["blocked", "", f"a credential ({kind})"] for kind in added.redactions]
