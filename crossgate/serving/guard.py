"""What every request must pass, before any route sees it."""

import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgate._files import encodable

_LOOPBACK = ("127.0.0.1", "localhost", "::1")

_ON_EVERY_REPLY = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str]) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {host.lower().strip("[]") for host in (*_LOOPBACK, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ON_EVERY_REPLY)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # A page elsewhere can point its own name at this machine (DNS rebinding).
        if _name_in(host) not in self._hosts:
            return problem(403, "This server does not go by that name. See --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return problem(403, "No other origin may call this server.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_known = secrets.compare_digest(token.strip().encode(), self._token)
        if (scheme.lower() == "bearer" and is_known) or _is_the_shell(scope):
            return None
        refusal = problem(401, "This needs the server's token, as Authorization: Bearer TOKEN.")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def problem(status: int, text: str) -> Response:
    return JSONResponse({"detail": encodable(text)}, status)


def _is_the_shell(scope: Scope) -> bool:
    """That page is the same for every store. Its script has the token, and fetches the rest."""
    path = scope["path"]
    return scope.get("method") == "GET" and (path == "/" or path.startswith("/scenes/"))


def _name_in(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
