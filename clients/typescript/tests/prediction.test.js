import assert from "node:assert/strict";
import test from "node:test";
import { EAST, NORTH, SOUTH, toward } from "../src/geometry.js";
import { Motion } from "../src/motion.js";
import { Prediction } from "../src/prediction.js";
import { firstMove } from "../src/route.js";
import { Violation } from "../src/view.js";

const position = (answered, x, refused = []) => ({
  answered,
  tile: { plane: 0, x, y: 0 },
  heading: EAST,
  refused,
});

/** At x = 0, having sent `steps` steps east. Columns in `walls` block. */
function walker(steps, walls = new Set()) {
  const prediction = new Prediction((from, direction) => !walls.has(toward(from, direction).x));
  prediction.handlePosition(position(0, 0));
  for (let step = 0; step < steps; step++) prediction.add({ step: EAST });
  return prediction;
}

test("steps show at once, and answers that agree change nothing", () => {
  const prediction = walker(3);
  assert.equal(prediction.pose.x, 3);
  const answers = prediction.handlePosition(position(2, 2));
  assert.deepEqual(
    answers.map(({ command }) => command.number),
    [1, 2],
  );
  assert.deepEqual(
    [prediction.pose.x, prediction.pending.length, prediction.corrections],
    [3, 1, 0],
  );
});

test("a blocked step only turns", () => {
  const prediction = walker(3, new Set([2]));
  prediction.add({ turn: SOUTH });
  assert.deepEqual(prediction.pose, { plane: 0, x: 1, y: 0, heading: SOUTH });
});

test("a refusal is reported, and the rest replayed from the server's tile", () => {
  const prediction = walker(3);
  const [answer] = prediction.handlePosition(position(1, 0, [{ number: 1, reason: "occupied" }]));
  assert.deepEqual([answer.refusal, prediction.pose.x, prediction.corrections], ["occupied", 2, 1]);
});

test("a follower on a tile already left does not pull the player back", () => {
  const walls = new Set();
  const prediction = walker(4, walls);
  walls.add(2);
  prediction.handlePosition(position(1, 1));
  assert.deepEqual([prediction.pose.x, prediction.corrections], [4, 0]);
});

test("a teleport carries the unanswered steps along", () => {
  const prediction = walker(2);
  prediction.handlePosition({ ...position(0, 0), tile: { plane: 3, x: 50, y: 9 } });
  assert.deepEqual(prediction.pose, { plane: 3, x: 52, y: 9, heading: EAST });
});

test("an answer to a command that was never sent is a breach", () => {
  assert.throws(() => walker(1).handlePosition(position(2, 2)), Violation);
});

test("a step is spread over its time", () => {
  const motion = new Motion({ x: 0, y: 0 }, 200);
  motion.follow({ x: 1, y: 0 });
  motion.advance(50);
  assert.equal(motion.x, 0.25);
  motion.advance(500);
  assert.deepEqual([motion.x, motion.moving], [1, false]);
});

test("a burst of steps is caught up with, round its corner", () => {
  const motion = new Motion({ x: 0, y: 0 }, 200);
  for (const [x, y] of [
    [1, 0],
    [2, 0],
    [2, 1],
    [2, 2],
  ])
    motion.follow({ x, y });
  let ms = 0;
  for (; motion.moving; ms += 10) {
    motion.advance(10);
    assert.ok(motion.y === 0 || motion.x === 2, "it keeps to the tiles that were walked");
  }
  assert.ok(ms > 400 && ms < 600, `four steps took ${ms} ms`);
});

test("a teleport is not glided", () => {
  const motion = new Motion({ x: 0, y: 0 }, 200);
  motion.follow({ x: 30, y: 0 });
  assert.deepEqual([motion.x, motion.moving], [30, false]);
});

test("a route goes round a wall, or as near as it can", () => {
  const open = (from, direction) => toward(from, direction).x !== 1 || from.y < 0;
  assert.equal(firstMove({ x: 0, y: 0 }, { x: 2, y: 0 }, 0, open)?.step, NORTH);
  const shut = (from, direction) => toward(from, direction).x < 1;
  assert.equal(firstMove({ x: -1, y: 0 }, { x: 2, y: 0 }, 0, shut)?.step, EAST);
  assert.equal(firstMove({ x: 0, y: 0 }, { x: 2, y: 0 }, 0, shut)?.step, undefined);
});
