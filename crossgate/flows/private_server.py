"""A Prefect server, run as a script. It ends when its stdin closes, so it outlives no run."""

import os
import shutil
import socket
import sys
import threading


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    # Requests queue here until the server is ready, so nobody has to poll.
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    print(listener.getsockname()[1], flush=True)

    import uvicorn
    from prefect.server.api.server import create_app

    # Nobody can look at this server, so the services that record task runs would only take a core.
    app = create_app(ephemeral=True, webserver_only=True, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="on")).run([listener])
