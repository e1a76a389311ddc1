"""A small client for any Pampa game, which follows docs/protocol.md."""

import io
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable

import client_pb2 as pb
from google.protobuf import proto

VERSION = 1
PING_SECONDS = 30
MOVES = {pb.NORTH: (0, -1), pb.EAST: (1, 0), pb.SOUTH: (0, 1), pb.WEST: (-1, 0)}


class Refused(Exception):
    """A login or a command was refused. The connection is still good."""


class Violation(Exception):
    """The server broke a promise of the protocol."""


class Client:
    """One connection. It reads only inside its own calls, so keep one running."""

    def __init__(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> None:
        plain = socket.create_connection((host, port), timeout=PING_SECONDS)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = tls.wrap_socket(plain, server_hostname=host) if tls else plain
        self._received = bytearray()
        self._sent_at = time.monotonic()
        self._commands = 0

        self.welcome = pb.Welcome()
        self.player = pb.LoggedIn()
        self.position = pb.Position()
        self.details = pb.Details()
        self.view: pb.View | None = None
        self.entities: dict[int, pb.Entity] = {}
        # The game's latest events, each with its entity, or with None if it has none.
        self.events: deque[tuple[int | None, bytes]] = deque(maxlen=1000)
        self._send(pb.ClientMessage(hello=pb.Hello(version=VERSION)))

    def log_in(self, name: str, password: str, *, register: bool = False) -> None:
        """Returns once the character is in the world."""
        credentials = pb.Credentials(name=name, password=password)
        if register:
            self._send(pb.ClientMessage(register=credentials))
        else:
            self._send(pb.ClientMessage(login=credentials))
        self.wait_until(lambda: self.view is not None)

    def log_out(self) -> None:
        """Returns once the character is saved."""
        self._send(pb.ClientMessage(logout=pb.Logout(forget=True)))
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
            self._handle(self._receive())

    def _run(self, command: pb.Command) -> None:
        self._commands += 1
        command.number = self._commands
        self._send(pb.ClientMessage(command=command))
        self.wait_until(lambda: self.position.answered >= command.number)
        for refusal in self.position.refused:
            raise Refused(refusal.reason)

    def _handle(self, message: pb.ServerMessage) -> None:
        match message.WhichOneof("message"):
            case "welcome":
                self.welcome = message.welcome
            case "logged_in":
                self.player, self._commands = message.logged_in, 0
            case "position":
                self.position = message.position
            case "details":
                self.details = message.details
            case "view":
                self._change_view(message.view)
            case "update":
                self._update(message.update)
            case "event":
                self.events.append((None, message.event))
            case "logged_out":
                self.view, self.entities = None, {}
            case "login_failed":
                raise Refused(f"{message.login_failed.code}: {message.login_failed.detail}")
            case "closed":
                raise ConnectionError(f"{message.closed.code}: {message.closed.detail}")

    def _change_view(self, view: pb.View) -> None:
        keeps = self.view is not None and self.view.plane == view.plane and not view.reset
        self.view = view
        self.entities = {e.id: e for e in self.entities.values() if keeps and self._in_view(e)}

    def _update(self, update: pb.Update) -> None:
        for entity in update.entered:
            if entity.id in self.entities:
                raise Violation(f"entity {entity.id} entered twice")
            self.entities[entity.id] = entity
        for change in update.changed:
            entity = self._known(change.id)
            entity.amount, entity.solid, entity.state = change.amount, change.solid, change.state
            entity.step_ms, entity.hidden = change.step_ms, change.hidden
            entity.expires_ms = change.expires_ms
        for event in update.events:
            if event.entity != self.player.entity:
                self._known(event.entity)
            self.events.append((event.entity, event.payload))
        for step in update.steps:
            entity = self._known(step // 4)
            entity.heading = list(MOVES)[step % 4]
            east, south = MOVES[entity.heading]
            entity.x, entity.y = entity.x + east, entity.y + south
            if not self._in_view(entity):
                del self.entities[entity.id]
        for move in update.moved:
            entity = self._known(move.id)
            entity.x, entity.y, entity.heading = move.x, move.y, move.heading
        for gone in update.exited:
            del self.entities[self._known(gone).id]

    def _known(self, entity: int) -> pb.Entity:
        if entity not in self.entities:
            raise Violation(f"entity {entity} is unknown")
        return self.entities[entity]

    def _in_view(self, entity: pb.Entity) -> bool:
        column = 4 * entity.x // self.welcome.region_width
        row = 4 * entity.y // self.welcome.region_height
        view = self.view
        return view is not None and abs(column - view.column) <= 1 and abs(row - view.row) <= 1

    def _send(self, message: pb.ClientMessage) -> None:
        stream = io.BytesIO()
        proto.serialize_length_prefixed(message, stream)
        self._socket.sendall(stream.getvalue())
        self._sent_at = time.monotonic()

    def _receive(self) -> pb.ServerMessage:
        length = shift = 0
        while True:
            (byte,) = self._read(1)
            length |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return pb.ServerMessage.FromString(self._read(length))

    def _read(self, count: int) -> bytes:
        while len(self._received) < count:
            if time.monotonic() - self._sent_at >= PING_SECONDS:
                self._send(pb.ClientMessage(ping=pb.Ping()))
            try:
                chunk = self._socket.recv(65536)
            except TimeoutError:
                continue
            if not chunk:
                raise ConnectionError("the gateway closed the connection")
            self._received += chunk
        taken = bytes(self._received[:count])
        del self._received[:count]
        return taken
