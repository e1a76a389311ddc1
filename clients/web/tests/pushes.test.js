import assert from "node:assert/strict";
import test from "node:test";
import { EAST, NORTH } from "../static/pampa/geometry.js";
import { Terrain } from "../static/pampa/region.js";
import { longestStride, rises, walker } from "./walker.js";

const at = (answered, x, y, refused) => ({
  position: { answered, tile: { x, y }, heading: EAST, refused },
});
const xs = (frames) => frames.map(({ x }) => x);
const ys = (frames) => frames.map(({ y }) => y);

/** With three steps east unanswered. It returns the last frame too. */
async function ahead(context, place) {
  const game = await walker(context, place);
  game.pilot.held = [EAST];
  const last = game.run(500).at(-1);
  game.pilot.held = [];
  assert.equal(game.client.prediction.pending.length, 3);
  return { ...game, last };
}

for (const [x, y] of [
  [12, 10],
  [10, 26],
  [26, 26],
]) {
  test(`another's push to ${x}, ${y} is a quick slide that keeps its heading`, async (context) => {
    const entered = [{ id: 2, x: 10, y: 10, heading: NORTH, stepMs: 2000 }];
    const { socket, actors, run } = await walker(context, { entered });
    socket.deliver({ update: { moved: [{ id: 2, x, y, heading: NORTH }] } });
    const frames = [{ x: 10, y: 10 }, ...run(700, { id: 2 })];
    assert.deepEqual(frames.at(-1), { x, y });
    assert.ok(longestStride(frames) < 0.4);
    const { entity, motion } = actors.all.get(2);
    assert.deepEqual([entity.heading, motion.travelled], [NORTH, 0]);
  });
}

test("a move that no push can make is not glided", async (context) => {
  const { socket, actors } = await walker(context, { entered: [{ id: 2, x: 10, y: 10 }] });
  for (const [x, y] of [
    [27, 10],
    [33, 12],
  ]) {
    socket.deliver({ update: { moved: [{ id: 2, x, y }] } });
    const { motion } = actors.all.get(2);
    assert.deepEqual([motion.x, motion.y], [x, y]);
  }
});

test("a slow step that is still being drawn does not hold a push up", async (context) => {
  const entered = [{ id: 2, x: 10, y: 10, stepMs: 10_000 }];
  const { socket, run } = await walker(context, { entered });
  socket.deliver({ update: { steps: [2 * 4 + EAST], moved: [{ id: 2, x: 11, y: 15 }] } });
  assert.deepEqual(run(300, { id: 2 }).at(-1), { x: 11, y: 15 });
});

async function framesAfter(context, messages) {
  const { socket, run, last } = await ahead(context);
  const frames = [last];
  for (const message of messages) {
    socket.deliver(message);
    frames.push(...run(50));
  }
  frames.push(...run(500));
  return frames;
}

/** The server's messages, 50 ms apart, and where the character ends. */
const PUSHES = {
  "sideways, before the steps": [
    [at(0, 40, 42), at(1, 41, 42), at(3, 43, 42)],
    [43, 42],
  ],
  "forwards, before the steps": [
    [at(0, 56, 30), at(2, 58, 30), at(3, 59, 30)],
    [59, 30],
  ],
  "diagonally, with an answer": [
    [at(2, 52, 40), at(3, 53, 40)],
    [53, 40],
  ],
  "in two parts": [
    [at(0, 40, 37), at(0, 40, 46), at(3, 43, 46)],
    [43, 46],
  ],
  "a tile at a time": [
    [at(0, 40, 31), at(0, 40, 32), at(0, 40, 33), at(3, 43, 33)],
    [43, 33],
  ],
};
for (const [name, [messages, [x, y]]] of Object.entries(PUSHES)) {
  test(`a walker who is pushed ${name} glides, and never back`, async (context) => {
    const frames = await framesAfter(context, messages);
    assert.deepEqual(frames.at(-1), { x, y });
    assert.ok(rises(xs(frames)) && rises(ys(frames)));
    assert.ok(longestStride(frames) < 0.4);
  });
}

test("a walker who is pushed backwards goes no further back than it ends", async (context) => {
  const { socket, run, last } = await ahead(context);
  socket.deliver(at(0, 30, 30));
  const frames = [last, ...run(100)];
  socket.deliver(at(3, 33, 30));
  frames.push(...run(400));
  assert.deepEqual(frames.at(-1), { x: 33, y: 30 });
  assert.ok(rises(xs(frames).reverse()) && longestStride(frames) < 0.4);
});

test("steps that a push has put before a wall are not predicted", async (context) => {
  const { socket, run, last } = await ahead(context, { flags: [[50, 30, Terrain.WALL]] });
  socket.deliver(at(0, 48, 30));
  const frames = [last, ...run(100)];
  const refused = [2, 3].map((number) => ({ number, reason: "blocked" }));
  socket.deliver(at(3, 49, 30, refused));
  frames.push(...run(400));
  assert.deepEqual(frames.at(-1), { x: 49, y: 30 });
  assert.ok(rises(xs(frames)));
});

const REFUSED = [{ number: 1, reason: "occupied" }];
for (const [name, messages] of Object.entries({
  "with a push": [at(1, 40, 42, REFUSED)],
  "in the middle of a slide": [at(0, 40, 42), at(1, 40, 42, REFUSED)],
})) {
  test(`a refusal that comes ${name} makes no jump of it`, async (context) => {
    const frames = await framesAfter(context, messages);
    assert.deepEqual(frames.at(-1), { x: 42, y: 42 });
    assert.ok(rises(ys(frames)) && longestStride(frames) < 0.4);
  });
}

test("a walk to a place goes on after a push", async (context) => {
  const { client, socket, pilot, run, agree } = await walker(context);
  pilot.choose({ x: 42, y: 30 });
  socket.deliver(at(0, 40, 42));
  run(4000, { each: agree });
  assert.deepEqual([client.pose.x, client.pose.y], [42, 30]);
});

const INSTANCE = { view: { column: 1, row: 1, reset: true, instance: 7 } };
for (const [name, messages] of Object.entries({
  before: [at(0, 40, 36), INSTANCE],
  after: [INSTANCE, at(0, 40, 36)],
})) {
  test(`a near position ${name} another instance's view is not glided to`, async (context) => {
    const { client, socket, actors, pilot, run } = await walker(context);
    pilot.choose({ x: 20, y: 30 });
    socket.deliver(...messages);
    assert.deepEqual([client.view.instance, actors.own.motion.y, pilot.isIdle], [7, 36, true]);
    run(10);
    socket.deliver(at(0, 40, 40));
    assert.equal(actors.own.motion.y, 36, "a push in the instance is glided");
  });
}
