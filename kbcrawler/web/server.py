"""Binds the server's socket, creates a token for a public address, and runs uvicorn."""

import errno
import secrets
import socket
from ipaddress import ip_address
from typing import Self

import uvicorn

from kbcrawler.background_index import BackgroundIndex
from kbcrawler.errors import KbError, UsageError
from kbcrawler.web.app import create_app

# A shorter token could be guessed.
MIN_TOKEN = 16


class Listener:
    """The server's socket. It binds on creation, so that a taken port is reported first."""

    def __init__(self, host: str, port: int, token: str | None = None) -> None:
        if token and not (len(token) >= MIN_TOKEN and token.isascii() and token.isprintable()):
            raise UsageError(f"KB_SERVE_TOKEN needs {MIN_TOKEN} or more ASCII characters.")
        self._socket = _bound(host, port)
        name, port = self._socket.getsockname()[:2]
        address = ip_address(name)
        self.is_local = address.is_loopback
        self.token = token or (None if self.is_local else secrets.token_urlsafe(24))
        name = f"[{name}]" if address.version == 6 else name
        self.link = f"http://{'localhost' if address.is_unspecified else name}:{port}/"
        if self.token and not token:  # the user's own token stays out of logs
            self.link += f"#token={self.token}"

    def serve(self, index: BackgroundIndex) -> None:
        """Serve the application until interrupted."""
        config = uvicorn.Config(
            create_app(index, self.token),
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([self._socket])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()


def _bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise KbError(
                f"Port {port} is taken by another program. Choose another with --port, "
                "or give --port 0 for any free one."
            ) from error
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise KbError(f"Cannot listen on {host}, port {port}: {cause}.") from error
