"""Where the service listens, and the token that it needs to listen beyond this machine."""

import errno
import ipaddress
import os
import re
import socket
from pathlib import Path

from risq._quoting import quoted
from risq.errors import InputError

TOKEN_VARIABLE = "RISQ_TOKEN"
_MOST_TOKEN_BYTES = 4096
_BACKLOG = 2048


def is_loopback(host: str) -> bool:
    """Whether `host` is a loopback address in figures."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def read_token(file: Path | None) -> bytes | None:
    """There is no flag for the token itself, since other users can read a command line."""
    if file is not None:
        with file.open("rb") as opened:
            source, token = str(file), opened.read(_MOST_TOKEN_BYTES + 1)
    elif TOKEN_VARIABLE in os.environ:
        source, token = TOKEN_VARIABLE, os.fsencode(os.environ[TOKEN_VARIABLE])
    else:
        return None
    if len(token) > _MOST_TOKEN_BYTES or not re.fullmatch(rb"[!-~]+", token.strip()):
        raise InputError(
            f"{source} must hold a token: one word of ASCII, at most {_MOST_TOKEN_BYTES:,} bytes."
        )
    return token.strip()


def listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError):
        raise InputError(f"--host {quoted(host)} is not an address or a known name.") from None
    if not (has_token or is_loopback(str(address[0]))):
        raise InputError(
            f"--host {host} lets other machines connect, so it needs a bearer token. "
            f"Set {TOKEN_VARIABLE} or pass --token-file."
        )
    try:
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} of {host} is in use. Choose another --port.") from None
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot listen on port {port} of {host}: {reason}.") from None
    # Connections inherit it. Without it, a reply's body waits 40 ms for its head's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
