"""Who gets an answer: a request to one of the board's own names, from no other page, that has
the password if there is one.

A foreign Host is how a page on the internet reaches loopback, by pointing its own name there.
"""

import hmac
import socket
from base64 import b64decode
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil
from flask import Request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, ServiceUnavailable, Unauthorized

from lwagent.config.web import WebSettings

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def admit(request: Request, settings: WebSettings) -> None:
    """Raises the refusal, if any."""
    host = request.headers.get("Host", "").lower()
    if not _is_own(host, settings):
        raise Forbidden("This agent does not go by that name. If it should, add it to web.names.")
    if _is_from_elsewhere(request, host):
        raise Forbidden("Requests from other pages are refused.")
    try:
        password = settings.password()
    except ValueError as error:
        raise ServiceUnavailable(f"Nobody can be let in, as {error}.") from None
    if password and not hmac.compare_digest(_offered(request), password):
        challenge = WWWAuthenticate("basic", {"realm": "lwagent", "charset": "UTF-8"})
        raise Unauthorized("Give the password, with any user name.", www_authenticate=challenge)


def _is_own(host: str, settings: WebSettings) -> bool:
    """On any port, since a tunnel may change that."""
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    with suppress(ValueError):
        if (address := ip_address(name or "")).is_loopback:
            return True
        name = str(address)
    if name in ("localhost", settings.host, *settings.names):
        return True
    if settings.on_loopback:
        return False
    board = socket.gethostname().lower()
    addresses = (one.address for own in psutil.net_if_addrs().values() for one in own)
    return name in (board, f"{board}.local", *addresses)


def _is_from_elsewhere(request: Request, host: str) -> bool:
    own = f"http://{host}/", f"https://{host}/"
    if (origin := request.headers.get("Origin")) is not None:
        return f"{origin.lower()}/" not in own
    # A link from anywhere may open the page, which holds no data until it asks for them itself.
    if request.path == "/":
        return False
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP to another machine, browsers say no more than this.
    return not request.headers.get("Referer", own[0]).lower().startswith(own)


def _offered(request: Request) -> bytes:
    """As bytes, which is how the password's file holds it."""
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return b64decode(value).partition(b":")[2]
        if scheme.lower() == "bearer":
            return value.encode("latin-1")
    return b""
