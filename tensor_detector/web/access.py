"""Who may see the page: it shows the inside of someone's home."""

import errno
import re
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address

from aiohttp import web

from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.web.settings import PageSettings

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")


def listen(settings: PageSettings) -> socket.socket:
    host, port = settings.host, settings.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError: not even a host name
        sentence = f"The page cannot be served at {host}, which is no address of this machine."
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            sentence = f"Port {port} is in use; stop the program that has it, or set another port."
        elif isinstance(error, PermissionError):
            sentence = f"Port {port} is closed to this user; set a port above 1023."
        raise UserError(ErrorCode.BAD_SETTING, sentence) from error


class Access:
    """Judges by the address that was really bound, whatever name the settings gave for it."""

    def __init__(self, host: str, listener: socket.socket) -> None:
        address, port = listener.getsockname()[:2]
        bound, machine = ip_address(address), socket.gethostname().lower()
        self._names = {"localhost", host.lower()}
        self._token = ""
        if not bound.is_loopback:
            self._names |= {machine, f"{machine}.local"}
            self._token = secrets.token_urlsafe(16)
        shown = machine if bound.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{port}/" + (f"?token={self._token}" if self._token else "")

    def check_site(self, request: web.Request) -> None:
        """Another site can point its own name at this machine (Host), or call us (Origin)."""
        host = request.headers.get("Host", "").lower()
        parts = _HOST.fullmatch(host)
        if not parts or not self._is_ours(parts[1] or parts[2], request):
            raise web.HTTPForbidden(text="This page is not served under that name.")
        if request.headers.get("Origin", f"http://{host}").lower() != f"http://{host}":
            raise web.HTTPForbidden(text="This page does not answer other sites.")

    def check_token(self, request: web.Request) -> None:
        # In the address, not in a cookie, which browsers also hand to the host's other ports.
        given = request.query.get("token", "").encode(errors="replace")
        if self._token and not secrets.compare_digest(given, self._token.encode()):
            raise web.HTTPForbidden(
                text="Open the whole address that was printed at start-up, with its token."
            )

    def _is_ours(self, name: str, request: web.Request) -> bool:
        with suppress(ValueError):
            reached = request.get_extra_info("sockname", ("",))[0]
            if ip_address(name).is_loopback or ip_address(name) == ip_address(reached):
                return True
        return name in self._names


async def add_protection(_request: web.Request, response: web.StreamResponse) -> None:
    """The page loads nothing from elsewhere, tells nobody its address, and cannot be framed."""
    response.headers.update(
        {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
                "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
            ),
            "X-Frame-Options": "DENY",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cache-Control": "no-store",
        }
    )
