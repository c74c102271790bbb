"""For the OpenAI Agents SDK."""

try:
    from wellkept.adapters.openai_agents.instructions import with_context
    from wellkept.adapters.openai_agents.session import WellkeptSession
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'wellkept[openai-agents]'", name=error.name) from error

__all__ = ["WellkeptSession", "with_context"]
