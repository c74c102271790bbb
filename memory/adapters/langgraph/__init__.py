"""For LangGraph."""

try:
    from wellkept.adapters.langgraph.saver import WellkeptSaver
    from wellkept.adapters.langgraph.store import WellkeptStore
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'wellkept[langgraph]'", name=error.name) from error

__all__ = ["WellkeptSaver", "WellkeptStore"]
