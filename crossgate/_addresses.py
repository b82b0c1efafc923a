"""Telling servers apart, so that a secret goes only to its own."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}


def is_same_server(url: str, other: str) -> bool:
    """By scheme, host and port, as a browser compares origins."""
    try:
        return _origin(url) == _origin(other)
    except ValueError:
        return False


def is_on_own_network(url: str) -> bool:
    """Whether its host has only addresses that the internet cannot route to."""
    try:
        found = socket.getaddrinfo(urlsplit(url).hostname, None)
    except (OSError, UnicodeError):
        return False
    return not any(ip_address(address[0]).is_global for *_, address in found)


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url.strip())
    return parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme)
