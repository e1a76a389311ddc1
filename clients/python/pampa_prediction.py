"""Where the player's character will stand once its unanswered commands have run."""

from collections.abc import Callable
from typing import NamedTuple

import client_pb2 as pb

from pampa_view import MOVES, View

WATER = 0x10
# The first of each is the one that the walker faces.
LEGS = {
    pb.NORTH_EAST: (pb.EAST, pb.NORTH),
    pb.SOUTH_EAST: (pb.EAST, pb.SOUTH),
    pb.SOUTH_WEST: (pb.WEST, pb.SOUTH),
    pb.NORTH_WEST: (pb.WEST, pb.NORTH),
}

# The flags that the world's files give a plane, x and y.
Terrain = Callable[[int, int, int], int]


class Pose(NamedTuple):
    plane: int
    x: int
    y: int
    heading: pb.Direction

    def toward(self, heading: pb.Direction) -> "Pose":
        east, south = MOVES[heading]
        return Pose(self.plane, self.x + east, self.y + south, heading)


class Prediction:
    def __init__(self, view: View, terrain: Terrain) -> None:
        self.confirmed: Pose | None = None
        # Each unanswered command, and where it leaves the character.
        self.pending: list[tuple[pb.Command, Pose]] = []
        self.diagonals = False
        self._view, self._terrain = view, terrain

    @property
    def pose(self) -> Pose | None:
        return self.pending[-1][1] if self.pending else self.confirmed

    def add(self, command: pb.Command) -> None:
        if self.pose:
            self.pending.append((command, self._after(self.pose, command)))

    def confirm(self, position: pb.Position) -> list[pb.Command]:
        """Returns the commands that are now answered."""
        done = [entry for entry in self.pending if entry[0].number <= position.answered]
        expected = done[-1][1] if done else self.confirmed
        tile, self.pending = position.tile, self.pending[len(done) :]
        self.confirmed = Pose(tile.plane, tile.x, tile.y, position.heading)
        # While the guesses hold they are not made again: someone may since have stepped onto a
        # tile that the player had already left.
        if expected != self.confirmed:
            again, self.pending = self.pending, []
            for command, _ in again:
                self.add(command)
        return [command for command, _ in done]

    def _after(self, pose: Pose, command: pb.Command) -> Pose:
        match command.WhichOneof("action"):
            case "turn":
                return pose._replace(heading=command.turn)
            case "step":
                to = pose.toward(command.step)
                is_open = self._admits(to)
            case "diagonal":
                first, second = LEGS[command.diagonal]
                to = pose.toward(second).toward(first)
                corners = [pose.toward(first), pose.toward(second)]
                is_open = (
                    self.diagonals
                    and all(map(self._admits, [*corners, to, to._replace(heading=second)]))
                    and all(pb.FIXTURE not in self._solid_kinds(corner) for corner in corners)
                )
            case _:
                return pose
        return to if is_open and not self._solid_kinds(to) else pose._replace(heading=to.heading)

    def _admits(self, to: Pose) -> bool:
        live = [it.live_tile for it in self._view.at(to.x, to.y) if it.HasField("live_tile")]
        flags = live[-1].terrain if live else self._terrain(to.plane, to.x, to.y)
        return not flags & (1 << to.heading | WATER)

    def _solid_kinds(self, at: Pose) -> list[pb.Kind]:
        here = self._view.at(at.x, at.y)
        return [it.kind for it in here if it.solid and not it.HasField("live_tile")]
