"""A Prefect server, run as a script. It ends when its stdin closes, so it outlives no run."""

import asyncio
import gc
import os
import shutil
import socket
import sys
import threading


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


async def _create_tables() -> None:
    """From Prefect's models. Running all of its migrations would take most of a small build."""
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    engine = await database.engine()
    async with engine.begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            # The others only speed up queries that nobody makes here.
            for index in (one for one in table.indexes if one.unique):
                await connection.execute(CreateIndex(index))
    await engine.dispose()


if __name__ == "__main__":
    # Requests queue here until the server is ready, so nobody has to poll.
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    print(listener.getsockname()[1], flush=True)

    # Imports make many objects and next to no garbage.
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app

    # Nobody can look at this server, so the services that record task runs would only take a core.
    app = create_app(ephemeral=True, webserver_only=True, final=True)
    asyncio.run(_create_tables())
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="on")).run([listener])
