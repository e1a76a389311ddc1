"""The client's side of docs/protocol.md, without I/O."""

import io

import client_pb2 as pb
from google.protobuf import proto
from google.protobuf.message import DecodeError

from pampa_prediction import Prediction, Terrain
from pampa_view import Listener, View, Violation

VERSION = 1
LARGEST_MESSAGE = 64 << 20
PASSING = {"restarting", "full", "too_many_connections", "unavailable", "slow", "timeout"}


class Refused(Exception):
    """A login or a command was refused. The connection is still good."""


class Closed(ConnectionError):
    """The gateway has closed the connection."""

    def __init__(self, failure: pb.Failure) -> None:
        super().__init__(f"{failure.code}: {failure.detail}")
        self.may_resume = failure.code in PASSING


class Session:
    """One connection. Give `receive` all that arrives, and write out what `outbox` holds."""

    def __init__(self, tell: Listener, terrain: Terrain) -> None:
        self.outbox = bytearray()
        self.welcome = pb.Welcome()
        self._tell, self._terrain = tell, terrain
        self._received = bytearray()
        self._begin(pb.LoggedIn())
        self.send(pb.ClientMessage(hello=pb.Hello(version=VERSION)))

    @property
    def can_command(self) -> bool:
        has_room = len(self.prediction.pending) < self.welcome.max_pending
        return self.view.centre is not None and has_room

    def send(self, message: pb.ClientMessage) -> None:
        stream = io.BytesIO()
        proto.serialize_length_prefixed(message, stream)
        self.outbox += stream.getvalue()

    def resume(self, player: pb.LoggedIn) -> None:
        """Takes up the character of an earlier session."""
        choice = pb.Choose(resume=pb.Resume(token=player.token), play=player.name)
        self.send(pb.ClientMessage(choose=choice))

    def command(self, command: pb.Command) -> int | None:
        """Numbers a command, predicts it and sends it. Returns None if that cannot be done now."""
        if not self.can_command:
            return None
        self._commands += 1
        command.number = self._commands
        self.prediction.add(command)
        self.send(pb.ClientMessage(command=command))
        return command.number

    def receive(self, data: bytes) -> None:
        self._received += data
        while (body := self._take_message()) is not None:
            try:
                self._handle(pb.ServerMessage.FromString(body))
            except DecodeError as error:
                raise Violation("a message cannot be read") from error

    def _take_message(self) -> bytes | None:
        length = 0
        for index, byte in enumerate(self._received[:10]):
            length |= (byte & 0x7F) << 7 * index
            if length > LARGEST_MESSAGE or index == 9:
                raise Violation("a message is too long")
            if byte < 0x80:
                end = index + 1 + length
                if end > len(self._received):
                    break
                body = bytes(self._received[index + 1 : end])
                del self._received[:end]
                return body
        return None

    def _begin(self, player: pb.LoggedIn) -> None:
        self.player, self.position, self.details = player, pb.Position(), pb.Details()
        self.view = View(self.welcome, player.entity, self._tell)
        self.prediction = Prediction(self.view, self._terrain)
        self._commands = 0

    def _handle(self, message: pb.ServerMessage) -> None:
        match message.WhichOneof("message"):
            case "welcome":
                self.welcome = message.welcome
            case "world_changed":
                self.welcome.world_version = message.world_changed
            case "logged_in":
                self._begin(message.logged_in)
            case "position":
                self._confirm(message.position)
            case "details":
                self.details = message.details
                self.prediction.diagonals = self.details.diagonals
            case "view":
                self.view.move_to(message.view)
            case "update":
                self.view.update(message.update)
            case "event":
                self._tell("event", None, message.event)
            case "logged_out":
                self.view.move_to(None)
                self._begin(pb.LoggedIn())
            case "login_failed":
                raise Refused(f"{message.login_failed.code}: {message.login_failed.detail}")
            case "closed":
                raise Closed(message.closed)

    def _confirm(self, position: pb.Position) -> None:
        if position.answered > self._commands:
            raise Violation(f"command {position.answered} was never sent")
        self.position = position
        refusals = {refusal.number: refusal.reason for refusal in position.refused}
        for command in self.prediction.confirm(position):
            self._tell("answered", command.number, refusals.get(command.number))
