"""Background work that does not keep its object alive."""

import threading
import weakref
from collections.abc import Callable


class Ticker:
    """Calls a bound method in a thread every `seconds`, until it is stopped or the method's object is collected."""

    def __init__(self, method: Callable[[], None], seconds: float) -> None:
        self.stopped = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(weakref.WeakMethod(method), seconds), name="wellkept-chroma", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Returns when no call is running."""
        self.stopped.set()
        self._thread.join()

    def _run(self, reference: Callable[[], Callable[[], None] | None], seconds: float) -> None:
        while not self.stopped.wait(seconds) and (method := reference()) is not None:
            method()
            del method
