"""`wellkept serve`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from wellkept.cli import output
from wellkept.cli.opening import opened, require_extra


def serve(
    ctx: typer.Context,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="NUMBER", help="0 takes any free port.")] = 8765,
    max_body: Annotated[int, typer.Option(min=1, metavar="MB", help="The largest request body.")] = 32,
) -> None:
    """Serve the HTTP API and the admin page.

    The first start on a store makes an admin's token, and prints it as a sign-in link.
    """
    for module in ("fastapi", "uvicorn"):
        require_extra(module, "server")
    from wellkept.server import running, tokens
    from wellkept.server.app import create_app

    with running.listen(host, port) as listener, opened(ctx, create=True) as memory:
        # A model that cannot be loaded stops the start, and no client waits for a download.
        memory._core.indexes.ready()
        memory._core.indexes.vectorizer.query("probe")
        server = running.server(create_app(memory, max_body=max_body * 1_000_000))
        url = running.address(listener)
        if not url.startswith(("http://127.", "http://[::1]")) or host in ("", "0.0.0.0", "::"):
            output.note("wellkept: other machines can connect, and tokens travel in the clear: put TLS in front")
        if first := tokens.first_start(memory._core.store):
            output.say(f"Sign in as the admin (this link is shown once): {url}/signin#token={first[1]}")
        # uvicorn finishes its requests and then raises the signal again, which must not skip closing the store.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            output.say(f"Serving at {url}")
            server.run([listener])
        signal.signal(signal.SIGTERM, previous)
