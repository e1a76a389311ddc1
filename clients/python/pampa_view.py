"""The entities in the nine subregions round the one that the server last named."""

from collections.abc import Callable

import client_pb2 as pb

MOVES = {pb.NORTH: (0, -1), pb.EAST: (1, 0), pb.SOUTH: (0, 1), pb.WEST: (-1, 0)}

# Called with "entered", "changed", "moved", "exited", "event" or "answered", and then its values.
Listener = Callable[..., object]


class Violation(Exception):
    """The server broke a promise of the protocol."""


class View:
    def __init__(self, welcome: pb.Welcome, own: int, tell: Listener) -> None:
        self.centre: pb.View | None = None
        # In the order of their entries.
        self.entities: dict[int, pb.Entity] = {}
        self._welcome, self._own, self._tell = welcome, own, tell

    def at(self, x: int, y: int) -> list[pb.Entity]:
        return [entity for entity in self.entities.values() if (entity.x, entity.y) == (x, y)]

    def move_to(self, centre: pb.View | None) -> None:
        keeps = self.centre and centre and self.centre.plane == centre.plane and not centre.reset
        self.centre = centre
        for entity in list(self.entities.values()):
            if not (keeps and self._holds(entity)):
                self._drop(entity)

    def update(self, update: pb.Update) -> None:
        for entity in update.entered:
            if entity.id == self._own or entity.id in self.entities or not self._holds(entity):
                raise Violation(f"entity {entity.id} entered twice, or out of view")
            self.entities[entity.id] = entity
            self._tell("entered", entity)
        for change in update.changed:
            entity = self._known(change.id)
            entity.amount, entity.solid, entity.state = change.amount, change.solid, change.state
            entity.step_ms, entity.hidden = change.step_ms, change.hidden
            entity.expires_ms = change.expires_ms
            self._tell("changed", entity)
        for event in update.events:
            if event.entity != self._own:
                self._known(event.entity)
            self._tell("event", event.entity, event.payload)
        for step in update.steps:
            entity = self._known(step // 4)
            entity.heading = list(MOVES)[step % 4]
            east, south = MOVES[entity.heading]
            entity.x, entity.y = entity.x + east, entity.y + south
            if self._holds(entity):
                self._tell("moved", entity)
            else:
                self._drop(entity)
        for move in update.moved:
            entity = self._known(move.id)
            entity.x, entity.y, entity.heading = move.x, move.y, move.heading
            if not self._holds(entity):
                raise Violation(f"entity {entity.id} moved out of view")
            self._tell("moved", entity)
        for gone in update.exited:
            self._drop(self._known(gone))

    def _known(self, entity: int) -> pb.Entity:
        if entity not in self.entities:
            raise Violation(f"entity {entity} is unknown")
        return self.entities[entity]

    def _drop(self, entity: pb.Entity) -> None:
        del self.entities[entity.id]
        self._tell("exited", entity)

    def _holds(self, entity: pb.Entity) -> bool:
        column = 4 * entity.x // self._welcome.region_width
        row = 4 * entity.y // self._welcome.region_height
        view = self.centre
        return view is not None and abs(column - view.column) <= 1 and abs(row - view.row) <= 1
