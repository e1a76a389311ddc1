"""A small client for any Pampa game, over TCP."""

import socket
import ssl
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import client_pb2 as pb

from pampa_prediction import Terrain
from pampa_session import Closed, Refused, Session
from pampa_view import Violation

__all__ = ["Client", "Closed", "Refused", "Violation"]

PING_SECONDS = 30


class Client:
    """One player. It reads only inside its own calls, so keep one running."""

    def __init__(
        self,
        host: str,
        port: int,
        tls: ssl.SSLContext | None = None,
        terrain: Terrain = lambda plane, x, y: 0,
    ) -> None:
        # The game's latest events, each with its entity, or with None if it has none.
        self.events: deque[tuple[int | None, bytes]] = deque(maxlen=1000)
        self._host, self._port, self._tls, self._terrain = host, port, tls, terrain
        self._refusal: str | None = None
        self._sent_at = 0.0
        self._connect()

    @property
    def welcome(self) -> pb.Welcome:
        return self.session.welcome

    @property
    def player(self) -> pb.LoggedIn:
        return self.session.player

    @property
    def position(self) -> pb.Position:
        return self.session.position

    @property
    def details(self) -> pb.Details:
        return self.session.details

    @property
    def view(self) -> pb.View | None:
        return self.session.view.centre

    @property
    def entities(self) -> dict[int, pb.Entity]:
        return self.session.view.entities

    def log_in(self, name: str, password: str, *, register: bool = False) -> None:
        """Returns once the character is in the world."""
        credentials = pb.Credentials(name=name, password=password)
        if register:
            self.session.send(pb.ClientMessage(register=credentials))
        else:
            self.session.send(pb.ClientMessage(login=credentials))
        self.wait_until(lambda: self.view is not None)

    def reconnect(self) -> None:
        """Resumes the character on a new connection, and returns once it is in the world."""
        player = self.player
        self.close()
        self._connect()
        self.session.player = player
        self.session.resume(player)
        self.wait_until(lambda: self.view is not None)

    def log_out(self) -> None:
        """Returns once the character is saved."""
        self.session.send(pb.ClientMessage(logout=pb.Logout(forget=True)))
        self.wait_until(lambda: self.view is None)

    def close(self) -> None:
        self._socket.close()

    def step(self, direction: pb.Direction) -> None:
        self._run(pb.Command(step=direction))

    def command(self, payload: bytes) -> None:
        """Runs a command of the game."""
        self._run(pb.Command(game=payload))

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self.poll(PING_SECONDS)

    def poll(self, seconds: float) -> None:
        """Sends what waits, and takes in what arrives first within that time."""
        if time.monotonic() - self._sent_at >= PING_SECONDS:
            self.session.send(pb.ClientMessage(ping=pb.Ping()))
        if self.session.outbox:
            self._socket.settimeout(PING_SECONDS)
            self._socket.sendall(self.session.outbox)
            self.session.outbox.clear()
            self._sent_at = time.monotonic()
        self._socket.settimeout(seconds)
        try:
            chunk = self._socket.recv(1 << 16)
        except (TimeoutError, BlockingIOError, ssl.SSLWantReadError):
            return
        if not chunk:
            raise ConnectionError("the gateway closed the connection")
        self.session.receive(chunk)

    def _connect(self) -> None:
        plain = socket.create_connection((self._host, self._port), timeout=PING_SECONDS)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        tls = self._tls
        self._socket = tls.wrap_socket(plain, server_hostname=self._host) if tls else plain
        self._sent_at = time.monotonic()
        self.session: Session = Session(self._note, self._terrain)

    def _run(self, command: pb.Command) -> None:
        self.wait_until(lambda: not self.session.prediction.pending)
        if self.session.command(command) is None:
            raise Refused("the character is not in the world")
        self.wait_until(lambda: not self.session.prediction.pending)
        if self._refusal:
            raise Refused(self._refusal)

    def _note(self, what: str, *values: Any) -> None:
        if what == "event":
            self.events.append((values[0], values[1]))
        elif what == "answered":
            self._refusal = values[1]
