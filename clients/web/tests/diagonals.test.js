import "./english.js";
import assert from "node:assert/strict";
import test from "node:test";
import { padDirections } from "../static/game/input.js";
import { NORTH_EAST, SOUTH_WEST } from "../static/pampa/diagonals.js";
import { EAST, NORTH, SOUTH, WEST } from "../static/pampa/geometry.js";
import { Kind } from "../static/pampa/messages.js";
import { Terrain } from "../static/pampa/region.js";
import { longestStride, rises, walker } from "./walker.js";

const details = { diagonals: true };
const solid = (kind, x, y) => ({ id: 2, kind, x, y, solid: true });
const tileOf = ({ pose }) => [pose.x, pose.y];

test("two held keys step diagonally, 1.41 times as long, at an even speed", async (context) => {
  const { client, socket, pilot, run, agree } = await walker(context, { details });
  pilot.held = [WEST, SOUTH];
  const frames = run(2820, { each: agree });
  assert.deepEqual(
    socket.commands.map(({ diagonal }) => diagonal),
    Array(10).fill(SOUTH_WEST),
  );
  assert.deepEqual(client.pose, { plane: 0, x: 30, y: 40, heading: WEST });
  assert.ok(rises(frames.map(({ y }) => y)) && longestStride(frames) < 0.051);
  assert.ok(frames.at(-1).y > 39.9, "the picture keeps up");
});

test("where the game has no diagonals, the latest key counts", async (context) => {
  const { client, socket, pilot, run } = await walker(context);
  pilot.held = [EAST, NORTH];
  run(10);
  assert.deepEqual(socket.commands, [{ number: 1, step: NORTH }]);
  client.act({ diagonal: NORTH_EAST });
  assert.deepEqual(tileOf(client), [40, 29]);
});

/** What is round (40, 30), and where holding north and then east leads. */
const CORNERS = {
  "a wall to the east": [{ flags: [[41, 30, Terrain.WALL]] }, [40, 29]],
  "a wall to the north": [{ flags: [[40, 29, Terrain.WALL]] }, [41, 30]],
  "a wall on the far tile": [{ flags: [[41, 29, Terrain.WALL]] }, [41, 30]],
  "a far tile closed to the north": [{ flags: [[41, 29, 1 << NORTH]] }, [41, 30]],
  "a far tile closed to the east": [{ flags: [[41, 29, 1 << EAST]] }, [41, 30]],
  "a corner closed only to other ways": [{ flags: [[41, 30, 1 << NORTH]] }, [41, 29]],
  "water on a corner": [{ flags: [[41, 30, Terrain.WATER]] }, [40, 29]],
  "water and a boat": [{ flags: [[41, 30, Terrain.WATER]], sails: true }, [41, 29]],
  "a closed door on a corner": [{ entered: [solid(Kind.FIXTURE, 41, 30)] }, [40, 29]],
  "an open door on a corner": [
    { entered: [{ id: 2, kind: Kind.FIXTURE, x: 41, y: 30 }] },
    [41, 29],
  ],
  "a creature on a corner": [{ entered: [solid(Kind.CREATURE, 41, 30)] }, [41, 29]],
  "a character on a corner": [{ entered: [solid(Kind.CHARACTER, 40, 29)] }, [41, 29]],
  "a creature on the far tile": [{ entered: [solid(Kind.CREATURE, 41, 29)] }, [41, 30]],
};
for (const [name, [place, tile]] of Object.entries(CORNERS)) {
  test(`with ${name}, north and east lead to ${tile}`, async (context) => {
    const { client, socket, pilot, run } = await walker(context, { ...place, details });
    client.sails = place.sails ?? false;
    pilot.held = [NORTH, EAST];
    run(10);
    assert.deepEqual([tileOf(client), socket.commands.length], [tile, 1]);
  });
}

test("a walker slides along a wall and round its end with no step back", async (context) => {
  const flags = [40, 41, 42, 43].map((x) => [x, 29, Terrain.WALL]);
  const { client, pilot, run, agree } = await walker(context, { flags, details });
  pilot.held = [EAST, NORTH];
  const frames = run(1200, { each: agree });
  assert.deepEqual(tileOf(client), [46, 28]);
  assert.ok(rises(frames.map(({ x }) => x)) && rises(frames.map(({ y }) => -y)));
  assert.ok(frames.every(({ x, y }) => y === 30 || x >= 44));
});

test("a route takes as many diagonals as save time, and no more", async (context) => {
  const { client, socket, pilot, run, agree } = await walker(context, { details });
  pilot.choose({ x: 47, y: 27 });
  run(3000, { each: agree });
  const diagonals = socket.commands.filter(({ diagonal }) => diagonal !== undefined);
  assert.deepEqual([tileOf(client), socket.commands.length, diagonals.length], [[47, 27], 7, 3]);
});

test("a route cuts no corner", async (context) => {
  const flags = [[41, 30, Terrain.WALL]];
  const { client, socket, pilot, run, agree } = await walker(context, { flags, details });
  pilot.choose({ x: 41, y: 29 });
  run(1000, { each: agree });
  assert.deepEqual(
    socket.commands.map(({ step }) => step),
    [NORTH, EAST],
  );
  assert.deepEqual(tileOf(client), [41, 29]);
});

test("another's diagonal step is glided over 1.41 times a step", async (context) => {
  const { socket, run } = await walker(context, { entered: [{ id: 2, x: 10, y: 10 }] });
  socket.deliver({ update: { moved: [{ id: 2, x: 11, y: 11, heading: EAST }] } });
  const frames = run(400, { id: 2 });
  assert.equal(frames.filter(({ x }) => x < 11).length, 28);
  assert.ok(frames.every(({ x, y }) => x === y));
});

test("the pad has eight parts", () => {
  assert.deepEqual(padDirections({ x: 3, y: 3 }), []);
  assert.deepEqual(padDirections({ x: -50, y: 15 }), [WEST]);
  assert.deepEqual(padDirections({ x: 0, y: -50 }), [NORTH]);
  assert.deepEqual(padDirections({ x: 50, y: 40 }), [SOUTH, EAST]);
});
