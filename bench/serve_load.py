"""A closed-loop HTTP load: each connection sends its next request when its last is answered.

Requests are ready-made bytes and replies are not parsed until afterwards, so that a process of
this costs several times less a request than the server does.
"""

import select
import socket
import time
from dataclasses import dataclass, field


@dataclass
class Record:
    """What one connection got."""

    replies: list[bytes] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


class _Connection:
    def __init__(self, port: int, path: bytes, bodies: list[bytes]) -> None:
        head = (
            b"POST %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n"
        )
        self._requests = iter([head % (path, port, len(body)) + body for body in bodies])
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.record = Record()
        self._received, self._sent_at = b"", 0.0

    def send(self) -> bool:
        if (request := next(self._requests, None)) is None:
            return False
        self._sent_at = time.perf_counter()
        self.socket.sendall(request)
        return True

    def receive(self) -> bool:
        """Whether that completed a reply, each of which ends with a line of JSON."""
        if not (piece := self.socket.recv(65536)):
            raise ConnectionError("the server closed a connection")
        self._received += piece
        if not self._received.endswith(b"}\n"):
            return False
        self.record.seconds.append(time.perf_counter() - self._sent_at)
        self.record.replies.append(self._received)
        self._received = b""
        return True


def drive(
    port: int, path: bytes, bodies: list[list[bytes]], start: float, seconds: float
) -> tuple[list[Record], float]:
    """Sends a list of bodies a connection from `start` on the monotonic clock, until the time is up
    or one has run out. Also gives the replies a second."""
    connections = [_Connection(port, path, each) for each in bodies]
    waiting = {each.socket.fileno(): each for each in connections}
    poll = select.epoll()
    time.sleep(max(start - time.monotonic(), 0))
    started = time.monotonic()
    for number, connection in waiting.items():
        poll.register(number, select.EPOLLIN)
        connection.send()
    end = started + seconds
    while waiting:
        for number, _ in poll.poll():
            connection = waiting[number]
            if connection.receive() and not (time.monotonic() < end and connection.send()):
                end = started
                waiting.pop(number).socket.close()
    records = [each.record for each in connections]
    return records, sum(len(each.replies) for each in records) / (time.monotonic() - started)
