"""For the OpenAI Agents SDK. Needs the `openai-agents` extra."""

from wellkept.adapters.openai_agents.instructions import with_context
from wellkept.adapters.openai_agents.session import WellkeptSession

__all__ = ["WellkeptSession", "with_context"]
