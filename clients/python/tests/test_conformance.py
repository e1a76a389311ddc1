"""Runs the vectors of clients/conformance."""

import json
import unittest
from itertools import groupby
from pathlib import Path

import client_pb2 as pb
import region_pb2

from pampa_session import Closed, Refused, Session
from pampa_view import Violation

SUITE = json.loads((Path(__file__).parents[2] / "conformance/vectors.json").read_bytes())
REGION = region_pb2.RegionFile.FromString(bytes.fromhex(SUITE["files"]["region.pb"]))
CELLS = {
    (it["plane"], it["column"], it["row"]) for it in SUITE["files"]["manifest.json"]["regions"]
}


class Conformance(unittest.TestCase):
    maxDiff = None

    def test_each_vector_however_its_bytes_are_cut(self):
        for vector in SUITE["vectors"]:
            for piece in (1 << 20, 1):
                with self.subTest(vector["name"], piece=piece):
                    self.play(vector["steps"], piece)

    def play(self, steps, piece):
        events, expected = [], {}

        def tell(what, *values):
            events.append([what, *map(plain, values)])

        session = Session(tell, terrain)
        for index, step in enumerate(steps):
            where = f"step {index}"
            events.clear()
            match step["do"]:
                case "log_in":
                    login = pb.Credentials(name=step["name"], password=step["password"])
                    session.send(pb.ClientMessage(login=login))
                case "reconnect":
                    player, session = session.player, Session(tell, terrain)
                    session.resume(player)
                case "command":
                    ((kind, value),) = step["action"].items()
                    value = bytes.fromhex(value) if kind == "game" else value
                    session.command(pb.Command(**{kind: value}))
                case "receive":
                    outcome = {key: step[key] for key in ("lost", "ends") if key in step}
                    self.assertEqual(receive(session, step["bytes"], piece), outcome, where)
            self.assertEqual(session.outbox.hex(), step.get("sends", ""), where)
            session.outbox.clear()
            if "events" in step:
                self.assertEqual(with_exits_sorted(events), step["events"], where)
            if "state" in step:
                expected |= step["state"]
                self.assertEqual(state_of(session), expected, where)


def terrain(plane, x, y):
    (column, x), (row, y) = divmod(x, REGION.width), divmod(y, REGION.height)
    return REGION.terrain[y * REGION.width + x] if (plane, column, row) in CELLS else 0x0F


def receive(session, text, piece):
    data = bytes.fromhex(text)
    try:
        for at in range(0, len(data), piece):
            session.receive(data[at : at + piece])
    except Violation:
        return {"lost": True}
    except (Closed, Refused) as error:
        may_resume = isinstance(error, Closed) and error.may_resume
        return {"lost": True} if may_resume else {"ends": str(error).split(":")[0]}
    return {}


def plain(value):
    if isinstance(value, pb.Entity):
        return value.id
    return value.hex() if isinstance(value, bytes) else value


def with_exits_sorted(events):
    runs = groupby(events, key=lambda event: event[0] == "exited")
    return [event for are_exits, run in runs for event in (sorted(run) if are_exits else run)]


def row(message, names):
    return [plain(getattr(message, name)) for name in names.split()]


def entity_row(entity):
    live, tile = None, entity.live_tile
    if entity.HasField("live_tile"):
        ground = tile.ground if tile.HasField("ground") else None
        live = [tile.terrain, ground, tile.feature, tile.graphic]
    names = "id kind x y heading name definition amount solid state step_ms hidden expires_ms"
    return [*row(entity, names), live]


def state_of(session):
    centre, prediction, details = session.view.centre, session.prediction, session.details
    items = [row(item, "id definition amount state expires_ms") for item in details.inventory]
    own = [*row(details, "state sheet"), items, *row(details, "step_ms diagonals hidden")]
    return {
        "view": centre and row(centre, "plane column row instance"),
        "entities": sorted(map(entity_row, session.view.entities.values())),
        "confirmed": prediction.confirmed and list(prediction.confirmed),
        "predicted": prediction.pose and list(prediction.pose),
        "pending": len(prediction.pending),
        "details": centre and own,
        "world_version": session.welcome.world_version,
    }
