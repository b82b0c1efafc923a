"""The application, and the socket that it listens on."""

import os
import re
import secrets
import socket
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, nullcontext
from importlib.util import find_spec
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp

from crossgate._errors import CrossgateError, SetupError, UnknownSceneError
from crossgate._progress import log
from crossgate._version import version
from crossgate.correcting.storage import RebuiltError
from crossgate.serving.api import api_routes
from crossgate.serving.desk import Desk, ReadOnlyError
from crossgate.serving.guard import Guard, problem
from crossgate.serving.pages import page_routes

TOKEN_VARIABLE = "CROSSGATE_TOKEN"

_MAX_BODY_BYTES, _SECONDS_TO_FINISH = 64 * 1024, 10
_STATUSES = {UnknownSceneError: 404, ReadOnlyError: 403, RebuiltError: 409, SetupError: 503}


def make_app(desk: Desk, token: str, hosts: Collection[str] = ()) -> ASGIApp:
    mcp = None
    if find_spec("mcp"):
        from crossgate.agents.mcp_server import make_server, over_http

        mcp = make_server(desk.warm, read_only=desk.read_only)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.session_manager.run() if mcp else nullcontext():
            yield

    # FastAPI's own pages of documentation would load their scripts from outside.
    app = FastAPI(
        title="crossgate",
        version=version(),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=_MAX_BODY_BYTES,
        exception_handlers={CrossgateError: _refused, RequestValidationError: _invalid},
    )
    app.include_router(api_routes(desk))
    app.include_router(page_routes(desk))
    if mcp:
        app.router.routes += over_http(mcp).routes
    return Guard(app, token, hosts)


async def _refused(_: Request, error: CrossgateError) -> Response:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return problem(status, str(error))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply repeats the input, which JSON may be unable to hold."""
    if request.method == "POST" and "json" not in request.headers.get("content-type", ""):
        return problem(415, "Send the body as JSON, with Content-Type: application/json.")
    first = error.errors()[0]
    return problem(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")


def given_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise CrossgateError(f"{TOKEN_VARIABLE} must be printable ASCII, with no spaces.")
    return token or None


def listen(host: str, port: int) -> socket.socket:
    """Requests queue here while a VLM loads, and a port that is taken is known at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        why = error.strerror or error
        raise CrossgateError(f"Cannot listen on {host}, port {port}: {why}.") from error
    # asyncio sets this only on sockets of its own making. Without it a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(desk: Desk, listener: socket.socket, token: str | None, hosts: Collection[str]) -> None:
    """A token that was given stays out of the link, and so out of logs."""
    bound, port = listener.getsockname()[:2]
    address, secret = ip_address(bound), token or secrets.token_urlsafe(24)
    host = "127.0.0.1" if address.is_unspecified else bound
    app = make_app(desk, secret, [host, *hosts])
    if not address.is_loopback:
        log.warning("Other machines may reach this server, and plain HTTP does not hide its token.")
    link = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    print(link if token else f"{link}#token={secret}", flush=True)
    log.info(
        "Serving %s%s. Stop with Ctrl+C.", desk.store.root, " read-only" if desk.read_only else ""
    )
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    uvicorn.Server(config).run([listener])
