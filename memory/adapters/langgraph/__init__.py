"""For LangGraph. Needs the `langgraph` extra."""

from wellkept.adapters.langgraph.saver import WellkeptSaver
from wellkept.adapters.langgraph.store import WellkeptStore

__all__ = ["WellkeptSaver", "WellkeptStore"]
